"""Gives each student a paper. Once drawn it is kept, so its keys are always those of what was printed."""

from collections.abc import Collection

from autograder.errors import CourseError
from autograder.gradebook.connection import reading
from autograder.gradebook.history import noted
from autograder.gradebook.people import enrolled_ids
from autograder.gradebook.quizzes import read_quizzes
from autograder.model.history import Action
from autograder.quiz.drawing import draw_items, generator
from autograder.quiz.loading import load_templates
from autograder.quiz.paper import Paper
from autograder.quiz.sitting import SUFFIX, Quiz
from autograder.quiz.vocabulary import Template
from autograder.store.course import Course
from autograder.store.former_names import lasting_key
from autograder.store.places import QUIZZES
from autograder.store.quizzes import read_papers, save_papers, template_files, templates_version

MOST_SPARES = 500


def all_templates(course: Course, assignment_id: str) -> tuple[Template, ...]:
    if not (templates := load_templates(template_files(course, assignment_id))):
        folder = course.shown(QUIZZES.at(course, assignment=assignment_id))
        raise CourseError(
            f"{assignment_id} has no quiz templates. If it came with bvkit, `bvkit upgrade {assignment_id}` "
            f"adds them. Otherwise write some in {folder}/, as docs/quiz-templates.md shows."
        )
    return templates


def templates_in_use(course: Course, assignment_id: str) -> list[Template]:
    """Less those that staff have dropped."""
    with reading(course) as db:
        dropped = read_quizzes(db).get(assignment_id, Quiz()).dropped
    if not (kept := [each for each in all_templates(course, assignment_id) if each.name not in dropped]):
        raise CourseError(f"Every template of {assignment_id} has been dropped. Bring one back first.")
    return kept


def papers_for(
    course: Course, assignment_id: str, students: Collection[str] | None = None
) -> dict[str, Paper]:
    """The newest paper of each of these, or of everyone on the roster. Whoever has none is given one."""
    names = _enrolled(course, students)
    found = {name: papers[-1] for name in names if (papers := read_papers(course, assignment_id, name))}
    if lacking := [name for name in names if name not in found]:
        maker = _PaperMaker(course, assignment_id)
        with course.lock(assignment_id, students and lacking):
            for name in lacking:
                found[name] = (read_papers(course, assignment_id, name) or maker.add(name))[-1]
    return {name: found[name] for name in names}


def fresh_papers(
    course: Course, assignment_id: str, students: Collection[str], what: str
) -> dict[str, Paper]:
    """Another for each, as for a retake. Their earlier ones are kept. `what` is for the history."""
    names, maker = _enrolled(course, students), _PaperMaker(course, assignment_id)
    with course.lock(assignment_id), noted(course, assignment_id, *(Action(what, name) for name in names)):
        return {name: maker.add(name)[-1] for name in names}


def spare_papers(course: Course, assignment_id: str, count: int, used: Collection[str] = ()) -> list[Paper]:
    """With no name, from today's templates. `used` are the codes of papers that have been sat."""
    if count > MOST_SPARES:
        raise CourseError(f"Ask for at most {MOST_SPARES} spare papers.")
    maker = _PaperMaker(course, assignment_id)
    with course.lock(assignment_id):
        papers = read_papers(course, assignment_id, None)
        while (
            len(ready := [p for p in papers if p.code not in used and p.drawn_from == maker.version]) < count
        ):
            papers.append(maker.draw(None, papers))
        if papers:
            save_papers(course, assignment_id, None, papers)
    return ready[:count]


def find_paper(course: Course, assignment_id: str, student: str, code: str) -> Paper | None:
    """One of this student's, or a spare."""
    for owner in (student, None):
        for paper in read_papers(course, assignment_id, owner):
            if paper.code == code.strip().upper():
                return paper
    return None


def _enrolled(course: Course, students: Collection[str] | None) -> list[str]:
    with reading(course) as db:
        roster = enrolled_ids(db)
    if strangers := sorted(set(students or ()) - roster):
        raise CourseError(f"{strangers[0]} is not on the roster. Check the student's id.")
    return sorted(roster if students is None else set(students))


class _PaperMaker:
    def __init__(self, course: Course, assignment_id: str) -> None:
        if assignment_id + SUFFIX in course.assignment_ids():
            raise CourseError(
                f"The quiz's marks would be called {assignment_id}{SUFFIX}, and so is an assignment. "
                "Rename that one first."
            )
        self._course, self._id = course, assignment_id
        self._templates = templates_in_use(course, assignment_id)
        self._seed = course.settings.seed, lasting_key(course, assignment_id)
        self.version = templates_version(course, assignment_id)

    def draw(self, student: str | None, earlier: list[Paper]) -> Paper:
        seen = {item.template for paper in earlier for item in paper.items} if student else ()
        rng = generator(*self._seed, student, len(earlier))
        items = draw_items(self._templates, rng, seen)
        return Paper(items=items, drawn_from=self.version, serial=int(rng.integers(2**32)))

    def add(self, student: str) -> list[Paper]:
        papers = read_papers(self._course, self._id, student)
        papers.append(self.draw(student, papers))
        save_papers(self._course, self._id, student, papers)
        return papers

"""All that a marker is shown of one student's answer."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from autograder.course.scoring.graded_folder import files_of
from autograder.course.scoring.grading import as_chosen
from autograder.course.scoring.recording import book_of
from autograder.engine import Runner
from autograder.errors import Held
from autograder.model.answers import Answer, Answers
from autograder.model.assignment import Assignment
from autograder.model.cells import ANSWER_KINDS
from autograder.model.identity import without_names
from autograder.model.ordinary import RanCell, Shown, failure
from autograder.model.person import Person
from autograder.model.question import Question
from autograder.model.results import STOCK, Result
from autograder.model.versions import digest
from autograder.reports.shown import Prose, ShownCell, ShownSubmission
from autograder.store.course import Course
from autograder.submission.files import is_named_as_notebook
from autograder.submission.saved_outputs import saved_cells


@dataclass(frozen=True)
class Work:
    # As the gradebook has it. None where no text was found, so the marker reads the whole submission.
    text: str | None
    prose: Prose = Prose()
    # Paths in the submission.
    files: list[str] = field(default_factory=list)
    other_text: Prose = Prose()
    # For code: the student's code from outside the answers, and what the answer printed and drew.
    helpers: list[str] = field(default_factory=list)
    outputs: list[Shown] = field(default_factory=list)
    # The outputs are those that the student saved, and not from a run of ours.
    are_outputs_saved: bool = False
    # For a task, which is often about it: the answer just above.
    above: str = ""
    # Stands for what the fields above do not hold: the files' contents, or the whole submission.
    beyond: str = ""
    # The answer's own place is blank, and the text is what the student wrote elsewhere.
    is_from_elsewhere: bool = False

    def without_names(self, person: Person) -> "Work":
        """The answer itself stays as it was written."""

        def hidden(prose: Prose) -> Prose:
            return replace(prose, text=without_names(prose.text, person))

        above = without_names(self.above, person)
        helpers = [without_names(code, person) for code in self.helpers]
        work = replace(self, other_text=hidden(self.other_text), helpers=helpers, above=above)
        if not self.is_from_elsewhere:
            return work
        text = without_names(self.text or "", person)
        return replace(work, text=text, prose=hidden(self.prose), outputs=[])

    @property
    def version(self) -> str:
        """Equal only where a marker would see the same, apart from space at the ends of lines."""
        lines = [line.rstrip() for line in (self.text or "").strip("\n").splitlines()]
        pictures = [address for _, address in self.prose.pictures + self.other_text.pictures]
        # A browser keeps this with a mark that it has yet to send, so an upgrade should not change it.
        seen = {"text": lines, "pictures": pictures, "files": self.files, "other_text": self.other_text.text}
        seen |= {
            name: getattr(self, name)
            for name in ("helpers", "outputs", "are_outputs_saved", "above", "beyond")
        }
        return digest({"": ascii(seen).encode()})[:24]


def work_of(
    course: Course,
    assignment: Assignment,
    question: Question,
    student: str,
    recorded: Answers,
    graded: tuple[str, str],
) -> Work | None:
    """`graded` is the gradebook's fingerprint and grader. None if the work is held, or is being graded."""
    fingerprint, grader = graded
    result = course.result(student, assignment.id)
    if result is None and grader == STOCK:
        result = Result(status="graded", fingerprint=fingerprint)
    if (
        result is None
        or result.status == "held"
        or (result.format == 2 and result.fingerprint != fingerprint)
    ):
        return None
    name = question.name
    answer = recorded.by_question.get(name) or Answer(text=None, origins=set())
    is_prose = question.kind == "written"
    outputs, are_saved = (
        ([], False) if is_prose else _outputs(course, assignment, question, student, answer.text, grader)
    )
    # The work on a task may be anywhere, and a mark for a blank answer is an exception for one student.
    # So no two of these are taken for the same.
    is_whole = not answer.text or question.kind == "task"
    beyond = f"{student} {sorted(recorded.pieces)}" if is_whole else answer.enclosed
    if are_saved and not outputs:
        # Nothing shows that the same code would draw the same with this student's functions.
        beyond += ascii([result.answers.get(cell.name) for cell in assignment.of_kind("answer", "code")])
    shown = ShownSubmission(assignment, result, files=files_of(course, assignment, student), for_staff=True)
    return Work(
        answer.text,
        shown.prose(answer.text or "", name),
        result.attachments.get(name, []),
        shown.other_text,
        [] if is_prose else [code for code in result.helpers if code.strip() not in (answer.text or "")],
        outputs,
        are_saved,
        _answer_above(assignment, question, result) if question.kind == "task" else "",
        beyond,
        name in result.found_elsewhere,
    )


def cells_of(
    course: Course, assignment: Assignment, question: Question, student: str, work: Work
) -> list[ShownCell]:
    """The work on a task, cell by cell. Other answers have none."""
    if question.kind != "task" or not work.text or work.is_from_elsewhere:
        return []
    files = files_of(course, assignment, student)
    result = course.result(student, assignment.id) or Result(status="graded", grader=STOCK)
    notebooks = _notebooks(course, assignment, question, student, result.grader)
    ran = [cell for cells, _ in notebooks for cell in cells]
    return ShownSubmission(assignment, result, files=files).in_cells(work.text, ran)


def is_run_for_markers(assignment: Assignment, question: Question) -> bool:
    """Grading runs an ordinary notebook whole, but of a checked one only what the checks need."""
    return question.kind == "code" and not assignment.runs_whole


def run_answer(
    course: Course, assignment: Assignment, question: Question, student: str, engine: Runner
) -> list[Shown]:
    """What the student's hand-marked code prints and draws. It is confined, as in grading."""
    result = course.result(student, assignment.id)
    settlement = book_of(course, assignment, students=()).settlements.get(student)
    submission = as_chosen(course.submission(student, assignment.id), settlement)
    try:
        drawn = engine.jobs.draw_answer(
            assignment, submission, question.name, result.answers if result else {}
        )
    except Held:
        return failure("This could not be run.")
    return [shown for shown in drawn.get(question.cell.key, ()) if shown.kind != "update"]


def _answer_above(assignment: Assignment, question: Question, result: Result) -> str:
    names = {each.cell.key: name for name, each in assignment.questions.items()}
    for cell in reversed(assignment.cells[: assignment.cells.index(question.cell)]):
        if cell.notebook == question.notebook and cell.kind in ANSWER_KINDS:
            return result.answers.get(names.get(cell.key, cell.name), "")
    return ""


def _outputs(
    course: Course, assignment: Assignment, question: Question, student: str, text: str | None, grader: str
) -> tuple[list[Shown], bool]:
    def own(cells: list[RanCell]) -> list[Shown]:
        def is_part(cell: RanCell) -> bool:
            source = cell.source.strip()
            return cell.key == question.cell.name or bool(source and f"\n{source}\n" in f"\n{text}\n")

        return [shown for cell in cells if is_part(cell) for shown in cell.outputs]

    notebooks = _notebooks(course, assignment, question, student, grader)
    found = ((own(cells), are_saved) for cells, are_saved in notebooks)
    return next(
        ((outputs, are_saved) for outputs, are_saved in found if outputs or not are_saved), ([], True)
    )


def _notebooks(
    course: Course, assignment: Assignment, question: Question, student: str, grader: str
) -> Iterator[tuple[list[RanCell], bool]]:
    """The cells of each that may have the answer's outputs, and whether the student saved those."""
    graded = course.autograded(student, assignment.id) / f"{question.notebook}.ipynb"
    with contextlib.suppress(FileNotFoundError):
        if assignment.runs_whole:
            yield saved_cells(graded.read_bytes(), is_cut=grader != STOCK), False
            return
    files = files_of(course, assignment, student)()
    # The notebook that has the expected name goes first.
    for path in sorted(filter(is_named_as_notebook, files), key=lambda path: path != graded.name):
        yield saved_cells(files[path]), True

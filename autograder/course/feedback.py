"""Draws each student's figures, and writes their feedback pages."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from pydantic import TypeAdapter

from autograder.course.ordinary import feedback_pages
from autograder.course.scoring.graded_folder import write_notebooks
from autograder.course.scoring.grading import as_chosen, grade
from autograder.course.scoring.recording import look
from autograder.course.standing import standings
from autograder.engine import Runner
from autograder.errors import Held
from autograder.files import replace_folder, write_whole
from autograder.model.assignment import Assignment
from autograder.model.results import Drawn, Output, Result
from autograder.model.standing import Standing
from autograder.progress import with_progress
from autograder.reports.feedback import feedback_page
from autograder.store.course import Course

# Beside the result, and removed with it. It saves drawing again when only manual marks have changed.
FIGURES_FILE = "figures.json"
_DRAWN = TypeAdapter(Drawn)


def write_feedback(
    course: Course, assignment_id: str, engine: Runner, students: Iterable[str] | None = None
) -> list[Path]:
    """Grades first, so that a page never describes older work. A held submission gets no page."""
    assignment, written = course.assignment(assignment_id), []
    with course.lock():
        results = grade(course, assignment.id, engine, students)
        marked = {s: each for s, each in standings(course, assignment.id, results).items() if each.is_graded}
        if not marked:
            return []
        for student, pages in pages_of(course, assignment, engine, marked):
            folder = course.feedback(student, assignment.id)
            replace_folder(folder, pages | course.submission(student, assignment.id).receipt)
            written += [folder / name for name in pages]
    return sorted(written)


def pages_of(
    course: Course, assignment: Assignment, engine: Runner, marked: Mapping[str, Standing]
) -> Iterator[tuple[str, dict[str, bytes]]]:
    """Each of these graded students' pages, by file name."""
    return (feedback_pages if assignment.runs_whole else _checked_pages)(course, assignment, engine, marked)


def plain_pages(assignment: Assignment, standing: Standing) -> dict[str, bytes]:
    """With scores, hints and comments but no figures, so that nothing has to run."""
    if not assignment.runs_whole:
        return {_page_name(assignment): feedback_page(assignment, standing, {}, {}).encode()}
    from autograder.reports import ordinary_feedback

    return {
        f"{name}.html": ordinary_feedback.feedback_page(assignment, name, standing, []).encode()
        for name in assignment.notebooks
    }


def _page_name(assignment: Assignment) -> str:
    """One page covers every notebook. nbgrader's exchange returns it only under a notebook's name."""
    return (
        f"{assignment.id if assignment.id in assignment.notebooks else next(iter(assignment.notebooks))}.html"
    )


def _checked_pages(
    course: Course, assignment: Assignment, engine: Runner, marked: Mapping[str, Standing]
) -> Iterator[tuple[str, dict[str, bytes]]]:
    expected = engine.submit(engine.jobs.draw_expected, assignment)
    results = {student: each.result for student, each in marked.items() if each.result}
    for student, drawn in draw_figures(course, assignment, engine, results):
        page = feedback_page(assignment, marked[student], drawn, expected.result())
        yield student, {_page_name(assignment): page.encode()}


def draw_figures(
    course: Course, assignment: Assignment, engine: Runner, results: Mapping[str, Result]
) -> Iterator[tuple[str, Drawn]]:
    """Run the supplied cells on each student's answers, and put the figures in formgrader's notebook."""
    if assignment.runs_whole:
        # Its notebooks got their outputs when they were graded.
        return iter(())
    settlements = look(course, assignment, ()).settlements

    def draw(student: str) -> Drawn:
        folder, result = course.autograded(student, assignment.id), results[student]
        if all(each.outcome == "right" and not each.stood_in for each in result.exercises.values()):
            # Their figures would be the expected ones.
            return {}
        if (folder / FIGURES_FILE).exists():
            return _DRAWN.validate_json((folder / FIGURES_FILE).read_bytes())
        submission = as_chosen(course.submission(student, assignment.id), settlements.get(student))
        try:
            drawn: Drawn = engine.jobs.draw(assignment, submission, result.exercises)
        except Held:
            return {
                cell.key: Output(error="This could not be drawn.") for cell in assignment.of_kind("supplied")
            }
        write_notebooks(course, assignment, student, result, drawn)
        write_whole(folder / FIGURES_FILE, _DRAWN.dump_json(drawn))
        return drawn

    students = [student for student, result in results.items() if result.status == "graded"]
    return iter(with_progress(engine.map(draw, students), f"Drawing {assignment.id}", len(students)))

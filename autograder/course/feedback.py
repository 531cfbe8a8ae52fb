"""Draws each student's figures, and writes their feedback page."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from pydantic import TypeAdapter

from autograder.course.grading import grade
from autograder.course.standing import standings
from autograder.engine import Runner
from autograder.errors import Held
from autograder.files import replace_folder, write_whole
from autograder.model.assignment import Assignment
from autograder.model.results import Drawn, Output, Result
from autograder.progress import with_progress
from autograder.reports.feedback import feedback_page
from autograder.reports.marking import marking_notebook
from autograder.store.course import Course
from autograder.submission.files import read_submission

# Beside the result, and removed with it. It saves drawing again when only manual marks have changed.
FIGURES_FILE = "figures.json"
_DRAWN = TypeAdapter(Drawn)


def write_feedback(
    course: Course, assignment_id: str, engine: Runner, students: Iterable[str] | None = None
) -> list[Path]:
    """Grades first, so that a page never describes older work. A held submission gets no page."""
    assignment, pages = course.assignment(assignment_id), []
    with course.lock():
        results = grade(course, assignment.id, engine, students)
        if not any(result.status == "graded" for result in results.values()):
            return []
        expected = engine.submit(engine.jobs.draw_expected, assignment)
        figures = draw_figures(course, assignment, engine, results)
        marked = standings(course, assignment.id, results)
        for student, drawn in figures:
            if marked[student].status not in ("pending", "complete"):
                continue
            name, folder = f"{assignment.id}.html", course.feedback(student, assignment.id)
            page = feedback_page(assignment, marked[student], drawn, expected.result())
            receipt = read_submission(course.submitted(student, assignment.id)).receipt
            replace_folder(folder, {name: page.encode(), **receipt})
            pages.append(folder / name)
    return sorted(pages)


def draw_figures(
    course: Course, assignment: Assignment, engine: Runner, results: Mapping[str, Result]
) -> Iterator[tuple[str, Drawn]]:
    """Run the supplied cells on each student's answers, and put the figures in formgrader's notebook."""

    def draw(student: str) -> Drawn:
        folder, result = course.autograded(student, assignment.id), results[student]
        if (folder / FIGURES_FILE).exists():
            return _DRAWN.validate_json((folder / FIGURES_FILE).read_bytes())
        submission = read_submission(course.submitted(student, assignment.id))
        try:
            drawn: Drawn = engine.jobs.draw(assignment, submission, result.exercises)
        except Held:
            return {
                cell.id: Output(error="This could not be drawn.") for cell in assignment.of_kind("supplied")
            }
        write_whole(folder / f"{assignment.id}.ipynb", marking_notebook(assignment, result, drawn))
        write_whole(folder / FIGURES_FILE, _DRAWN.dump_json(drawn))
        return drawn

    students = [student for student, result in results.items() if result.status == "graded"]
    return iter(with_progress(engine.map(draw, students), f"Drawing {assignment.id}", len(students)))

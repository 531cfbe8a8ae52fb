"""The feedback of an ordinary nbgrader assignment."""

from collections.abc import Iterator, Mapping

from pydantic import TypeAdapter

from autograder.course.scoring.grading import as_chosen
from autograder.course.scoring.recording import look
from autograder.engine import Runner
from autograder.errors import Held
from autograder.files import write_whole
from autograder.model.assignment import Assignment
from autograder.model.ordinary import RanNotebooks
from autograder.model.standing import Standing
from autograder.progress import with_progress
from autograder.store.course import Course

# Beside the result, and removed with it. It saves running again when only manual marks have changed.
REHEARSAL_FILE = "rehearsal.json"
_RAN = TypeAdapter(RanNotebooks)


def feedback_pages(
    course: Course, assignment: Assignment, engine: Runner, standings: Mapping[str, Standing]
) -> Iterator[tuple[str, dict[str, bytes]]]:
    """Each marked student's pages, by file name. Their outputs come from a run that meets no hidden test."""
    from autograder.reports.ordinary_feedback import feedback_page

    withheld, settlements = course.withheld(assignment), look(course, assignment, ()).settlements

    def rehearse(student: str) -> RanNotebooks:
        kept = course.autograded(student, assignment.id) / REHEARSAL_FILE
        if kept.exists():
            return _RAN.validate_json(kept.read_bytes())
        submission = as_chosen(course.submission(student, assignment.id), settlements.get(student))
        try:
            ran = engine.jobs.rehearse(assignment, submission, withheld)
        except Held:
            return {}
        write_whole(kept, _RAN.dump_json(ran))
        return ran

    students = [student for student, standing in standings.items() if standing.is_graded]
    for student, ran in with_progress(
        engine.map(rehearse, students), f"Running {assignment.id}", len(students)
    ):
        pages = {
            f"{name}.html": feedback_page(assignment, name, standings[student], ran.get(name, [])).encode()
            for name in assignment.notebooks
        }
        yield student, pages

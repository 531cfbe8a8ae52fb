"""Grades what is new or changed.

The gradebook is committed before a result is stored, and a submission counts as graded only once both are
there. So a run that is cut short at any point is finished by the next one.
"""

import itertools
import shutil
from collections.abc import Iterable, Iterator
from functools import partial

from autograder.engine import Runner
from autograder.errors import Held
from autograder.files import write_whole
from autograder.model.assignment import Assignment
from autograder.model.results import Result
from autograder.progress import with_progress
from autograder.store.changes import Change, changes, log_changes
from autograder.store.course import RESULT_FILE, Course
from autograder.submission.files import TIMESTAMP_FILE, read_submission

BATCH = 25


def grade(
    course: Course,
    assignment_id: str,
    engine: Runner,
    students: Iterable[str] | None = None,
    force: bool = False,
) -> dict[str, Result]:
    """Returns the result of each of `students`, or of every submitter, whether or not it is new."""
    assignment = course.assignment(assignment_id)
    with course.lock():
        results, stale = _sort_out(course, assignment, students, force)
        if not results and not stale:
            return {}
        known = next((result.points for result in results.values() if result.status == "graded"), None)
        asked = None if known is not None else engine.submit(engine.jobs.points, assignment)
        fresh = _grade_each(course, assignment, engine, stale)

        # These take seconds to load, and the workers are busy meanwhile.
        from autograder.gradebook.connection import open_gradebook
        from autograder.gradebook.deadlines import apply_deadlines
        from autograder.gradebook.scores import Scores

        with open_gradebook(course) as gradebook:
            points = asked.result() if asked else known
            scores = Scores(gradebook, assignment)
            log_changes(course, assignment.id, scores.set_cells(points or {}, may_drop_marks=force))
            unrecorded = [(student, results[student]) for student in scores.disagreeing(results)]
            gradebook.db.commit()
            waiting = itertools.chain(
                unrecorded, with_progress(fresh, f"Grading {assignment.id}", len(stale))
            )
            while batch := dict(itertools.islice(waiting, BATCH)):
                previous = {student: course.result(student, assignment.id) for student in batch}
                for student, result in batch.items():
                    if result.status == "held" and (old := previous[student]):
                        # So that a later submission can be compared with what was marked by hand.
                        result.answers = old.answers
                scores.record(batch, previous)
                moved = (change for s, result in batch.items() for change in changes(s, previous[s], result))
                log_changes(course, assignment.id, moved)
                gradebook.db.commit()
                for student, result in batch.items():
                    _store(course, assignment, student, result, previous[student])
                results |= batch
            apply_deadlines(course, gradebook, assignment.id)
            gradebook.db.commit()
    return dict(sorted(results.items()))


def preview(
    course: Course,
    assignment_id: str,
    engine: Runner,
    students: Iterable[str] | None = None,
    force: bool = False,
) -> tuple[dict[str, Result], list[Change]]:
    """What `grade` would return, and who would move. Writes nothing."""
    assignment = course.assignment(assignment_id)
    results, stale = _sort_out(course, assignment, students, force)
    results |= with_progress(
        _grade_each(course, assignment, engine, stale), f"Trying {assignment.id}", len(stale)
    )
    moved: list[Change] = []
    if stale and course.gradebook.exists():
        from autograder.gradebook.connection import open_gradebook
        from autograder.gradebook.scores import Scores

        with open_gradebook(course) as gradebook:
            moved += Scores(gradebook, assignment).set_cells(engine.jobs.points(assignment), force)
    for student in stale:
        old, new = course.result(student, assignment.id), results[student]
        first = Change(student, "(all)", "", new.score_in_words, "not yet graded")
        moved += changes(student, old, new) if old else [first]
    return dict(sorted(results.items())), moved


def is_current(course: Course, assignment: Assignment, student: str, result: Result) -> bool:
    """Whether the result is for today's files, checks and grader."""
    submission = read_submission(course.submitted(student, assignment.id))
    return result.fingerprint == submission.fingerprint(assignment.fingerprint)


def _sort_out(
    course: Course, assignment: Assignment, students: Iterable[str] | None, force: bool
) -> tuple[dict[str, Result], list[str]]:
    """The results that stand, and the students to grade."""
    submitters = course.submitters(assignment.id, students)
    standing = {}
    for student in () if force else submitters:
        result = course.result(student, assignment.id)
        if result and not result.retry and is_current(course, assignment, student, result):
            standing[student] = result
    return standing, [student for student in submitters if student not in standing]


def _grade_each(
    course: Course, assignment: Assignment, engine: Runner, students: list[str]
) -> Iterator[tuple[str, Result]]:
    return engine.map(partial(_grade_one, course, assignment, assignment.fingerprint, engine), students)


def _grade_one(
    course: Course, assignment: Assignment, fingerprint: str, engine: Runner, student: str
) -> Result:
    submission = read_submission(course.submitted(student, assignment.id))
    try:
        result: Result = engine.jobs.grade(assignment, submission)
    except Held as held:
        result = Result(status="held", reason=str(held), retry=True)
    result.fingerprint, result.timestamp = submission.fingerprint(fingerprint), submission.timestamp
    return result


def _store(
    course: Course, assignment: Assignment, student: str, result: Result, previous: Result | None
) -> None:
    from autograder.reports.marking import marking_notebook

    if result == previous:
        return
    folder = course.autograded(student, assignment.id)
    shutil.rmtree(course.feedback(student, assignment.id), ignore_errors=True)
    for path in folder.glob("*"):
        if path.is_file() and path.name != RESULT_FILE:
            path.unlink()
    if result.status == "graded":
        write_whole(folder / f"{assignment.id}.ipynb", marking_notebook(assignment, result, {}))
        if result.timestamp:
            write_whole(folder / TIMESTAMP_FILE, f"{result.timestamp} UTC")
    write_whole(folder / RESULT_FILE, result.model_dump_json())

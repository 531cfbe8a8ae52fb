"""Builds release/ and solutions/. Neither is touched until the assignment has proved sound."""

import json
from collections.abc import Mapping
from dataclasses import replace

from autograder.course.notebooks import solved_notebook, student_notebook
from autograder.course.selfchecks import record_self_checks
from autograder.course.simulate import submission_with
from autograder.engine import Engine
from autograder.errors import CourseError, Held
from autograder.files import read_folder, replace_folder
from autograder.gradebook.connection import open_gradebook
from autograder.gradebook.deadlines import apply_deadlines, due_notice
from autograder.gradebook.scores import Scores
from autograder.model.assignment import HELPER_FILE, SELF_CHECK_FILE, Assignment
from autograder.model.cells import SELF_CHECK_PREFIX
from autograder.model.results import Drawn, Result
from autograder.model.versions import digest, installed_at
from autograder.store.course import Course
from autograder.submission.files import Submission


def release(course: Course, assignment_id: str, engine: Engine) -> None:
    assignment = course.assignment(assignment_id)
    try:
        points = engine.jobs.points(assignment)
        _require_agreement(assignment, points)
        released, solved = _build(assignment, points, engine, due_notice(course, assignment.id))
    except Held as held:
        raise CourseError(f"{assignment.id} was not released. {held}") from None
    with course.lock(), open_gradebook(course) as gradebook:
        scores = Scores(gradebook, assignment)
        # Once there are scores, the cells change only together with them, in a grading run.
        if not scores.has_submissions():
            scores.set_cells(points, may_drop_marks=False)
        apply_deadlines(course, gradebook, assignment.id)
        gradebook.db.commit()
        replace_folder(course.release(assignment.id), released)
        replace_folder(course.solutions(assignment.id), solved)


def is_stale(course: Course, assignment_id: str) -> bool:
    """Whether release/ or solutions/ is missing, edited, or built from another source. Runs nothing."""
    assignment, name = course.assignment(assignment_id), f"{assignment_id}.ipynb"
    released, solved = (
        read_folder(course.release(assignment.id)),
        read_folder(course.solutions(assignment.id)),
    )
    try:
        notebook = json.loads(solved.pop(name))
        stamp = _stamp(assignment, due_notice(course, assignment.id), released, notebook["cells"])
        return bool(
            notebook["metadata"]["bvkit"]["stamp"] != stamp or released != {**solved, name: released[name]}
        )
    except (LookupError, ValueError, TypeError):
        return True


def _build(
    assignment: Assignment, points: dict[str, float], engine: Engine, notice: str | None
) -> tuple[dict[str, bytes], dict[str, bytes]]:
    name = f"{assignment.id}.ipynb"
    blank = student_notebook(assignment, points, notice)
    if leaky := [file for file, content in assignment.files.items() if b"BEGIN SOLUTION" in content]:
        raise Held(
            f"{leaky[0]} holds a solution, and every file beside the master goes to students. Move it."
        )
    _require_full_marks(engine.jobs.grade(assignment, submission_with(assignment, {})))
    _require_no_marks(engine.jobs.grade(assignment, Submission({name: blank})))
    files = {**assignment.files, SELF_CHECK_FILE: record_self_checks(assignment, engine)}
    cells = {cell.id: cell.source for cell in assignment.cells if cell.kind in ("supplied", "selfcheck")}
    drawn: Drawn = engine.jobs.draw_solution(replace(assignment, files=files), cells)
    if failed := [(cell, output.error) for cell, output in drawn.items() if output.error]:
        raise Held("With the solutions in place, the cell {} fails: {}".format(*failed[0]))
    files[HELPER_FILE] = installed_at("bvhelper").read_bytes()
    released = {**files, name: blank}
    solved_cells = json.loads(solved_notebook(assignment, points, drawn, ""))["cells"]
    stamp = _stamp(assignment, notice, released, solved_cells)
    return released, {**files, name: solved_notebook(assignment, points, drawn, stamp)}


def _stamp(assignment: Assignment, notice: str | None, released: Mapping[str, bytes], solved: list) -> str:
    """A digest of what a release was made from, and of what was made."""
    made_from = {
        "": repr((assignment.cells, notice)).encode(),
        HELPER_FILE: installed_at("bvhelper").read_bytes(),
    }
    data = {name: content for name, content in assignment.files.items() if name != SELF_CHECK_FILE}
    return digest(
        made_from, data, assignment.checks, released, {"": json.dumps(solved, sort_keys=True).encode()}
    )


def _require_agreement(assignment: Assignment, points: Mapping[str, float]) -> None:
    if not points:
        raise Held("It has no 'Autograded answer' cell. Add one.")
    stated = {cell.checked_answer: cell.points for cell in assignment.of_kind("selfcheck")}
    for name, worth in points.items():
        if not worth:
            raise Held(f"The answer cell {name} has no check with points. Add one to checks.py.")
        if abs(stated.get(name, worth) - worth) > 1e-9:
            raise Held(
                f"The cell {SELF_CHECK_PREFIX}{name} says {stated[name]:g} points, but the checks of {name} "
                f"add up to {worth:g}. Make them agree."
            )


def _require_full_marks(result: Result) -> None:
    if result.status == "held":
        raise Held(result.reason)
    for name, verdict in result.exercises.items():
        if failed := [check.name for check in verdict.checks if not check.passed]:
            raise Held(f"The solution of {name} fails {failed[0]}: {verdict.message}")


def _require_no_marks(result: Result) -> None:
    if result.status == "held":
        raise Held(
            "Students would get no `def` line. Put the solution markers inside each answer's function."
        )
    for name, verdict in result.exercises.items():
        if f"def {name}(" not in result.answers.get(name, ""):
            raise Held(
                f"Students would get no `def {name}` line. Put the solution markers inside the function."
            )
        if passed := [check.name for check in verdict.checks if check.passed and check.points]:
            raise Held(
                f"The unanswered {name} passes {passed[0]}. Make that check call the student's function, and "
                "keep the whole answer between the solution markers."
            )

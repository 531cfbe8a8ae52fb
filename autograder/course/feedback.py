"""Draws each student's figures, and writes their feedback pages."""

import contextlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter

from autograder.course.scoring.graded_folder import files_of, write_notebooks
from autograder.course.scoring.grading import as_chosen, grade
from autograder.course.scoring.recording import look
from autograder.course.standing import standings
from autograder.engine import Runner
from autograder.errors import Held
from autograder.files import replace_folder, write_whole
from autograder.model.assignment import Assignment
from autograder.model.ordinary import RanNotebooks, failure
from autograder.model.results import Drawn, Result
from autograder.model.standing import Standing
from autograder.progress import with_progress
from autograder.reports.feedback import feedback_pages
from autograder.store.course import Course

# Beside the result, and removed with it. They save running again when only manual marks have changed.
FIGURES_FILE, REHEARSAL_FILE = "figures.json", "rehearsal.json"
_DRAWN, _RAN = TypeAdapter(Drawn), TypeAdapter(RanNotebooks)
Kept = TypeVar("Kept")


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
    if assignment.runs_whole:
        for student, ran in _rehearse(course, assignment, engine, marked):
            files = files_of(course, assignment, student)
            yield student, feedback_pages(assignment, marked[student], ran=ran, files=files)
        return
    expected = engine.submit(engine.jobs.draw_expected, assignment)
    results = {student: each.result for student, each in marked.items() if each.result}
    for student, drawn in draw_figures(course, assignment, engine, results):
        files = files_of(course, assignment, student)
        pages = feedback_pages(
            assignment, marked[student], drawn=drawn, expected=expected.result(), files=files
        )
        yield student, pages


def plain_pages(assignment: Assignment, standing: Standing) -> dict[str, bytes]:
    """With scores, hints and comments but no figures, so that nothing has to run."""
    return feedback_pages(assignment, standing)


def draw_figures(
    course: Course, assignment: Assignment, engine: Runner, results: Mapping[str, Result]
) -> Iterator[tuple[str, Drawn]]:
    """Run each student's experiments and hand-marked code, and put the outputs in formgrader's notebook."""
    if assignment.runs_whole:
        # Its notebooks got their outputs when they were graded.
        return iter(())
    settlements = look(course, assignment, ()).settlements
    by_hand = [question for question in assignment.questions.values() if question.kind == "code"]

    def draw(student: str) -> Drawn:
        folder, result = course.autograded(student, assignment.id), results[student]
        last_by_hand = {each.notebook: each.name for each in by_hand if result.answers.get(each.name)}
        is_right = all(each.outcome == "right" and not each.stood_in for each in result.exercises.values())
        if is_right and not last_by_hand:
            # Their figures would be the expected ones.
            return {}
        if (kept := _kept(folder / FIGURES_FILE, _DRAWN)) is not None:
            return kept
        submission = as_chosen(course.submission(student, assignment.id), settlements.get(student))
        try:
            drawn: Drawn = engine.jobs.draw(assignment, submission, result.exercises)
            for name in last_by_hand.values():
                drawn |= engine.jobs.draw_answer(assignment, submission, name, result.answers)
        except Held:
            return {cell.key: failure("This could not be drawn.") for cell in assignment.of_kind("supplied")}
        write_notebooks(course, assignment, student, result, drawn)
        write_whole(folder / FIGURES_FILE, _DRAWN.dump_json(drawn))
        return drawn

    students = [student for student, result in results.items() if result.status == "graded"]
    return iter(with_progress(engine.map(draw, students), f"Drawing {assignment.id}", len(students)))


def _rehearse(
    course: Course, assignment: Assignment, engine: Runner, marked: Mapping[str, Standing]
) -> Iterable[tuple[str, RanNotebooks]]:
    """Each student's notebooks, from a run that meets no hidden test."""
    settlements = look(course, assignment, ()).settlements

    def rehearse(student: str) -> RanNotebooks:
        file = course.autograded(student, assignment.id) / REHEARSAL_FILE
        if (kept := _kept(file, _RAN)) is not None:
            return kept
        submission = as_chosen(course.submission(student, assignment.id), settlements.get(student))
        try:
            ran = engine.jobs.rehearse(assignment, submission)
        except Held:
            return {}
        write_whole(file, _RAN.dump_json(ran))
        return ran

    students = [student for student, standing in marked.items() if standing.is_graded]
    return with_progress(engine.map(rehearse, students), f"Running {assignment.id}", len(students))


def _kept(file: Path, form: TypeAdapter[Kept]) -> Kept | None:
    """None if it is not there, or is in an earlier version's form. It is then made again."""
    with contextlib.suppress(FileNotFoundError, ValueError):
        return form.validate_json(file.read_bytes())
    return None

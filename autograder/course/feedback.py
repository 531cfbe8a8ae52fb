"""Draws each student's figures, and writes their feedback pages."""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sized
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter

from autograder.course.scoring.graded_folder import files_of, still_stands, write_notebooks
from autograder.course.scoring.grading import as_chosen, grade
from autograder.course.scoring.recording import book_of
from autograder.course.standing import standings
from autograder.engine import Need, Runner
from autograder.errors import Held
from autograder.files import replace_folder, write_whole
from autograder.model.assignment import Assignment
from autograder.model.ordinary import RanNotebooks, failure
from autograder.model.results import Drawn, Result
from autograder.model.standing import Standing
from autograder.progress import with_progress
from autograder.reports.feedback import feedback_pages
from autograder.reports.shown import Files
from autograder.store.course import Course

# Beside the result, and removed with it. They save running again when only manual marks have changed.
FIGURES_FILE, REHEARSAL_FILE = "figures.json", "rehearsal.json"
_DRAWN, _RAN = TypeAdapter(Drawn), TypeAdapter(RanNotebooks)
Kept = TypeVar("Kept")


def write_feedback(
    course: Course, assignment_id: str, engine: Runner, students: Iterable[str] | None = None
) -> list[Path]:
    """Grades first, so that a page never describes older work. A held submission gets no page."""
    results = grade(course, assignment_id, engine, students)
    assignment, written = course.assignment(assignment_id), []
    marked = {s: each for s, each in standings(course, assignment.id, results).items() if each.is_graded}
    for student, pages in pages_of(course, assignment, engine, marked) if marked else ():
        with course.lock(assignment.id, [student]):
            if still_stands(course, assignment, student, marked[student].result):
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
    expected = engine.submit(engine.jobs_for(_need_to_draw(marked)).draw_expected, assignment)
    results = {student: each.result for student, each in marked.items() if each.result}
    for student, drawn in draw_figures(course, assignment, engine, results):
        files = files_of(course, assignment, student)
        pages = feedback_pages(
            assignment, marked[student], drawn=drawn, expected=expected.result(), files=files
        )
        yield student, pages


def plain_pages(assignment: Assignment, standing: Standing, files: Files = dict) -> dict[str, bytes]:
    """With scores, hints and comments but no figures, so that nothing has to run."""
    return feedback_pages(assignment, standing, files=files)


def draw_figures(
    course: Course, assignment: Assignment, engine: Runner, results: Mapping[str, Result]
) -> Iterator[tuple[str, Drawn]]:
    """Run each student's experiments and hand-marked code, and put the outputs in formgrader's notebook."""
    if assignment.runs_whole:
        # Its notebooks got their outputs when they were graded.
        return iter(())
    settlements = book_of(course, assignment, students=()).settlements
    by_hand = [question for question in assignment.questions.values() if question.kind == "code"]
    jobs = engine.jobs_for(_need_to_draw(results))

    def draw(student: str) -> tuple[Drawn, bool]:
        """The figures, and whether they are new."""
        folder, result = course.autograded(student, assignment.id), results[student]
        last_by_hand = {each.notebook: each.name for each in by_hand if result.answers.get(each.name)}
        is_right = all(each.outcome == "right" and not each.stood_in for each in result.exercises.values())
        if is_right and not last_by_hand:
            # Their figures would be the expected ones.
            return {}, False
        if (kept := _kept(folder / FIGURES_FILE, _DRAWN)) is not None:
            return kept, False
        submission = as_chosen(course.submission(student, assignment.id), settlements.get(student))
        try:
            drawn: Drawn = jobs.draw(assignment, submission, result.exercises)
            for name in last_by_hand.values():
                drawn |= jobs.draw_answer(assignment, submission, name, result.answers)
        except Held:
            supplied = assignment.of_kind("supplied")
            return {cell.key: failure("This could not be drawn.") for cell in supplied}, False
        return drawn, True

    def keep(student: str, drawn: Drawn) -> None:
        if drawn:
            write_notebooks(course, assignment, student, results[student], drawn)
        write_whole(course.autograded(student, assignment.id) / FIGURES_FILE, _DRAWN.dump_json(drawn))

    graded = {student: result for student, result in results.items() if result.status == "graded"}
    made = with_progress(engine.map(draw, graded), f"Drawing {assignment.id}", len(graded))
    return _keeping(course, assignment, graded, made, keep)


def _need_to_draw(students: Sized) -> Need:
    """Many students have nothing to draw, so beside them every real drawing would be set aside as slow."""
    return Need(is_batch=len(students) > 1, is_patient=len(students) > 1)


def _rehearse(
    course: Course, assignment: Assignment, engine: Runner, marked: Mapping[str, Standing]
) -> Iterable[tuple[str, RanNotebooks]]:
    """Each student's notebooks, from a run that meets no hidden test."""
    settlements = book_of(course, assignment, students=()).settlements
    jobs = engine.jobs_for(Need(is_batch=len(marked) > 1))

    def rehearse(student: str) -> tuple[RanNotebooks, bool]:
        if (kept := _kept(course.autograded(student, assignment.id) / REHEARSAL_FILE, _RAN)) is not None:
            return kept, False
        submission = as_chosen(course.submission(student, assignment.id), settlements.get(student))
        try:
            return jobs.rehearse(assignment, submission), True
        except Held:
            return {}, False

    def keep(student: str, ran: RanNotebooks) -> None:
        write_whole(course.autograded(student, assignment.id) / REHEARSAL_FILE, _RAN.dump_json(ran))

    graded = {student: standing.result for student, standing in marked.items() if standing.is_graded}
    made = with_progress(engine.map(rehearse, graded), f"Running {assignment.id}", len(graded))
    return _keeping(course, assignment, graded, made, keep)


def _keeping(
    course: Course,
    assignment: Assignment,
    results: Mapping[str, Result | None],
    made: Iterable[tuple[str, tuple[Kept, bool]]],
    keep: Callable[[str, Kept], None],
) -> Iterator[tuple[str, Kept]]:
    """Stores what is new, unless the work or its result was replaced or erased while it ran."""
    for student, (outputs, is_new) in made:
        if is_new:
            with course.lock(assignment.id, [student]):
                if still_stands(course, assignment, student, results[student]):
                    keep(student, outputs)
        yield student, outputs


def _kept(file: Path, form: TypeAdapter[Kept]) -> Kept | None:
    """None if it is not there, or is in an earlier version's form. It is then made again."""
    with contextlib.suppress(FileNotFoundError, ValueError):
        return form.validate_json(file.read_bytes())
    return None

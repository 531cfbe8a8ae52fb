"""Draws each student's figures, and writes their feedback pages."""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sized
from pathlib import Path
from typing import NamedTuple, TypeVar

from pydantic import TypeAdapter

from autograder.course.scoring.graded_folder import files_of, still_stands, write_notebooks
from autograder.course.scoring.grading import as_chosen, grade
from autograder.course.scoring.recording import book_of
from autograder.course.standing import standings
from autograder.engine import Need, Runner
from autograder.errors import Held, Lasting
from autograder.files import replace_folder, write_whole
from autograder.model.assignment import Assignment
from autograder.model.ordinary import RanNotebooks, failure
from autograder.model.results import Drawn, Result
from autograder.model.settlement import Settlement
from autograder.model.standing import Standing
from autograder.progress import with_progress
from autograder.reports.feedback import feedback_pages
from autograder.reports.shown import Files
from autograder.store.course import Course
from autograder.submission.files import Submission

# Beside the result, and removed with it. They save running again when only manual marks have changed.
FIGURES_FILE, REHEARSAL_FILE = "figures.json", "rehearsal.json"
_DRAWN, _RAN = TypeAdapter(Drawn), TypeAdapter(RanNotebooks)
Kept = TypeVar("Kept")


class Made(NamedTuple):
    student: str
    # By file name.
    pages: dict[str, bytes]
    # False if the student's code could not be run just now, so that another try may show more.
    is_final: bool


def write_feedback(
    course: Course, assignment_id: str, engine: Runner, students: Iterable[str] | None = None
) -> list[Path]:
    """Grades first, so that a page never describes older work. A held submission gets no page."""
    results = grade(course, assignment_id, engine, students)
    assignment, written = course.assignment(assignment_id), []
    marked = {s: each for s, each in standings(course, assignment.id, results).items() if each.is_graded}
    for student, pages, _ in pages_of(course, assignment, engine, marked) if marked else ():
        with course.lock(assignment.id, [student]):
            if still_stands(course, assignment, student, marked[student].result):
                folder = course.feedback(student, assignment.id)
                replace_folder(folder, pages | course.submission(student, assignment.id).receipt)
                written += [folder / name for name in pages]
    return sorted(written)


def pages_of(
    course: Course, assignment: Assignment, engine: Runner, marked: Mapping[str, Standing]
) -> Iterator[Made]:
    """For each of these graded students."""
    if assignment.runs_whole:
        for student, ran in _rehearse(course, assignment, engine, marked):
            files = files_of(course, assignment, student)
            pages = feedback_pages(assignment, marked[student], ran=ran, files=files)
            yield Made(student, pages, is_final=ran is not None)
        return
    expected = engine.submit(engine.jobs_for(_need_to_draw(marked)).draw_expected, assignment)
    results = {student: each.result for student, each in marked.items() if each.result}
    for student, drawn in draw_figures(course, assignment, engine, results):
        pages = feedback_pages(
            assignment,
            marked[student],
            drawn=_not_drawn(assignment) if drawn is None else drawn,
            expected=expected.result(),
            files=files_of(course, assignment, student),
        )
        yield Made(student, pages, is_final=drawn is not None)


def plain_pages(assignment: Assignment, standing: Standing, files: Files = dict) -> dict[str, bytes]:
    """With scores, hints and comments but no figures, so that nothing has to run."""
    return feedback_pages(assignment, standing, files=files)


def draw_figures(
    course: Course, assignment: Assignment, engine: Runner, results: Mapping[str, Result]
) -> Iterator[tuple[str, Drawn | None]]:
    """Run each student's experiments and hand-marked code, and put the outputs in formgrader's notebook.

    A student has None if their code could not be run just now.
    """
    if assignment.runs_whole:
        # Its notebooks got their outputs when they were graded.
        return iter(())
    settlements = book_of(course, assignment, students=()).settlements
    need = _need_to_draw(results)

    def draw(student: str) -> tuple[Drawn | None, bool]:
        """The figures, and whether they are new."""
        folder, result = course.autograded(student, assignment.id), results[student]
        is_right = all(each.outcome == "right" and not each.stood_in for each in result.exercises.values())
        if is_right and not _last_code_by_hand(assignment, result):
            # Their figures would be the expected ones.
            return {}, False
        if (kept := _kept(folder / FIGURES_FILE, _DRAWN)) is not None:
            return kept, False
        try:
            submission = _graded_work(course, assignment, student, result, settlements.get(student))
            return draw_work(engine, need, assignment, submission, result), True
        except Held as held:
            return _not_drawn(assignment) if isinstance(held, Lasting) else None, False

    def keep(student: str, drawn: Drawn) -> None:
        if drawn:
            write_notebooks(course, assignment, student, results[student], drawn)
        write_whole(course.autograded(student, assignment.id) / FIGURES_FILE, _DRAWN.dump_json(drawn))

    graded = {student: result for student, result in results.items() if result.status == "graded"}
    made = with_progress(engine.map(draw, graded), f"Drawing {assignment.id}", len(graded))
    return _keeping(course, assignment, graded, made, keep)


def draw_work(
    engine: Runner, need: Need, assignment: Assignment, submission: Submission, result: Result
) -> Drawn:
    """What one submission's experiments and hand-marked code show."""
    jobs = engine.jobs_for(need)
    drawn = jobs.draw(assignment, submission, result.exercises)
    for name in _last_code_by_hand(assignment, result):
        drawn |= jobs.draw_answer(assignment, submission, name, result.answers)
    return drawn


def _last_code_by_hand(assignment: Assignment, result: Result) -> list[str]:
    """Each notebook's last answer that is hand-marked code. Running it runs those above it too."""
    questions = assignment.questions.values()
    answered = (each for each in questions if each.kind == "code" and result.answers.get(each.name))
    return list({each.notebook: each.name for each in answered}.values())


def _not_drawn(assignment: Assignment) -> Drawn:
    return {cell.key: failure("This could not be drawn.") for cell in assignment.of_kind("supplied")}


def _graded_work(
    course: Course, assignment: Assignment, student: str, result: Result, settlement: Settlement | None
) -> Submission:
    """Raises `Held` if other work has taken its place, since running that would give a free look at it."""
    submission = course.submission(student, assignment.id)
    # Stock nbgrader's scores may have no fingerprint.
    if result.fingerprint not in ("", submission.fingerprint(assignment.fingerprint)):
        raise Held("The work has changed since it was graded.")
    return as_chosen(submission, settlement)


def _need_to_draw(students: Sized) -> Need:
    """Many students have nothing to draw, so beside them every real drawing would be set aside as slow."""
    return Need(is_batch=len(students) > 1, is_patient=len(students) > 1)


def _rehearse(
    course: Course, assignment: Assignment, engine: Runner, marked: Mapping[str, Standing]
) -> Iterable[tuple[str, RanNotebooks | None]]:
    """Each student's notebooks, from a run that meets no hidden test. None if it cannot be made just now."""
    settlements = book_of(course, assignment, students=()).settlements
    jobs = engine.jobs_for(Need(is_batch=len(marked) > 1))
    graded = {student: each.result for student, each in marked.items() if each.is_graded and each.result}

    def rehearse(student: str) -> tuple[RanNotebooks | None, bool]:
        if (kept := _kept(course.autograded(student, assignment.id) / REHEARSAL_FILE, _RAN)) is not None:
            return kept, False
        try:
            submission = _graded_work(course, assignment, student, graded[student], settlements.get(student))
            return jobs.rehearse(assignment, submission), True
        except Held as held:
            return {} if isinstance(held, Lasting) else None, False

    def keep(student: str, ran: RanNotebooks) -> None:
        write_whole(course.autograded(student, assignment.id) / REHEARSAL_FILE, _RAN.dump_json(ran))

    made = with_progress(engine.map(rehearse, graded), f"Running {assignment.id}", len(graded))
    return _keeping(course, assignment, graded, made, keep)


def _keeping(
    course: Course,
    assignment: Assignment,
    results: Mapping[str, Result],
    made: Iterable[tuple[str, tuple[Kept | None, bool]]],
    keep: Callable[[str, Kept], None],
) -> Iterator[tuple[str, Kept | None]]:
    """Stores what is new, unless the work or its result was replaced or erased while it ran."""
    for student, (outputs, is_new) in made:
        if is_new and outputs is not None:
            with course.lock(assignment.id, [student]):
                if still_stands(course, assignment, student, results[student]):
                    keep(student, outputs)
        yield student, outputs


def _kept(file: Path, form: TypeAdapter[Kept]) -> Kept | None:
    """None if it is not there, or is in an earlier version's form. It is then made again."""
    with contextlib.suppress(FileNotFoundError, ValueError):
        return form.validate_json(file.read_bytes())
    return None

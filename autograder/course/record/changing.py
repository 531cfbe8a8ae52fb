"""Carries a rename or an erasure through the gradebook, the files and the backups.

It is written down first, and each stage is safe to repeat. So whatever a crash or a full disk cuts short is
finished by the next command, or the site's next request.
"""

import contextlib
import os
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from autograder.course.releasing.staleness import stamp_release
from autograder.errors import CourseError
from autograder.gradebook import renaming
from autograder.gradebook.backups import changing_backups
from autograder.gradebook.connection import reading, writing
from autograder.gradebook.history import note
from autograder.model.history import Action
from autograder.store import moving
from autograder.store.course import Course
from autograder.store.hand_ins import finish_placing
from autograder.store.journal import NameChange, begin_change, end_stage, read_change, stage_reached
from autograder.store.places import SITE
from autograder.store.times import stored_now


@contextlib.contextmanager
def changing(course: Course) -> Iterator[Course]:
    """Check, and call `change_name`, within this. It gives the course as it is once the lock is held."""
    finish_change(course)
    with course.lock():
        finish_change(course)
        yield replace(course)
    finish_change(course)


def change_name(course: Course, **fields: Any) -> None:
    """`fields` are a `NameChange`'s."""
    change = NameChange(actor=course.actor, at=stored_now(), **fields)
    moving.read_tables(course)
    # Otherwise it would stop half way, and hold up every later command of theirs.
    if change.of == "student" and (site := SITE.at(course)).exists() and not os.access(site, os.W_OK):
        raise CourseError(
            f"Personal links are in {site}, which only the account that runs the site can change. "
            "Do this on the site, or as that account. Nothing was changed."
        )
    _finish_hand_ins(course, change)
    begin_change(course, change)
    try:
        _in_gradebook(course, change)
    except (CourseError, OSError):
        with reading(course) as db:
            if not renaming.is_in_history(db, _action(change).what, change.at):
                end_stage(course, "gradebook", is_last=True)
        raise
    finish_change(course, with_copies=False)


def finish_change(course: Course, with_copies: bool = True) -> None:
    """The copies take longest, and nothing else need wait for them."""
    stages = {"gradebook": _in_gradebook, "files": _in_files}
    if stage_reached(course) in stages:
        with course.lock():
            while (stage := stage_reached(course)) in stages:
                with _explained(change := read_change(course, stage)):
                    stages[stage](replace(course).acting(*change.actor), change)
                end_stage(course, stage)
    if with_copies and stage_reached(course):
        with changing_backups(course):
            if stage_reached(course) == "copies":
                with _explained(change := read_change(course, "copies")):
                    _in_copies(replace(course), change)
                end_stage(course, "copies")


def _finish_hand_ins(course: Course, change: NameChange) -> None:
    """A crash may have left work half way into submitted/, under a name that would not be followed."""
    if change.of == "student":
        pairs = [(change.old, name) for name in course.assignment_ids()]
    else:
        with reading(course) as db:
            pairs = [(student, change.old) for student in renaming.student_ids(db) - {""}]
    for student, name in pairs:
        finish_placing(course, student, name)


def _in_gradebook(course: Course, change: NameChange) -> None:
    action = _action(change)
    with writing(course) as db:
        if not renaming.is_in_history(db, action.what, change.at):
            note(db, course, change.new if change.of == "assignment" else "", [action])
            renaming.change_rows(db, change)


def _in_files(course: Course, change: NameChange) -> None:
    moving.move_folders(course, change)
    # Whoever adds to score-changes.csv is writing to the gradebook.
    with writing(course := replace(course)):
        moving.change_tables(course, change)
    if change.was_built:
        # The master may have been edited since the crash.
        with contextlib.suppress(CourseError):
            stamp_release(course, course.assignment(change.new))


def _in_copies(course: Course, change: NameChange) -> None:
    if not change.new:
        # A request that was already under way may have written to them.
        with writing(course) as db:
            renaming.change_rows(db, change)
            moving.change_tables(course, change)
    renaming.change_backups(course, change)
    if change.of == "student":
        renaming.forget_deleted_rows(course)
        moving.remove_derived(course, change)


def _action(change: NameChange) -> Action:
    if change.of == "assignment":
        return Action(f"Renamed the assignment, which was called {change.old}")
    return Action("Changed their id", change.new) if change.new else Action("Erased a student")


@contextlib.contextmanager
def _explained(change: NameChange) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        what = f"The rename of {change.old}" if change.new else "An erasure"
        raise CourseError(
            f"{what} is not finished: {error}. Nothing is lost.",
            by_command="Mend that, and the next bvkit command finishes it.",
            on_site="Mend that, and it finishes by itself.",
        ) from None

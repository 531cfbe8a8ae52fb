"""Due dates and extensions, set in the course's files or through nbgrader. The later change wins."""

import difflib
import logging
import os
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from sqlalchemy import Connection, Row, func, select

from autograder.errors import CourseError
from autograder.gradebook import tables
from autograder.gradebook.book import Book, read_dates
from autograder.gradebook.connection import reading
from autograder.gradebook.edits import Edits
from autograder.model.sections import in_order
from autograder.store import extensions, settings
from autograder.store.course import ANY, Course
from autograder.store.hand_ins import LATE_MARK
from autograder.store.lateness import DAY, Lateness, lateness, policy_in_words
from autograder.store.settings import Dates
from autograder.store.times import from_stored, in_words, to_stored

log = logging.getLogger(__name__)

WHOLE_CLASS = ""
EPOCH = datetime(1970, 1, 1)


class Setting(NamedTuple):
    """In seconds: from EPOCH to the class's due date, or from that (else from EPOCH) to a student's.

    A student's includes what their section adds or takes away, since nbgrader knows only of extensions.
    """

    in_files: float | None = None
    in_force: float | None = None


@dataclass(frozen=True)
class Deadlines:
    course: Course
    assignment_id: str
    # By student, and for WHOLE_CLASS.
    settings: dict[str, Setting]
    # By student: the dates that their sections set, where any does.
    of_sections: dict[str, Dates] = field(default_factory=dict)

    def due(self, student: str = WHOLE_CLASS) -> datetime | None:
        """In the course's time zone."""
        start, later = self.settings[WHOLE_CLASS].in_force, self._seconds_later(student)
        if start is None and not later:
            return None
        return datetime.fromtimestamp((start or 0) + later, self._zone)

    def usual_due(self, student: str) -> datetime | None:
        """Without their extension: their section's, or else the class's."""
        return self.of_section(student, "due") or self.due()

    def of_section(self, student: str, which: str) -> datetime | None:
        """One of settings.DATES, if a section of theirs sets it."""
        return dates[which] if (dates := self.of_sections.get(student)) else None

    def extension(self, student: str) -> timedelta | None:
        """How long after their usual date it is due. A section's later date is not an extension."""
        seconds = self._seconds_later(student)
        if usual := self.of_section(student, "due"):
            seconds -= usual.timestamp() - (self.settings[WHOLE_CLASS].in_force or 0)
        return timedelta(seconds=seconds) or None

    def after_the_class(self, student: str) -> timedelta | None:
        """It is negative for a section that is due first."""
        return timedelta(seconds=self._seconds_later(student)) or None

    def lateness(self, student: str, timestamp: datetime | None) -> Lateness:
        if timestamp is None:
            marked = os.path.exists(self._late_mark.replace(ANY, student))  # noqa: PTH110
            return Lateness(DAY, 1, assumed=True) if marked and not self.extension(student) else Lateness()
        if (due := self.due(student)) is None:
            return Lateness()
        return lateness(self.course.settings.late, due, from_stored(timestamp, self._zone))

    def notice(self, student: str) -> str | None:
        """A sentence for the top of the released notebook."""
        if (due := self.due(student)) is None:
            return None
        policy = policy_in_words(self.course.settings.late)
        return "; ".join(filter(None, (f"Due {in_words(due)}", policy))) + "."

    def _seconds_later(self, student: str) -> float:
        own = student != WHOLE_CLASS and self.settings.get(student)
        return own.in_force or 0 if own else 0

    @cached_property
    def _zone(self) -> ZoneInfo:
        return self.course.settings.zone

    @cached_property
    def _late_mark(self) -> str:
        """As text, since making a path for each of a large class is slow."""
        return str(self.course.submitted(ANY, self.assignment_id) / LATE_MARK)


def read_deadlines(course: Course, db: Connection, assignment_id: str, only: str | None = None) -> Deadlines:
    """With `only`, it is right for that student and the class alone."""
    return deadlines_in(course, read_dates(db, assignment_id, only))


def dates_in_nbgrader(db: Connection) -> list[Row[Any]]:
    """Every due date and extension that nbgrader holds, to tell quickly whether any has changed."""
    assignment, submitted = tables.assignment.c, tables.submitted_assignment.c
    # A whole section may share one.
    extended = select(submitted.extension, func.aggregate_strings(submitted.id, ",")).group_by(
        submitted.extension
    )
    return [
        *db.execute(select(assignment.id, assignment.duedate)),
        *db.execute(extended.where(submitted.extension.is_not(None))),
    ]


def deadlines_in(course: Course, book: Book) -> Deadlines:
    """What is in force now, whether or not the gradebook has been told."""
    name, seen = book.name, _last_seen(book)
    in_file = course.settings.due.get(name)
    due = _later_change(
        in_file.timestamp() if in_file else None,
        (book.due - EPOCH).total_seconds() if book.due else None,
        seen.get(WHOLE_CLASS, Setting()),
        f"The due date of {name} was changed both in {settings.FILE_NAME} and through nbgrader. "
        "Make them agree, or clear the one in formgrader's Manage Assignments page.",
    )
    usual = Deadlines(course, name, {WHOLE_CLASS: due}, _section_dates(course, book))
    start = due.in_force or 0
    by_section = {
        student: date.timestamp() - start
        for student, own in usual.of_sections.items()
        if (date := own["due"])
    }
    if due.in_force is None and not by_section:
        return usual
    extended = {
        student: seconds
        for student, date in extensions.own_due_dates(course, name, usual.usual_due).items()
        if (seconds := date.timestamp() - start) > by_section.get(student, 0)
    }
    # nbgrader's extensions count from the class's date, and mean nothing without it.
    in_nbgrader = {s: longer.total_seconds() for s, longer in book.extensions.items() if longer and start}

    def own_setting(student: str) -> Setting:
        theirs, last = in_nbgrader.get(student), seen.get(student) or Setting()
        if student in by_section and student not in extended:
            # An extension from nbgrader outlasts a move of the section's date.
            in_files = by_section[student] or None
            in_force = in_files if theirs in (None, last.in_files) else theirs
        else:
            in_files, in_force = _later_change(
                extended.get(student) or None,
                theirs,
                last,
                f"{student}'s extension for {name} was changed both in {extensions.FILE_NAME} and "
                "through nbgrader. Give them the extension again, to settle it.",
            )
        if student in by_section:
            # No extension shortens their section's time.
            in_force = max(in_force or 0, by_section[student]) or None
        return Setting(in_files, in_force)

    by_student = {student: own_setting(student) for student in by_section | extended | in_nbgrader}
    return replace(usual, settings={**by_student, WHOLE_CLASS: due})


def set_deadlines(edits: Edits, book: Book, deadlines: Deadlines) -> None:
    """Bring nbgrader's due date and the extensions of the book's entries into line with what is in force."""
    if book.id is None:
        return
    due = deadlines.due()
    if (stored := due and to_stored(due)) != book.due:
        edits.change(tables.assignment, book.id, duedate=stored)
    for student, entry in book.entries.items():
        extension = deadlines.after_the_class(student) if due else None
        if extension != (book.extensions[student] or None):
            edits.change(tables.submitted_assignment, entry.id, extension=extension)
    seen = _last_seen(book)
    # What is remembered of a student must match their row, so it waits until that is written too.
    for student in (seen.keys() | deadlines.settings.keys()) - (book.submitters - book.entries.keys()):
        if (setting := deadlines.settings.get(student, Setting())) != seen.get(student, Setting()):
            edits.remove(tables.deadlines, assignment=book.name, student=student)
            if setting != Setting():
                edits.add(tables.deadlines, assignment=book.name, student=student, **setting._asdict())


def withdraw_extensions(edits: Edits, book: Book) -> None:
    """Those of the book's entries, as nbgrader holds them."""
    for entry in book.entries.values():
        edits.change(tables.submitted_assignment, entry.id, extension=None)


def withdraw_due_date(edits: Edits, book: Book) -> None:
    """The class's, as nbgrader holds it."""
    if book.id and book.due:
        edits.change(tables.assignment, book.id, duedate=None)


def due_notice(course: Course, assignment_id: str, student: str = WHOLE_CLASS) -> str | None:
    with reading(course) as db:
        return read_deadlines(course, db, assignment_id, student).notice(student)


def warn_of_differences(book: Book, deadlines: Deadlines) -> None:
    """Say where the course's files do not show what is in force."""
    name = book.name
    for student, (in_files, in_force) in deadlines.settings.items():
        if in_files is not None and in_files != in_force and (due := deadlines.due(student)):
            whom, file = (f" for {student}", extensions.FILE_NAME) if student else ("", settings.FILE_NAME)
            log.warning(f"{name} is due{whom} {in_words(due)}, as set through nbgrader. {file} is older.")
    if book.due is None and _last_seen(book).get(WHOLE_CLASS, Setting()).in_force and deadlines.due():
        log.warning(f"{name}'s due date was cleared in nbgrader, so {settings.FILE_NAME}'s applies.")
    for line in empty_sections(deadlines.course, book.sections, name):
        log.warning(line)
    # They have left the course, or are a typo in a file that was edited by hand.
    known = {WHOLE_CLASS, *book.roster, *book.dropped, *deadlines.of_sections}
    if strangers := deadlines.settings.keys() - known:
        for student in sorted(strangers - set(deadlines.course.submitters(name))):
            log.warning(f"{extensions.FILE_NAME} names {student!r}, who is not on the roster.")


def empty_sections(course: Course, known: Collection[str], assignment_id: str | None = None) -> list[str]:
    """A sentence on each section that has dates and is not `known`. It stops nothing: it may fill later."""
    own = course.settings
    dated = own.section_dates(assignment_id) if assignment_id else own.sections
    lines = []
    for name in in_order(name for name in dated if name not in known and any(own.sections[name].values())):
        close = difflib.get_close_matches(name, known, n=1, cutoff=0.5)
        advice = f'Did you mean "{close[0]}"?' if close else "Check its name against the roster."
        lines.append(
            f'{settings.FILE_NAME} gives dates to the section "{name}", but no student is in it. {advice}'
        )
    return lines


def _section_dates(course: Course, book: Book) -> dict[str, Dates]:
    theirs: dict[str, tuple[str, ...]] = {}
    for section in course.settings.section_dates(book.name):
        for student in book.sections.get(section, ()):
            theirs[student] = (*theirs.get(student, ()), section)
    dates = {sections: course.settings.own_dates(book.name, sections) for sections in set(theirs.values())}
    return {student: dates[sections] for student, sections in theirs.items()}


def _later_change(in_files: float | None, in_nbgrader: float | None, seen: Setting, conflict: str) -> Setting:
    """Of the files' value and nbgrader's, the one that has changed since they were `seen` is in force."""
    if in_nbgrader is None or in_nbgrader == seen.in_files:
        return Setting(in_files, in_files)
    if in_files in (None, seen.in_files, in_nbgrader):
        return Setting(in_files, in_nbgrader)
    if in_nbgrader == seen.in_force:
        return Setting(in_files, in_files)
    raise CourseError(conflict)


def _last_seen(book: Book) -> dict[str, Setting]:
    # A whole section may have rows, which are several times quicker to unpack than to read by name.
    rows: Collection[Any] = book.deadlines_seen.values()
    return {student: Setting(in_files, in_force) for _, student, in_files, in_force in rows}

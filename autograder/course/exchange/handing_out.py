"""Which assignments students can see, and until when each takes their work."""

import shutil
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from autograder.errors import CourseError
from autograder.files import replace_folder
from autograder.gradebook.connection import reading
from autograder.gradebook.deadlines import WHOLE_CLASS, Deadlines, due_notice, read_deadlines
from autograder.gradebook.history import noted
from autograder.gradebook.sections import members
from autograder.model.history import Action
from autograder.store import handouts, times
from autograder.store.course import ANY, Course, names_in
from autograder.store.extensions import own_due_dates
from autograder.store.handouts import FOLDER, Edition
from autograder.store.lateness import MINUTE
from autograder.store.receipts import receipts_of


class Handout(NamedTuple):
    """Its times are in the course's zone."""

    # The first heading of its first notebook, or "".
    title: str
    # Without .ipynb.
    notebooks: list[str]
    # Whether it takes work now.
    is_open: bool
    # When it stops taking work, or stopped.
    closes: datetime | None = None
    # It changes when a mended master is handed out, and never with a date.
    version: str = ""
    # When this version took the place of one that students could see.
    mended_at: datetime | None = None
    # Its opening date, while that is still to come.
    hidden_until: datetime | None = None


def open_for_handing_out(course: Course) -> None:
    """From now on, `bvkit release` also hands out what it builds."""
    (course.root / FOLDER).mkdir(exist_ok=True)


def hand_out(course: Course, assignment_id: str) -> bool:
    """Let students fetch release/ID, once it opens. False if the course has never had a site."""
    if not (course.root / FOLDER).is_dir():
        return False
    if not (files := handouts.built_files(course, assignment_id)):
        raise CourseError(
            f"release/{assignment_id} has not been built.",
            by_command=f"Run `bvkit release {assignment_id}`.",
            on_site="Press Hand out on its page.",
        )
    version, old = handouts.version_of(files), read_handout(course, assignment_id)
    if old and is_as_built(course, assignment_id):
        return True
    with noted(course, assignment_id, Action("Handed out a new version" if old else "Handed it out")):
        last = old.version if old else handouts.read_edition(course, assignment_id).version
        if last != version:
            is_mended = last and not hidden_until(course, assignment_id)
            edition = Edition(version=version, mended_at=datetime.now(UTC) if is_mended else None)
            handouts.save_edition(course, assignment_id, edition)
        replace_folder(handouts.folder_of(course, assignment_id), files)
    return True


def in_words(course: Course, assignment_id: str) -> str:
    """What to tell staff once it has been handed out."""
    differ = " Some sections have dates of their own." * bool(course.settings.section_dates(assignment_id))
    if opens := hidden_until(course, assignment_id):
        return f"Students can fetch {assignment_id} once it opens, on {times.in_words(opens)}.{differ}"
    closes = closing_time(course, assignment_id)
    but = ", but it is closed" if closes and has_passed(closes) else ""
    return f"Students can now fetch {assignment_id}{but}.{differ}"


def take_back(course: Course, assignment_id: str) -> None:
    """Hide it from students. What they handed in is kept."""
    if assignment_id in handed_out_ids(course):
        with noted(course, assignment_id, Action("Withdrew it")):
            shutil.rmtree(handouts.folder_of(course, assignment_id))


def has_seen_and_handed_in(course: Course, assignment_id: str, student: str) -> bool:
    """Work that staff put there does not show that the student has ever seen the assignment."""
    if any(not receipt.by_staff for receipt in receipts_of(course, student, assignment_id)):
        return True
    return bool(
        assignment_id in course.assignment_ids()
        and course.submitted(student, assignment_id).exists()
        and handouts.read_edition(course, assignment_id).version
        and not hidden_until(course, assignment_id, student)
    )


def handed_out_ids(course: Course, student: str | None = None) -> list[str]:
    """For a student, only those that have opened."""
    ids = names_in(course.root / FOLDER / ANY)
    return ids if student is None else [name for name in ids if not hidden_until(course, name, student)]


def read_handout(course: Course, assignment_id: str, student: str | None = None) -> Handout | None:
    """As it is for this student, or else as staff see it."""
    if assignment_id not in handed_out_ids(course):
        return None
    opening = _opening(course, assignment_id, student)
    if (opens := _if_to_come(opening)) and student is not None:
        return None
    title, notebooks, version = handouts.contents_of(course, assignment_id)
    edition = handouts.read_edition(course, assignment_id)
    mended_at = edition.mended_at if edition.version == version else None
    if mended_at and opening and mended_at < opening and course.settings.section_dates(assignment_id):
        # Only a section that opened sooner had the old version.
        mended_at = None
    closes = closing_time(course, assignment_id, student or WHOLE_CLASS)
    # Work could never be graded once its master has gone.
    is_open = course.source(assignment_id).is_dir() and not opens and not (closes and has_passed(closes))
    mended_at = mended_at and mended_at.astimezone(course.settings.zone)
    return Handout(title, notebooks, is_open, closes, version, mended_at, opens)


def hidden_until(course: Course, assignment_id: str, student: str | None = None) -> datetime | None:
    """Its opening date for this student, or else the first for anyone, while that is still to come."""
    return _if_to_come(_opening(course, assignment_id, student))


def closing_time(course: Course, assignment_id: str, student: str = WHOLE_CLASS) -> datetime | None:
    """When it stops taking this student's work."""
    every = course.settings.dates_of(assignment_id), *course.settings.section_dates(assignment_id).values()
    if not (any(dates["close"] for dates in every) or handouts.closed_at(course, assignment_id)):
        return None
    with reading(course) as db:
        deadlines = read_deadlines(course, db, assignment_id, student)
    return own_close(deadlines, student)


def own_close(deadlines: Deadlines, student: str) -> datetime | None:
    """An extension outlasts the close. Where nothing is due, it is an extension of the close."""
    if (closes := usual_close(deadlines, student)) is None:
        return None
    if deadlines.usual_due(student) is None:
        own = own_due_dates(deadlines.course, deadlines.assignment_id, lambda _: closes).get(student)
    else:
        own = deadlines.due(student) if deadlines.extension(student) else None
    return _latest(closes, own)


def usual_close(deadlines: Deadlines, student: str) -> datetime | None:
    """Without their extension: the earlier of their closing date and the press of Close."""
    course, name, due = deadlines.course, deadlines.assignment_id, deadlines.usual_due(student)
    if dated := deadlines.of_section(student, "close") or course.settings.dates_of(name)["close"]:
        # nbgrader, or another section of theirs, may have moved the due date past it.
        dated = _latest(dated, due)
    pressed, class_due = handouts.closed_at(course, name), deadlines.due()
    if pressed and due and (class_due is None or due.timestamp() > class_due.timestamp()):
        # Closing it once the class has finished must not shut out a section that was given longer.
        pressed = _latest(pressed, due)
    return min(filter(None, (dated, pressed)), key=datetime.timestamp, default=None)


def has_passed(closes: datetime) -> bool:
    """As with a due date, 23:59 lasts to the end of that minute."""
    rest = timedelta() if closes.second or closes.microsecond else MINUTE
    return datetime.now(UTC) - rest >= closes


def is_as_built(course: Course, assignment_id: str) -> bool:
    built = handouts.contents_in(handouts.built_files(course, assignment_id))
    return handouts.contents_of(course, assignment_id) == built


def set_open(course: Course, assignment_id: str, is_open: bool) -> None:
    """Press Close, or take that back. Closed work can still be fetched, and its feedback read."""
    if is_open == bool(handouts.closed_at(course, assignment_id)):
        with noted(course, assignment_id, Action("Reopened it" if is_open else "Closed it")):
            handouts.save_closed_at(course, assignment_id, None if is_open else datetime.now(UTC))


def files_for(course: Course, assignment_id: str, student: str) -> dict[str, bytes]:
    """What is handed out, with the student's own due date as it is today."""
    files = handouts.handed_out_files(course, assignment_id)
    if not course.has_checks(assignment_id):
        # An ordinary assignment's notebooks are exactly what nbgrader would release.
        return files
    return handouts.with_notice(files, due_notice(course, assignment_id, student))


def _opening(course: Course, assignment_id: str, student: str | None) -> datetime | None:
    settings = course.settings
    usual, by_section = settings.dates_of(assignment_id)["open"], settings.section_dates(assignment_id)
    if not any(dates["open"] for dates in by_section.values()):
        return usual
    with reading(course) as db:
        own = settings.own_dates(assignment_id, members(db, student))["open"]
    if student is not None:
        return own or usual
    return usual and min(usual, own or usual, key=datetime.timestamp)


def _if_to_come(opens: datetime | None) -> datetime | None:
    return opens if opens and opens > datetime.now(UTC) else None


def _latest(date: datetime, other: datetime | None) -> datetime:
    return max(date, other or date, key=datetime.timestamp)

"""Sets an assignment's dates in course.toml, and carries them through to the gradebook."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Any

import tomlkit

from autograder.course.exchange.handing_out import closing_time, has_passed, set_open
from autograder.course.scoring.recording import Step, amend, book_of
from autograder.course.slip_days import follow_slip_days
from autograder.errors import CourseError
from autograder.gradebook.book import Book, assignment_names, read_dates
from autograder.gradebook.connection import reading
from autograder.gradebook.deadlines import WHOLE_CLASS, read_deadlines, withdraw_due_date
from autograder.gradebook.edits import Edits
from autograder.gradebook.terms import date_change, have_moved, keep_terms, with_todays_settings
from autograder.model.assignment import Assignment
from autograder.model.history import AUTOMATIC, Action
from autograder.store.course import Course
from autograder.store.settings import DATES, FILE_NAME, Dates, read_date, require_orders, save_settings
from autograder.store.text import read_text
from autograder.store.times import read_zone

log = logging.getLogger(__name__)


def dates_in_force(course: Course, assignment_id: str) -> dict[str, datetime | None]:
    """Each of the DATES. The due date may have been set through nbgrader."""
    with reading(course) as db:
        return course.settings.dates_of(assignment_id) | {
            "due": read_deadlines(course, db, assignment_id, WHOLE_CLASS).due()
        }


def set_dates(
    course: Course, assignment_id: str, written: Mapping[str, str], zone: str = "", section: str = ""
) -> None:
    """Any of the DATES, for one section or else the class. One that is "" is cleared.

    `zone` becomes the course's, if that has none yet.

    set_dates(course, "02-knn", {"due": "2027-01-15 23:59", "close": "2027-01-22"})
    """
    course = replace(course)
    assignment = course.assignment(assignment_id)
    follow_dates(course, assignment.id)
    try:
        of_class = dates_in_force(course, assignment.id)
    except CourseError:
        # The file and nbgrader disagree, which a new due date settles.
        if "due" not in written or section:
            raise
        of_class = course.settings.dates_of(assignment.id)
    by_section = course.settings.section_dates(assignment.id)
    old: Dates = by_section.get(section, dict.fromkeys(DATES)) if section else of_class
    try:
        zone_name = course.settings.timezone or (read_zone(zone).key if zone else None)
        new = {name: read_date(name, text, zone_name) if text else None for name, text in written.items()}
        # A page shows no seconds, and sends back every date. Those that were left alone keep theirs.
        new = {name: date for name, date in new.items() if not _is_cut_from(old[name], date)}
        # The file's own due date stays if none was given, and the file must stay readable.
        for dates in (of_class, course.settings.dates_of(assignment.id)):
            if section:
                require_orders(dates, {section: old | new})
            else:
                require_orders(dates | new, by_section)
    except ValueError as error:
        raise CourseError(f"No date was changed: {error}.") from None

    def save(edits: Edits, book: Book) -> None:
        _write(course, assignment.id, new, zone_name, section)
        for name, date in new.items():
            if _seconds(date) != _seconds(old[name]):
                edits.actions.append(Action(date_change(name, old[name], date, section)))
        if "due" in new and not section:
            # This is the instructor's latest word, so it also replaces a date that was set through nbgrader.
            withdraw_due_date(edits, book)

    amend(course, assignment, None, save, applying_own_change(course, assignment))


def reopen(course: Course, assignment_id: str) -> bool:
    """Take work from the whole class again. True if a closing date had passed, and so was cleared."""
    set_open(course, assignment_id, True)
    if has_ended := bool((closes := closing_time(course, assignment_id)) and has_passed(closes)):
        set_dates(course, assignment_id, {"close": ""})
    for section, dates in course.settings.section_dates(assignment_id).items():
        if dates["close"] and has_passed(dates["close"]):
            set_dates(course, assignment_id, {"close": ""}, section=section)
            has_ended = True
    return has_ended


def applying_own_change(course: Course, assignment: Assignment) -> Step:
    """For a workflow that has just changed a date and recorded that. It calls `follow_dates` first."""
    return partial(keep_terms, course, not assignment.checks, is_noted=True)


def follow_dates(course: Course, only: str | None = None, sparingly: bool = False) -> bool:
    """Record what an edit of the course's files, or nbgrader, has done to dates and late penalties.

    Scores follow those at once, so call this before showing any. False if any must wait for another try. If
    `sparingly`, it writes only when there is something for the history.
    """
    course = with_todays_settings(course).acting(AUTOMATIC, "")
    # With slip days, any assignment's dates bear on the others.
    only = None if course.settings.late.slip_days else only
    with reading(course) as db:
        names = set(assignment_names(db)).intersection([only] if only else course.assignment_ids())
    is_done = True
    for name in sorted(names):
        try:
            with reading(course) as db:
                if not have_moved(course, read_dates(db, name)):
                    continue
            assignment = course.assignment(name)
            step = partial(keep_terms, course, not assignment.checks)
            # A trial also loads any plug-in before the gradebook is locked.
            step(trial := Edits(), book_of(course, assignment))
            if trial.actions or trial.changes or not sparingly:
                amend(course, assignment, None, step)
        except (CourseError, OSError) as error:
            log.info(f"Any change to the dates of {name} will be recorded later. {error}")
            is_done = False
    return is_done


def follow_files(course: Course, only: str | None = None) -> None:
    """Before scores leave the course. Work put in submitted/ by hand may have moved slip days too."""
    follow_dates(course, only, sparingly=True)
    follow_slip_days(course.acting(AUTOMATIC, ""), None, only=only)


def _is_cut_from(old: datetime | None, new: datetime | None) -> bool:
    return bool(old and old.second and _seconds(old.replace(second=0, microsecond=0)) == _seconds(new))


def _seconds(date: datetime | None) -> float | None:
    return date.timestamp() if date else None


def _write(
    course: Course,
    assignment_id: str,
    dates: Mapping[str, datetime | None],
    zone_name: str | None,
    section: str,
) -> None:
    document = tomlkit.parse(read_text(path := course.root / FILE_NAME))
    if zone_name:
        document["timezone"] = zone_name
    holder: Any = document
    for key in ("sections", section) if section else ():
        # Such a table has no heading until it holds something.
        holder.setdefault(key, tomlkit.table(is_super_table=True))
        holder = holder[key]
    for name, date in dates.items():
        if date:
            own_zone = "" if str(date.tzinfo) == zone_name else f"{date: %z}"
            holder.setdefault(name, {})[assignment_id] = f"{date:%Y-%m-%d %H:%M}{own_zone}"
        else:
            holder.get(name, {}).pop(assignment_id, None)
    if section and not any(holder.values()):
        del document.get("sections", {})[section]
    save_settings(path, tomlkit.dumps(document))

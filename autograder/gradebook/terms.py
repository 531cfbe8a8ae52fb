"""Carries dates, extensions and the late policy into the gradebook, and records what has moved."""

import contextlib
from collections.abc import Collection, Iterator
from datetime import datetime
from typing import NamedTuple

from autograder.errors import CourseError
from autograder.gradebook import tables
from autograder.gradebook.book import Book
from autograder.gradebook.deadlines import WHOLE_CLASS, Deadlines, Setting, deadlines_in, set_deadlines
from autograder.gradebook.edits import Edits
from autograder.gradebook.penalties import Penalties, late_plugin
from autograder.model.history import Action
from autograder.store import extensions, settings
from autograder.store.course import Course
from autograder.store.lateness import policy_in_words
from autograder.store.times import in_words

POLICY_CHANGED = "the late policy changed"


class _Seconds(NamedTuple):
    """settings.DATES, in seconds since 1970, under the names of their columns."""

    opens: float | None = None
    due: float | None = None
    closes: float | None = None


class Terms(NamedTuple):
    """What is in force for the whole class. The dates are settings.DATES, in seconds since 1970."""

    opens: float | None
    due: float | None
    closes: float | None
    late: str

    @property
    def dates(self) -> _Seconds:
        return _Seconds(self.opens, self.due, self.closes)


def keep_terms(
    course: Course,
    is_ordinary: bool,
    edits: Edits,
    book: Book,
    first_graded: Collection[str] = (),
    is_noted: bool = False,
    cause: str = "",
) -> None:
    """Apply today's terms to the book's entries. `is_noted` if the caller has put a change in the history.

    `cause` is why any penalty moves, where that cannot be told from the terms.
    """
    deadlines = deadlines_in(with_todays_settings(course), book)
    now, then = _terms(deadlines), _seen(book)
    set_deadlines(edits, book, deadlines)
    Penalties(book, deadlines, is_ordinary).set_all(
        edits, lambda student: cause or _cause(book, deadlines, student), first_graded
    )
    if then and then.due == now.due and not is_noted:
        carried = set[str]().union(*_sections_with_new_due(deadlines, book))
        edits.actions += (each for each in _extensions_found(book, deadlines) if each.student not in carried)
    # They are remembered only once every student has had them applied.
    if not (book.id and book.is_whole_class):
        return
    if now != then:
        edits.remove(tables.terms, assignment=book.name)
        edits.add(tables.terms, assignment=book.name, **now._asdict())
        if then and not is_noted:
            edits.actions += _terms_found(deadlines, then, now)
    for name, (old, new) in _moved_sections(deadlines, book).items():
        edits.remove(tables.section_terms, assignment=book.name, section=name)
        if any(new):
            edits.add(tables.section_terms, assignment=book.name, section=name, **new._asdict())
        if then and not is_noted:
            edits.actions += _dates_found(deadlines, old, new, name)


def have_moved(course: Course, book: Book) -> bool:
    """Whether `keep_terms` has anything new to apply. The book need hold no entries."""
    deadlines = deadlines_in(course, book)
    students = book.deadlines_seen.keys() | deadlines.settings.keys()
    if _terms(deadlines) != _seen(book) or _moved_sections(deadlines, book):
        return True
    return any(_has_moved(book, deadlines, each) for each in students)


def with_todays_settings(course: Course) -> Course:
    """Reads course.toml again. Otherwise a long run of grading would undo a date that was set meanwhile."""
    fresh = course.acting()
    vars(fresh).pop("settings", None)
    with contextlib.suppress(CourseError):
        _ = fresh.settings
        return fresh
    # The site carries on with the last settings that were sound.
    return course


def date_change(which: str, old: datetime | None, new: datetime | None, section: str = "") -> str:
    """For the history."""
    name = settings.DATES[which] + f' of the section "{section}"' * bool(section)
    was = f", which was {in_words(old)}" if old else ""
    return (
        f"Set the {name}{was}{',' if old else ''} to {in_words(new)}" if new else f"Cleared the {name}{was}"
    )


def _terms(deadlines: Deadlines) -> Terms:
    course = deadlines.course
    dates = course.settings.dates_of(deadlines.assignment_id) | {"due": deadlines.due()}
    opens, due, closes = (date.timestamp() if date else None for date in dates.values())
    if plugin := late_plugin(course):
        return Terms(opens, due, closes, f"nbgrader's {plugin} sets the penalty")
    return Terms(opens, due, closes, policy_in_words(course.settings.late) or "late work loses nothing")


def _seen(book: Book) -> Terms | None:
    return Terms._make(getattr(row, name) for name in Terms._fields) if (row := book.terms_seen) else None


def _moved_sections(deadlines: Deadlines, book: Book) -> dict[str, tuple[_Seconds, _Seconds]]:
    """By section, its own dates as they were and as they are."""
    then = {name: _Seconds(row.opens, row.due, row.closes) for name, row in book.section_terms_seen.items()}
    now = {
        name: _Seconds._make(date.timestamp() if date else None for date in dates.values())
        for name, dates in deadlines.course.settings.section_dates(book.name).items()
    }
    unset = _Seconds()
    pairs = {name: (then.get(name, unset), now.get(name, unset)) for name in sorted(then | now)}
    return {name: (old, new) for name, (old, new) in pairs.items() if old != new}


def _sections_with_new_due(deadlines: Deadlines, book: Book) -> list[set[str]]:
    """The students of each."""
    moved = _moved_sections(deadlines, book)
    return [book.sections.get(name, set()) for name, (old, new) in moved.items() if old.due != new.due]


def _has_moved(book: Book, deadlines: Deadlines, student: str) -> bool:
    seen = book.deadlines_seen.get(student)
    return (seen.in_force if seen else None) != deadlines.settings.get(student, Setting()).in_force


def moved_terms(book: Book, deadlines: Deadlines, student: str) -> str:
    """Which of this student's terms have changed since the book last had them, or ""."""
    now, then = _terms(deadlines), _seen(book)
    if then and any(student in students for students in _sections_with_new_due(deadlines, book)):
        return "their section's due date changed"
    if then.due != now.due if then else _has_moved(book, deadlines, WHOLE_CLASS):
        return "the due date changed"
    if _has_moved(book, deadlines, student):
        return "their extension changed"
    return POLICY_CHANGED if then and then.late != now.late else ""


def _cause(book: Book, deadlines: Deadlines, student: str) -> str:
    if cause := moved_terms(book, deadlines, student):
        return cause
    return "the work, its marks or its points changed" if book.terms_seen else _terms(deadlines).late


def _dates_found(deadlines: Deadlines, then: _Seconds, now: _Seconds, section: str = "") -> Iterator[Action]:
    zone = deadlines.course.settings.zone
    for which, *pair in zip(settings.DATES, then, now, strict=True):
        old, new = (None if each is None else datetime.fromtimestamp(each, zone) for each in pair)
        if pair[0] != pair[1]:
            is_in_nbgrader = which == "due" and not section
            source = _source(deadlines, WHOLE_CLASS) if is_in_nbgrader else f"in {settings.FILE_NAME}"
            yield Action(f"{date_change(which, old, new, section)}, after a change {source}")


def _terms_found(deadlines: Deadlines, then: Terms, now: Terms) -> Iterator[Action]:
    yield from _dates_found(deadlines, then.dates, now.dates)
    if then.late != now.late:
        yield Action(f"Took up a new late policy from the course's files: {now.late}")


def _extensions_found(book: Book, deadlines: Deadlines) -> Iterator[Action]:
    # The others' wait until their own rows are written.
    others = {WHOLE_CLASS} | (book.submitters - book.entries.keys())
    for student in sorted((book.deadlines_seen.keys() | deadlines.settings.keys()) - others):
        if _has_moved(book, deadlines, student) and (due := deadlines.due(student)):
            if deadlines.extension(student):
                what = (
                    f"Gave an extension until {in_words(due)}, after a change {_source(deadlines, student)}"
                )
            else:
                what = f"Removed the extension, after a change in {extensions.FILE_NAME} or through nbgrader"
            yield Action(what, student)


def _source(deadlines: Deadlines, student: str) -> str:
    in_files, in_force = deadlines.settings[student]
    file = extensions.FILE_NAME if student else settings.FILE_NAME
    return f"in {file}" if in_files == in_force else "through nbgrader"

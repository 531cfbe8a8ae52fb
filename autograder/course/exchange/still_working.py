"""Warns that feedback would be out while others can still hand in for full marks."""

from dataclasses import replace
from datetime import datetime, timedelta

from autograder.course.exchange.handing_out import has_passed, usual_close
from autograder.gradebook.book import Book, read_dates, read_rulings
from autograder.gradebook.connection import reading
from autograder.gradebook.deadlines import WHOLE_CLASS, Deadlines, deadlines_in
from autograder.gradebook.people import enrolled_ids
from autograder.model.sections import quoted
from autograder.reports.pages import counted
from autograder.store.course import Course
from autograder.store.times import in_words


def still_working(course: Course, assignment_id: str) -> str:
    with reading(course) as db:
        book = replace(
            read_dates(db, assignment_id), roster=enrolled_ids(db), rulings=read_rulings(db, assignment_id)
        )
    return still_working_in(book, deadlines_in(course, book))


def still_working_in(book: Book, deadlines: Deadlines) -> str:
    """Empty if nobody is, and before a class's only due date, which its instructor has in mind."""
    who = _on_time(book, deadlines) or _with_slip_days(deadlines)
    return who and f"{who} Feedback that others can read may give them the answers."


def after_slip_days(deadlines: Deadlines, student: str, due: datetime) -> datetime:
    """How long work that is `due` then is free, if they have all their slip days. The close cuts it short."""
    if not (days := deadlines.course.settings.late.slip_days):
        return due
    free = due + timedelta(days=days)
    ends = min(free, usual_close(deadlines, student) or free, key=datetime.timestamp)
    return max(due, ends, key=datetime.timestamp)


def _with_slip_days(deadlines: Deadlines) -> str:
    if not deadlines.course.settings.late.slip_days:
        return ""
    everyone = deadlines.settings.keys() | deadlines.of_sections.keys()
    # One student stands for all who have the same dates.
    alike = {(deadlines.due(each), deadlines.of_section(each, "close")): each for each in everyone}
    ends = [
        after_slip_days(deadlines, each, due) for (due, _), each in alike.items() if due and has_passed(due)
    ]
    if not ends or has_passed(last := max(ends)):
        return ""
    return f"Students who have slip days left can still hand in for full marks, some until {in_words(last)}."


def _on_time(book: Book, deadlines: Deadlines) -> str:
    dated, expected = deadlines.course.settings.section_dates(book.name), book.roster - book.rulings.keys()
    if not (dated or ((due := deadlines.due()) and has_passed(due))):
        return ""
    # Where nothing is due, work is on time until it closes.
    of_class = deadlines.due() or usual_close(deadlines, WHOLE_CLASS)
    own = deadlines.settings.keys() | deadlines.of_sections.keys()
    ends = {s: (deadlines.due(s) or usual_close(deadlines, s)) if s in own else of_class for s in expected}
    to_come = {end for end in set(ends.values()) if end and not has_passed(end)}
    if not (working := {student for student, end in ends.items() if end in to_come}):
        return ""
    unextended = {student for student in working if not deadlines.extension(student)}
    sections = [name for name, students in book.sections.items() if name in dated and students & unextended]
    extended = len(working - unextended)
    among = [
        *[f"those in {quoted(sections)}"] * bool(sections),
        *[f"{extended} with an extension"] * bool(extended),
    ]
    including = f", including {' and '.join(among)}" if among else ""
    return (
        f"{counted(len(working), 'student')} can still hand in on time{including}. "
        f"The last has until {in_words(max(to_come))}."
    )

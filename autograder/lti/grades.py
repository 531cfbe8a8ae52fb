"""Works out which grades should be in the LMS, and queues those that differ from what was sent."""

from collections.abc import Collection
from datetime import datetime
from typing import Literal

from autograder.course.by_hand.formgrader import follow_formgrader
from autograder.course.due_dates import follow_files
from autograder.course.quizzes.marks import now, quiz_ids, read_quiz
from autograder.course.standing import exported_ids, read_sheet
from autograder.gradebook.connection import reading, writing
from autograder.gradebook.lms_accounts import Database, linked_students
from autograder.gradebook.lms_grades import (
    Delivery,
    Grade,
    Graded,
    read_columns,
    read_deliveries,
    save_deliveries,
)
from autograder.gradebook.people import enrolled_ids
from autograder.gradebook.rulings import ruled_students
from autograder.lti.service_calls import Bound
from autograder.model.standing import Standing
from autograder.store.course import Course
from autograder.store.former_names import current_name
from autograder.store.journal import stage_reached
from autograder.store.returned import read_grants, with_feedback

# None takes back any grade that was sent. With "as it was", the last that was returned stays for now.
Wanted = Grade | Literal["as it was"] | None


def everything_graded(course: Course) -> list[Graded]:
    return [*map(Graded, exported_ids(course)), *(Graded(name, "quiz") for name in quiz_ids(course))]


def wanted_grades(course: Course, graded: Graded, students: Collection[str]) -> dict[str, Wanted]:
    """For each of these students, who must be on the roster."""
    found = (_of_quiz if graded.part == "quiz" else _of_work)(course, graded.assignment, students)
    return {student: found.get(student) for student in students}


def queue_changes(
    course: Course, bound: Bound, graded: Graded, students: Collection[str] | None = None
) -> None:
    """For these students, or for everyone. It writes only if something differs."""
    with reading(course) as db:
        enrolled = enrolled_ids(db) & set(linked_students(db, bound.issuer).values())
    wanted = wanted_grades(course, graded, enrolled if students is None else enrolled.intersection(students))
    with reading(course) as db:
        if not any(_differences(db, bound, graded, students, wanted)):
            return
    with writing(course) as db:
        # The grades were read under names that may have changed since. A rename sets off another look.
        if not stage_reached(course) and current_name(course, graded.assignment) == graded.assignment:
            save_deliveries(db, bound.among, graded, *_differences(db, bound, graded, students, wanted))


def _differences(
    db: Database, bound: Bound, graded: Graded, students: Collection[str] | None, wanted: dict[str, Wanted]
) -> tuple[list[Delivery], list[str]]:
    """The deliveries to save, and the accounts whose deliveries to forget."""
    owners, column = linked_students(db, bound.issuer), read_columns(db, bound.among).get(graded)
    before, url, time = (
        read_deliveries(db, bound.among, graded, students),
        column.url if column else "",
        now(),
    )
    accounts = before.keys() | {account for account, student in owners.items() if student in wanted}
    saved, removed = [], []
    new: Delivery | None
    for account in accounts:
        old, student = before.get(account), owners.get(account, "")
        if old and student == old.student and student not in wanted:
            # They were dropped. The LMS keeps what it has, and would refuse anything more.
            new = old.but(due=None, failure="", tries=1) if old.due else old
        else:
            new = _next(old, account, student, wanted.get(student), url, time)
        if new and new != old:
            saved.append(new)
        elif old and not new:
            removed.append(account)
    return saved, removed


def _next(
    old: Delivery | None, account: str, student: str, wanted: Wanted, url: str, time: datetime
) -> Delivery | None:
    grade = wanted if isinstance(wanted, Grade) else None
    if old is None:
        return Delivery(account=account, student=student, grade=grade, due=time) if grade else None
    # A given score that no longer stands was never their work's.
    if is_outdated := bool(
        wanted == "as it was" and old.student == student and old.grade and not old.grade.is_given
    ):
        grade = old.grade
    if grade is None and not (old.url and old.url == url):
        # Nothing of ours is there, and clearing the cell could wipe what a teacher typed.
        return None
    new = old.but(student=student or old.student, grade=grade, is_outdated=is_outdated)
    if grade != old.grade or (old.due is None and (old.url != url or old.tries)):
        return new.but(due=time, tries=0)
    return new


def _of_work(course: Course, name: str, students: Collection[str]) -> dict[str, Wanted]:
    with reading(course) as db:
        ruled = ruled_students(db, name).intersection(students)
    # Nobody else has had anything returned, and a standing is slow to read.
    if not (candidates := ruled.union(with_feedback(course, name, students))):
        return {}
    # No score leaves the course before the history has whatever moved it.
    follow_files(course, name)
    follow_formgrader(course, name)
    points, standings = read_sheet(course, name, candidates)
    times = {s: each.result.timestamp for s, each in standings.items() if each.result}
    grants = read_grants(course, name, times)
    returned = {student for student, grant in grants.items() if not grant.autograded_only}
    return {
        student: _wanted(each, sum(points.values()), student in returned, times.get(student))
        for student, each in standings.items()
    }


def _of_quiz(course: Course, name: str, students: Collection[str]) -> dict[str, Wanted]:
    """A retake counts only once it is returned too."""
    sheet = read_quiz(course, name, students)
    for record in sheet.records.values():
        record.sittings = {paper: each for paper, each in record.sittings.items() if each.is_returned}
    return {student: _wanted(each, sheet.quiz.points, True) for student, each in sheet.standings().items()}


def _wanted(
    standing: Standing, out_of: float, is_returned: bool, handed_in: datetime | None = None
) -> Wanted:
    # The next grading tries again. Otherwise a slip in a check would empty the whole column.
    if standing.status == "held" and standing.result and standing.result.retry:
        return "as it was"
    if standing.status in ("excused", "held", "missing") or not out_of:
        return None
    # A student sees a given score at once.
    if standing.status == "given" or (standing.status == "complete" and is_returned):
        return Grade(round(standing.total, 4), round(out_of, 4), handed_in, standing.status == "given")
    return "as it was"

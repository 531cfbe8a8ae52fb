"""Due dates and extensions, set in the course's files or through nbgrader. The later change wins."""

import logging
import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from nbgrader.api import Assignment, Gradebook, Student, SubmittedAssignment, SubmittedNotebook
from sqlalchemy import Column, Float, MetaData, String, Table, delete, insert, inspect, select, update

from autograder.errors import CourseError
from autograder.gradebook.connection import open_gradebook
from autograder.store import extensions, settings
from autograder.store.attempts import LATE_MARK
from autograder.store.course import Course
from autograder.store.lateness import DAY, Lateness, lateness, policy_in_words
from autograder.store.times import from_stored, in_words, to_stored

log = logging.getLogger(__name__)

NBGRADER_POLICY = rb"(?m)^[^#\n]*\.(LateSubmissionPlugin|AssignLatePenalties)\.(?!.*none)"
WHOLE_CLASS = ""
EPOCH = datetime(1970, 1, 1)

# What each side said when they were last compared, which is the only way to tell which has changed since.
# It is in the gradebook so that it is committed together with the dates.
LAST_SEEN = Table(
    "bvkit_deadlines",
    MetaData(),
    Column("assignment", String, primary_key=True),
    Column("student", String, primary_key=True),
    Column("in_files", Float),
    Column("in_force", Float),
)


class Setting(NamedTuple):
    """In seconds: from EPOCH to the class's due date, or from that to a student's."""

    in_files: float | None = None
    in_force: float | None = None


@dataclass(frozen=True)
class Deadlines:
    course: Course
    assignment_id: str
    # By student, and for WHOLE_CLASS.
    settings: dict[str, Setting]

    def due(self, student: str = WHOLE_CLASS) -> datetime | None:
        """In the course's time zone."""
        seconds = self.settings[WHOLE_CLASS].in_force
        if seconds is None:
            return None
        due = EPOCH + timedelta(seconds=seconds) + (self.extension(student) or timedelta())
        return from_stored(due, self.course.settings.zone)

    def extension(self, student: str) -> timedelta | None:
        seconds = None if student == WHOLE_CLASS else self.settings.get(student, Setting()).in_force
        return timedelta(seconds=seconds) if seconds else None

    def lateness(self, student: str, timestamp: datetime | None) -> Lateness:
        if timestamp is None:
            marked = (self.course.submitted(student, self.assignment_id) / LATE_MARK).exists()
            return Lateness(DAY, 1, assumed=True) if marked and not self.extension(student) else Lateness()
        if (due := self.due(student)) is None:
            return Lateness()
        return lateness(self.course.settings.late, due, from_stored(timestamp, self.course.settings.zone))


def read_deadlines(course: Course, gradebook: Gradebook, assignment_id: str) -> Deadlines:
    """What is in force now, whether or not the gradebook has been told. Writes nothing."""
    _refuse_second_policy(course)
    seen = _last_seen(gradebook, assignment_id)
    stored = gradebook.db.scalar(select(Assignment.duedate).where(Assignment.name == assignment_id))
    due = _settle(
        _seconds(course.settings.due.get(assignment_id)),
        stored and (stored - EPOCH).total_seconds(),
        seen.get(WHOLE_CLASS, Setting()),
        f"The due date of {assignment_id} was changed both in {settings.FILE_NAME} and through nbgrader. "
        "Make them agree, or clear the one in formgrader's Manage Assignments page.",
    )
    if due.in_force is None:
        return Deadlines(course, assignment_id, {WHOLE_CLASS: due})
    ours = {
        student: max(0.0, date.timestamp() - due.in_force) or None
        for (name, student), date in extensions.read_extensions(course).items()
        if name == assignment_id
    }
    extended = _submissions(assignment_id, SubmittedAssignment.extension)
    theirs = {
        student: extension.total_seconds()
        for student, extension in gradebook.db.execute(extended)
        if extension
    }
    settled = {
        student: _settle(
            ours.get(student),
            theirs.get(student),
            seen.get(student, Setting()),
            f"{student}'s extension for {assignment_id} was changed both in {extensions.FILE_NAME} and "
            "through nbgrader. Settle it with `bvkit extend`.",
        )
        for student in ours | theirs
    }
    return Deadlines(course, assignment_id, {**settled, WHOLE_CLASS: due})


def _refuse_second_policy(course: Course) -> None:
    """nbgrader's late plugin never runs here, and must not seem to."""
    config = course.root / "nbgrader_config.py"
    if config.is_file() and re.search(NBGRADER_POLICY, config.read_bytes()):
        raise CourseError(
            f"{config} sets a late penalty, which belongs in {settings.FILE_NAME}. Remove that line, and set "
            "the policy under [late]: nbgrader's 'zero' is percent_per_day = 100."
        )


def _settle(ours: float | None, theirs: float | None, seen: Setting, conflict: str) -> Setting:
    if theirs is None or theirs == seen.in_files:
        return Setting(ours, ours)
    if ours in (None, seen.in_files, theirs):
        return Setting(ours, theirs)
    if theirs == seen.in_force:
        return Setting(ours, ours)
    raise CourseError(conflict)


def apply_deadlines(course: Course, gradebook: Gradebook, assignment_id: str) -> None:
    """Write the due date, extensions and penalties into nbgrader's tables. The caller commits."""
    db = gradebook.db
    assignment = db.scalar(select(Assignment).where(Assignment.name == assignment_id))
    if assignment is None:
        return
    deadlines = read_deadlines(course, gradebook, assignment_id)
    _report_differences(deadlines, _last_seen(gradebook, assignment_id), assignment.duedate)
    _report_strangers(gradebook, deadlines)
    due = deadlines.due()
    assignment.duedate = due and to_stored(due)
    points = db.scalar(select(Assignment.max_score).where(Assignment.id == assignment.id))
    # Two queries: SQLite has no index for an outer join here, and takes time in the square of the class.
    extended = [
        {"id": submission, "extension": extension}
        for student, submission, old in db.execute(
            _submissions(assignment_id, SubmittedAssignment.id, SubmittedAssignment.extension)
        )
        if (extension := deadlines.extension(student)) != old
    ]
    notebooks = _submissions(
        assignment_id,
        SubmittedAssignment.timestamp,
        SubmittedNotebook.id,
        SubmittedNotebook.late_submission_penalty,
    ).join(SubmittedNotebook, SubmittedNotebook.assignment_id == SubmittedAssignment.id)
    penalised = [
        {"id": notebook, "late_submission_penalty": penalty}
        for student, timestamp, notebook, old in db.execute(notebooks)
        if (penalty := deadlines.lateness(student, timestamp).penalty(course.settings.late, points))
        != (old or 0)
    ]
    for table, changes in ((SubmittedAssignment, extended), (SubmittedNotebook, penalised)):
        if changes:
            db.execute(update(table), changes)
    _remember(gradebook, deadlines)


def due_notice(course: Course, assignment_id: str) -> str | None:
    """A sentence for the top of the released notebook."""
    due = course.settings.due.get(assignment_id)
    if course.gradebook.exists():
        with open_gradebook(course) as gradebook:
            due = read_deadlines(course, gradebook, assignment_id).due()
    if due is None:
        return None
    clauses = (f"Due {in_words(due.astimezone(course.settings.zone))}", policy_in_words(course.settings.late))
    return "; ".join(filter(None, clauses)) + "."


def _report_differences(deadlines: Deadlines, seen: dict[str, Setting], stored: datetime | None) -> None:
    name = deadlines.assignment_id
    for student, (in_files, in_force) in deadlines.settings.items():
        if in_files is not None and in_files != in_force and (due := deadlines.due(student)):
            whom, file = (f" for {student}", extensions.FILE_NAME) if student else ("", settings.FILE_NAME)
            log.warning(f"{name} is due{whom} {in_words(due)}, as set through nbgrader. {file} is older.")
    if stored is None and seen.get(WHOLE_CLASS, Setting()).in_force and deadlines.due():
        log.warning(f"{name}'s due date was cleared in nbgrader, so {settings.FILE_NAME}'s applies.")


def _report_strangers(gradebook: Gradebook, deadlines: Deadlines) -> None:
    """They have left the course, or are a slip in a file that was edited by hand."""
    if strangers := set(deadlines.settings) - {WHOLE_CLASS, *gradebook.db.scalars(select(Student.id))}:
        for student in sorted(strangers - set(deadlines.course.submitters(deadlines.assignment_id))):
            log.warning(f"{extensions.FILE_NAME} names {student!r}, who is not on the roster.")


def _seconds(moment: datetime | None) -> float | None:
    return moment.timestamp() if moment else None


def _submissions(assignment_id: str, *columns: Any) -> Any:
    return (
        select(SubmittedAssignment.student_id, *columns)
        .select_from(SubmittedAssignment)
        .join(Assignment, Assignment.id == SubmittedAssignment.assignment_id)
        .where(Assignment.name == assignment_id)
    )


def _last_seen(gradebook: Gradebook, assignment_id: str) -> dict[str, Setting]:
    if not inspect(gradebook.db.connection()).has_table(LAST_SEEN.name):
        return {}
    rows = gradebook.db.execute(select(LAST_SEEN).where(LAST_SEEN.c.assignment == assignment_id))
    return {row.student: Setting(row.in_files, row.in_force) for row in rows}


def _remember(gradebook: Gradebook, deadlines: Deadlines) -> None:
    name = deadlines.assignment_id
    settings = {student: setting for student, setting in deadlines.settings.items() if setting != Setting()}
    if settings == _last_seen(gradebook, name):
        return
    LAST_SEEN.create(gradebook.db.connection(), checkfirst=True)
    gradebook.db.execute(delete(LAST_SEEN).where(LAST_SEEN.c.assignment == name))
    if rows := [{"assignment": name, "student": s, **setting._asdict()} for s, setting in settings.items()]:
        gradebook.db.execute(insert(LAST_SEEN), rows)

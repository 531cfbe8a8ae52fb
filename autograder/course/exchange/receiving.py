"""Takes a student's work. It is kept in received/, and has its receipt once it is in submitted/."""

import logging
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, timedelta
from functools import cache, partial
from pathlib import PurePosixPath
from typing import NamedTuple

from autograder.course.exchange.arrival import Arrival, answer_cells, look_over
from autograder.course.exchange.choosing import Refused, just_undone, put_back
from autograder.course.exchange.handing_out import read_handout
from autograder.course.slip_days import follow_slip_days
from autograder.errors import CourseError, Held
from autograder.gradebook.connection import reading
from autograder.gradebook.deadlines import read_deadlines
from autograder.gradebook.history import noted
from autograder.gradebook.people import departed_ids, read_person
from autograder.model.assignment import Assignment
from autograder.model.history import Action
from autograder.store.course import Course
from autograder.store.hand_ins import finish_placing, place, superseded
from autograder.store.receipts import Receipt, discard, drafts_of, keep, new_name, receipts_of, senders
from autograder.store.times import from_stored, in_words, to_stored
from autograder.store.work_history import Work, WorkHistory, time_of, work_history, work_of
from autograder.submission.archive import MAX_DEPTH, is_litter
from autograder.submission.files import (
    MAX_BYTES,
    RECEIPT_FILES,
    Submission,
    in_reading_order,
    is_named_as_notebook,
)
from autograder.submission.same_work import work_digest

log = logging.getLogger(__name__)

MAX_FILES = 2000
# For one student and one assignment.
MAX_HAND_INS = 200
MAX_BYTES_IN_ALL = 1000 << 20
_LONGEST_NAME, _LONGEST_PATH = 200, 1000
TOO_LARGE = (
    f"One hand-in may have {MAX_BYTES >> 20} MB and {MAX_FILES:,} files. Leave out large data, or clear the "
    "notebook's outputs."
)
# For a browser or a program to apply before a long upload.
LIMITS = {"bytes": MAX_BYTES, "files": MAX_FILES, "words": TOO_LARGE}
# Within this, work that the student was asked about keeps the time at which they sent it.
TIME_TO_ANSWER = timedelta(hours=1)
# In place of a doubted draft's key, from a program that cannot ask.
WHATEVER_THE_DOUBT = "yes"


class Doubted(Exception):
    """The work is kept as a draft, and counts only if the student insists with its key."""

    def __init__(self, draft: Receipt) -> None:
        self.draft = draft


class Received(NamedTuple):
    work: Work
    # It is the same work as counted already, so that hand-in and its time stand.
    is_repeat: bool


def receive(
    course: Course, assignment_id: str, student: str, files: Mapping[str, bytes], insist: str = ""
) -> Received:
    """`files` are by path, and untrusted. If this returns, they count. If it raises, the old work stands."""
    now, reader = to_stored(datetime.now(UTC)), _Reader(course, assignment_id)
    if (handout := read_handout(course, assignment_id, student)) is None:
        raise Refused(_not_taking_work(assignment_id))
    files = _own_files(files)
    arrival, digest = reader.look_over(files), cache(partial(reader.digest, files))
    with course.handing_in(student):
        finish_placing(course, student, assignment_id)
    history = work_history(course, student, assignment_id)
    asked = doubted_draft(course, student, assignment_id, history)
    if asked and reader.digest(asked.files(course)) != digest():
        asked = None
    if asked:
        # Its time is for the very files that were sent then, outputs and all.
        arrival = reader.look_over(files := asked.files(course))
    elif not handout.is_open:
        raise Refused(_not_taking_work(assignment_id))
    old = history.counting.files(course) if history.counting else {}
    if history.counting and reader.digest(old) == digest():
        drop_drafts(course, student, assignment_id)
        return Received(history.counting, is_repeat=True)
    undone = just_undone(course, history)
    if undone and reader.digest(undone.files(course)) != digest():
        undone = None
    receipt = _new_receipt(student, assignment_id, asked.time if asked else now, files, arrival)
    receipt.replaces = history.counting_key
    if history.counting:
        receipt.loses = reader.lost(old, arrival)
        receipt.is_unchecked = not reader.can_look_over
        receipt.makes_late = _makes_late(course, undone or receipt, history.counting.time)
    _refuse_too_many([*history.receipts, receipt])
    if asked and asked.doubts == receipt.doubts:
        receipt = asked
    with course.handing_in(student):
        _refuse_if_gone(course, student, assignment_id)
        if work_history(course, student, assignment_id).counting_key != history.counting_key:
            raise Refused("The work that counts changed while this was arriving. Look, and send it again.")
        # One that was asked about is there already, unless it has just been cancelled.
        if not receipt.folder(course).exists():
            _keep_draft(course, receipt, files)
        if any(receipt.doubts) and insist not in (WHATEVER_THE_DOUBT, receipt.key):
            raise Doubted(receipt)
        if undone:
            put_back(course, assignment_id, student, undone.key)
            discard(course, receipt)
            return Received(
                work_of(course, undone.model_copy(update={"outcome": "waiting"})), is_repeat=False
            )
        place(course, student, assignment_id, work_of(course, receipt).to_place(course))
    follow_slip_days(course, [student], "they handed in another assignment")
    return Received(work_of(course, receipt), is_repeat=False)


def doubted_draft(course: Course, student: str, assignment_id: str, history: WorkHistory) -> Receipt | None:
    """The draft that the student has been asked about. It is void once other work counts."""
    since = to_stored(datetime.now(UTC)) - TIME_TO_ANSWER
    for draft in drafts_of(course, student, assignment_id):
        if any(draft.doubts) and draft.replaces == history.counting_key and draft.time > since:
            return draft
    return None


def drop_drafts(course: Course, student: str, assignment_id: str) -> None:
    with course.handing_in(student):
        finish_placing(course, student, assignment_id)
        for draft in drafts_of(course, student, assignment_id):
            discard(course, draft)


def check(course: Course, assignment_id: str, files: Mapping[str, bytes]) -> Arrival:
    """What a receipt would say of these files. Nothing is stored."""
    return _Reader(course, assignment_id).look_over(_own_files(files))


def upload_for(
    course: Course, assignment_id: str, student: str, files: Mapping[str, bytes], time: datetime | None = None
) -> Receipt:
    """For staff. It counts whatever its time, is taken after the close, and uses no attempt."""
    if time and time > datetime.now(UTC):
        raise CourseError(f"{in_words(time)} is still to come. Give the time at which the work reached you.")
    stored = to_stored(time or datetime.now(UTC))
    what = f"Uploaded work for them, as of {in_words(from_stored(stored, course.settings.zone))}"
    try:
        files = _own_files(files)
        receipt = _new_receipt(student, assignment_id, stored, files, check(course, assignment_id, files))
        receipt.outcome, receipt.by_staff = "kept", True
        with course.handing_in(student):
            _refuse_if_gone(course, student, assignment_id)
            # Feedback is returned on the work of one time, so no two hand-ins may share theirs.
            while receipt.time in {work.time for work in work_history(course, student, assignment_id).works}:
                receipt.time += timedelta(microseconds=1)
            with noted(course, assignment_id, Action(what, student)):
                _keep_draft(course, receipt, files)
                place(
                    course, student, assignment_id, work_of(course, receipt).to_place(course), is_chosen=True
                )
    except Refused as refused:
        raise CourseError(f"Nothing was uploaded. {refused}") from None
    follow_slip_days(course, [student], "staff uploaded their work on another assignment")
    return receipt


def collect(course: Course, assignment_id: str, students: Iterable[str] | None = None) -> None:
    """Put each student's last hand-in in submitted/ if nothing is there, or if it has never been there."""
    for student in senders(course) if students is None else students:
        with course.handing_in(student):
            finish_placing(course, student, assignment_id)
            not_undone = [r for r in receipts_of(course, student, assignment_id) if r.outcome != "undone"]
            if not_undone and _is_uncollected(course, not_undone[-1]):
                place(course, student, assignment_id, work_of(course, not_undone[-1]).to_place(course))
                follow_slip_days(course, [student], "their work on another assignment was collected")


def _is_uncollected(course: Course, receipt: Receipt) -> bool:
    if not (folder := course.submitted(receipt.student, receipt.assignment)).exists():
        return True
    # Only the receipts of earlier versions, which do not say what they replace, came before their work.
    if receipt.replaces is not None or receipt.outcome != "waiting":
        return False
    kept = superseded(course, receipt.student, receipt.assignment).glob("[!.]*/")
    is_newer = (time_of(course, folder) or datetime.min) < receipt.time
    return is_newer and all(time_of(course, each) != receipt.time for each in kept)


class _Reader:
    """Reads work as the grader will. A master that is half edited must not turn a student away."""

    def __init__(self, course: Course, assignment_id: str) -> None:
        self._course, self._id = course, assignment_id
        self._assignment: Assignment | None = None
        try:
            assignment = course.assignment(assignment_id)
            _ = assignment.questions
            self._assignment = assignment
        except Exception:
            log.exception("A hand-in of %s could not be looked over", assignment_id)

    @property
    def can_look_over(self) -> bool:
        return self._assignment is not None

    def digest(self, files: Mapping[str, bytes]) -> str:
        return work_digest(self._assignment, self._submission(files))

    def look_over(self, files: Mapping[str, bytes]) -> Arrival:
        submission = self._submission(files)
        if self._assignment:
            editable = (
                (p, self._course.release(self._id) / p) for p in self._assignment.options.editable_files
            )
            to_fill_in = {path: file.read_bytes() for path, file in editable if file.is_file()}
            try:
                return look_over(self._assignment, submission, to_fill_in)
            except Held as held:
                raise Refused(str(held)) from None
            except Exception:
                log.exception("A hand-in of %s could not be looked over", self._id)
                self._assignment = None
        if not (paths := list(filter(is_named_as_notebook, submission.unpacked.files))):
            raise Refused("There is no notebook in what you sent.")
        return Arrival([PurePosixPath(path).stem for path in paths], [], paths, [], [], [], [])

    def lost(self, old: Mapping[str, bytes], new: Arrival) -> list[str]:
        assignment = self._assignment
        if not assignment:
            return []
        if {*answer_cells(assignment), *assignment.options.editable_files}.issubset(new.answered):
            return []
        try:
            return new.lost_since(self.look_over(old))
        except Refused:
            return []

    def _submission(self, files: Mapping[str, bytes]) -> Submission:
        kept = {path: data for path, data in files.items() if not self._course.config.ignores(path)}
        return Submission(in_reading_order(kept))


def _new_receipt(
    student: str, assignment_id: str, time: datetime, files: Mapping[str, bytes], arrival: Arrival
) -> Receipt:
    return Receipt(
        student=student,
        assignment=assignment_id,
        name=new_name(student, assignment_id, time),
        time=time,
        size=sum(map(len, files.values())),
        replaces="",
        **{name: value for name, value in arrival._asdict().items() if name in Receipt.model_fields},
    )


def _keep_draft(course: Course, receipt: Receipt, files: Mapping[str, bytes]) -> None:
    """A student has one at most, so drafts that are never confirmed cannot fill the disk."""
    drop_drafts(course, receipt.student, receipt.assignment)
    keep(course, receipt, files, as_draft=True)


def _makes_late(course: Course, receipt: Receipt, old_time: datetime | None) -> bool:
    try:
        with reading(course) as db:
            deadlines = read_deadlines(course, db, receipt.assignment, receipt.student)
    except CourseError:
        log.exception("The due date of %s could not be read", receipt.assignment)
        return False
    old, new = (deadlines.lateness(receipt.student, time) for time in (old_time, receipt.time))
    return bool((new.by and not old.by) or (new.days and not old.days))


def _not_taking_work(assignment_id: str) -> str:
    return f"{assignment_id} is not taking work. Ask your instructor."


def _refuse_if_gone(course: Course, student: str, assignment_id: str) -> None:
    """Either may have been renamed or removed while the work was arriving."""
    with reading(course) as db:
        has_folder = course.submitted(student, assignment_id).exists()
        is_known = read_person(db, student) or (has_folder and student not in departed_ids(db))
    if not is_known:
        raise Refused(f"{student} is not on the roster.")
    if not course.source(assignment_id).is_dir():
        raise Refused(f"The course no longer has {assignment_id}. Look in the list of assignments.")


def _refuse_too_many(receipts: list[Receipt]) -> None:
    if len(receipts) > MAX_HAND_INS or sum(each.size for each in receipts) > MAX_BYTES_IN_ALL:
        raise Refused(
            f"An assignment takes {MAX_HAND_INS} hand-ins from you, or {MAX_BYTES_IN_ALL >> 20:,} MB in all. "
            "Ask your instructor."
        )


def _own_files(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """Without hidden files and caches, nor any that could pass for our record of the time."""
    if len(files) > MAX_FILES or sum(map(len, files.values())) > MAX_BYTES:
        raise Refused(TOO_LARGE)
    own = {}
    for name, content in files.items():
        parts = name.split("/")
        if (
            {"", ".", ".."}.intersection(parts)
            or "\0" in name
            or len(parts) > MAX_DEPTH
            or len(name.encode(errors="replace")) > _LONGEST_PATH
            or max(len(part.encode(errors="replace")) for part in parts) > _LONGEST_NAME
        ):
            raise Refused(f"{name[:100]!r} cannot be a file's name here. Rename or remove that file.")
        if parts[0].lower() not in RECEIPT_FILES and not any(map(is_litter, parts)):
            own[name] = content
    if both := own.keys() & {str(folder) for name in own for folder in PurePosixPath(name).parents}:
        raise Refused(f"{min(both)[:100]!r} is both a file and a folder. Rename one.")
    return own

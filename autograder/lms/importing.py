"""Imports a bulk download from Canvas, Moodle or Gradescope."""

import contextlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from autograder.course.slip_days import follow_slip_days
from autograder.errors import CourseError, Held
from autograder.gradebook.connection import reading, writing
from autograder.gradebook.deadlines import WHOLE_CLASS, Deadlines, read_deadlines
from autograder.gradebook.history import note
from autograder.gradebook.people import read_people
from autograder.lms import gradescope, moodle
from autograder.lms.download import File, Sender, read_files, senders, versions
from autograder.lms.people import Directory
from autograder.lms.times import read_times, submission_time
from autograder.lms.upload import listing
from autograder.model.assignment import Assignment
from autograder.model.history import Action
from autograder.model.person import Person, is_valid_id
from autograder.progress import with_progress
from autograder.store.course import Course
from autograder.store.hand_ins import HandIn, Placement, read_hand_in, set_aside, signed_team, store
from autograder.store.receipts import receipts_of
from autograder.store.tables import squeeze
from autograder.store.work_history import work_history
from autograder.submission.archive import MAX_SUBMISSION, MB, Archive, open_download
from autograder.submission.files import Submission
from autograder.submission.same_work import work_digest
from autograder.submission.sorting import sort_files

MAX_LISTED_IN_ERROR = 5
# For the history.
_RECORDED = {
    "new": "Imported their work",
    "replaced": "Imported other work, which now counts",
    "updated": "Imported another time or status for their work",
}


@dataclass(frozen=True)
class LmsRecord:
    """What the LMS recorded of a submission."""

    timestamp: datetime | None = None
    late: bool = False
    draft: bool = False


@dataclass(frozen=True)
class Matched:
    """A download, by student id."""

    roster: dict[str, Person]
    senders: dict[str, Sender]
    records: dict[str, LmsRecord]
    # A line for each file that is nobody's, with the reason.
    unmatched: list[str]


def import_download(
    course: Course, assignment_id: str, path: Path, worksheet: Path | None = None, times: Path | None = None
) -> list[str]:
    """Store each student's files, and say what was done and what was not."""
    assignment = course.assignment(assignment_id)
    with reading(course) as db:
        deadlines = read_deadlines(course, db, assignment_id)
    placements: dict[str, Placement] = {}
    stored, misfits = {}, []
    faults: list[str] = []
    with open_download(path) as archive, _recording(course, assignment_id, placements):
        matched = match_download(course, archive, worksheet)
        given_times = read_times(course, times, Directory(matched.roster.values())) if times else {}
        for student, sender in with_progress(matched.senders.items(), "Importing", len(matched.senders)):
            read = [read_version(archive, files, assignment) for files in versions(sender.files, assignment)]
            faults += [f"{student}: {fault}" for _, amiss in read for fault in amiss]
            *earlier, latest = (work for work, _ in read)
            record = matched.records.get(student, LmsRecord(sender.time))
            timestamp = given_times.get(student, record.timestamp)
            latest = replace(latest, timestamp=timestamp, late=latest.late or record.late, draft=record.draft)
            latest = replace(latest, team=signed_team(course, sender.submission))
            fits, folder = _is_work_on(assignment, latest), course.submitted(student, assignment_id)
            if not fits:
                misfits.append(student)
            # For one student at a time, so that nobody who is handing in waits for the whole import.
            with course.handing_in(student):
                for work in earlier:
                    set_aside(course, student, assignment_id, work)
                # Another assignment's work, imported by mistake, is never the later version of this one's.
                is_wrong = folder.exists() and not _is_work_on(assignment, read_hand_in(course, folder))
                placements[student] = (
                    "unchanged"
                    if _repeats_a_receipt(course, assignment, student, latest)
                    else store(course, student, assignment_id, latest, fits and is_wrong)
                )
            if placements[student] in _RECORDED:
                stored[student] = LmsRecord(timestamp, latest.late)
    undated = not worksheet and any(sender.participant for sender in matched.senders.values())
    on_gradescope = any(sender.submission for sender in matched.senders.values())
    drafts = [student for student, record in matched.records.items() if record.draft]
    return [
        *_placement_notes(assignment_id, placements),
        *listing(
            f"No notebook of {assignment_id}; if this is the wrong download, import the right one", misfits
        ),
        *listing("Only a draft in Moodle, but imported and to be graded", drafts),
        *listing("Groups, whose members each have the group's work", _groups(matched.senders)),
        *_lateness_notes(deadlines, stored, undated, on_gradescope),
        *listing("No submission", sorted(set(matched.roster) - set(course.submitters(assignment_id)))),
        *faults,
        *([f"Not imported ({len(matched.unmatched)}):", *matched.unmatched] if matched.unmatched else []),
    ]


def match_download(course: Course, archive: Archive, worksheet: Path | None) -> Matched:
    """Tell which student on the roster each sender is."""
    with reading(course) as db:
        people = read_people(db)
    directory = Directory(person for person in people.values() if is_valid_id(person.id))
    metadata = gradescope.find_metadata(archive)
    if metadata and worksheet:
        raise CourseError(f"{archive.label} is from Gradescope, and --worksheet is for Moodle. Leave it out.")
    sent, strays = gradescope.senders(archive, metadata, directory) if metadata else senders(archive)
    _refuse_oversized(archive, sent)
    records = _consult_worksheet(course, worksheet, sent) if worksheet else {}
    matches = directory.match({key: sender.person for key, sender in sent.items()})
    for key, sender in sent.items():
        if key not in matches:
            strays += [(file.path, _why_unmatched(sender, directory)) for file in sender.files]
    unmatched = [f"  {name!r}: {reason}" for name, reason in sorted(strays)]
    if not matches:
        advice = "" if people else " The roster is empty: run `bvkit roster FILE` first."
        if metadata and not people:
            advice += " FILE can be the CSV from Gradescope's Download Grades."
        summary = f"No file in {archive.label} belongs to a student on the roster.{advice}"
        raise CourseError("\n".join([summary, *unmatched[:MAX_LISTED_IN_ERROR]]))
    keys = dict(sorted((student, key) for key, student in matches.items()))
    return Matched(
        people,
        {student: sent[key] for student, key in keys.items()},
        {student: records[key] for student, key in keys.items() if key in records},
        unmatched,
    )


def read_version(archive: Archive, files: list[File], assignment: Assignment) -> tuple[HandIn, list[str]]:
    """The work, and what was amiss in it."""
    contents, amiss = read_files(archive, files, assignment)
    newest = max(files, key=lambda file: file.attachment)
    return HandIn(contents, attachment=newest.attachment, late=newest.late), amiss


@contextlib.contextmanager
def _recording(course: Course, assignment_id: str, placements: dict[str, Placement]) -> Iterator[None]:
    """Record what has been placed, even if the import stops halfway."""
    try:
        yield
    finally:
        if actions := [Action(_RECORDED[how], s) for s, how in placements.items() if how in _RECORDED]:
            with writing(course) as db:
                note(db, course, assignment_id, actions)
            follow_slip_days(course, placements, "their work on another assignment was imported")


def _repeats_a_receipt(course: Course, assignment: Assignment, student: str, work: HandIn) -> bool:
    """Whether it is the same work as they had already handed in on the site, whose time then stands."""
    if not receipts_of(course, student, assignment.id):
        return False
    counting = work_history(course, student, assignment.id).counting
    if not (counting and counting.receipt) or (work.timestamp or datetime.max) < counting.receipt.time:
        return False
    old, new = (work_digest(assignment, Submission(files)) for files in (counting.files(course), work.files))
    return old == new


def _is_work_on(assignment: Assignment, work: HandIn) -> bool:
    """A damaged notebook counts if it has the right name."""
    try:
        found = sort_files(assignment, Submission(work.files))
    except Held:
        return True
    is_named_so = (name in path for path in found.damaged for name in assignment.notebooks)
    return any(found.candidates.values()) or any(is_named_so)


def _refuse_oversized(archive: Archive, sent: dict[str, Sender]) -> None:
    for sender in sent.values():
        sizes = {file.path: archive.files[file.path].file_size for file in sender.files}
        if sum(sizes.values()) > MAX_SUBMISSION:
            largest = max(sizes, key=sizes.__getitem__)
            raise CourseError(
                f"{archive.label} is refused: one student's files are over the limit of "
                f"{MAX_SUBMISSION // MB} MB. Take out the largest, {largest!r}, and try again."
            )


def _consult_worksheet(course: Course, path: Path, sent: dict[str, Sender]) -> dict[str, LmsRecord]:
    """Describe each sender as the worksheet does, and read when they submitted."""
    table = moodle.require_worksheet(path)
    listed = moodle.participants(table)
    submitted_at, status = table.column(moodle.SUBMITTED_AT), table.column("Status")
    records = {}
    for key, sender in sent.items():
        if sender.participant not in listed:
            continue
        row, person = listed[sender.participant]
        # A group's number may equal some participant's.
        if (name := squeeze(sender.person.name)) == "participant" or squeeze(person.name) in name:
            sender.person = person
            written = row[submitted_at].strip("-")
            timestamp = submission_time(course, written, row.place) if written else None
            records[key] = LmsRecord(timestamp, "late" in row[status].split(), moodle.is_draft(row[status]))
    if sent and not records:
        raise CourseError(
            f"{path} has none of this download's participant numbers. Download the worksheet from the same "
            "Moodle assignment."
        )
    return records


def _why_unmatched(sender: Sender, directory: Directory) -> str:
    if sender.submission:
        who = repr(sender.person.email or sender.person.id)
        if directory.identified(sender.person) or directory.resembling(sender.person):
            return f"{who} fits a student whom another submitter fits too; mend it on Gradescope"
        return f"nobody on the roster is {who}; run `bvkit roster` on Gradescope's Download Grades"
    if sender.participant and not sender.person.email and directory.namesakes(sender.person):
        return "more than one student has this name; add --worksheet"
    return "no one student on the roster fits; run `bvkit roster` on a fresh export"


def _groups(sent: dict[str, Sender]) -> list[str]:
    members = defaultdict(list)
    for student, sender in sent.items():
        members[sender.submission].append(student)
    return [" + ".join(group) for submission, group in members.items() if submission and len(group) > 1]


def _placement_notes(assignment_id: str, placements: dict[str, Placement]) -> list[str]:
    counts = Counter(placements.values())
    who = defaultdict(list)
    for student, placement in sorted(placements.items()):
        who[placement].append(student)
    return [
        f"{assignment_id}: {counts['new']} new, {counts['replaced']} replaced, "
        f"{counts['unchanged'] + counts['updated']} unchanged.",
        *listing("Replaced, with the earlier submission kept in superseded/", who["replaced"]),
        *listing("The same files, with another time or status", who["updated"]),
        *listing("Older than what is already submitted, so put in superseded/", who["older"]),
        *listing(
            "Set aside in superseded/, since it has no time and their work on the site has a receipt; "
            "give its time, or make it count on the student's page",
            who["undated"],
        ),
        *listing("Set aside in superseded/, since staff have chosen the work that counts", who["overruled"]),
    ]


def _lateness_notes(
    deadlines: Deadlines, stored: dict[str, LmsRecord], undated: bool, on_gradescope: bool
) -> list[str]:
    late = {student: deadlines.lateness(student, stored[student].timestamp) for student in sorted(stored)}
    timed = [student for student in late if late[student].days and not late[student].assumed]
    if on_gradescope:
        # Its export has neither due dates nor extensions.
        return listing("Late by the course's due date; repeat any extension with `bvkit extend`", timed)
    notes = [
        *listing("Late", [student for student in timed if stored[student].late]),
        *listing(
            "Late by the course's due date but not by the LMS's; repeat any extension with `bvkit extend`",
            [student for student in timed if not stored[student].late],
        ),
        *listing(
            "Marked late with no time, so counted as one day late unless you add --times",
            [student for student in late if late[student].assumed],
        ),
    ]
    if undated and any(map(deadlines.due, (WHOLE_CLASS, *stored))):
        notes.append("Moodle's download has no times, so nobody counts as late unless you add --worksheet.")
    return notes

"""Imports a Canvas or Moodle bulk download."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from autograder.errors import CourseError
from autograder.gradebook.connection import open_gradebook
from autograder.gradebook.deadlines import Deadlines, read_deadlines
from autograder.lms import moodle
from autograder.lms.download import Sender, attempts, read_files, senders
from autograder.lms.people import Directory, Person, is_valid_id, read_people
from autograder.lms.upload import listing
from autograder.progress import with_progress
from autograder.store.attempts import Attempt, Outcome, set_aside, store
from autograder.store.course import Course
from autograder.store.tables import read_table, squeeze
from autograder.store.times import to_stored
from autograder.submission.archive import MAX_SUBMISSION, MB, Archive, open_download

MAX_LISTED_IN_ERROR = 5


@dataclass(frozen=True)
class Receipt:
    """What the LMS recorded of a submission."""

    timestamp: datetime | None = None
    late: bool = False


def import_download(
    course: Course, assignment_id: str, path: Path, worksheet: Path | None = None, times: Path | None = None
) -> list[str]:
    """Store each student's files, and say what was done and what was not."""
    with open_gradebook(course) as gradebook:
        people = read_people(gradebook)
        deadlines = read_deadlines(course, gradebook, assignment_id)
    directory = Directory(person for person in people.values() if is_valid_id(person.id))
    with open_download(path) as archive, course.lock():
        sent, strays = senders(archive)
        _refuse_oversized(archive, sent)
        receipts = _consult_worksheet(course, worksheet, sent) if worksheet else {}
        given_times = _read_times(course, times, directory) if times else {}
        matches = directory.match({key: sender.person for key, sender in sent.items()})
        for key, sender in sent.items():
            if key not in matches:
                strays += [(file.path, _why_unmatched(sender, directory)) for file in sender.files]
        unmatched = [f"  {name!r}: {reason}" for name, reason in sorted(strays)]
        if not matches:
            advice = "" if people else " The roster is empty: run `bvkit roster FILE` first."
            lines = [
                f"No file in {path} belongs to a student on the roster.{advice}",
                *unmatched[:MAX_LISTED_IN_ERROR],
            ]
            raise CourseError("\n".join(lines))
        outcomes, stored = {}, {}
        faults: list[str] = []
        for key, student in with_progress(sorted(matches.items()), "Importing", len(matches)):
            receipt = receipts.get(key, Receipt())
            *earlier, latest = _read_attempts(archive, sent[key], assignment_id, student, faults)
            for attempt in earlier:
                set_aside(course, student, assignment_id, attempt)
            timestamp = given_times.get(student, receipt.timestamp)
            latest = replace(latest, timestamp=timestamp, late=latest.late or receipt.late)
            outcomes[student] = store(course, student, assignment_id, latest)
            if outcomes[student] in ("new", "replaced"):
                stored[student] = Receipt(timestamp, latest.late)
    undated = not worksheet and any(sender.participant for sender in sent.values())
    return [
        *_outcome_notes(assignment_id, outcomes),
        *_lateness_notes(deadlines, stored, undated),
        *listing("No submission", sorted(set(people) - set(course.submitters(assignment_id)))),
        *faults,
        *([f"Not imported ({len(unmatched)}):", *unmatched] if unmatched else []),
    ]


def _read_attempts(
    archive: Archive, sender: Sender, assignment_id: str, student: str, faults: list[str]
) -> list[Attempt]:
    read = []
    for files in attempts(sender.files, assignment_id):
        contents, amiss = read_files(archive, files)
        faults += [f"{student}: {fault}" for fault in amiss]
        newest = max(files, key=lambda file: file.attachment)
        read.append(Attempt(contents, attachment=newest.attachment, late=newest.late))
    return read


def _refuse_oversized(archive: Archive, sent: dict[str, Sender]) -> None:
    for sender in sent.values():
        sizes = {file.path: archive.files[file.path].file_size for file in sender.files}
        if sum(sizes.values()) > MAX_SUBMISSION:
            largest = max(sizes, key=sizes.__getitem__)
            raise CourseError(
                f"{archive.label} is refused: one student's files are over the limit of "
                f"{MAX_SUBMISSION // MB} MB. Take out the largest, {largest!r}, and try again."
            )


def _consult_worksheet(course: Course, path: Path, sent: dict[str, Sender]) -> dict[str, Receipt]:
    """Describe each sender as the worksheet does, and read when they submitted."""
    table = moodle.require_worksheet(path)
    listed = moodle.participants(table)
    submitted_at, status = table.column(moodle.SUBMITTED_AT), table.column("Status")
    receipts = {}
    for key, sender in sent.items():
        if sender.participant not in listed:
            continue
        row, person = listed[sender.participant]
        # A group's number may equal some participant's.
        if (name := squeeze(sender.person.name)) == "participant" or squeeze(person.name) in name:
            sender.person = person
            written = row[submitted_at].strip("-")
            timestamp = to_stored(course.settings.read_time(written, row.place)) if written else None
            receipts[key] = Receipt(timestamp, "late" in row[status].split())
    if sent and not receipts:
        raise CourseError(
            f"{path} has none of this download's participant numbers. Download the worksheet from the same "
            "Moodle assignment."
        )
    return receipts


def _read_times(course: Course, path: Path, directory: Directory) -> dict[str, datetime]:
    table = read_table(path, {"student", "time"}.issubset)
    if table is None:
        raise CourseError(f"{path} needs the header student,time and lines such as ang1,2027-01-16 09:30.")
    student, time = table.column("student"), table.column("time")
    times = {}
    for row in table.rows:
        if (person := directory.identified(Person(row[student]))) is None:
            raise CourseError(f'{row.place}: "{row[student]}" is not on the roster. Nothing was imported.')
        if row[time]:
            times[person.id] = to_stored(course.settings.read_time(row[time], row.place))
    return times


def _why_unmatched(sender: Sender, directory: Directory) -> str:
    if sender.participant and not sender.person.email and directory.namesakes(sender.person):
        return "more than one student has this name; add --worksheet"
    return "no one student on the roster fits; run `bvkit roster` on a fresh export"


def _outcome_notes(assignment_id: str, outcomes: dict[str, Outcome]) -> list[str]:
    counts = Counter(outcomes.values())
    who = defaultdict(list)
    for student, outcome in sorted(outcomes.items()):
        who[outcome].append(student)
    return [
        f"{assignment_id}: {counts['new']} new, {counts['replaced']} replaced, "
        f"{counts['unchanged']} unchanged.",
        *listing("Replaced, with the earlier submission kept in superseded/", who["replaced"]),
        *listing("Older than what is already submitted, so put in superseded/", who["older"]),
    ]


def _lateness_notes(deadlines: Deadlines, stored: dict[str, Receipt], undated: bool) -> list[str]:
    late = {student: deadlines.lateness(student, stored[student].timestamp) for student in sorted(stored)}
    timed = [student for student in late if late[student].days and not late[student].assumed]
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
    if undated and deadlines.due():
        notes.append("Moodle's download has no times, so nobody counts as late unless you add --worksheet.")
    return notes

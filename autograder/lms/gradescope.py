"""Sorts the files of Gradescope's "Export Submissions" by who sent them."""

import re
from collections import defaultdict
from pathlib import PurePosixPath

from autograder.errors import CourseError
from autograder.lms.download import File, Sender
from autograder.lms.gradescope_metadata import MAX_METADATA, read_metadata
from autograder.lms.people import Directory
from autograder.model.person import Person
from autograder.submission.archive import MB, Archive

METADATA = "submission_metadata.yml"
_IN_A_SUBMISSION = re.compile(r"(^|/)submission_\d+/")
_NO_NOTEBOOKS = "It has no notebooks to grade. Export the submissions of a programming assignment."


def find_metadata(archive: Archive) -> str | None:
    """Its path, or None if the archive is not from Gradescope. No file of a student's own passes for it."""
    paths = [path for path in archive.files if "_assignsubmission_" not in path]
    outer = [path for path in paths if not _IN_A_SUBMISSION.search(path)]
    found = [path for path in outer if PurePosixPath(path).name == METADATA]
    if len(found) > 1:
        raise CourseError(
            f"{archive.label} holds {len(found)} exports from Gradescope. Import one at a time."
        )
    if found:
        return found[0]
    if any(PurePosixPath(path).name == "submission_metadata.csv" for path in outer):
        raise CourseError(f"{archive.label} is Gradescope's export of an online assignment. {_NO_NOTEBOOKS}")
    if 2 * len(outer) < len(paths) == len(archive.files):
        raise CourseError(
            f"{archive.label} has Gradescope's folders but no {METADATA}, which says whose they are. "
            "Import the zip as Gradescope gave it."
        )
    return None


def senders(
    archive: Archive, metadata: str, directory: Directory
) -> tuple[dict[str, Sender], list[tuple[str, str]]]:
    """As `download.senders`. Each member of a group is a sender of all its files."""
    label = f"{METADATA} in {archive.label}"
    if archive.files[metadata].file_size > MAX_METADATA:
        raise CourseError(f"{label} is refused: it is over the limit of {MAX_METADATA // MB} MB.")
    entries = read_metadata(archive.read(metadata), label)
    if entries and all(name.endswith(".pdf") for name in entries):
        raise CourseError(f"{archive.label} is Gradescope's export of PDFs. {_NO_NOTEBOOKS}")
    top = metadata.removesuffix(METADATA)
    files = defaultdict(list)
    others = []
    for path in archive.files:
        folder, _, name = path.removeprefix(top).partition("/")
        if path.startswith(top) and name and folder in entries and entries[folder].submitters:
            files[folder].append(File(path, name, attachment=0, late=False))
        elif path != metadata:
            others.append((path, f"{METADATA} names no student for it"))
    addresses = (Person(email=each.email) for entry in entries.values() for each in entry.submitters)
    known_by_address = {student.id for student in map(directory.identified, addresses) if student}
    found = {}
    for folder, entry in entries.items():
        for place, person in enumerate(entry.submitters):
            if folder in files:
                facts = _facts(person, directory, known_by_address)
                found[f"{folder}/{place}"] = Sender(facts, "", files[folder], folder, entry.time)
            else:
                others.append((top + folder, f"sent by {person.email or person.name!r}, but has no files"))
    return found, others


def _facts(person: Person, directory: Directory, known_by_address: set[str]) -> Person:
    """What to match by. Never the name, and the address first, since students can type their own number."""
    by_address, owner = Person(email=person.email), directory.identified(Person(person.id))
    if directory.identified(by_address) or (owner and owner.id in known_by_address):
        return by_address
    return Person(person.id, email=person.email)

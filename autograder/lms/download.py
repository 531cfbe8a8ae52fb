"""Sorts the files of a Canvas or Moodle bulk download by who sent them."""

import re
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from autograder.errors import CourseError
from autograder.lms.people import Person
from autograder.submission.archive import MAX_SUBMISSION, Archive, is_litter, unpack
from autograder.submission.files import RECEIPT_FILES

# The name is as short as it can be, so that nothing in a student's own file name can pass for someone else.
# An archive that was unpacked and zipped again has one more folder round everything.
FILE_NAME = re.compile(
    r"""(?:[^/]*/)??(?P<name>[^/]*?)_(?:
        (?P<late>(?i:LATE)_)?(?P<user>\d+)_(?:(?P<attachment>\d{1,30})_|(?:text|link)\.html$)
        | (?P<participant>\d+)_assignsubmission_(?P<plugin>[a-z]+)(?:_?/|_)
    )(?P<file>.*)""",
    re.VERBOSE | re.DOTALL,
)
# What Canvas adds to the name of a file that it has seen before.
CANVAS_SUFFIX = r"(?:-\d+|-[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})"
MAX_NAME_BYTES = 255
MAX_PATH_BYTES = 1024


@dataclass(frozen=True)
class File:
    # In the archive.
    path: str
    # As the student uploaded it.
    name: str
    # Canvas's number for the upload, which grows with time. 0 from Moodle.
    attachment: int
    late: bool


@dataclass
class Sender:
    person: Person
    # Moodle's number, or "".
    participant: str
    files: list[File] = field(default_factory=list)


def senders(archive: Archive) -> tuple[dict[str, Sender], list[tuple[str, str]]]:
    """Everyone who sent a file, and each path that is nobody's submission, with the reason."""
    found: dict[str, Sender] = {}
    others = []
    for path in archive.files:
        parts = FILE_NAME.fullmatch(path)
        if parts is None:
            anonymous = re.search(r"(^|/)(LATE_)?anon_", path)
            others.append(
                (path, "anonymous grading is on" if anonymous else "not named as Canvas or Moodle does")
            )
        elif not (parts["attachment"] or parts["plugin"] == "file"):
            others.append((path, "text or a link, not a file"))
        else:
            person = Person(last_name=parts["name"], lms_user_id=parts["user"] or "")
            key = parts["user"] or f"participant {parts['participant']}"
            sender = found.setdefault(key, Sender(person, parts["participant"] or ""))
            sender.files.append(File(path, parts["file"], int(parts["attachment"] or 0), bool(parts["late"])))
    return found, others


def attempts(files: list[File], assignment_id: str) -> list[list[File]]:
    """Oldest first. A Canvas notebook replaces one of the same name, and a late one replaces any on time."""
    current: dict[str, File] = {}
    earlier = []
    for file in sorted(files, key=lambda file: file.attachment):
        name = _without_suffix(file, assignment_id)
        replaced = (
            [
                other
                for other, old in current.items()
                if other == name or _is_notebook(name) and _is_notebook(other) and old.late != file.late
            ]
            if file.attachment
            else []
        )
        if replaced:
            earlier.append([current.pop(other) for other in replaced])
        current[name] = File(file.path, name, file.attachment, file.late)
    return [*earlier, list(current.values())]


def _without_suffix(file: File, assignment_id: str) -> str:
    if not file.attachment:
        return file.name
    pattern = rf"({re.escape(assignment_id)}|.+?){CANVAS_SUFFIX}{{0,3}}(\.ipynb)"
    return "".join(parts.groups()) if (parts := re.fullmatch(pattern, file.name)) else file.name


def _is_notebook(name: str) -> bool:
    return name.lower().endswith(".ipynb")


def read_files(archive: Archive, files: list[File]) -> tuple[dict[str, bytes], list[str]]:
    """One attempt's files by name, with any zip among them unpacked, and what was amiss."""
    contents = {file.name: archive.read(file.path) for file in files}
    room = MAX_SUBMISSION - sum(map(len, contents.values()))
    faults = []
    for name in [name for name in contents if name.lower().endswith(".zip")]:
        try:
            inner = unpack(name, contents[name], room)
        except CourseError as error:
            faults.append(f"not unpacked: {str(error).partition('. ')[0]}")
            continue
        room -= sum(map(len, inner.values()))
        del contents[name]
        # Beside files of the same names, they get a folder of their own.
        folder = f"{name[:-4]}/" if any(path in contents and _is_usable(path) for path in inner) else ""
        contents |= {folder + path: content for path, content in inner.items()}
    folders = {str(folder) for name in contents for folder in PurePosixPath(name).parents}
    usable = {name: content for name, content in contents.items() if name not in folders and _is_usable(name)}
    return usable, faults + [
        f"{name[:80]!r} left out for its name" for name in contents if name not in usable
    ]


def _is_usable(name: str) -> bool:
    parts = name.split("/")
    sound = all(0 < len(part.encode()) <= MAX_NAME_BYTES and not is_litter(part) for part in parts)
    # A student must not be able to supply their own time of submission.
    return sound and parts[0].lower() not in RECEIPT_FILES and len(name.encode()) <= MAX_PATH_BYTES

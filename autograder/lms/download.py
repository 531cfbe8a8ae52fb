"""Sorts the files of a Canvas or Moodle bulk download by who sent them."""

import re
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import PurePosixPath

from autograder.errors import CourseError
from autograder.model.assignment import Assignment
from autograder.model.person import Person
from autograder.submission.archive import MAX_SUBMISSION, Archive, is_archive, is_litter, unpack
from autograder.submission.files import RECEIPT_FILES, is_named_as_notebook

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
    # Canvas's number for the upload, which grows with time. 0 from Moodle and Gradescope.
    attachment: int
    late: bool


@dataclass
class Sender:
    person: Person
    # Moodle's number, or "".
    participant: str
    files: list[File] = field(default_factory=list)
    # Gradescope's name for the submission, which a group's members share, and its time in UTC.
    submission: str = ""
    time: datetime | None = None


def senders(archive: Archive) -> tuple[dict[str, Sender], list[tuple[str, str]]]:
    """Everyone who sent a file, and each path that is nobody's submission, with the reason."""
    found: dict[str, Sender] = {}
    others = []
    for path in archive.files:
        parts = FILE_NAME.fullmatch(path)
        if parts is None:
            anonymous = re.search(r"(^|/)(LATE_)?anon_", path)
            misnamed = "not named as Canvas, Moodle or Gradescope does"
            others.append((path, "anonymous grading is on" if anonymous else misnamed))
        elif not (parts["attachment"] or parts["plugin"] == "file"):
            others.append((path, "text or a link, not a file"))
        else:
            person = Person(last_name=parts["name"], lms_user_id=parts["user"] or "")
            key = parts["user"] or f"participant {parts['participant']}"
            sender = found.setdefault(key, Sender(person, parts["participant"] or ""))
            sender.files.append(File(path, parts["file"], int(parts["attachment"] or 0), bool(parts["late"])))
    return found, others


def versions(files: list[File], assignment: Assignment) -> list[list[File]]:
    """Oldest first. A Canvas notebook replaces one of the same name.

    Where the assignment has one notebook, a late one also replaces any that was on time.
    """
    current: dict[str, File] = {}
    earlier = []
    for file in sorted(files, key=lambda file: file.attachment):
        name = _notebook_name(file, assignment)
        is_the_notebook = len(assignment.notebooks) == 1 and is_named_as_notebook(name)
        replaced = [
            other
            for other, old in current.items()
            if other == name or (is_the_notebook and is_named_as_notebook(other) and old.late != file.late)
        ]
        if replaced and file.attachment:
            earlier.append([current.pop(other) for other in replaced])
        current[name] = replace(file, name=name)
    return [*earlier, list(current.values())]


def _notebook_name(file: File, assignment: Assignment) -> str:
    if not file.attachment or not file.name.lower().endswith(".ipynb"):
        return file.name
    names = _names_before_canvas(file.name)
    known = (name for name in names if name.removesuffix(".ipynb") in assignment.notebooks)
    # Among several notebooks, "part-1" and "part-2" may be the student's own names for two of them.
    return next(known, names[-1] if len(assignment.notebooks) == 1 else file.name)


def _names_before_canvas(name: str) -> list[str]:
    """What the student may have called the file: this name, then each with one suffix fewer."""
    names = [name]
    while len(names) < 4 and (parts := re.fullmatch(rf"(.+?){CANVAS_SUFFIX}(\.\w+)", names[-1])):
        names.append(parts[1] + parts[2])
    return names


def _restore_names(files: list[File], contents: dict[str, bytes], assignment: Assignment) -> None:
    """Gives back its name to a module or data file that Canvas renamed, going by what the code asks for."""
    code = b"\n".join(c for name, c in contents.items() if name.endswith(".py") or is_named_as_notebook(name))

    def is_asked_for(name: str) -> bool:
        return name in assignment.files or name.encode() in code

    claims: dict[str, list[File]] = {}
    for file in files:
        if file.attachment and not is_named_as_notebook(file.name):
            names = _names_before_canvas(file.name)
            is_module = file.name.endswith(".py") and names[-1][:-3].isidentifier()
            name = next(filter(is_asked_for, names), names[-1] if is_module else file.name)
            claims.setdefault(name, []).append(file)
    for name, claimants in claims.items():
        *older, latest = sorted(claimants, key=lambda file: file.attachment)
        content = contents[latest.name]
        if not older:
            del contents[latest.name]
        elif name in contents and name != latest.name:
            # Both are kept, and the later upload is the one that the code finds.
            contents[f"earlier-{name}"] = contents[name]
        contents[name] = content


def read_files(
    archive: Archive, files: list[File], assignment: Assignment
) -> tuple[dict[str, bytes], list[str]]:
    """One version's files by name, with any archive among them unpacked, and what was amiss."""
    contents = {file.name: archive.read(file.path) for file in files}
    _restore_names(files, contents, assignment)
    room = MAX_SUBMISSION - sum(map(len, contents.values()))
    faults = []
    for name in list(filter(is_archive, contents)):
        try:
            inner = unpack(name, contents[name], room)
        except CourseError as error:
            faults.append(f"not unpacked: {str(error).partition('. ')[0]}")
            continue
        room -= sum(map(len, inner.values()))
        # Any other archive is data or a package, which the code may want packed or at its own path.
        if any(map(is_named_as_notebook, inner)):
            del contents[name]
            inner = _unwrapped(inner)
        # Beside files of the same names, they get a folder of their own.
        clash = any(path in contents and _is_usable(path) for path in inner)
        folder = f"{PurePosixPath(name).stem}/" if clash else ""
        contents |= {folder + path: content for path, content in inner.items()}
    folders = {str(folder) for name in contents for folder in PurePosixPath(name).parents}
    usable = {name: content for name, content in contents.items() if name not in folders and _is_usable(name)}
    return usable, faults + [
        f"{name[:80]!r} left out for its name" for name in contents if name not in usable
    ]


def _unwrapped(files: dict[str, bytes]) -> dict[str, bytes]:
    """Without the folders that wrap them all."""
    while len(tops := {path[: path.find("/") + 1] for path in files}) == 1 and tops != {""}:
        files = {path.partition("/")[2]: content for path, content in files.items()}
    return files


def _is_usable(name: str) -> bool:
    parts = name.split("/")
    sound = all(0 < len(part.encode()) <= MAX_NAME_BYTES and not is_litter(part) for part in parts)
    # A student must not be able to supply their own time of submission.
    return sound and parts[0].lower() not in RECEIPT_FILES and len(name.encode()) <= MAX_PATH_BYTES

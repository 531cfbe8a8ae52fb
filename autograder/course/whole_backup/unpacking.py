"""Makes a course from a backup. It is put together in a hidden folder, and appears only once it is sound."""

import contextlib
import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import IO

from traitlets.config import Config

from autograder.course.starting.create import make_closed_folder, require_empty
from autograder.course.whole_backup.archive import Manifest, Reader, Unsound
from autograder.course.whole_backup.contents import STEPS
from autograder.course.whole_backup.last import RESTORED_FILE, LastBackup, remember
from autograder.errors import CourseError
from autograder.files import write_whole
from autograder.gradebook.backups import back_up, is_working
from autograder.gradebook.connection import file_of, writing
from autograder.gradebook.history import note
from autograder.model.history import Action
from autograder.store import config, journal, settings
from autograder.store.course import Course
from autograder.store.links import private_folder
from autograder.store.times import in_words

_START = "# bvkit: this course was made from a backup. These lines keep it out of the original's files."
_END = "# bvkit: end."
# nbgrader takes these from the folder that it is run in, so they are given in full.
_FULL_PATHS = ("CourseDirectory.root", "Exchange.root", "NbGrader.logfile")
_BLOCK_BYTES = 4096


def course_from_backup(path: Path, file: IO[bytes], source: Path | None) -> tuple[Manifest, list[str]]:
    """`source` is where `file` is, unless it is a pipe. Also returns what the instructor should know."""
    require_empty(path)
    try:
        manifest = (reader := Reader(file)).manifest
        with _draft_of(path) as draft:
            _require_room(draft, manifest)
            _unpack(reader, draft)
            notes = _make_its_own(draft, manifest)
            remember(Course(draft), LastBackup(taken=manifest.taken, file=str(source or "")))
    except Unsound as error:
        raise CourseError(f"{source or 'The input'} {error}. No course was made.") from None
    except OSError as error:
        raise CourseError(f"No course was made: {error}. Mend that, and run the command again.") from None
    return manifest, notes


@contextlib.contextmanager
def _draft_of(path: Path) -> Iterator[Path]:
    """It is inside, since the folder may be a container's volume, which cannot be replaced."""
    path = path.resolve()
    new, moved = [folder for folder in (path, *path.parents) if not folder.exists()], list[Path]()
    make_closed_folder(path)
    try:
        with tempfile.TemporaryDirectory(prefix=".unpacking-", dir=path) as draft:
            yield Path(draft)
            path.chmod(0o700)
            # The settings make it a course, so they come last.
            for entry in sorted(Path(draft).iterdir(), key=lambda entry: entry.name == settings.FILE_NAME):
                moved.append(entry.rename(path / entry.name))
    except BaseException:
        with contextlib.suppress(OSError):
            for entry in reversed(moved):
                shutil.rmtree(entry) if entry.is_dir() and not entry.is_symlink() else entry.unlink()
            for folder in new:
                folder.rmdir()
        raise


def _require_room(folder: Path, manifest: Manifest) -> None:
    needed, free = manifest.size + manifest.entries * _BLOCK_BYTES, shutil.disk_usage(folder).free
    if needed > free:
        raise Unsound(f"needs {needed // 10**6:,} MB, and the disk has {free // 10**6:,} MB free")


def _unpack(reader: Reader, root: Path) -> None:
    with tempfile.TemporaryFile("w+", dir=root) as later:
        for name, entry in reader.entries():
            # Either would be acted on by the next command.
            if name.partition("/")[0].lower() in (".git", journal.FILE_NAME):
                raise Unsound(f"has {name[:200]!r}, which no backup holds")
            with _refusing(name):
                (path := root / name).parent.mkdir(parents=True, exist_ok=True)
                if entry.isreg():
                    mode = entry.mode & 0o755 | 0o600
                    with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
                        file.writelines(reader.content(entry))
                    os.utime(path, (entry.mtime, entry.mtime))
                    continue
                if entry.isdir():
                    path.mkdir(entry.mode & 0o755 | 0o700, exist_ok=True)
                print(json.dumps([name, entry.linkname if entry.issym() else None, entry.mtime]), file=later)
        # Links come after every file, so that nothing is written through one.
        for name, target, _ in _lines(later):
            if target is not None:
                _link(root, name, target)
        for name, _, time in _lines(later):
            with _refusing(name):
                os.utime(root / name, (time, time), follow_symlinks=False)


def _lines(file: IO[str]) -> Iterator[tuple[str, str | None, float]]:
    file.seek(0)
    return map(json.loads, file)


def _link(root: Path, name: str, target: str) -> None:
    """A backup's links go up from a real folder, no further than the course's, and then only down."""
    path, parts = root / name, Path(target).parts
    ups = parts.count("..")
    is_plain = not Path(target).is_absolute() and ".." not in parts[ups:] and ups <= name.count("/")
    if not (target and is_plain and os.path.realpath(path.parent) == str(path.parent)):
        raise Unsound(f"has a link that leads outside the course, {name[:200]!r}")
    with _refusing(name):
        path.symlink_to(target)


@contextlib.contextmanager
def _refusing(name: str) -> Iterator[None]:
    try:
        yield
    except (FileExistsError, NotADirectoryError):
        raise Unsound(f"has {name[:200]!r} twice, or in two spellings that this disk takes for one") from None
    except (OverflowError, ValueError, RecursionError):
        raise Unsound(f"is damaged at {name[:200]!r}") from None


def _make_its_own(root: Path, manifest: Manifest) -> list[str]:
    if not (root / settings.FILE_NAME).is_file():
        raise Unsound(f"has no {settings.FILE_NAME}")
    # The course's own configuration may need something that this machine lacks.
    given = Config()
    for option, value in manifest.options.items():
        section, name = option.split(".")
        if option not in _FULL_PATHS and section != "CourseDirectory":
            raise Unsound(f"sets {option}, which no backup does")
        given[section][name] = value
    if not _keeps_inside(course := Course(root, given)):
        raise Unsound("has a path that leads outside the course")
    if not ((gradebook := file_of(course)) and gradebook.is_file() and is_working(course)):
        raise Unsound("has no sound gradebook")
    notes = _pin_options(root / config.FILE_NAME, manifest.options)
    try:
        if not _keeps_inside(Course(root)):
            raise Unsound(f"has an {config.FILE_NAME} that would still use files outside the new course")
    except Unsound:
        raise
    except CourseError as error:
        notes.append(str(error).replace(str(root), str(root.parent)))
    with writing(course) as db:
        note(db, course, "", [Action(f"Made this course from a backup taken {in_words(manifest.taken)}")])
    back_up(course)
    (site := private_folder(course)).chmod(0o700)
    times = {"at": datetime.now(UTC).isoformat(), "backup_taken": manifest.taken.isoformat()}
    write_whole(site / RESTORED_FILE, json.dumps(times | {"original": manifest.original}))
    (site / RESTORED_FILE).chmod(0o600)
    return notes


def _keeps_inside(course: Course) -> bool:
    paths = [file_of(course), *(place.at(course, "student", "assignment") for place in STEPS)]
    return all(path and Path(os.path.realpath(path)).is_relative_to(course.root) for path in paths)


def _pin_options(file: Path, options: dict[str, str]) -> list[str]:
    if not options:
        return []
    lines = [_START, "from pathlib import Path", ""]
    for option, value in options.items():
        code = f"str(Path(__file__).parent / {value!a})" if option in _FULL_PATHS else ascii(value)
        lines.append(f"get_config().{option} = {code}")
    block = "\n".join([*lines, _END, ""])
    text = file.read_bytes().decode(errors="surrogateescape") if file.exists() else ""
    text = re.sub(f"{re.escape(_START)}.*?{re.escape(_END)}\n", "", text, flags=re.DOTALL)
    # `configure` must see them, and nothing after it may undo them.
    before, call, after = text.rpartition("\nconfigure(")
    text = f"{before}\n{block}{call[1:]}{after}" if call else text
    if not call or after.partition("\n")[2].strip():
        text = f"{text.rstrip()}\n{block}"
    write_whole(file, text.encode(errors="surrogateescape"))
    return [f"Its gradebook, which is an SQLite file, and all its folders are inside it. See {file.name}."]

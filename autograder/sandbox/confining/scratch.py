"""The folders in which students' code may write: how full they are, and getting rid of them."""

import contextlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from autograder.errors import CourseError

MAX_FILES = 1000
# The limits on one program, with all that it starts. A task is a process or a thread.
MAX_PROCESSES = 32
MAX_TASKS = 256
# A program loads its own interpreter and libraries, which a fork has already.
PROGRAM_MB = 512
ROOM_MB = 16
# The chroot way's record of what it has linked.
LINKED = "linked"


def holds_too_much(folder: Path, most_bytes: int, most_files: int = MAX_FILES) -> bool:
    """Whether the folder and its subfolders hold too much. It may be changing meanwhile."""
    waiting = [str(folder)]
    while waiting:
        try:
            with os.scandir(waiting.pop()) as entries:
                for entry in entries:
                    most_files -= 1
                    if entry.is_dir(follow_symlinks=False):
                        waiting.append(entry.path)
                    else:
                        with contextlib.suppress(FileNotFoundError):
                            most_bytes -= entry.stat(follow_symlinks=False).st_size
                    if most_files < 0 or most_bytes < 0:
                        return True
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:
            # Nested too deeply to be measured.
            return True
    return False


def remove(folder: Path) -> None:
    with contextlib.suppress(RecursionError):
        shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():
        # Python cannot remove folders that are nested thousands deep.
        subprocess.run(["/bin/rm", "-rf", "--", folder], stderr=subprocess.DEVNULL, check=False)


def remove_run(made: Path, base: Path) -> None:
    """Remove the scratch folders in `base` now, and the rest of `made` without keeping the user waiting."""
    remove(base)
    if (made / LINKED).exists():
        # The chroot way's links take many seconds to delete, and hold nobody's work.
        command: list[str | Path] = ["/bin/rm", "-rf", "--", made.rename(f"{made}-old")]
        quiet = subprocess.DEVNULL
        subprocess.run(
            ["/bin/sh", "-c", '"$@" &', "sh", *command], stdout=quiet, stderr=quiet, start_new_session=True
        )
    else:
        remove(made)


def require_room(folder: Path, needed_mb: int = ROOM_MB) -> None:
    if (free := shutil.disk_usage(folder).free >> 20) < needed_mb:
        raise no_room(f"it has {free} MB free, and grading needs {needed_mb} MB")


def no_room(cause: object) -> CourseError:
    return CourseError(
        f"The folder for temporary files, {tempfile.gettempdir()}, is too full: {cause}. Make room there, or "
        "set TMPDIR to another folder, and run the command again."
    )

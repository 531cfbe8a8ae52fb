"""Keeps one student from filling the disk. It needs no quotas, so it works on any file system."""

import contextlib
import os
import pwd
import re
import shutil
import stat
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

import psutil

from autograder.files import write_whole
from autograder.hub.enrolment import read_logins
from autograder.hub.folder import HubFolder
from autograder.hub.system import all_processes, run_as

# Where any account can write, besides its home.
SHARED = (Path("/tmp"), Path("/var/tmp"), Path("/dev/shm"))
TRASH = ".local/share/Trash"
_THE_TRASH = f"the trash, which `rm -r ~/{TRASH}` in a terminal empties"
# Of the things in the trash, so that a command stays short enough to run.
_MOST_AT_ONCE = 200
_MB = 2**20
# The largest file that a student who is over the limit can write: enough for their server to save a
# notebook, and for a notebook to unpack its helper.
_FOR_THE_SERVER, _FOR_PROGRAMS = 32 * _MB, _MB
# Saving a notebook and its checkpoint stays within this much growth.
SLACK = 64 * _MB
_LOOK_SECONDS, _RECOUNT_SECONDS = 1, 30
# An empty file still uses up an inode.
_SMALLEST_FILE = 4096


def notice_file(hub_root: Path, account: str) -> Path:
    """It exists while the account is over the limit, and its JupyterLab shows the text."""
    return hub_root / "notices" / account


class DiskLimit:
    """A student over the limit can still save, delete and hand in. Their programs can write little."""

    def __init__(self, hub: HubFolder, disk_mb: int, say: Callable[[str], None]) -> None:
        self._hub, self._most, self._say = hub, disk_mb * _MB, say
        # What each account that is over the limit had when it was last stopped.
        self._over: dict[str, int] = {}
        # What was in its trash before it was told that deleting is for good.
        self._spared: dict[str, set[str]] = {}
        self._counted_at, self._free = -float("inf"), 0

    def enforce(self, students: Mapping[str, str]) -> None:
        """Call it every second or so. `students` are logins, by account."""
        running = defaultdict(list)
        for process in all_processes("username", "create_time"):
            if process.info["username"] in students:
                running[process.info["username"]].append(process)
        # Counting everyone's files is slow, and needless while the disks are not filling.
        free = sum(shutil.disk_usage(place).free for place in (self._hub.homes, *SHARED) if place.exists())
        is_due = self._free - free > SLACK or time.monotonic() - self._counted_at > _RECOUNT_SECONDS
        if is_due:
            self._counted_at, self._free = time.monotonic(), free
        self._free = max(self._free, free)
        outside = _shared_entries()
        for account, processes in running.items():
            if is_due or account in self._over:
                processes.sort(key=lambda each: (each.info["create_time"], each.pid))
                places = [self._hub.homes / account, *outside[pwd.getpwnam(account).pw_uid]]
                self._limit(account, students[account], places, processes)

    def _limit(
        self, account: str, login: str, places: Sequence[Path], processes: Sequence[psutil.Process]
    ) -> None:
        (server, *programs), notice = processes, notice_file(self._hub.root, account)
        sizes = _sizes(places) + _unnamed_files(processes)
        if sizes.total() > self._most and self._finish_deleting(account, places[0] / TRASH / "files"):
            sizes = _sizes(places) + _unnamed_files(processes)
        if (used := sizes.total()) <= self._most:
            self._spared.pop(account, None)
            if self._over.pop(account, None) or notice.exists():
                _limit_files(account, processes, self._most)
                notice.unlink(missing_ok=True)
            return
        if account not in self._over:
            self._say(f"{login} went over disk_mb, and can write no large file until they delete some.")
        _limit_files(account, [server], min(_FOR_THE_SERVER, self._most))
        _limit_files(account, programs, _FOR_PROGRAMS)
        if used > self._over.setdefault(account, used) + SLACK:
            # Many small files, or a program that has lifted its limit.
            for process in programs or [server]:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()
            self._over[account] = used
        self._over[account] = min(used, self._over[account])
        self._tell(account, notice, sizes)

    def _finish_deleting(self, account: str, trash: Path) -> bool:
        """JupyterLab's Delete only moves a file to the trash, which frees nothing. False if none is new."""
        try:
            names = {path.name for path in trash.iterdir()}
        except OSError:
            names = set()
        new = sorted(names - self._spared.setdefault(account, names))[:_MOST_AT_ONCE]
        if new:
            # As the student, since they could plant a link.
            run_as(account, "find", *(trash / name for name in new), "!", "-name", "*.ipynb", "-delete")
            self._spared[account].update(name for name in new if os.path.lexists(trash / name))
        return bool(new)

    def _tell(self, account: str, notice: Path, sizes: Counter[str]) -> None:
        large = [f"{name} ({size // _MB:,} MB)" for name, size in sizes.most_common(3) if size >= _MB]
        # A file's name need not be valid text.
        largest = ", ".join(large or ["none is large, but there are many"]).encode(errors="replace").decode()
        (folder := notice.parent).mkdir(exist_ok=True)
        folder.chmod(0o711)
        # It names their files, so it is theirs alone before it appears.
        write_whole(
            draft := self._hub.private / "notice",
            f"Your files take {sizes.total() // _MB:,} MB, and the limit is {self._most // _MB:,} MB. Until "
            'you delete some, writing a large file fails with "File too large", or is stopped. You can '
            f"still save and hand in. The largest: {largest}. What you delete now is gone for good, "
            "except for notebooks.",
        )
        draft.chmod(0o400)
        shutil.chown(draft, account)
        draft.replace(notice)


@contextlib.contextmanager
def limiting_disk(hub: HubFolder, say: Callable[[str], None]) -> Iterator[None]:
    """In a thread of its own, since counting files must not hold up the limit on memory."""
    limit, stopping = DiskLimit(hub, hub.course.settings.hub.disk_mb, say), threading.Event()

    def watch() -> None:
        said = ""
        while not stopping.wait(_LOOK_SECONDS):
            try:
                logins = read_logins(hub.logins).items()
                limit.enforce({each.account: name for name, each in logins if each.is_student})
            except (OSError, KeyError) as error:
                if said != (said := f"Students' files could not be counted: {error}"):
                    say(said)

    (thread := threading.Thread(target=watch)).start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()


def _shared_entries() -> defaultdict[int, list[Path]]:
    """By owner."""
    found = defaultdict(list)
    for folder in filter(Path.is_dir, SHARED):
        for path in folder.iterdir():
            with contextlib.suppress(OSError):
                found[path.lstat().st_uid].append(path)
    return found


def _sizes(places: Sequence[Path]) -> Counter[str]:
    """The bytes in each thing at the top of the home, which is the first place, and in each other place."""
    sizes, seen = Counter[str](), set()
    # The trash comes first, or it would count under the hidden folder that it is in.
    names = {places[0] / TRASH: _THE_TRASH} | {place: str(place) for place in places[1:]}
    for place in (places[0] / TRASH, *places):
        for name, status in _everything_in(place):
            if (status.st_dev, status.st_ino) not in seen:
                seen.add((status.st_dev, status.st_ino))
                sizes[names.get(place, name)] += max(status.st_blocks * 512, _SMALLEST_FILE)
    return sizes


def _everything_in(place: Path) -> Iterator[tuple[str, os.stat_result]]:
    """Each file and folder, with the name at the top of `place` that it is under. No link is followed."""
    waiting = [("", place)]
    while waiting:
        top, path = waiting.pop()
        # Files come and go meanwhile.
        with contextlib.suppress(OSError):
            yield top, (status := path.lstat())
            if stat.S_ISDIR(status.st_mode):
                waiting += [(top or inner.name, inner) for inner in path.iterdir()]


def _unnamed_files(processes: Sequence[psutil.Process]) -> Counter[str]:
    """Those that were deleted but are still open, as Python's temporary files are."""
    sizes = {}
    for process in processes:
        with contextlib.suppress(OSError):
            for descriptor in Path(f"/proc/{process.pid}/fd").iterdir():
                with contextlib.suppress(OSError):
                    if not (status := descriptor.stat()).st_nlink:
                        sizes[status.st_dev, status.st_ino] = status.st_blocks * 512
    return Counter({"files that a running kernel holds open": sum(sizes.values())})


def _limit_files(account: str, processes: Sequence[psutil.Process], most_bytes: int) -> None:
    """As the account itself, since root in a container may not change another's limits."""
    for process in processes:
        with contextlib.suppress(OSError):
            if not re.search(
                rf"Max file size +{most_bytes} ", Path(f"/proc/{process.pid}/limits").read_text()
            ):
                run_as(account, "prlimit", "--pid", process.pid, f"--fsize={most_bytes}:")

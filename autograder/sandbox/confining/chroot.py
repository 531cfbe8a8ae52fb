"""The third way to hide files: a root of hard links, entered as a throwaway user.

It needs root, but neither mounts nor namespaces, so it works in an ordinary container.
"""

import contextlib
import fcntl
import hashlib
import os
import resource
import shutil
import site
import stat
import sys
from itertools import filterfalse
from pathlib import Path

from autograder.sandbox.confining.scratch import LINKED, MAX_TASKS
from autograder.sandbox.confining.visible import OF_A_PROCESS, Visible, is_made_by_kernel, mirror_path, under

# Ranges of user ids that no account has, as (first, count). Some containers have only ids below 65,536.
_SPARE_USERS = ((0x7000_0000, 1 << 22), (61_184, 4_000))

# Tens of thousands of files that no code reads.
_UNREAD = {f"/usr/share/{name}" for name in ("doc", "icons", "locale", "man")}


class Chroot:
    name = "chroot"
    # No other process belongs to the throwaway user.
    supervised = ()

    def __init__(self, visible: Visible, base: Path) -> None:
        # This changes nothing, and fails without the right. Linking is too slow to do in vain.
        os.chroot("/")
        self._root = root = base.parent
        root.chmod(0o755)
        # A fork can reach its own folder, and cannot list the others.
        base.chmod(0o711)
        self.before_program(visible)
        # A kept root may have been made on another machine.
        for path in filter(is_made_by_kernel, visible.roots):
            _snapshot(path, under(root, path))
        for folder in root.glob("proc/[0-9]*"):
            if not Path("/proc", folder.name).exists():
                shutil.rmtree(folder, ignore_errors=True)

    def enter(self, scratch: Path) -> None:
        user = _give_away(scratch)
        (own := under(self._root, f"/proc/{os.getpid()}")).mkdir(mode=0o700, parents=True, exist_ok=True)
        for name in OF_A_PROCESS:
            _snapshot(Path("/proc/self", name), own / name)
        # Its group may read it and not write there, and no other process is in that group.
        os.chown(own, 0, user)
        own.chmod(0o750)
        os.chroot(self._root)
        os.setgroups([])
        os.setresgid(user, user, user)
        os.setresuid(user, user, user)
        resource.setrlimit(resource.RLIMIT_NPROC, (2 * MAX_TASKS, 2 * MAX_TASKS))

    def before_program(self, visible: Visible) -> None:
        """Add whatever the root does not hold yet."""
        root = self._root
        with (root.parent / LINKED).open("a+") as linked:
            fcntl.flock(linked, fcntl.LOCK_EX)
            linked.seek(0)
            done = linked.read().split()
            if not done:
                _furnish(root)
            for path in visible.paths:
                mirror_path(root, path)
            unused = set(site.getsitepackages([sys.base_prefix])) - set(sys.path)
            left_out = {str(path) for path in (*visible.secrets, root.parent)} | _UNREAD | unused
            for path in filterfalse(is_made_by_kernel, visible.roots):
                if (key := hashlib.sha256(bytes(path)).hexdigest()) not in done:
                    _link(str(path), str(under(root, path)), left_out)
                    print(key, file=linked, flush=True)

    def enter_program(self, scratch: Path, visible: Visible) -> None:
        self.enter(scratch)


def _furnish(root: Path) -> None:
    # So that a scratch folder has the same path inside as outside.
    mirror_path(root, root.parent)
    with contextlib.suppress(FileExistsError):
        # Relative, since gVisor misreads a link to "/".
        under(root, root).symlink_to(os.path.relpath("/", root.parent))
    mirror_path(root, Path("/dev"))
    for name in ("/dev/null", "/dev/zero", "/dev/urandom"):
        device = under(root, name)
        try:
            os.mknod(device, stat.S_IFCHR, Path(name).stat().st_rdev)
            device.chmod(0o666)
            device.open("rb").close()
        except OSError:
            device.unlink(missing_ok=True)
    if not (null := under(root, os.devnull)).exists():
        # Where devices are forbidden, a file that nobody can read takes unwanted output.
        null.touch()
        null.chmod(0o622)


def _snapshot(live: Path, copy: Path) -> None:
    """Without mounts, a copy is the nearest thing to one of the kernel's own files."""
    with contextlib.suppress(OSError):
        # Another run may be reading it.
        (draft := copy.with_name(f".{os.getpid()}")).write_bytes(live.read_bytes())
        draft.chmod(0o644)
        draft.replace(copy)


def _link(source: str, copy: str, left_out: set[str]) -> None:
    """Paths are text here, since there are some 100,000 of them."""
    if source in left_out:
        return
    with contextlib.suppress(FileExistsError, FileNotFoundError):
        mode = os.lstat(source).st_mode
        if stat.S_ISDIR(mode):
            (folder := Path(copy)).mkdir(exist_ok=True)
            folder.chmod(0o755)
            with os.scandir(source) as entries:
                for entry in entries:
                    _link(entry.path, f"{copy}/{entry.name}", left_out)
        elif stat.S_ISLNK(mode):
            Path(copy).symlink_to(Path(source).readlink())
        elif stat.S_ISREG(mode) and not _could_link(source, copy, mode):
            shutil.copyfile(source, copy)
            Path(copy).chmod(0o755)


def _could_link(source: str, copy: str, mode: int) -> bool:
    # A link has the original's permissions, which must let a stranger read it and not write it.
    if mode & 0o006 != 0o004:
        return False
    try:
        os.link(source, copy)
    except OSError as error:
        return isinstance(error, FileExistsError)
    return True


def _give_away(scratch: Path) -> int:
    for first, count in _SPARE_USERS:
        user = first + os.getpid() % count
        with contextlib.suppress(OSError):
            for path in (*scratch.rglob("*"), scratch):
                os.chown(path, user, user, follow_symlinks=False)
            return user
    raise PermissionError("no spare user can be given the scratch folder")

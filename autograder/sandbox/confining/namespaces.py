"""The second way to hide files: a private root of read-only mounts. It needs user namespaces."""

import contextlib
import os
from pathlib import Path

import psutil

from autograder.sandbox.confining.syscalls import call
from autograder.sandbox.confining.visible import OF_A_PROCESS, Visible, mirror_path, under

_NEW_MOUNTS, _NEW_USERS, _NEW_PROCESSES = 0x20000, 0x10000000, 0x20000000
_READ_ONLY, _REMOUNT, _BIND, _RECURSIVE, _PRIVATE = 1, 32, 0x1000, 0x4000, 0x40000
_DEVICES = [Path("/dev", name) for name in ("null", "zero", "urandom")]


class Namespaces:
    name = "namespaces"
    supervised = ()

    def __init__(self, visible: Visible, base: Path) -> None:
        self._visible, self._root = visible, base / "mounts"
        self._root.mkdir(exist_ok=True)

    def enter(self, scratch: Path) -> None:
        _unshare(_NEW_USERS)
        self.enter_program(scratch, self._visible)

    def before_program(self, visible: Visible) -> None:
        """The next child is the first process of a new family, and can name no process outside it."""
        _unshare(_NEW_USERS | _NEW_PROCESSES)

    def enter_program(self, scratch: Path, visible: Visible) -> None:
        root = self._root
        call("unshare", _NEW_MOUNTS)
        _mount("none", Path("/"), _RECURSIVE | _PRIVATE)
        _mount("tmpfs", root, 0)
        for path in sorted([*visible.roots, *visible.secrets]):
            if path not in visible.secrets:
                self._bind(path)
            elif under(root, path).is_dir():
                _mount("tmpfs", under(root, path), 0)
        for path in (*visible.paths, scratch):
            mirror_path(root, path)
        for path in (*_DEVICES, scratch):
            self._bind(path)
        # In a new family of processes its id is not the one that /proc knows it by. There is no
        # /proc/self, which libraries take for a sign of a whole /proc.
        (own := under(root, f"/proc/{os.getpid()}")).mkdir(parents=True)
        for name in OF_A_PROCESS:
            (own / name).touch()
            # Not every kernel can mount these, and few libraries need them.
            with contextlib.suppress(OSError):
                _mount(f"/proc/self/{name}", own / name, _BIND)
        writable = {str(under(root, path)) for path in (*_DEVICES, scratch)}
        for mounted in {part.mountpoint for part in psutil.disk_partitions(all=True)} - writable:
            if f"{mounted}/".startswith(f"{root}/"):
                _make_read_only(Path(mounted))
        os.chroot(root)

    def _bind(self, path: Path) -> None:
        mirror_path(self._root, path)
        if not (target := under(self._root, path)).exists():
            target.touch()
        _mount(str(path), target, _BIND | _RECURSIVE)


def _unshare(kinds: int) -> None:
    user, group = os.geteuid(), os.getegid()
    call("unshare", kinds)
    # gVisor has no such file, and needs none.
    with contextlib.suppress(FileNotFoundError), Path("/proc/self/setgroups").open("r+") as file:
        file.write("deny")
    Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
    Path("/proc/self/gid_map").write_text(f"{group} {group} 1")


def _make_read_only(mounted: Path) -> None:
    # A mount that lies under a secret's cover cannot be reached.
    if mounted.exists():
        # The kernel refuses a remount that would lift one of these.
        locked = os.statvfs(mounted).f_flag & (os.ST_NOSUID | os.ST_NODEV | os.ST_NOEXEC)
        _mount("none", mounted, _REMOUNT | _BIND | _READ_ONLY | locked)


def _mount(source: str, target: Path, flags: int) -> None:
    call("mount", os.fsencode(source), bytes(target), b"tmpfs", flags, None)

"""Which files students' code may read: the same list for every way of confining it."""

import mimetypes
import os
import site
import ssl
import stat
import sys
import sysconfig
import zoneinfo
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from autograder.model.versions import KIT_PACKAGES
from autograder.sandbox.confining import import_path
from autograder.sandbox.confining.import_path import KIT

_FOR_FORKS = "/lib64 /usr/lib64 /usr/local/lib /etc/ld.so.cache /usr/share/fonts"
# What ordinary libraries look up. Not the lists of accounts and hosts, or a folder in which keys may be.
_TABLES = """
    /etc/localtime /etc/timezone /etc/os-release /usr/lib/os-release /etc/lsb-release /etc/debian_version
    /etc/redhat-release /etc/services /etc/protocols /etc/nsswitch.conf /etc/locale.alias /usr/lib/locale
    /usr/share/dict /etc/ssl/certs/ca-certificates.crt /etc/pki/tls/certs/ca-bundle.crt
"""
# The machine's size and load. The kernel makes these up as they are read.
_OF_THE_MACHINE = """
    /proc/cpuinfo /proc/meminfo /proc/stat /proc/vmstat /proc/loadavg /proc/uptime /proc/version
    /sys/devices/system/cpu/online /sys/devices/system/cpu/possible /sys/devices/system/cpu/present
    /sys/fs/cgroup/cpu.max /sys/fs/cgroup/cpu/cpu.cfs_quota_us /sys/fs/cgroup/cpu/cpu.cfs_period_us
"""
# What a process may read of its own folder in /proc: its use of time and memory.
OF_A_PROCESS = ("stat", "statm", "status")
_FOR_PROGRAMS = """
    /bin /usr/bin /usr/local/bin /lib /usr/lib /usr/libexec /usr/include /usr/share
    /etc/alternatives /etc/fonts /etc/R /var/cache/fontconfig
"""
# Not the whole of share/ or etc/, where nbgrader's exchange and a Hub's secrets may be.
_OF_AN_INSTALLATION = "bin lib lib64 libexec include pyvenv.cfg share/zoneinfo share/fonts etc/fonts fonts"


class Visible:
    """Everything under `paths`, less what is under `private` or is a copy of bvkit.

    The names in the `listed` folders can be seen too, which Python needs in order to import from them.
    """

    def __init__(
        self, paths: Iterable[Path | str], private: Iterable[Path], listed: Iterable[Path] = ()
    ) -> None:
        # As they are named, which may be through symbolic links.
        self.paths = sorted({Path(path) for path in paths if os.access(path, os.R_OK)})
        self._private, self.listed = list(private), list(listed)

    @cached_property
    def roots(self) -> list[Path]:
        """The real folders and files, outermost first."""
        real = {path.resolve() for path in self.paths} - self.secrets
        return [path for path in sorted(real) if not self._is_covered(path, real)]

    @cached_property
    def secrets(self) -> set[Path]:
        folders = [*self.paths, *(inner for path in self.paths for inner in path.glob("python*/*-packages"))]
        copies = (folder / name for folder in (KIT.parent, *folders) for name in KIT_PACKAGES)
        return {path.resolve() for path in (*self._private, *filter(os.path.isdir, copies))}

    def with_program(self, program: str, readable: Iterable[str]) -> "Visible":
        """Add the system's commands, and the installations that `program` and this Python belong to."""
        ours = {sys.prefix, sys.base_prefix}
        homes = ours | {
            str(at.parents[1]) for at in (Path(program), Path(program).resolve()) if at.parent.name == "bin"
        }
        parts = (Path(home, part) for home in homes for part in _OF_AN_INSTALLATION.split())
        others = (at for home in homes - ours for at in Path(home).glob("lib/python*/site-packages"))
        more, listed = import_path.importable(import_path.named_by_pth_files(others), self._private)
        paths: list[Path | str] = [*self.paths, *_FOR_PROGRAMS.split(), *parts, program, *more, *readable]
        return Visible(paths, self._private, [*self.listed, *listed])

    def _is_covered(self, path: Path, real: set[Path]) -> bool:
        nearest = next((above for above in path.parents if above in real or above in self.secrets), None)
        return nearest in real


def libraries(private: list[Path], extra: Iterable[Path]) -> Visible:
    """What a fork may read."""
    packages = [*site.getsitepackages([sys.prefix, sys.base_prefix]), site.getusersitepackages()]
    python = [sysconfig.get_path("stdlib"), f"{sys.base_prefix}/lib", *packages]
    # Debian and its kin keep shared libraries apart from the rest of /usr/lib.
    apart = [Path(folder, sysconfig.get_config_var("MULTIARCH") or "") for folder in ("/lib", "/usr/lib")]
    shared = apart if apart[1].exists() else ["/lib", "/usr/lib"]
    entries = [Path(entry) for entry in sys.path if Path(entry).is_absolute()]
    elsewhere = (entry for entry in entries if not any(map(entry.is_relative_to, python)))
    more, listed = import_path.importable(elsewhere, private)
    more += import_path.editable(entries, private)
    return Visible([*python, *more, *extra, *shared, *_FOR_FORKS.split(), *_system_files()], private, listed)


def _system_files() -> Iterator[Path]:
    """Only those that every user of the machine may read."""
    named = [*mimetypes.knownfiles, *zoneinfo.TZPATH, ssl.get_default_verify_paths().openssl_cafile]
    for path in map(Path, [*_TABLES.split(), *_OF_THE_MACHINE.split(), *named]):
        if os.access(path, os.R_OK) and path.stat().st_mode & stat.S_IROTH:
            yield path


def is_made_by_kernel(path: Path) -> bool:
    """Whether it is one of the kernel's own files, which no link can reach."""
    return path.is_relative_to("/proc") or path.is_relative_to("/sys")


def mirror_path(root: Path, path: Path) -> None:
    """Make under `root` the folders and symbolic links through which `path` is reached."""
    at = Path("/")
    for name in path.parts[1:]:
        step = at.parent if name == ".." else at / name
        copy = under(root, step)
        if step.is_symlink():
            if not copy.is_symlink():
                copy.symlink_to(step.readlink())
            mirror_path(root, at / step.readlink())
        elif step.is_dir() and not copy.exists():
            copy.mkdir()
            copy.chmod(0o755)
        at = step.resolve()


def under(root: Path, path: Path | str) -> Path:
    return root / Path(path).relative_to("/")

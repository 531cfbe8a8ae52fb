"""Confinement: Landlock for files, seccomp for all else. Prepared once, and applied in each fork."""

import ctypes
import errno
import os
import resource
import signal
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from pathlib import Path

import pyseccomp as seccomp
from py_landlock import AccessFs, landlock_sys
from py_landlock.abi import get_supported_fs, get_supported_scope
from py_landlock.prctl import set_no_new_privs

MAX_OPEN_FILES = 32
_READ = AccessFs.READ_FILE | AccessFs.READ_DIR
_WRITE = AccessFs.WRITE_FILE | AccessFs.TRUNCATE
# No folders and no links: a flat scratch folder is quick to measure and safe to delete.
_SCRATCH = _READ | _WRITE | AccessFs.MAKE_REG | AccessFs.REMOVE_FILE
_SYSTEM_LIBRARIES = ("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib")
_SYSTEM_DATA = ("/etc/ld.so.cache", "/usr/share/fonts", "/usr/share/zoneinfo", "/dev/urandom")
_KIT_PACKAGES = ("autograder", "bvcore")
_CLONE_THREAD = 0x10000
_SET_PARENT_DEATH_SIGNAL = 1
_prctl = ctypes.CDLL(None).prctl

# Everything else fails: sockets, new processes, signals, ptrace, chmod, mounts, io_uring, raising a limit.
_SYSTEM_CALLS = """
    read readv pread64 write writev pwrite64 lseek close dup dup2 dup3 pipe2 ftruncate fsync sendto recvfrom
    stat lstat fstat newfstatat statx access faccessat faccessat2 readlink readlinkat getdents64 getcwd chdir
    unlink unlinkat rename renameat renameat2 mmap munmap mremap mprotect madvise brk mbind
    futex set_robust_list rseq sched_yield sched_getaffinity membarrier poll ppoll select pselect6
    rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack restart_syscall alarm setitimer pause
    clock_gettime clock_getres clock_nanosleep nanosleep gettimeofday time times getrusage getrlimit
    getrandom getpid gettid getuid geteuid getgid getegid uname sysinfo exit exit_group
"""


class Confinement:
    def __init__(self, private: Iterable[Path], extra_libraries: Iterable[Path]) -> None:
        """`private` folders stay unreadable even where they lie inside a library folder."""
        abi = landlock_sys.get_abi_version()
        self._handled = landlock_sys.RulesetAttr(get_supported_fs(abi), 0, get_supported_scope(abi))
        packages = [*site.getsitepackages([sys.prefix, sys.base_prefix]), site.getusersitepackages()]
        secrets = {(Path(folder) / name).resolve() for folder in packages for name in _KIT_PACKAGES}
        secrets = {path for path in secrets if path.exists()} | {path.resolve() for path in private}
        python = [
            sysconfig.get_path("stdlib"),
            f"{sys.base_prefix}/lib",
            *packages,
            *map(str, extra_libraries),
        ]
        roots = {Path(folder).resolve() for folder in (*python, *_SYSTEM_LIBRARIES, *_SYSTEM_DATA)}
        allowed = dict(rule for root in roots if root.exists() for rule in _all_but(secrets, root))
        allowed[Path(os.devnull)] = AccessFs.READ_FILE | _WRITE
        # One descriptor is kept for each rule, and a large environment has over a thousand.
        most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
        self._rules = [self._rule(path, access) for path, access in allowed.items()]
        self._filter = _system_call_filter()

    def apply(self, scratch: Path, memory_mb: int, disk_mb: int) -> None:
        in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        # Die with the warm parent, even if that is killed before it can tidy up.
        _prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)
        ruleset = landlock_sys.create_ruleset(self._handled)
        for rule in (*self._rules, self._rule(scratch, _SCRATCH)):
            landlock_sys.add_rule(ruleset, rule)
            os.close(rule.parent_fd)
        set_no_new_privs()
        landlock_sys.restrict_self(ruleset, None)
        os.close(ruleset)
        for kind, limit in (
            (resource.RLIMIT_AS, in_use + (memory_mb << 20)),
            (resource.RLIMIT_FSIZE, disk_mb << 20),
            (resource.RLIMIT_NOFILE, MAX_OPEN_FILES),
            (resource.RLIMIT_CORE, 0),
        ):
            resource.setrlimit(kind, (limit, limit))
        self._filter.load()

    def _rule(self, path: Path, access: AccessFs) -> landlock_sys.PathBeneathAttr:
        if not path.is_dir():
            access &= ~AccessFs.READ_DIR
        return landlock_sys.PathBeneathAttr(
            access & self._handled.handled_access_fs, os.open(path, os.O_PATH)
        )


def _all_but(secrets: set[Path], path: Path) -> Iterator[tuple[Path, AccessFs]]:
    """Landlock can only allow, so a folder that holds a secret is allowed entry by entry."""
    if path in secrets:
        return
    inside = {secret for secret in secrets if secret.is_relative_to(path)}
    if not inside:
        yield path, _READ
        return
    # Python lists a folder to import from it.
    yield path, AccessFs.READ_DIR
    for entry in path.iterdir():
        if not entry.is_symlink():
            yield from _all_but(inside, entry)


def _system_call_filter() -> seccomp.SyscallFilter:
    rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.EPERM))

    def allow(name: str, *conditions: seccomp.Arg) -> None:
        rules.add_rule(seccomp.ALLOW, name, *conditions)

    for name in _SYSTEM_CALLS.split():
        allow(name)
    # Before Linux 6.2, Landlock lets a read-only open truncate.
    for mask, value in ((os.O_TRUNC, 0), (os.O_ACCMODE, os.O_WRONLY), (os.O_ACCMODE, os.O_RDWR)):
        allow("open", seccomp.Arg(1, seccomp.MASKED_EQ, mask, value))
        allow("openat", seccomp.Arg(2, seccomp.MASKED_EQ, mask, value))
    # Threads only. The flags of clone3 cannot be inspected, and ENOSYS makes libc use clone.
    allow("clone", seccomp.Arg(0, seccomp.MASKED_EQ, _CLONE_THREAD, _CLONE_THREAD))
    rules.add_rule(seccomp.ERRNO(errno.ENOSYS), "clone3")
    allow("prlimit64", seccomp.Arg(0, seccomp.EQ, 0), seccomp.Arg(2, seccomp.EQ, 0))
    # Duplicating and flags, but not F_SETOWN, which could signal another process.
    allow("fcntl", seccomp.Arg(1, seccomp.LE, 4))
    allow("fcntl", seccomp.Arg(1, seccomp.EQ, 1030))
    # Python takes ENOTTY to mean that it should use fcntl, or that a file is no terminal.
    rules.add_rule(seccomp.ERRNO(errno.ENOTTY), "ioctl")
    return rules

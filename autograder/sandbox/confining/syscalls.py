"""What students' code may ask of the kernel. Every way of confining adds this seccomp filter."""

import ctypes
import errno
import os
import socket
import struct
import tempfile
import termios
from collections.abc import Collection
from typing import Any

import pyseccomp as seccomp

# Any call that this file does not allow fails, such as those for the network, links, ptrace and mounts.
_FOR_ALL = """
    read readv pread64 write writev pwrite64 lseek close dup dup2 dup3 pipe pipe2 ftruncate fsync fdatasync
    sendto recvfrom sendfile getsockname shutdown eventfd2 epoll_create epoll_create1 epoll_ctl epoll_wait
    stat lstat fstat newfstatat statx access faccessat faccessat2 readlink readlinkat getdents64 getcwd chdir
    unlink unlinkat rmdir statfs fstatfs mmap munmap mremap mprotect madvise msync brk mbind
    futex set_robust_list rseq sched_yield sched_getaffinity membarrier poll ppoll select pselect6 epoll_pwait
    rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack restart_syscall alarm setitimer pause
    clock_gettime clock_getres clock_nanosleep nanosleep gettimeofday time times getrusage getrlimit
    getrandom getpid getppid gettid getuid geteuid getgid getegid uname sysinfo exit exit_group
    getgroups getresuid getresgid getcpu getitimer
"""
# A program may listen on a Unix socket in its folder. It cannot `connect`, which Landlock would not check.
_FOR_PROGRAMS = """
    execve fork vfork wait4 waitid arch_prctl set_tid_address close_range getpgrp getpgid getsid
    getpriority get_mempolicy sched_getparam sched_getscheduler
    sched_get_priority_min sched_get_priority_max rt_sigsuspend rt_sigtimedwait rt_sigpending
    timer_create timer_settime timer_delete timerfd_create timerfd_settime
    bind listen accept accept4 getpeername getsockopt setsockopt sendmsg recvmsg
    creat fchdir getdents fadvise64 preadv pwritev
"""
# These report success and do nothing, so that `cp -p` and a new session work. Every process stays in one
# group, which one signal ends.
_IGNORED = """
    chown fchown fchownat utime utimes flock
    setsid setpgid setpriority sched_setscheduler sched_setparam sched_setaffinity
"""
# Calls since Linux 5.1 have these numbers on every processor, so libseccomp need not know their names. All
# but two are said to be missing, and callers fall back on an older call. That includes clone3, whose flags
# could not be inspected.
_RECENT, _RECENT_BY_NAME = range(424, 512), {"close_range": 436, "faccessat2": 439}
_MISSING = "copy_file_range"
_NO_ATTRIBUTES = "getxattr lgetxattr fgetxattr listxattr llistxattr flistxattr setxattr lsetxattr fsetxattr"
SIGNALS, MOVES = ("kill", "tgkill"), ("rename", "renameat", "renameat2")
# No way of confining keeps these to the scratch folder, so they are supervised or else ignored.
FILE_DETAILS = ("chmod", "fchmod", "fchmodat", "utimensat")
_CLONE_THREAD, _CLONE_ESCAPES = 0x10000, 0x7E028080
_RECORD_LOCKS, _DUPLICATE_AND_CLOSE = 7, 1030
_SET_FILTER, _WITH_LISTENER, _UNKNOWN = 1, 8, -1
_libc = ctypes.CDLL(None, use_errno=True)


def call(function: str, *args: Any) -> int:
    """A function of the C library that Python does not offer."""
    wide = (ctypes.c_long(value) if isinstance(value, int) else value for value in args)
    if (result := getattr(_libc, function)(*wide)) < 0:
        number = ctypes.get_errno()
        raise OSError(number, f"{function}: {os.strerror(number)}")
    return result


def number_of(name: str) -> int:
    """Negative if this processor has no such call, or libseccomp does not know it."""
    return _RECENT_BY_NAME.get(name) or seccomp.resolve_syscall(seccomp.Arch.NATIVE, name)


def name_of(number: int) -> str:
    return seccomp.resolve_syscall(seccomp.Arch.NATIVE, number).decode()


def drop_capabilities() -> None:
    call("capset", struct.pack("Ii", 0x20080522, 0), bytes(24))


class Filter:
    """Compiled once, since compiling costs more than the rest of a fork."""

    def __init__(self, rules: seccomp.SyscallFilter, flags: int = 0) -> None:
        with tempfile.TemporaryFile() as file:
            rules.export_bpf(file)
            file.seek(0)
            code = file.read()
        self._code = ctypes.create_string_buffer(code)
        self._program = struct.pack("HP", len(code) // 8, ctypes.addressof(self._code))
        self._number, self._flags = number_of("seccomp"), flags

    def load(self) -> int:
        """Returns the descriptor on which the kernel asks the supervisor, or 0."""
        return call("syscall", self._number, _SET_FILTER, self._flags, self._program)


def for_forks(supervised: Collection[str]) -> Filter:
    """The kernel asks about the `supervised` calls, which are among `MOVES`."""
    rules = _common(supervised)
    _allow(rules, "clone", _bits(0, _CLONE_THREAD, _CLONE_THREAD))
    if supervised:
        # To hand the supervisor its descriptor.
        _allow(rules, "sendmsg")
    return Filter(rules, _WITH_LISTENER if supervised else 0)


def for_programs(supervised: Collection[str]) -> Filter:
    """The kernel asks about the `supervised` calls, which are among `MOVES`, `SIGNALS` and `FILE_DETAILS`."""
    rules = _common(supervised)
    _add(rules, seccomp.ALLOW, _FOR_PROGRAMS)
    _add(rules, seccomp.ERRNO(0), _IGNORED)
    for name in FILE_DETAILS:
        _add(rules, seccomp.NOTIFY if name in supervised else seccomp.ERRNO(0), name)
    for name in SIGNALS:
        _add(rules, seccomp.NOTIFY if name in supervised else seccomp.ALLOW, name)
    _allow(rules, "clone", _bits(0, _CLONE_ESCAPES, 0))
    _allow(rules, "socket", *_unix_stream())
    # ZeroMQ lists the network's interfaces, and aborts on any other refusal.
    _add(rules, seccomp.ERRNO(errno.ENOTSUP), "socket", seccomp.Arg(0, seccomp.EQ, socket.AF_NETLINK))
    return Filter(rules, _WITH_LISTENER if supervised else 0)


def _common(supervised: Collection[str]) -> seccomp.SyscallFilter:
    rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.EPERM))
    _add(rules, seccomp.ALLOW, _FOR_ALL)
    _add(rules, seccomp.ERRNO(errno.ENOSYS), _MISSING)
    _add(rules, seccomp.ERRNO(errno.ENOTSUP), _NO_ATTRIBUTES)
    for number in _RECENT:
        if number not in _RECENT_BY_NAME.values():
            rules.add_rule(seccomp.ERRNO(errno.ENOSYS), number)
    for name in MOVES:
        _add(rules, seccomp.NOTIFY if name in supervised else seccomp.ALLOW, name)
    # Before Linux 6.2, Landlock lets a read-only open truncate.
    for mask, value in ((os.O_TRUNC, 0), (os.O_ACCMODE, os.O_WRONLY), (os.O_ACCMODE, os.O_RDWR)):
        _allow(rules, "open", _bits(1, mask, value))
        _allow(rules, "openat", _bits(2, mask, value))
    # Every folder stays open to its owner, so that the grader can measure it and delete it.
    _allow(rules, "mkdir", _bits(1, 0o700, 0o700))
    _allow(rules, "mkdirat", _bits(2, 0o700, 0o700))
    _allow(rules, "umask", _bits(0, 0o700, 0))
    _allow(rules, "socketpair", *_unix_stream())
    _allow(rules, "prlimit64", seccomp.Arg(0, seccomp.EQ, 0), seccomp.Arg(2, seccomp.EQ, 0))
    # Duplicating, flags and SQLite's locks, but not F_SETOWN, which could signal another process.
    _allow(rules, "fcntl", seccomp.Arg(1, seccomp.LE, _RECORD_LOCKS))
    _allow(rules, "fcntl", seccomp.Arg(1, seccomp.EQ, _DUPLICATE_AND_CLOSE))
    for request in (termios.FIONBIO, termios.FIONREAD, termios.FIOCLEX, termios.FIONCLEX):
        _allow(rules, "ioctl", seccomp.Arg(1, seccomp.EQ, request))
    # No file is a terminal.
    for request in (termios.TCGETS, termios.TIOCGWINSZ, termios.TIOCGPGRP):
        _add(rules, seccomp.ERRNO(errno.ENOTTY), "ioctl", seccomp.Arg(1, seccomp.EQ, request))
    return rules


def _allow(rules: seccomp.SyscallFilter, name: str, *conditions: seccomp.Arg) -> None:
    _add(rules, seccomp.ALLOW, name, *conditions)


def _add(rules: seccomp.SyscallFilter, action: int, names: str, *conditions: seccomp.Arg) -> None:
    """A call that libseccomp does not know gets no rule, and so is refused."""
    for number in map(number_of, names.split()):
        if number != _UNKNOWN:
            rules.add_rule(action, number, *conditions)


def _bits(argument: int, mask: int, value: int) -> seccomp.Arg:
    return seccomp.Arg(argument, seccomp.MASKED_EQ, mask, value)


def _unix_stream() -> tuple[seccomp.Arg, seccomp.Arg]:
    """A datagram socket could send to any address without connecting."""
    return seccomp.Arg(0, seccomp.EQ, socket.AF_UNIX), _bits(1, 0xF, socket.SOCK_STREAM)

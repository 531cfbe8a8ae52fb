"""Real processes on which the kernel denies what other machines lack."""

import contextlib
import os
import subprocess
import sys
from unittest import mock

import pytest

from autograder.engine import Engine
from autograder.sandbox.host import launch

_FILTER = "import errno, os, sys, pyseccomp as s; f = s.SyscallFilter(s.ALLOW); {}; f.load(); "
_NO_LANDLOCK = "[f.add_rule(s.ERRNO(errno.ENOSYS), n) for n in (444, 445, 446)]"
_NO_NAMESPACES = "[f.add_rule(s.ERRNO(errno.EPERM), n) for n in ('unshare', 'mount')]"
_NO_CHROOT = "f.add_rule(s.ERRNO(errno.EPERM), 'chroot')"
# As on the RHEL kernels that report a recent Landlock, and reject all rights but the first version's.
_OLD_LANDLOCK = """
from py_landlock import landlock_sys as l
create = l.create_ruleset
l.create_ruleset = lambda r: create(l.RulesetAttr(1 << 63, 0, 0) if r.handled_access_fs >> 13 else r)
"""
# libseccomp 2.5.3 knows no call that is newer than Linux 5.15, and 2.4 none of these.
_OLD_SECCOMP = """
import pyseccomp as s
resolve, unknown = s.resolve_syscall, "fchmodat2 faccessat2 close_range openat2 clone3 pidfd_open".split()
s.resolve_syscall = lambda arch, call: -1 if call in unknown else resolve(arch, call)
"""
# Python to run first in a process, for each kind of machine.
MACHINES = {
    "landlock": "",
    # As Ubuntu 22.04 is.
    "landlock-1": _OLD_LANDLOCK + _OLD_SECCOMP,
    "namespaces": _FILTER.format(_NO_LANDLOCK),
    "chroot": _FILTER.format(f"{_NO_LANDLOCK}; {_NO_NAMESPACES}"),
    "none": _FILTER.format(f"{_NO_LANDLOCK}; {_NO_NAMESPACES}; {_NO_CHROOT}"),
}
CONFINING = [name for name in MACHINES if name != "none"]
# `python -c` this to run the `bvkit` command where nothing can confine.
BVKIT_WITHOUT_CONFINEMENT = MACHINES["none"] + "from autograder.cli import main; main()"


@contextlib.contextmanager
def engine_on(machine, **options):
    if machine == "chroot" and os.geteuid():
        pytest.skip("needs root")
    as_user = ["unshare", "--user", "--map-user=1000", "--map-group=1000"] * (machine == "namespaces")
    if as_user and subprocess.run([*as_user, "unshare", "-Urm", "true"], capture_output=True).returncode:
        pytest.skip("needs user namespaces")
    popen = subprocess.Popen

    def start(command, **how):
        if "autograder.sandbox.host.parent" in command[3]:
            command = [*as_user, sys.executable, "-P", "-c", MACHINES[machine] + command[3], *command[4:]]
        return popen(command, **how)

    with Engine(options.pop("private", None), **{"workers": 1} | options) as engine:
        with mock.patch.object(launch.subprocess, "Popen", start):
            engine.jobs.ready()
        yield engine

"""The first way to hide files: Landlock, which any user has on Linux 5.13 or later."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from py_landlock import AccessFs, landlock_sys
from py_landlock.abi import get_supported_fs, get_supported_scope
from py_landlock.errors import RulesetError

from autograder.sandbox.confining import syscalls
from autograder.sandbox.confining.visible import OF_A_PROCESS, Visible

Rule = tuple[Path | str, AccessFs]
_READ = AccessFs.READ_FILE | AccessFs.READ_DIR | AccessFs.EXECUTE
_WRITE = AccessFs.WRITE_FILE | AccessFs.TRUNCATE
_ON_A_FILE = AccessFs.READ_FILE | AccessFs.EXECUTE | _WRITE
_SCRATCH = _READ | _WRITE | AccessFs.REFER | AccessFs.MAKE_SOCK | AccessFs.MAKE_FIFO
_SCRATCH |= AccessFs.MAKE_REG | AccessFs.REMOVE_FILE | AccessFs.MAKE_DIR | AccessFs.REMOVE_DIR
_DEVICES: list[Rule] = [("/dev/null", _READ | _WRITE), ("/dev/zero", _READ), ("/dev/urandom", _READ)]


class Landlock:
    name = "landlock"

    def __init__(self, visible: Visible, base: Path) -> None:
        self._handled = _newest_rights()
        self.supervised: tuple[str, ...] = syscalls.FILE_DETAILS
        if not self._handled.scoped:
            self.supervised += syscalls.SIGNALS
        if not self._handled.handled_access_fs & AccessFs.REFER:
            self.supervised += syscalls.MOVES
        # A large environment needs a thousand rules, so these are built once. A file must pass every set
        # of rules that applies, so each fork adds a short set that leaves out the other forks' folders.
        self._shared = self._ruleset([*_rules_for(visible), ("/proc", _READ), (base, _SCRATCH)])
        tops = {
            _outermost(root, apart_from=[base, Path("/proc/self")])
            for root in (*visible.roots, *visible.listed)
        }
        self._wide_rules = list(_readable(tops, {base}))

    def enter(self, scratch: Path) -> None:
        _restrict(self._shared)
        # scikit-learn reads the maps to learn which libraries are loaded.
        own = [(f"/proc/self/{name}", _READ) for name in (*OF_A_PROCESS, "maps")]
        _restrict(self._ruleset([*self._wide_rules, *own, (scratch, _SCRATCH)]))

    def before_program(self, visible: Visible) -> None:
        """Nothing needs preparing."""

    def enter_program(self, scratch: Path, visible: Visible) -> None:
        # Libraries look in /proc for their own threads.
        _restrict(self._ruleset([*_rules_for(visible), ("/proc/self", _READ), (scratch, _SCRATCH)]))

    def _ruleset(self, rules: Iterable[Rule]) -> landlock_sys.RulesetFd:
        ruleset = landlock_sys.create_ruleset(self._handled)
        for path, access in (*rules, *_DEVICES):
            access &= self._handled.handled_access_fs & (_SCRATCH if Path(path).is_dir() else _ON_A_FILE)
            descriptor = os.open(path, os.O_PATH)
            landlock_sys.add_rule(ruleset, landlock_sys.PathBeneathAttr(access, descriptor))
            os.close(descriptor)
        return ruleset


def _newest_rights() -> landlock_sys.RulesetAttr:
    """Some kernels report a version whose rights they reject. With seccomp, an older one is as safe."""
    for version in range(landlock_sys.get_abi_version(), 0, -1):
        abi = landlock_sys.ABIVersion(version)
        rights = landlock_sys.RulesetAttr(get_supported_fs(abi), 0, get_supported_scope(abi))
        try:
            os.close(landlock_sys.create_ruleset(rights))
        except RulesetError:
            continue
        return rights
    raise OSError("the kernel rejects the rules of every version")


def _restrict(ruleset: landlock_sys.RulesetFd) -> None:
    landlock_sys.restrict_self(ruleset, None)
    os.close(ruleset)


def _rules_for(visible: Visible) -> list[Rule]:
    return [*_readable(visible.roots, visible.secrets), *((at, AccessFs.READ_DIR) for at in visible.listed)]


def _outermost(path: Path, apart_from: list[Path]) -> Path:
    """The widest folder around `path` that holds none of those others."""
    around = reversed(path.resolve().parents)
    return next((at for at in around if not any(other.is_relative_to(at) for other in apart_from)), path)


def _readable(paths: Iterable[Path], secrets: set[Path]) -> Iterator[Rule]:
    """Landlock can only allow, so a folder that holds a secret is allowed entry by entry."""
    holders = {above for secret in secrets for above in secret.parents}
    for path in paths:
        if path in holders and path not in secrets:
            # Python lists a folder to import from it.
            yield path, AccessFs.READ_DIR
            yield from _readable((entry for entry in path.iterdir() if not entry.is_symlink()), secrets)
        elif path not in secrets:
            yield path, _READ

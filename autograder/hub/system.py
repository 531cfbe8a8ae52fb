"""Running the system's own tools."""

import contextlib
import os
import pwd
import shutil
import stat
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path

import psutil

from autograder.errors import CourseError

TEMPLATES = Path(__file__).with_name("templates")
SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
# The Debian package of each tool that every Hub needs.
TOOLS = {"setfacl": "acl", "useradd": "passwd", "setpriv": "util-linux"}
# Put before a command, so that not even kill -9 of its parent leaves it running.
ENDS_WITH_PARENT = ("setpriv", "--pdeathsig", "TERM")


def tool_path() -> str:
    return f"{os.environ.get('PATH', SYSTEM_PATH)}:{SYSTEM_PATH}"


def find_tool(name: str) -> str | None:
    return shutil.which(name, path=tool_path())


def require_tools(packages: Mapping[str, str]) -> None:
    if missing := {tool: package for tool, package in packages.items() if not find_tool(tool)}:
        raise CourseError(
            f"The Hub needs {' and '.join(missing)}. On Debian: apt install {' '.join(missing.values())}"
        )


def run(tool: str | Path, *args: object, text: str = "", env: Mapping[str, str] | None = None) -> str:
    """The tool's output. It reads `text`, and `env` adds to its environment."""
    done = subprocess.run(
        [find_tool(str(tool)) or tool, *map(str, args)],
        input=text,
        env={**os.environ, **(env or {})},
        cwd="/",
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise CourseError(f"{Path(tool).name} failed: {done.stderr.strip()[-2000:]}")
    return done.stdout


def run_as(account: str, *command: object, cwd: Path = Path("/")) -> subprocess.CompletedProcess[str]:
    """Run a command with that account's rights and nothing of ours. Needs root."""
    entry = pwd.getpwnam(account)
    return subprocess.run(
        list(map(str, command)),
        user=entry.pw_uid,
        group=entry.pw_gid,
        extra_groups=os.getgrouplist(account, entry.pw_gid),
        env={"HOME": entry.pw_dir, "PATH": SYSTEM_PATH, "LANG": "C.UTF-8"},
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )


def all_processes(*facts: str) -> Iterator[psutil.Process]:
    """Each has those facts as its `info`.

    `psutil.process_iter` gives every thread the same objects, so one would overwrite another's `info`.
    """
    for pid in psutil.pids():
        with contextlib.suppress(psutil.NoSuchProcess):
            process = psutil.Process(pid)
            process.info = process.as_dict(facts)
            yield process


def closed_parent(path: Path) -> Path | None:
    """The first folder on the way to `path` that other accounts cannot pass through."""
    parents = (parent for parent in reversed(path.resolve().parents) if parent.exists())
    return next((parent for parent in parents if not parent.stat().st_mode & stat.S_IXOTH), None)


def variables_for(env: Path) -> dict[str, str]:
    """For a server or the site, running in one of the Hub's Python environments."""
    # A class shares the machine's cores, and small problems run faster on one thread.
    return {"PATH": f"{env}/bin:{SYSTEM_PATH}", "LANG": "C.UTF-8", "OMP_NUM_THREADS": "1"}

"""Tells code that is written for a newer Python from code with a typo."""

import subprocess
import sys

from ruff.__main__ import find_ruff_bin

from autograder.syntax.magics import as_python

# Ruff's exit codes. It gives another for a version of Python that it does not know.
_VALID, _INVALID = 0, 1


def newer_syntax(source: str) -> str | None:
    """What the code needs, if its only faults are syntax that this Python is too old for."""
    # Python cannot parse its successors' syntax. Ruff can parse as each version would.
    ours = minor = sys.version_info.minor
    try:
        text = as_python(source).encode(errors="replace")
        while (verdict := _parse(text, minor)) == _INVALID:
            minor += 1
    except (subprocess.TimeoutExpired, ValueError):
        return None
    if verdict == _VALID and minor > ours:
        return f"it is written for a newer Python than the grader's 3.{ours}: its syntax needs 3.{minor}"
    return None


def _parse(text: bytes, minor: int) -> int:
    command = [find_ruff_bin(), "check", "--isolated", "--no-cache", "--select=E9"]
    command += [f"--target-version=py3{minor}", "-"]
    return subprocess.run(command, input=text, capture_output=True, timeout=60, check=False).returncode

"""Tells code that is written for a newer Python from code with a typo."""

import json
import subprocess
import sys

from ruff.__main__ import find_ruff_bin

from autograder.syntax.magics import as_python

_VERSION = f"{sys.version_info.major}.{sys.version_info.minor}"


def newer_syntax(source: str) -> str | None:
    """What the code needs, if its only faults are syntax that this Python is too old for."""
    # Python cannot parse its successors' syntax. Ruff parses every version's, and says when each came in.
    command = [find_ruff_bin(), "check", "--isolated", "--no-cache", "--select=E9", "--output-format=json"]
    command += [f"--target-version=py{_VERSION.replace('.', '')}", "-"]
    try:
        text = as_python(source).encode(errors="replace")
        run = subprocess.run(command, input=text, capture_output=True, timeout=60, check=False)
        faults = [fault["message"] for fault in json.loads(run.stdout)]
    except (subprocess.TimeoutExpired, ValueError):
        return None
    if faults and all("added in Python" in fault for fault in faults):
        return f"it is written for a newer Python than the grader's {_VERSION}: {faults[0]}"
    return None

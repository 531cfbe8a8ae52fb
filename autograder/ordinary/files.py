"""The files that a notebook finds beside it."""

import re
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import PurePosixPath

from autograder.model.assignment import Assignment
from autograder.sandbox.referee import PYTEST_FILES

_TEST_TOOLS = ("pytest", "_pytest", "pluggy", "sitecustomize", "usercustomize")


def folder_for(assignment: Assignment, students: dict[str, bytes]) -> tuple[dict[str, bytes], list[str]]:
    """The student's files under the master's, and the names of those left out for steering the tests."""
    editable = assignment.options.editable_files
    masters = {path: content for path, content in assignment.files.items() if path not in editable}
    folders = {str(parent) for path in masters for parent in PurePosixPath(path).parents}
    files, left_out = {}, []
    for path, content in students.items():
        if path in folders or any(str(parent) in masters for parent in PurePosixPath(path).parents):
            continue
        if path not in assignment.files and _steers_tests(assignment, PurePosixPath(path), content):
            left_out.append(path)
        else:
            files[path] = content
    return files | masters, left_out


def _steers_tests(assignment: Assignment, path: PurePosixPath, content: bytes) -> bool:
    if path.name in PYTEST_FILES or (path.name in ("pyproject.toml", "setup.cfg") and b"pytest" in content):
        return True
    if path.parts[1:] != ("__init__.py",) and (len(path.parts) > 1 or path.suffix != ".py"):
        return False
    module = path.parts[0].removesuffix(".py")
    if module in _TEST_TOOLS:
        return True
    # It would be imported in place of a library that the tests use.
    imports = re.compile(rf"\b(?:import|from|-m) +{re.escape(module)}\b")
    return _is_library(module) and any(
        imports.search(cell.source) for cell in assignment.of_kind("test", "supplied")
    )


@cache
def _is_library(module: str) -> bool:
    return module.isidentifier() and (module in sys.modules or find_spec(module) is not None)

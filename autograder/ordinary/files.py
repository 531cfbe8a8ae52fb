"""The files that a notebook finds beside it."""

import re
from functools import cache
from pathlib import PurePosixPath

from autograder.model.assignment import HELPER_FILE, Assignment
from autograder.model.versions import installed_at
from autograder.ordinary.footprint import is_installed
from autograder.sandbox.refereeing.tools import PYTEST_FILES

_TEST_TOOLS = ("pytest", "_pytest", "pluggy", "sitecustomize", "usercustomize")


def folder_for(assignment: Assignment, students: dict[str, bytes]) -> dict[str, bytes]:
    """The student's files, under the master's."""
    masters = given_files(assignment)
    folders = {str(parent) for path in masters for parent in PurePosixPath(path).parents}
    fitting = {
        path: content
        for path, content in students.items()
        if path not in folders and not any(str(parent) in masters for parent in PurePosixPath(path).parents)
    }
    return fitting | masters


def given_files(assignment: Assignment) -> dict[str, bytes]:
    """Those in which the instructor's version counts."""
    editable = assignment.options.editable_files
    files = {path: content for path, content in assignment.files.items() if path not in editable}
    return files | {HELPER_FILE: _helper()} if assignment.checks else files


def steering(assignment: Assignment, files: dict[str, bytes]) -> list[str]:
    """The student's files that could change how the tests work."""
    own = files.keys() - assignment.files.keys() - {HELPER_FILE}
    return sorted(path for path in own if _steers_tests(assignment, PurePosixPath(path), files[path]))


@cache
def _helper() -> bytes:
    return installed_at("bvhelper").read_bytes()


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
    return is_installed(module) and any(
        imports.search(cell.source) for cell in assignment.of_kind("test", "supplied")
    )

"""Makes a new course, or a new assignment in one."""

import re
import secrets
from collections.abc import Iterable
from pathlib import Path

from autograder.errors import CourseError
from autograder.files import read_folder, write_files
from autograder.store.course import Course
from autograder.store.settings import FILE_NAME, new_settings_text

_KIT = Path(__file__).parents[1]
_STARTER = _KIT / "starter"
# A wheel carries the masters inside the package, and a checkout has them beside it.
_MASTERS = _KIT / "masters" if (_KIT / "masters").is_dir() else _KIT.parent / "source"


def create_course(path: Path, assignments: Iterable[str] | None = None) -> Course:
    if path.exists() and (not path.is_dir() or any(entry.name != ".git" for entry in path.iterdir())):
        raise CourseError(f"{path} already exists and is not empty. Name a new folder.")
    known = sorted(folder.name for folder in _MASTERS.glob("[!.]*/"))
    wanted = known if assignments is None else list(assignments)
    if unknown := sorted(set(wanted) - set(known)):
        raise CourseError(f"There is no assignment {unknown[0]}. The assignments are: {', '.join(known)}.")
    course = Course(path.resolve())
    for name in wanted:
        write_files(course.master(name).parent, read_folder(_MASTERS / name))
        write_files(course.checks(name), read_folder(_KIT / "checks" / name))
    # nbgrader's exchange splits its file names at "+", so the id keeps to plain characters.
    course_id = "-".join(re.findall(r"[A-Za-z0-9]+", course.root.name)) or "course"
    files = {
        "nbgrader_config.py": (_STARTER / "nbgrader_config.py").read_bytes(),
        ".gitignore": (_STARTER / "gitignore").read_bytes(),
        FILE_NAME: new_settings_text(course_id, secrets.randbits(62)).encode(),
    }
    write_files(course.root, files)
    return course


def create_assignment(course: Course, assignment_id: str) -> list[Path]:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,99}", assignment_id):
        raise CourseError("An assignment's id is made of letters, digits, - and _, such as 07-temperature.")
    master, checks = course.master(assignment_id), course.checks(assignment_id)
    if taken := [folder for folder in (master.parent, checks) if folder.exists()]:
        raise CourseError(f"{taken[0]} already exists. Choose another id, or remove that folder.")
    starter = {name: (_STARTER / name).read_bytes() for name in ("checks.py", "bank.py")}
    write_files(checks, starter)
    write_files(master.parent, {master.name: (_STARTER / "master.ipynb").read_bytes()})
    return [master, *(checks / name for name in starter)]

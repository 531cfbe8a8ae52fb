"""Adds bvkit to an nbgrader course that already exists, and changes as little as it can."""

import re
from collections.abc import Iterable
from pathlib import Path

from autograder.course.starting.create import add_shipped, chosen, id_for, new_seed
from autograder.course.starting.privacy import make_private
from autograder.errors import CourseError
from autograder.store import config, settings
from autograder.store.course import Course

_ROUTING = """

# Sends nbgrader's commands and formgrader through bvkit. Keep it last. Remove it to go back.
from pathlib import Path

from autograder.course.nbgrader_setup import configure

configure(get_config(), Path(__file__).parent)
"""


def is_nbgrader_course(path: Path) -> bool:
    signs = (config.FILE_NAME, "gradebook.db", "source/*/*.ipynb")
    return not (path / settings.FILE_NAME).exists() and any(any(path.glob(sign)) for sign in signs)


def join_course(path: Path, assignments: Iterable[str] | None = None) -> tuple[Course, list[str]]:
    """Returns the course, and a line for each change."""
    course, wanted = Course(path.resolve()), chosen(assignments)
    _require_own_root(course)
    theirs = course.assignment_ids()
    made_private = make_private(course)
    added = add_shipped(course, wanted)
    said = [f"Kept your assignments ({', '.join(theirs) or 'none'}), gradebook and settings as they were."]
    if added:
        places = (course.shown(folder(added[0]).parent) for folder in (course.source, course.checks))
        said.append(f"Added {', '.join(added)}, in {'/ and '.join(places)}/.")
    said += [
        f"Did not add {name}: you have an assignment of that name." for name in wanted if name not in added
    ]
    file = course.root / config.FILE_NAME
    if not file.exists() or b"nbgrader_setup" not in file.read_bytes():
        _append(file, _ROUTING if file.exists() else _ROUTING.lstrip())
        said.append(f"Added four lines to the end of {config.FILE_NAME}, so nbgrader's commands use bvkit.")
    # Written last, so that a run that is cut short can be repeated.
    course_id = "-".join(re.findall(r"[A-Za-z0-9][\w.-]*", course.config.directory["course_id"], re.ASCII))
    text = settings.new_settings_text(course_id or id_for(path), new_seed())
    (course.root / settings.FILE_NAME).write_text(text, encoding="utf-8")
    said.append(f"Wrote {settings.FILE_NAME}, for bvkit's own settings.")
    return Course(course.root), said + made_private


def _require_own_root(course: Course) -> None:
    root = course.root / Path(course.config.get("CourseDirectory", "root", "")).expanduser()
    if root.resolve() != course.root and root.is_dir():
        raise CourseError(
            f"{config.FILE_NAME} says that the course is in {root}. Run `bvkit init` on that folder."
        )


def _append(path: Path, text: str) -> None:
    with path.open("ab") as file:
        file.write(text.encode())

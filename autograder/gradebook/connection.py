"""Opens nbgrader's gradebook."""

import contextlib
import os
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock
from nbgrader.api import Gradebook
from sqlalchemy.exc import DatabaseError, SAWarning

from autograder.errors import CourseError
from autograder.store.course import Course

LOCK_WAIT_SECONDS = 20

# nbgrader's own table definitions cause these.
warnings.filterwarnings("ignore", category=SAWarning)


@contextlib.contextmanager
def open_gradebook(course: Course) -> Iterator[Gradebook]:
    """Changes that are not committed with `gradebook.db.commit()` are dropped."""
    path = course.gradebook
    try:
        if not path.exists():
            _create(path, course.settings.id)
        with Gradebook(f"sqlite:///{path}?timeout={LOCK_WAIT_SECONDS}", course.settings.id) as gradebook:
            yield gradebook
    except DatabaseError as error:
        raise CourseError(
            f"{path} could not be used: {error.orig}. Nothing is lost. Close any program that is writing to "
            "it, check that the disk has room, and run the command again."
        ) from None


def _create(path: Path, course_id: str) -> None:
    """Make the tables under another name, since nbgrader never completes a half-made gradebook."""
    # nbgrader runs the `alembic` command, which is beside this Python but may not be on PATH.
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    draft = path.with_name(f"{path.name}.new")
    with FileLock(path.with_name(".gradebook.lock")):
        if not path.exists():
            draft.unlink(missing_ok=True)
            Gradebook(f"sqlite:///{draft}", course_id).close()
            draft.replace(path)

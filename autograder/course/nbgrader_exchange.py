"""Chooses nbgrader's exchange for a course: the site's, unless the course has one of its own."""

from pathlib import Path

from jupyter_core.paths import jupyter_config_path
from traitlets.config import Config

from autograder.errors import CourseError
from autograder.store.config import read_config
from autograder.store.course import Course

# Where nbgrader keeps its exchange if it is told nothing.
DEFAULT_ROOT = Path("/usr/local/share/nbgrader/exchange")
_PLUGINS = {
    "release_assignment": "ReleaseAssignment",
    "collect": "Collect",
    "release_feedback": "ReleaseFeedback",
}


def configure(c: Config, course: Course) -> None:
    # Every bvkit command imports this file, and most can do without the gradebook that this loads.
    from autograder.course.exchange.handing_out import FOLDER

    if (course.root / FOLDER).is_dir() and not _has_own_exchange(c, course):
        for step, name in _PLUGINS.items():
            c.ExchangeFactory[step] = f"autograder.course.nbgrader_plugins.{name}"


def _has_own_exchange(c: Config, course: Course) -> bool:
    """It may be set in the course's file, or in one for the whole account or machine."""
    try:
        everywhere = [c, *(read_config(Path(folder)).traitlets for folder in jupyter_config_path())]
    except (CourseError, OSError):
        everywhere = [c]
    for config in everywhere:
        plugins = map(str, config.get("ExchangeFactory", {}).values())
        if "root" in config.get("Exchange", {}) or any("bvkit_student" not in each for each in plugins):
            return True
    return (DEFAULT_ROOT / course.id).is_dir()

"""All that a course's nbgrader_config.py does. It leaves the course's own options as they are."""

import logging
from pathlib import Path

from traitlets.config import Config

from autograder.course import nbgrader_dates, nbgrader_exchange
from autograder.errors import CourseError
from autograder.store.config import is_being_read
from autograder.store.course import Course

# nbgrader is told of bvkit's parts by name, and loads only those that a command needs.
ROUTES = {
    "GenerateAssignment": "autograder.course.nbgrader_routes.Release",
    "Autograde": "autograder.course.nbgrader_routes.Grade",
    "GenerateFeedback": "autograder.course.nbgrader_routes.Feedback",
}
_EXPORT = "autograder.lms.plugin.ExportPlugin"


def configure(c: Config, root: Path) -> None:
    """Send nbgrader's commands through bvkit. It goes last in nbgrader_config.py.

    configure(get_config(), Path(__file__).parent)
    """
    if is_being_read.get():
        return
    course = Course(Path(root).resolve(), c)
    c.CourseDirectory.root = str(course.root)
    for converter, route in ROUTES.items():
        c[converter].exporter_class = route
    c.ExportApp.setdefault("plugin_class", _EXPORT)
    try:
        c.CourseDirectory.update(db_url=course.config.db_url, course_id=course.id)
        nbgrader_dates.configure(c, course)
        nbgrader_exchange.configure(c, course)
        _back_up(course)
    except (CourseError, OSError) as error:
        # nbgrader would answer an exception by going on without any of this. The routes raise it again.
        logging.getLogger(__name__).error(error)


def _back_up(course: Course) -> None:
    """Formgrader reads the configuration again for each page, so its marks are copied as they are given."""
    from autograder.gradebook.backups import SECONDS_BETWEEN_WHILE_MARKING, back_up

    back_up(course, SECONDS_BETWEEN_WHILE_MARKING)

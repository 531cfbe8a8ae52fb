"""All that a course's nbgrader_config.py does."""

import logging
from pathlib import Path

from traitlets.config import Config

from autograder.course import nbgrader_dates
from autograder.errors import CourseError
from autograder.hub import exchange
from autograder.store.course import Course

_ROUTES = "autograder.course.nbgrader_routes"


def configure(c: Config, root: Path) -> None:
    course = Course(Path(root).resolve())
    c.CourseDirectory.root = str(course.root)
    c.GenerateAssignment.exporter_class = f"{_ROUTES}.Release"
    c.Autograde.exporter_class = f"{_ROUTES}.Grade"
    c.GenerateFeedback.exporter_class = f"{_ROUTES}.Feedback"
    c.ExportApp.plugin_class = "autograder.lms.plugin.ExportPlugin"
    try:
        c.CourseDirectory.course_id = course.settings.id
        nbgrader_dates.configure(c, course)
        exchange.configure(c, course)
    except CourseError as error:
        # nbgrader would answer an exception by going on without any of this. The routes raise it again.
        logging.getLogger(__name__).error(error)

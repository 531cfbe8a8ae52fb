"""Makes `nbgrader db assignment add --duedate` read a date as course.toml does."""

from traitlets.config import Application, Config

from autograder.errors import CourseError
from autograder.store.course import Course
from autograder.store.times import to_stored


def configure(c: Config, course: Course) -> None:
    """Left alone, nbgrader takes -0500 for 500 seconds, and a missing or misspelt zone for UTC."""
    app = Application.instance() if Application.initialized() else None
    while app and app.subapp:
        app = app.subapp
    if app and (written := app.cli_config.get("DbAssignmentAddApp", {}).get("duedate")):
        try:
            due = course.settings.read_time(written, "--duedate")
        except CourseError as error:
            # nbgrader would log any other exception, and carry on with its own reading.
            raise SystemExit(f"Error: {error}") from None
        app.cli_config.DbAssignmentAddApp.duedate = f"{to_stored(due).isoformat()}Z"

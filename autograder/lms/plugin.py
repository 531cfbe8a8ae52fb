"""Makes `nbgrader export` write what `bvkit export` does."""

from pathlib import Path

from nbgrader import plugins
from nbgrader.api import Gradebook

from autograder.course.nbgrader_routes import course_of
from autograder.errors import CourseError
from autograder.lms.grades import read_grades
from autograder.store import places
from autograder.store.course import Course
from autograder.store.tables import write_safe_rows


class ExportPlugin(plugins.ExportPlugin):
    """Quotes its cells, and gives no score where there is none yet. Times are in UTC, as nbgrader's are."""

    def export(self, gradebook: Gradebook) -> None:
        try:
            course = course_of(self.parent) if self.parent else Course.around(Path.cwd())
            students = [str(student) for student in self.student] or None
            grades = read_grades(course, [str(name) for name in self.assignment], students)
            rows = grades.totals(as_stock=True)
            Path(self.to or places.GRADES.pattern).write_bytes(write_safe_rows(rows).encode())
        except (CourseError, OSError) as error:
            raise SystemExit(f"Error: {error}") from None
        for sheet in grades.sheets:
            self.log.info(sheet.summary())

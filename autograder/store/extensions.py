"""extensions.csv: students' own due dates. nbgrader can hold one only once there is a submission."""

from datetime import datetime

from filelock import FileLock

from autograder.errors import CourseError
from autograder.files import write_whole
from autograder.store.course import Course
from autograder.store.tables import read_table, write_rows

FILE_NAME = "extensions.csv"
COLUMNS = ("assignment", "student", "due")

# By assignment and student.
Extensions = dict[tuple[str, str], datetime]


def read_extensions(course: Course) -> Extensions:
    path = course.root / FILE_NAME
    if not path.exists():
        return {}
    table = read_table(path, set(COLUMNS).issubset)
    if table is None:
        raise CourseError(f"{path} has lost its header. Put back the line {','.join(COLUMNS)}.")
    assignment, student, due = map(table.column, COLUMNS)
    known = course.assignment_ids()
    for row in table.rows:
        if row[assignment] not in known or not row[student]:
            raise CourseError(f"{row.place} needs a student, and one of the assignments {', '.join(known)}.")
    return {
        (row[assignment], row[student]): course.settings.read_time(row[due], row.place) for row in table.rows
    }


def save_extensions(course: Course, assignment_id: str, students: list[str], due: datetime | None) -> None:
    """Give these students their own due date or, with None, take it away."""
    with FileLock(course.root / "extensions.lock"):
        dates = read_extensions(course) | {(assignment_id, student): due for student in students}
        rows = [(*key, date.isoformat(" ")) for key, date in sorted(dates.items()) if date]
        write_whole(course.root / FILE_NAME, write_rows([COLUMNS, *rows]))

"""When students submitted, from Moodle's worksheet or the instructor's own table."""

from datetime import UTC, datetime
from pathlib import Path

from dateutil import tz

from autograder.errors import CourseError
from autograder.lms.people import Directory
from autograder.model.person import Person
from autograder.store.course import Course
from autograder.store.tables import read_table
from autograder.store.times import read_time, to_stored


def submission_time(course: Course, written: str, place: str) -> datetime:
    """In UTC without a zone. In the hour that the clocks repeat, the student is given the earlier."""
    try:
        return to_stored(course.settings.read_time(written, place))
    except CourseError as refusal:
        try:
            on_the_clock = read_time(written, UTC).replace(tzinfo=course.settings.zone)
        except ValueError:
            raise refusal from None
        if not (tz.datetime_exists(on_the_clock) and tz.datetime_ambiguous(on_the_clock)):
            raise
        return to_stored(on_the_clock)


def read_times(course: Course, path: Path, directory: Directory) -> dict[str, datetime]:
    table = read_table(path, {"student", "time"}.issubset)
    if table is None:
        raise CourseError(f"{path} needs the header student,time and lines such as ang1,2027-01-16 09:30.")
    student, time = table.column("student"), table.column("time")
    times: dict[str, tuple[datetime, str]] = {}
    for row in table.rows:
        if (person := directory.identified(Person(row[student]))) is None:
            raise CourseError(f'{row.place}: "{row[student]}" is not on the roster. Nothing was imported.')
        if row[time]:
            moment = submission_time(course, row[time], row.place)
            first, place = times.setdefault(person.id, (moment, row.place))
            if first != moment:
                raise CourseError(
                    f"{row.place}: {person.id} has another time at {place}. Keep the time of the work "
                    "that is in the download. Nothing was imported."
                )
    return {student: moment for student, (moment, _) in times.items()}

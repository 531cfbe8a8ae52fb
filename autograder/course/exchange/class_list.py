"""Where everyone in the class stands on one assignment, for a list."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from autograder.course.exchange.returning import grant_on
from autograder.course.standing import standings
from autograder.gradebook.connection import reading
from autograder.gradebook.people import read_people
from autograder.model.person import Person
from autograder.model.standing import Standing
from autograder.store.course import Course
from autograder.store.returned import Grant


@dataclass(frozen=True)
class Row:
    person: Person
    standing: Standing
    granted: Grant | None

    @cached_property
    def groups(self) -> list[str]:
        """Its status, and whichever of the others apply."""
        standing, granted = self.standing, self.granted
        applies = {
            "late": standing.late_by,
            "flagged": standing.is_graded and standing.result and standing.result.flags,
            "posted": granted,
            "returned": granted and not granted.autograded_only,
            "unreturned": standing.status != "missing" and (not granted or granted.autograded_only),
        }
        return [standing.status, *(group for group, does in applies.items() if does)]


def class_list(course: Course, assignment_id: str, students: Iterable[str] | None = None) -> list[Row]:
    with reading(course) as db:
        people = read_people(db)
    return [
        Row(people.get(student) or Person(student), standing, grant_on(course, assignment_id, standing))
        for student, standing in standings(course, assignment_id, students).items()
    ]

"""Where a link in the LMS can lead."""

from collections.abc import Mapping
from typing import NamedTuple

from autograder.gradebook.lms_grades import Graded
from autograder.store.course import Course
from autograder.store.former_names import current_name, lasting_key
from autograder.store.quizzes import has_templates


class Target(NamedTuple):
    """With no assignment, it is the course's home."""

    assignment: str = ""
    # "work", "practice" or "quiz".
    part: str = "work"

    @classmethod
    def asked_for(cls, course: Course, asked: Mapping[str, str]) -> "Target | None":
        """None if its assignment has gone. An address that was typed may give a plain id."""
        if not (key := asked.get("open")):
            return cls()
        known = course.assignment_ids()
        name = next((each for each in known if lasting_key(course, each) == key), None)
        if name is None and "/" not in key:
            name = current_name(course, key)
        # Work that was graded under its new name before the rename was recorded has another key.
        elif name is None and (first := key.removesuffix("/0")) not in known:
            name = current_name(course, first)
        part = asked["part"] if asked.get("part") in ("practice", "quiz") else "work"
        return cls(name, part) if name and name in known else None

    @property
    def key(self) -> str:
        return f"{self.assignment}/{self.part}"

    @property
    def graded(self) -> Graded | None:
        if not self.assignment or self.part == "practice":
            return None
        return Graded(self.assignment, "quiz" if self.part == "quiz" else "work")


def targets_of(course: Course, assignment_id: str) -> list[Target]:
    parts = ("work", "practice", "quiz") if has_templates(course, assignment_id) else ("work",)
    return [Target(assignment_id, part) for part in parts]

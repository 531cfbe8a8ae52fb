"""A student, as the roster knows them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Person:
    """The columns of nbgrader's student table. What is not known is ""."""

    id: str = ""
    first_name: str = ""
    last_name: str = ""
    email: str = ""
    # Canvas's number for the user. Moodle's participant numbers differ between assignments, and are not kept.
    lms_user_id: str = ""

    @property
    def name(self) -> str:
        return f"{self.first_name} {self.last_name}".strip()

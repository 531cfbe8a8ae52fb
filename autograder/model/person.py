"""A student, as the roster knows them."""

import re
from dataclasses import dataclass

ID_RULE = "one word of up to 63 letters, digits and . _ - @ ' (it names a folder)"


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


def is_valid_id(student: str) -> bool:
    """An id names a folder, and nbgrader puts it in glob patterns and between plus signs in the exchange."""
    return bool(re.fullmatch(r"\w[\w.@'-]{0,62}(?<!\.)", student))

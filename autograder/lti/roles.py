"""What a person's roles in the LMS make them here."""

from collections.abc import Iterable
from typing import Literal

Role = Literal["staff", "marker", "student"]
_IN_COURSE = "http://purl.imsglobal.org/vocab/lis/v2/membership"
_TEST_USER = "http://purl.imsglobal.org/vocab/lti/system/person#TestUser"
# Kinds of instructor who teach the course. Any other kind, such as a grader or a guest, only marks.
_TEACHERS = {"Instructor", "PrimaryInstructor", "SecondaryInstructor", "Lecturer"}


def role_of(roles: Iterable[str]) -> Role | None:
    """Only roles in the course count. Observers, designers, administrators and test students get None."""
    if is_test_student(roles := list(roles)):
        return None
    # A role may be given by its last word alone.
    main = {role.removeprefix(f"{_IN_COURSE}#") for role in roles}
    prefix = f"{_IN_COURSE}/Instructor#"
    kinds = {role.removeprefix(prefix) for role in roles if role.startswith(prefix)}
    # Canvas sends a teaching assistant as an Instructor too.
    if kinds & _TEACHERS or ("Instructor" in main and not kinds):
        return "staff"
    # Someone who also takes the course could otherwise mark their own work.
    if "Learner" in main:
        return "student"
    return "marker" if kinds else None


def is_test_student(roles: Iterable[str]) -> bool:
    """The made-up student of Canvas's Student View."""
    return _TEST_USER in roles

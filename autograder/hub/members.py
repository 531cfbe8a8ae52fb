"""Who may use the Hub."""

from collections import Counter
from dataclasses import dataclass

from autograder.errors import CourseError
from autograder.gradebook.connection import open_gradebook
from autograder.gradebook.people import read_people
from autograder.model.person import is_valid_id
from autograder.store.course import Course


@dataclass(frozen=True)
class Members:
    staff: tuple[str, ...]
    students: tuple[str, ...]

    @property
    def everyone(self) -> tuple[str, ...]:
        return self.staff + self.students


TRIAL = Members(("trial-instructor",), ("trial-student1", "trial-student2"))


def read_members(course: Course) -> Members:
    staff = tuple(dict.fromkeys(course.settings.hub.staff))
    if not staff:
        raise CourseError(
            'The Hub has no staff. Put staff = ["your-login"] under [hub] in course.toml, '
            "or look around first with `bvkit hub --trial`."
        )
    with open_gradebook(course) as gradebook:
        roster = set(read_people(gradebook.db))
    members = Members(staff, tuple(sorted(roster - {*staff, *TRIAL.everyone})))
    # JupyterHub puts logins in lower case, so two such people would share a server.
    spellings = Counter(login.lower() for login in members.everyone)
    if alike := [login for login in members.everyone if spellings[login.lower()] > 1]:
        raise CourseError(f"The logins {' and '.join(alike)} differ only in capitals. Respell or remove one.")
    if unusable := [login for login in members.everyone if not is_valid_id(login)]:
        raise CourseError(f"{unusable[0]!r} cannot be a login. Use only letters, digits and . @ ' - _")
    return members

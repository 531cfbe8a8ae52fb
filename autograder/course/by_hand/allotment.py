"""Whose each answer is to mark. Shares only steer the piles: what no share covers is offered to everyone."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from autograder.gradebook.connection import reading
from autograder.gradebook.sections import members
from autograder.gradebook.shares import Share, read_shares
from autograder.store.course import Course
from autograder.store.hub_settings import HubSettings
from autograder.store.links import OWNER
from autograder.store.lms_team import whole_team


def team_of(hub: HubSettings) -> list[str]:
    """Those who can be given a share. Whoever runs the site need not be listed."""
    return list(dict.fromkeys([*hub.team, OWNER]))


def is_own_work(hub: HubSettings, login: str, student: str) -> bool:
    """Only a marker is kept from their own. A Hub's logins ignore letter case."""
    return login.lower() == student.lower() and login in hub.markers and login not in hub.staff


@dataclass(frozen=True)
class Allotment:
    shares: list[Share]
    # The students of each section.
    sections: Mapping[str, set[str]]
    hub: HubSettings

    @classmethod
    def read(cls, course: Course, assignment_id: str) -> "Allotment":
        with reading(course) as db:
            shares = read_shares(db, assignment_id)
            sections = members(db) if any(share.section for share in shares) else {}
        return cls(shares, sections, whole_team(course))

    def given(self, question: str, students: Collection[str]) -> dict[str, set[str]]:
        """By login, those of these students whose answer is in that person's share.

        One question in one section goes before a whole question, and that before a whole section, and last
        comes the whole assignment. The answers of someone who has left the team fall to the next of these.
        """
        found: dict[str, set[str]] = {}
        free, team = set(students), team_of(self.hub)
        for kind in ((question, True), (question, False), ("", True), ("", False)):
            for share in (each for each in self.shares if (each.question, bool(each.section)) == kind):
                covered = free & self.sections.get(share.section, set()) if share.section else free
                for login in (each for each in share.logins if each in team):
                    found.setdefault(login, set()).update(self._not_own(login, covered))
            free = free.difference(*found.values())
        return found

    def offered(self, login: str, question: str, students: Collection[str]) -> set[str]:
        """Those whose answer is in this person's share, or in nobody's."""
        given = self.given(question, students)
        return given.get(login, set()) | self._not_own(login, set(students).difference(*given.values()))

    def _not_own(self, login: str, students: set[str]) -> set[str]:
        namesakes = (student for student in students if student.lower() == login.lower())
        return students - {student for student in namesakes if is_own_work(self.hub, login, student)}

"""Where a course's Hub keeps its things. They are outside the course, which students cannot enter."""

import os
from dataclasses import dataclass
from pathlib import Path

from autograder.store import places
from autograder.store.course import Course

HUBS = Path("/srv/bvkit")
# The site's name among the Hub's services.
SERVICE = "bvkit"


@dataclass(frozen=True)
class HubFolder:
    course: Course

    @property
    def root(self) -> Path:
        return self.course.settings.hub.folder or HUBS / self.course.settings.id

    @property
    def course_link(self) -> Path:
        return self.root / "course"

    @property
    def is_set_up(self) -> bool:
        """False for a copy of the course, which must not act in the original's name."""
        return os.path.realpath(self.course_link) == os.path.realpath(self.course.root)

    @property
    def received(self) -> Path:
        """A course that has had a Hub has this folder, and a new one of the same id has not."""
        return places.RECEIVED.at(self.course)

    @property
    def homes(self) -> Path:
        return self.root / "homes"

    @property
    def student_env(self) -> Path:
        return self.root / "student-env"

    @property
    def staff_env(self) -> Path:
        return self.root / "staff-env"

    @property
    def private(self) -> Path:
        """Only root may enter: passwords, the Hub's database and its configuration."""
        return self.root / "private"

    @property
    def logins(self) -> Path:
        """Who may sign in now. The running Hub reads it each time, so a change needs no restart."""
        return self.private / "logins.json"

    @property
    def passwords(self) -> Path:
        return self.private / "passwords.csv"

    @property
    def log(self) -> Path:
        return self.private / "hub.log"

"""Where a course's Hub keeps its things. They are outside the course, which students cannot enter."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

from autograder.store.course import Course

SITES = Path("/srv/bvkit")
# Within an environment.
SERVER_CONFIG = "etc/jupyter/jupyter_server_config.json"


@dataclass(frozen=True)
class Site:
    course: Course

    @property
    def root(self) -> Path:
        return self.course.settings.hub.folder or SITES / self.course.settings.id

    @property
    def course_link(self) -> Path:
        return self.root / "course"

    @property
    def is_set_up(self) -> bool:
        """False for a copy of the course, which must not hand out or collect in the original's name."""
        return os.path.realpath(self.course_link) == os.path.realpath(self.course.root)

    @property
    def received(self) -> Path:
        """Every submission ever made. It is in the course, so that a backup of the course has it."""
        return self.course.root / "received"

    @property
    def exchange(self) -> Path:
        return self.root / "exchange"

    @property
    def outbound(self) -> Path:
        return self.exchange / self.course.settings.id / "outbound"

    @property
    def mailboxes(self) -> Path:
        """Each student has an nbgrader exchange of their own in here, which no other student can enter."""
        return self.root / "mailboxes"

    def inbound(self, student: str) -> Path:
        return self.mailboxes / student / self.course.settings.id / "inbound"

    def feedback(self, student: str) -> Path:
        return self.inbound(student).with_name("feedback")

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
    def hub_file(self) -> Path:
        """Adds the course to a JupyterHub configuration."""
        return self.private / "course_hub.py"

    @property
    def plan(self) -> Path:
        return self.private / "plan.json"

    def formgrader_url(self) -> str:
        """Where it listens, behind the proxy."""
        return json.loads(self.plan.read_text())["services"][0]["url"]

    @property
    def passwords(self) -> Path:
        return self.private / "passwords.csv"

    @property
    def log(self) -> Path:
        return self.private / "hub.log"

    @property
    def service(self) -> str:
        """The formgrader's name among the Hub's services."""
        return f"{self.course.settings.id}-formgrader".lower()

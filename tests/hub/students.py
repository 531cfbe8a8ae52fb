"""A student's side of the exchange: nbgrader's own classes, configured as on the Hub."""

import os
from pathlib import Path
from unittest import mock

import tiny
from nbgrader.auth import Authenticator
from nbgrader.coursedir import CourseDirectory
from nbgrader.exchange import ExchangeFactory
from traitlets.config import Config

import autograder.hub

TEMPLATE = Path(autograder.hub.__file__).parent / "templates/student_config.py.in"


class Student:
    def __init__(self, site, login):
        self.site, self.login, self.home = site, login, site.homes / login
        self.home.mkdir(parents=True)
        self.folder = self.home / tiny.ID
        self._do("FetchAssignment")

    def _do(self, step, **options):
        c = Config()
        code = TEMPLATE.read_text().format(
            COURSE_ID=self.site.course.settings.id, MAILBOXES=str(self.site.mailboxes)
        )
        with mock.patch.dict(os.environ, BVKIT_LOGIN=self.login):
            exec(code, {"get_config": lambda: c})
        c.Exchange.assignment_dir, c.Exchange.cache = str(self.home), str(self.home / "cache")
        c.CourseDirectory.assignment_id = tiny.ID
        parts = {"coursedir": CourseDirectory(config=c), "authenticator": Authenticator(config=c)}
        return getattr(ExchangeFactory(config=c), step)(**parts, **options).start()

    def submit(self, **answers):
        """Returns the new folder in the inbox."""
        (self.folder / tiny.FILE).write_bytes(bytes(tiny.Work(self.site.course, **answers)))
        before = set(self.site.inbound(self.login).iterdir())
        self._do("Submit")
        (new,) = set(self.site.inbound(self.login).iterdir()) - before
        return new

    def feedback(self):
        """The page for each submission, oldest first, or None where the assignment list offers none."""
        self._do("FetchFeedback")
        (listed,) = self._do("List", cached=True)
        folders = [submission["local_feedback_path"] for submission in listed["submissions"]]
        return [folder and (Path(folder) / f"{tiny.ID}.html").read_text() for folder in folders]

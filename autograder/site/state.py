"""What the views share: the course as it is now, the warm engine, and who is asking."""

from dataclasses import dataclass
from typing import Literal, cast

from flask import abort, current_app, g, has_request_context, request
from werkzeug.local import LocalProxy

from autograder.course.scoring.unplaced import current_submitters
from autograder.engine import Runner
from autograder.errors import CourseError
from autograder.gradebook.connection import reading
from autograder.gradebook.people import read_person
from autograder.model.history import AUTOMATIC, THE_STUDENT, Actor
from autograder.model.person import Person
from autograder.site.address import Address
from autograder.site.arrivals import Arrivals
from autograder.site.health import Health
from autograder.site.long_steps import LongSteps
from autograder.store import config, settings
from autograder.store.course import Course
from autograder.store.links import Links

LONGEST_REASON = 500


@dataclass(frozen=True)
class User:
    # A student's id on the roster, or the login of someone on the team.
    id: str
    name: str
    role: Literal["student", "marker", "staff"]

    @property
    def is_staff(self) -> bool:
        """A marker is not."""
        return self.role == "staff"


class Site:
    def __init__(self, course: Course, engine: Runner, address: Address) -> None:
        self.engine, self.address, self.links = engine, address, Links(course)
        self.arrivals, self.long_steps = Arrivals(lambda: self.course, engine), LongSteps()
        self.health = Health()
        # Why the settings on disk are not the ones in use. Staff are shown this.
        self.fault = ""
        self._root = course.root
        # Read now, so that faulty settings stop the site from starting.
        _ = course.settings, course.config
        # The files as they were last read without a fault, and the course that they gave.
        self._latest: tuple[list[bytes], Course] = ([], course)

    @property
    def course(self) -> Course:
        """With today's settings, so that a change needs no restart. It acts for whoever is asking."""
        if not (has_request_context() and "user" in g) or g.user.is_staff:
            return self._as_it_is_now()
        # Only staff change the settings, so one look serves the rest of anyone else's request.
        if "course" not in g:
            g.course = self._as_it_is_now()
        return cast(Course, g.course)

    def _as_it_is_now(self) -> Course:
        paths = self._root / settings.FILE_NAME, self._root / config.FILE_NAME
        written, (seen, course) = [path.read_bytes() for path in paths if path.exists()], self._latest
        self.fault = ""
        if written != seen:
            try:
                _ = (changed := Course(self._root)).settings, changed.config
                self._latest = written, (course := changed)
            except CourseError as error:
                # A slip in the file must not stop students from handing in.
                self.fault = str(error)
        return course.acting(*_actor())


site = cast(Site, LocalProxy(lambda: current_app.extensions["bvkit"]))
user = cast(User, LocalProxy(lambda: g.user))


def known_assignment(assignment_id: str) -> str:
    if assignment_id not in site.course.assignment_ids():
        abort(404, "The course has no such assignment.")
    return assignment_id


def known_student(assignment_id: str, student: str) -> Person:
    """Someone on the roster, or who has handed this in and has not left."""
    with reading(site.course) as db:
        person = read_person(db, student)
    if not (current_submitters(site.course, known_assignment(assignment_id), [student]) or person):
        abort(404, "The course has no such student. If they were dropped, they are listed under People.")
    return person or Person(student)


def _actor() -> Actor:
    if not (has_request_context() and "user" in g):
        return Actor(AUTOMATIC)
    if g.user.role == "student":
        return Actor(THE_STUDENT)
    return Actor(g.user.id, " ".join(request.form.get("why", "").split())[:LONGEST_REASON])

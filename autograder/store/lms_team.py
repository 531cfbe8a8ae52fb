"""The staff and markers whom the LMS has vouched for. Those in course.toml are the site's own."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from filelock import FileLock
from pydantic import BaseModel, TypeAdapter, ValidationError

from autograder.errors import CourseError
from autograder.files import write_whole
from autograder.store.course import Course
from autograder.store.hub_settings import HubSettings
from autograder.store.links import private_folder
from autograder.store.lti import read_connection
from autograder.store.places import SITE


class Colleague(BaseModel, frozen=True):
    issuer: str
    # The LMS's id for them.
    account: str
    # None once they have left. They stay listed, so that their login never comes to mean someone else.
    role: Literal["staff", "marker"] | None


_TEAM = TypeAdapter(dict[str, Colleague])


def read_lms_team(course: Course) -> dict[str, Colleague]:
    """By login."""
    try:
        return _TEAM.validate_json(_path(course).read_bytes())
    # A colleague who shares the course cannot read the site's own folder.
    except (FileNotFoundError, PermissionError):
        return {}
    except ValidationError:
        raise CourseError(f"{_path(course)} is damaged. Put back a copy, or delete it.") from None


@contextlib.contextmanager
def changing_lms_team(course: Course) -> Iterator[dict[str, Colleague]]:
    with FileLock(private_folder(course) / "lti-team.lock"):
        yield (team := dict(before := read_lms_team(course)))
        if team != before:
            write_whole(_path(course), _TEAM.dump_json(team, indent=1), durable=True)


def whole_team(course: Course) -> HubSettings:
    """The [hub] table, with the LMS's staff and markers after the site's own, if it signs them in."""
    hub, team = course.settings.hub, read_lms_team(course)
    if not (team and (connection := read_connection(course)) and connection.signs_in):
        return hub
    staff, markers = ([login for login in team if team[login].role == role] for role in ("staff", "marker"))
    return hub.model_copy(update={"staff": [*hub.staff, *staff], "markers": [*hub.markers, *markers]})


def _path(course: Course) -> Path:
    return SITE.at(course) / "lti-team.json"

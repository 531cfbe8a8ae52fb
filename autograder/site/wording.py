"""How the templates write times and numbers."""

from datetime import datetime

from flask import Flask

from autograder.reports.pages import counted
from autograder.site.hub_sign_in import hub_page
from autograder.site.state import site
from autograder.store.times import from_stored


def teach(app: Flask) -> None:
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.filters.update(when=when, points=points, counted=counted)
    app.jinja_env.globals.update(site=site, course_name=app.extensions["bvkit"].course.id, hub_page=hub_page)


def when(moment: datetime) -> str:
    """In the course's zone. A time with no zone is in UTC, as it is stored."""
    zone = site.course.settings.zone
    local = moment.astimezone(zone) if moment.tzinfo else from_stored(moment, zone)
    return f"{local:%a} {local.day} {local:%b %Y, %H:%M %Z}"


def points(number: float) -> str:
    return f"{round(number, 2):g}"

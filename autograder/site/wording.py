"""How the pages write times, numbers and messages."""

import re
import textwrap
from datetime import UTC, datetime, timedelta

from flask import Flask, flash

from autograder.course.standing import REOPENED
from autograder.model.standing import Standing
from autograder.model.versions import stamp
from autograder.reports.pages import counted, duration, number
from autograder.site.hub_sign_in import hub_page
from autograder.site.state import site
from autograder.store.times import from_stored

# A cookie holds 4 KB.
_MOST_CHARACTERS = 1800
_SETTLED = re.compile(r"(?<=settled on )\d{4}-\d\d-\d\d at \d\d:\d\d:\d\d UTC")


def add_to_templates(app: Flask) -> None:
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.filters.update(when=when, points=number, counted=counted, from_now=from_now, stamp=stamp)
    app.jinja_env.filters.update(local_times=local_times, notes=notes)
    app.jinja_env.globals.update(site=site, course_name=app.extensions["bvkit"].course.id, hub_page=hub_page)


def when(moment: datetime, with_seconds: bool = False) -> str:
    """In the course's zone. A time with no zone is in UTC, as it is stored."""
    zone = site.course.settings.zone
    local = moment.astimezone(zone) if moment.tzinfo else from_stored(moment, zone)
    seconds = f":{local:%S}" if with_seconds else ""
    return f"{local:%a} {local.day} {local:%b %Y, %H:%M}{seconds} {local:%Z}"


def from_now(moment: datetime) -> str:
    """Such as "in 3 days", rounded down so that nobody thinks that they have longer."""
    gap = abs(ahead := moment.astimezone(UTC) - datetime.now(UTC))
    unit = next((each for each in (timedelta(days=1), timedelta(hours=1)) if gap >= 2 * each), None)
    words = duration(gap // unit * unit if unit else gap)
    return f"in {words}" if ahead > timedelta() else f"{words} ago"


def local_times(text: str) -> str:
    """A settlement's words are stored with a time in UTC. Only the page has it in the course's zone."""

    def local(found: re.Match[str]) -> str:
        try:
            return when(datetime.strptime(found[0], "%Y-%m-%d at %H:%M:%S UTC").replace(tzinfo=UTC))
        except (ValueError, OverflowError):
            # The text may quote a student.
            return found[0]

    return _SETTLED.sub(local, text)


def notes(standing: Standing) -> list[str]:
    """The result's flags, with the cause for each mark that must be looked at again."""
    flags = standing.result.flags if standing.result else []
    reopened: dict[str, list[str]] = {}
    for name, mark in standing.marks.items():
        if mark.reopened is not None:
            reopened.setdefault(mark.doubt, []).append(name)
    causes = [f"to mark again, since {doubt}: {', '.join(names)}" for doubt, names in reopened.items()]
    return causes + [local_times(flag) for flag in flags if not flag.startswith(REOPENED)]


def say(*lines: str, tone: str = "good") -> None:
    """Show this at the top of the next page. It travels in the cookie, so a long line is cut short."""
    flash(
        "\n".join(textwrap.shorten(line, _MOST_CHARACTERS // len(lines), placeholder=" …") for line in lines),
        tone,
    )

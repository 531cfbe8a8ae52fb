"""How the pages write times, numbers and messages."""

import textwrap
from datetime import UTC, datetime, timedelta

from flask import Flask, flash

from autograder.reports.pages import counted, duration, number
from autograder.site.hub_sign_in import hub_page
from autograder.site.stale_pages import stamp
from autograder.site.state import site
from autograder.store.times import from_stored

# A cookie holds 4 KB.
_MOST_CHARACTERS = 1800


def add_to_templates(app: Flask) -> None:
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.filters.update(when=when, points=number, counted=counted, from_now=from_now, stamp=stamp)
    app.jinja_env.globals.update(site=site, course_name=app.extensions["bvkit"].course.id, hub_page=hub_page)


def when(moment: datetime) -> str:
    """In the course's zone. A time with no zone is in UTC, as it is stored."""
    zone = site.course.settings.zone
    local = moment.astimezone(zone) if moment.tzinfo else from_stored(moment, zone)
    return f"{local:%a} {local.day} {local:%b %Y, %H:%M %Z}"


def from_now(moment: datetime) -> str:
    """Such as "in 3 days", rounded down so that nobody thinks that they have longer."""
    gap = abs(ahead := moment.astimezone(UTC) - datetime.now(UTC))
    unit = next((each for each in (timedelta(days=1), timedelta(hours=1)) if gap >= 2 * each), None)
    words = duration(gap // unit * unit if unit else gap)
    return f"in {words}" if ahead > timedelta() else f"{words} ago"


def say(*lines: str, tone: str = "good") -> None:
    """Show this at the top of the next page. It travels in the cookie, so a long line is cut short."""
    flash(
        "\n".join(textwrap.shorten(line, _MOST_CHARACTERS // len(lines), placeholder=" …") for line in lines),
        tone,
    )

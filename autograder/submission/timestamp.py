"""Reads the time of submission, which nbgrader writes with the name of any time zone."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from dateutil import parser

from autograder.errors import Held

TIMESTAMP_FILE = "timestamp.txt"
# The form that bvkit and nbgrader write, which needs none of the slow guesswork.
_USUAL = re.compile(rb"([1-9]\d{3}-\d\d-\d\d \d\d:\d\d:\d\d(?:\.\d{6})?) UTC")


def read_timestamp(content: bytes, zone: tzinfo | None) -> datetime:
    """In UTC without a zone. A time that names no zone is in UTC, as it is for nbgrader."""
    try:
        if usual := _USUAL.fullmatch(content):
            return datetime.fromisoformat(usual[1].decode())
        # dateutil would read "UTC+2" with the sign reversed, as POSIX has it.
        text = re.sub(r"(UTC|GMT)(?=[+-])", "", content[:100].decode("utf-8-sig"))
        if (place := re.fullmatch(r"(.+)\s(\w+/[\w/+-]+)\s*", text)) and place[2] in available_timezones():
            text = place[1] + parser.parse(place[1]).replace(tzinfo=ZoneInfo(place[2])).strftime(" %z")
        year = parser.parse(text, ignoretz=True, default=datetime.min).year
        if year == datetime.min.year:
            raise ValueError(text)
        moment = parser.parse(text, tzinfos=lambda name, seconds: _zone(name, seconds, year, zone))
        return moment.astimezone(UTC).replace(tzinfo=None)
    except (ValueError, OverflowError):
        raise Held(f"{TIMESTAMP_FILE} holds no date. Write one such as 2027-03-01 17:00:00 UTC.") from None


def _zone(name: str | None, seconds: int | None, year: int, own: tzinfo | None) -> tzinfo:
    if name is None or seconds is not None:
        return timezone(timedelta(seconds=seconds or 0))
    offsets = _offsets(name, year, [own] if own else []) or _offsets(name, year, _all_zones())
    if len(offsets) != 1:
        raise Held(
            f"{TIMESTAMP_FILE} ends in {name}, which is not the name of just one time zone. "
            "Set timezone in course.toml, or write the offset from UTC, such as -0600."
        )
    return timezone(offsets.pop())


def _offsets(name: str, year: int, zones: list[tzinfo]) -> set[timedelta]:
    seasons = (datetime(year, month, 15, tzinfo=zone) for zone in zones for month in (1, 7))
    return {moment.utcoffset() or timedelta() for moment in seasons if moment.tzname() == name}


@cache
def _all_zones() -> list[tzinfo]:
    return [ZoneInfo(name) for name in available_timezones()]

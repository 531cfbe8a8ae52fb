"""Times as people type them, as they read them, and as nbgrader stores them."""

import contextlib
import difflib
import re
from datetime import UTC, date, datetime, time, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from dateutil import parser, tz

END_OF_DAY = time(23, 59)
TIME_OF_DAY = r"(?i)(?<![-+\d])\d\d?(:\d|\s*[ap]\.?m)"
YEARS = range(2000, 2200)
LARGEST_OFFSET_HOURS = 14


def read_zone(name: str) -> ZoneInfo:
    # Listing every zone is slow, so that is left for a name that is not one.
    if name == "UTC" or re.fullmatch(r"([A-Z][\w+-]*/)+[A-Z][\w+-]*", name):
        with contextlib.suppress(LookupError, ValueError, OSError):
            return ZoneInfo(name)
    by_place = {zone.rpartition("/")[2].lower(): zone for zone in zone_names()}
    close = difflib.get_close_matches(name.rpartition("/")[2].lower(), by_place, n=1, cutoff=0.8)
    example = by_place[close[0]] if close else "Europe/London"
    raise ValueError(f'"{name}" is not a time zone. Use a name such as "{example}"')


@cache
def zone_names() -> list[str]:
    # Abbreviations such as EST are left out: they ignore summer time, which nobody means.
    return sorted(name for name in available_timezones() if "/" in name or name == "UTC")


def read_time(written: object, zone: tzinfo | None, usual: time = END_OF_DAY) -> datetime:
    """The moment that `written` names, in `zone` unless it gives its own. A bare date is at `usual`."""
    text = written.isoformat() if isinstance(written, date) else str(written).strip()
    if named := re.fullmatch(r"(.+)\s([A-Za-z]+/[\w/+-]+)", text):
        text, zone = named[1], read_zone(named[2])
    moment = _parse(text, usual)
    if moment.tzinfo:
        return moment
    if zone is None:
        raise ValueError(
            f'"{text}" has no time zone. Put a line such as timezone = "Europe/London" '
            "near the top of course.toml"
        )
    if not tz.datetime_exists(moment, zone) or moment.replace(tzinfo=zone).utcoffset() != (
        moment.replace(tzinfo=zone, fold=1).utcoffset()
    ):
        raise ValueError(f'the clocks change at "{text}" in {zone}. Add its offset from UTC, such as -0500')
    return moment.replace(tzinfo=zone)


def _parse(text: str, usual: time) -> datetime:
    with contextlib.suppress(ValueError, OverflowError):
        # Whatever the text leaves out or leaves open differs between these two readings.
        day_first = not re.match(r"\d{4}", text)
        one, other = (
            parser.parse(text, default=datetime.combine(day, time()), dayfirst=first, tzinfos=_offset)
            for day, first in ((date(2004, 1, 1), False), (date(2008, 3, 3), day_first))
        )
        # "UTC+2" is read with the sign reversed, as POSIX has it.
        reversed_sign = re.search(r"(?i)(UTC|GMT)[+-]", text)
        if one == other and one.year in YEARS and str(one.year) in text and not reversed_sign:
            if re.search(TIME_OF_DAY, text):
                return one
            if one.time() == time():
                return datetime.combine(one, usual, one.tzinfo)
    raise ValueError(f'"{text}" is not a clear date and time. Write it like "2027-01-15 23:59"')


def _offset(name: str | None, seconds: int | None) -> tzinfo | None:
    """Refuses an abbreviation such as EST, and an offset that no place has, such as -5000 for -0500."""
    if (name and seconds is None) or abs(seconds or 0) > LARGEST_OFFSET_HOURS * 3600:
        raise ValueError(name)
    return None if seconds is None else tz.tzoffset(None, seconds)


def to_stored(moment: datetime) -> datetime:
    """nbgrader keeps UTC with no zone."""
    return moment.astimezone(UTC).replace(tzinfo=None)


def stored_now() -> datetime:
    return to_stored(datetime.now(UTC))


def from_stored(stored: datetime, zone: tzinfo) -> datetime:
    return stored.replace(tzinfo=UTC).astimezone(zone)


def in_words(moment: datetime, with_seconds: bool = False) -> str:
    seconds = f":{moment:%S}" if with_seconds else ""
    return f"{moment:%A} {moment.day} {moment:%B %Y at %H:%M}{seconds} ({moment.tzinfo})"

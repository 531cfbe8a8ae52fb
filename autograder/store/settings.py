"""course.toml, the course's one settings file."""

import difflib
import json
import tomllib
from collections.abc import Iterable, Mapping
from datetime import datetime, time
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Self
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pydantic_core import ErrorDetails

from autograder.errors import CourseError
from autograder.files import write_whole
from autograder.model.limits import Limits
from autograder.store.hub_settings import HubSettings
from autograder.store.text import read_text
from autograder.store.times import END_OF_DAY, in_words, read_time, read_zone

FILE_NAME = "course.toml"
# The tables that give each assignment a date, in the order in which those must fall, with their names.
DATES = {"open": "opening date", "due": "due date", "close": "closing date"}
# Every table whose keys are assignments' ids.
BY_ASSIGNMENT = (*DATES, "notebooks")
# One assignment's DATES.
Dates = dict[str, datetime | None]

TEMPLATE = """\
# The course's settings. bvkit's docs/term.md explains each one.
format = 1
id = {id}

# Fixes the hidden checks' inputs. Keep it from students; changing it regrades everyone.
seed = {seed}

# Dates are read and shown in this zone. Set it before the first one.
# timezone = "Europe/London"

[open]
# Work that is handed out stays hidden until it opens.
# 01-sample-mean = "2027-01-08 09:00"

[due]
# 01-sample-mean = "2027-01-15 23:59"

[close]
# After this it takes work only from students whose extension lasts longer.
# 01-sample-mean = "2027-01-22 23:59"

[late]
# Work that is later than the grace period loses a share of the assignment's points for each day begun.
grace_minutes = 0
percent_per_day = 0
cap_percent = 100
# Each student's free late days for the term. They are spent in order of due date, before any day is charged.
slip_days = 0

[regrades]
# For this many days after their feedback is returned, a student can ask about a mark. 0 is off.
days = 0
# The most requests from one student on one assignment.
most = 3

[limits]
# What one submission may use. The seconds are for each call of a student's function.
seconds = {limits.seconds:g}
memory_mb = {limits.memory_mb}
disk_mb = {limits.disk_mb}

[hub]
# For the site, with or without a Hub. docs/site.md and docs/hub.md explain these and the rest.
staff = []
# Markers can mark and answer regrade requests, and do nothing else. See docs/team.md.
# markers = ["login"]
grade_on_submit = false
feedback_attempts = 0
"""


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class LatePolicy(_Table):
    grace_minutes: float = Field(default=0, ge=0, le=1_000_000, strict=True)
    percent_per_day: float = Field(default=0, ge=0, le=100, strict=True)
    cap_percent: float = Field(default=100, ge=0, le=100, strict=True)
    slip_days: int = Field(default=0, ge=0, le=365, strict=True)


class RegradePolicy(_Table):
    days: float = Field(default=0, ge=0, le=365, strict=True)
    most: int = Field(default=3, ge=1, le=100, strict=True)


def read_date(which: str, written: object, zone_name: str | None) -> datetime:
    """One of the DATES. A day with no time opens as it starts, and is due or closes as it ends."""
    return read_time(
        written, read_zone(zone_name) if zone_name else None, time() if which == "open" else END_OF_DAY
    )


def require_order(dates: Mapping[str, datetime | None]) -> None:
    """For one assignment's DATES. It may close when it is due, but not when it opens."""
    given = [(which, date) for which in DATES if (date := dates.get(which))]
    for (first, early), (second, late) in pairwise(given):
        gap = late.timestamp() - early.timestamp()
        if gap < 0 or (gap == 0 and first == "open"):
            raise ValueError(
                f"the {DATES[first]}, {in_words(early)}, must come before the {DATES[second]}, "
                f"{in_words(late)}. Move one of them"
            )


def require_orders(of_class: Dates, by_section: Mapping[str, Dates]) -> None:
    """For one assignment. A section has the class's dates wherever it sets none."""
    require_order(of_class)
    for name, own in by_section.items():
        try:
            require_order({key: own.get(key) or of_class[key] for key in DATES})
        except ValueError as error:
            raise ValueError(f'in the section "{name}", {error}') from None


def _date(written: object, info: ValidationInfo) -> datetime:
    # A faulty zone is absent here, and has its own message.
    return read_date(info.field_name or "", written, info.data.get("timezone", "UTC"))


_Dates = dict[str, Annotated[datetime, BeforeValidator(_date)]]


def _section_dates(tables: object, info: ValidationInfo) -> dict[str, dict[str, datetime]]:
    """Like the class's [open], [due] and [close]."""
    if not isinstance(tables, dict) or not all(key in DATES and type(tables[key]) is dict for key in tables):
        raise ValueError('a section\'s dates go under [sections."NAME".open], .due or .close')
    zone = info.data.get("timezone", "UTC")
    return {key: {name: read_date(key, text, zone) for name, text in tables[key].items()} for key in tables}


def _without_suffix(name: str) -> str:
    return name.removesuffix(".ipynb")


class Settings(_Table):
    format: int = Field(default=1, ge=1, le=1)
    id: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$")
    seed: int = Field(ge=0)
    timezone: str | None = None
    open: _Dates = {}
    due: _Dates = {}
    close: _Dates = {}
    # By section of the class, then by one of the DATES, then by assignment.
    sections: dict[str, Annotated[dict[str, dict[str, datetime]], BeforeValidator(_section_dates)]] = {}
    # By assignment: its notebooks' names, where they should not be worked out from its folder.
    notebooks: dict[str, list[Annotated[str, AfterValidator(_without_suffix)]]] = {}
    late: LatePolicy = LatePolicy()
    regrades: RegradePolicy = RegradePolicy()
    limits: Limits = Limits()
    hub: HubSettings = HubSettings()

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str | None) -> str | None:
        return None if name is None else read_zone(name).key

    @model_validator(mode="after")
    def _dates_in_order(self) -> Self:
        for assignment_id in {name for names in self.by_assignment().values() for name in names}:
            try:
                require_orders(self.dates_of(assignment_id), self.section_dates(assignment_id))
            except ValueError as error:
                raise ValueError(f"for {assignment_id}, {error}") from None
        return self

    def by_assignment(self) -> dict[str, Mapping[str, object]]:
        """Every table whose keys are assignments' ids, by its heading in the file."""
        return {key: getattr(self, key) for key in BY_ASSIGNMENT} | {
            f'sections."{name}".{key}': own[key] for name, own in self.sections.items() for key in own
        }

    def dates_of(self, assignment_id: str) -> Dates:
        """The class's, as the file has them, in the course's zone."""
        return self._dates_in({key: getattr(self, key) for key in DATES}, assignment_id)

    def section_dates(self, assignment_id: str) -> dict[str, Dates]:
        """Of each section that sets any. Those that it leaves to the class are None."""
        found = {name: self._dates_in(tables, assignment_id) for name, tables in self.sections.items()}
        return {name: dates for name, dates in found.items() if any(dates.values())}

    def own_dates(self, assignment_id: str, sections: Iterable[str]) -> Dates:
        """For a student in all these sections: the most generous that any sets. None means the class's."""
        theirs = [self._dates_in(self.sections.get(name, {}), assignment_id) for name in sections]
        opens, due, closes = (
            best(filter(None, (dates[key] for dates in theirs)), key=datetime.timestamp, default=None)
            for key, best in zip(DATES, (min, max, max), strict=True)
        )
        # One section's late opening must not fall after another's early end.
        if opens and any(end and end.timestamp() <= opens.timestamp() for end in (due, closes)):
            opens = None
        return {"open": opens, "due": due, "close": closes}

    def _dates_in(self, tables: Mapping[str, Mapping[str, datetime]], assignment_id: str) -> Dates:
        dates = {key: tables.get(key, {}).get(assignment_id) for key in DATES}
        return {key: date and date.astimezone(self.zone) for key, date in dates.items()}

    @property
    def zone(self) -> ZoneInfo:
        """The zone in which times are shown."""
        return ZoneInfo(self.timezone or "UTC")

    def read_time(self, written: str, source: str) -> datetime:
        """A time from `source`, in the course's zone. UTC is never assumed."""
        try:
            return read_time(written, self.zone if self.timezone else None).astimezone(self.zone)
        except ValueError as error:
            raise CourseError(f"{source}: {error}.") from None


def tables_by_assignment(document: Mapping[str, Any]) -> list[Any]:
    """As `Settings.by_assignment`, in a course.toml that is being edited."""
    holders = (document, *document.get("sections", {}).values())
    return [holder[key] for holder in holders for key in BY_ASSIGNMENT if key in holder]


def new_settings_text(course_id: str, seed: int) -> str:
    return TEMPLATE.format(id=json.dumps(course_id), seed=seed, limits=Limits())


def read_settings(path: Path) -> Settings:
    try:
        return Settings.model_validate(tomllib.loads(read_text(path)))
    except tomllib.TOMLDecodeError as error:
        raise CourseError(
            f"{path} is not valid TOML: {error}. Text and dates go in straight quotes, "
            'as in "2027-01-15 23:59".'
        ) from None
    except ValidationError as error:
        raise CourseError(f"{path}: {'; '.join(map(_describe, error.errors()))}.") from None


def save_settings(path: Path, text: str) -> None:
    """The file keeps its mode, since it holds the seed."""
    mode = path.stat().st_mode
    write_whole(path, text, durable=True)
    path.chmod(mode)


def _describe(fault: ErrorDetails) -> str:
    key = ".".join(map(str, fault["loc"]))
    if fault["type"] in ("list_type", "tuple_type"):
        return f'{key} is a list, written as ["one", "another"]'
    if fault["type"] != "extra_forbidden":
        return ": ".join(filter(None, (key, fault["msg"].removeprefix("Value error, "))))
    places = _places(Settings, "above the first [heading]")
    close = difflib.get_close_matches(str(fault["loc"][-1]).lower(), places, n=1)
    return f"{key} is not a setting" + (f" (there is {close[0]}, {places[close[0]]})" if close else "")


def _places(section: Any, place: str) -> dict[str, str]:
    """Where each key belongs in the file."""
    places: dict[str, str] = {}
    for key, field in section.model_fields.items():
        if isinstance(field.default, BaseModel):
            places |= {key: "a heading", **_places(type(field.default), f"under [{key}]")}
        else:
            places[key] = "a heading" if isinstance(field.default, dict) else place
    return places

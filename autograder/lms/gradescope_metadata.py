"""Reads who sent each submission, and when, from Gradescope's submission_metadata.yml."""

import base64
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import yaml

from autograder.errors import CourseError
from autograder.lms.people import split_name
from autograder.model.person import Person
from autograder.submission.archive import MB

MAX_METADATA = 500 * MB
# These three apply once the results and histories are left out. A student needs about 200 bytes and 17 parts.
MAX_PARSED = 10 * MB
MAX_PARTS = 500_000
MAX_NESTING = 20
MAX_GROUP = 100

# Ruby starts a submission at the margin, and each of its fields two spaces in. All that an autograder printed
# lies further in, but for a closing quote.
_NEXT_FIELD = re.compile(rb"""\n(?=  :|[^\s'"])""")
# Real exports have had "...", which ends a YAML document, between two submissions.
_UNWANTED = re.compile(rb"  :(?!submitters:|created_at:)|(---|\.\.\.)\s*\Z")


@dataclass(frozen=True)
class Entry:
    """A student's or a group's active submission."""

    # The id of each is their student number, or "".
    submitters: list[Person]
    # In UTC without a zone.
    time: datetime


class _TextLoader(getattr(yaml, "CBaseLoader", yaml.BaseLoader)):  # type: ignore[misc]
    """Makes only text, lists and dicts, whatever the tags say. An alias is shared, and never expanded."""


def _decoded(_: _TextLoader, node: yaml.Node) -> str:
    return base64.b64decode(_text(node.value)).decode(errors="replace")


_TextLoader.add_constructor("!binary", _decoded)
_TextLoader.add_constructor("tag:yaml.org,2002:binary", _decoded)


def read_metadata(content: bytes, label: str) -> dict[str, Entry]:
    """By the name of the submission's folder or PDF."""
    try:
        wanted = _without_results(content)
        _check_shape(wanted)
        document = yaml.load(wanted, _TextLoader) or {}
        if not isinstance(document, dict):
            raise ValueError("it is not a list of submissions by name")
        return {name: _entry(name, fields) for name, fields in document.items()}
    except (yaml.YAMLError, ValueError) as error:
        # The parser's line numbers would not be the file's.
        cause = getattr(error, "problem", None) or getattr(error, "reason", error)
        raise CourseError(
            f"{label} cannot be read: {cause}. Export the submissions again, and leave that file as it is."
        ) from None


def _without_results(content: bytes) -> bytes:
    """Every test's output for every upload is nearly all of the file, and would take minutes to parse."""
    fields = _NEXT_FIELD.split(content, MAX_PARTS)
    wanted = b"\n".join(field for field in fields if not _UNWANTED.match(field))
    if len(fields) > MAX_PARTS or len(wanted) > MAX_PARSED:
        raise ValueError(f"its names and times alone are over {MAX_PARSED // MB} MB or {MAX_PARTS:,} values")
    return wanted


def _check_shape(content: bytes) -> None:
    """Before it is loaded, since deep nesting crashes the loader."""
    depth = 0
    for count, event in enumerate(yaml.parse(content, _TextLoader)):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_NESTING or count > MAX_PARTS:
            raise ValueError(f"it is nested over {MAX_NESTING} deep, or has over {MAX_PARTS:,} values")


def _entry(name: str, fields: Any) -> Entry:
    submitters = _field(fields, ":submitters") or []
    if not isinstance(submitters, list) or len(submitters) > MAX_GROUP:
        raise ValueError(f"the submitters of {name[:80]!r} are not a list of up to {MAX_GROUP}")
    created = _field(fields, ":created_at")
    # Rails may write a time as an object, which holds it in UTC.
    written = _text(_field(created, "utc") or created)
    try:
        moment = datetime.fromisoformat(re.sub(r" (?=[Z+-])", "", written))
        # YAML's times are in UTC unless they say otherwise.
        time = moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    except (ValueError, OverflowError):
        raise ValueError(f"the time of {name[:80]!r} is {written!r}, which is not a time") from None
    return Entry(list(map(_person, submitters)), time)


def _person(fields: Any) -> Person:
    number, name, email = (_text(_field(fields, key)) for key in (":sid", ":name", ":email"))
    return Person(number, *split_name(name), email)


def _field(fields: Any, key: str) -> Any:
    return fields.get(key) if isinstance(fields, dict) else None


def _text(value: Any) -> str:
    """No name, address or time is longer."""
    return value[:1000].strip() if isinstance(value, str) else ""

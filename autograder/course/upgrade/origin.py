"""What each shipped assignment looked like when the course took it. That tells whose edit a difference is."""

import json
from collections.abc import Mapping
from pathlib import Path

from autograder.course.upgrade.pieces import pieces_of, signature
from autograder.errors import CourseError
from autograder.store.course import Course
from autograder.store.places import ORIGIN

FILE_NAME = ORIGIN.pattern
# Courses made by bvkit 0.1 recorded nothing, and all took the same files.
_FIRST_RELEASE = Path(__file__).with_name("origin-0.1.json")

# By file and piece: the signatures of its body and of its settings.
Origin = dict[str, dict[str, list[str]]]


def origin_of(files: Mapping[str, bytes]) -> Origin:
    return {
        path: {key: [*map(signature, parts)] for key, parts in pieces_of(path, content).items()}
        for path, content in files.items()
    }


def read_origins(course: Course) -> dict[str, Origin]:
    """By assignment. It has every one that the course was offered, whether or not it took it."""
    path = course.root / FILE_NAME
    try:
        return dict(json.loads((path if path.exists() else _FIRST_RELEASE).read_bytes()))
    except (ValueError, TypeError) as error:
        raise CourseError(
            f"{path} is damaged: {error}. Restore it from your version control or backup."
        ) from None


def origins_file(origins: Mapping[str, Origin]) -> bytes:
    lines = (
        f"{json.dumps(name)}: {json.dumps(origin, separators=(',', ':'))}" for name, origin in origins.items()
    )
    return ("{\n" + ",\n".join(lines) + "\n}\n").encode()

"""Reads what staff typed into a form, and cuts a long list into pages."""

import contextlib
import math
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar
from urllib.parse import urlencode

from flask import request
from werkzeug.utils import secure_filename

from autograder.errors import CourseError
from autograder.model.person import Person
from autograder.model.rubric import read_points

T = TypeVar("T")
PAGE_SIZE = 50
LARGEST_NUMBER = 9999


def text(field: str) -> str:
    return request.form.get(field, "").strip().replace("\r\n", "\n")


def as_sent(written: str) -> str:
    """What `text` will read from a box that began with this, since a browser rewrites the ends of lines."""
    return written.replace("\r\n", "\n").replace("\r", "\n").strip()


def as_typed(value: float | None) -> str:
    """What a box for a number begins with."""
    return "" if value is None else f"{value:.6f}".rstrip("0").rstrip(".")


def number(field: str) -> float | None:
    """None if it is empty. A comma is a decimal point."""
    if not (typed := text(field)):
        return None
    if not 0 <= (value := read_points(typed)) <= LARGEST_NUMBER:
        raise CourseError(f"{typed} is not from 0 to {LARGEST_NUMBER:,}. Nothing was changed.")
    return value


@contextlib.contextmanager
def as_file(name: str, content: bytes) -> Iterator[Path]:
    """For the workflows that read a path. Their messages then give only `name`."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / name).write_bytes(content)
        try:
            yield path
        except CourseError as error:
            raise CourseError(error.on_site.replace(f"{folder}/", "")) from None


def uploaded() -> contextlib.AbstractContextManager[Path]:
    """The form's `file`."""
    upload = request.files.get("file")
    if not (upload and upload.filename):
        raise CourseError("Choose a file first.")
    return as_file(secure_filename(upload.filename)[-100:] or "upload.csv", upload.read())


def is_sought(person: Person) -> bool:
    """Whether they match what is in the search box."""
    known = f"{person.id} {person.name} {person.email}".casefold()
    return all(word in known for word in request.args.get("q", "").casefold().split())


@dataclass(frozen=True)
class Page(Generic[T]):
    """The part of a list that the address asks for."""

    everything: Sequence[T]

    @property
    def count(self) -> int:
        return max(1, math.ceil(len(self.everything) / PAGE_SIZE))

    @property
    def number(self) -> int:
        return min(max(1, request.args.get("page", 1, int)), self.count)

    @property
    def positions(self) -> range:
        return range((self.number - 1) * PAGE_SIZE, self.number * PAGE_SIZE)

    @property
    def items(self) -> Sequence[T]:
        return self.everything[self.positions.start : self.positions.stop]

    def address(self, number: int) -> str:
        return f"?{urlencode({**request.args.to_dict(), 'page': number})}#list"

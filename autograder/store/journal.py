"""Changes several parts of a course as one: all that is to be done is written down before any of it is."""

import base64
import json
import os
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, TypeAdapter

from autograder.errors import CourseError
from autograder.files import write_whole
from autograder.model.history import Actor
from autograder.store.places import UNDER_WAY, HasPlaces

FILE_NAME = ".upgrading"
# What a change of name goes through, in order. The course can be used during the last.
STAGES = ("gradebook", "files", "copies")


class NameChange(BaseModel):
    """A rename or an erasure."""

    of: Literal["student", "assignment"]
    old: str
    # "" erases the student.
    new: str
    actor: Actor
    # In UTC without a zone.
    at: datetime
    # The notebook that was named after the assignment takes the new name too.
    with_notebook: bool = False
    # It was renamed by hand, and has since been graded under the new name.
    is_graded_anew: bool = False
    # The release matched its source beforehand.
    was_built: bool = False
    # An erased student's name and address.
    details: list[str] = []


def begin_change(course: HasPlaces, change: NameChange) -> None:
    write_whole(UNDER_WAY.at(course, rest=STAGES[0]), change.model_dump_json(), durable=True)


def stage_reached(course: HasPlaces) -> str | None:
    """None if no change is under way."""
    return next((stage for stage in STAGES if UNDER_WAY.at(course, rest=stage).exists()), None)


def read_change(course: HasPlaces, stage: str) -> NameChange:
    path = UNDER_WAY.at(course, rest=stage)
    try:
        return NameChange.model_validate_json(path.read_bytes())
    except ValueError:
        raise CourseError(
            f"{path} is damaged, so a rename or erasure that was cut short cannot be finished from it. "
            "Delete it, and do that rename or erasure again."
        ) from None


def end_stage(course: HasPlaces, stage: str, is_last: bool = False) -> None:
    """The stage is in the file's name, so that moving on needs no room on the disk."""
    path, later = UNDER_WAY.at(course, rest=stage), STAGES[STAGES.index(stage) + 1 :]
    if is_last or not later:
        path.unlink()
    else:
        path.rename(UNDER_WAY.at(course, rest=later[0]))


def change_together(root: Path, files: Mapping[Path, bytes | None]) -> None:
    """None deletes a file."""
    entries = {
        os.path.relpath(path, root): None if content is None else base64.b64encode(content).decode()
        for path, content in files.items()
    }
    write_whole(root / FILE_NAME, json.dumps(entries), durable=True)
    finish_changes(root)


def finish_changes(root: Path) -> None:
    """Every command does this first, in case an upgrade was cut short."""
    if not (journal := root / FILE_NAME).exists():
        return
    for path, content in _read(journal).items():
        if content is None:
            (root / path).unlink(missing_ok=True)
        else:
            write_whole(root / path, content)
    journal.unlink(missing_ok=True)


def _read(journal: Path) -> dict[str, bytes | None]:
    try:
        entries = TypeAdapter(dict[str, str | None]).validate_python(json.loads(journal.read_bytes()))
        return {
            path: None if text is None else base64.b64decode(text, validate=True)
            for path, text in entries.items()
        }
    except ValueError:
        raise CourseError(
            f"{journal} is damaged, so an upgrade that was cut short cannot be finished from it. "
            "Delete it, and run that `bvkit upgrade` again before you grade or release."
        ) from None

"""handed-out/ID/: what students fetch. It is a copy of release/ID/, so building shows them nothing."""

import json
import re
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel

from autograder.files import write_whole
from autograder.model.cells import DUE_DATE_ID, due_date_cell
from autograder.model.versions import digest
from autograder.store import places
from autograder.store.course import Course
from autograder.store.stamps import stamp_of

FOLDER = places.HANDED_OUT.pattern.partition("/")[0]
_LITTER = {"__pycache__", ".ipynb_checkpoints", ".DS_Store", ".git"}


class Contents(NamedTuple):
    # The first heading of its first notebook, or "".
    title: str
    # Without .ipynb.
    notebooks: list[str]
    version: str


class Edition(BaseModel):
    """The last version that students could see. It outlives a withdrawal."""

    version: str = ""
    # When it took the place of another.
    mended_at: datetime | None = None


def folder_of(course: Course, assignment_id: str) -> Path:
    return places.HANDED_OUT.at(course, assignment=assignment_id)


def handed_out_files(course: Course, assignment_id: str) -> dict[str, bytes]:
    return _read(folder_of(course, assignment_id))


def built_files(course: Course, assignment_id: str) -> dict[str, bytes]:
    """release/ID/. A hidden file must have come from the master's folder, and not from an editor."""
    return {
        name: content
        for name, content in _read(course.release(assignment_id)).items()
        if "/." not in f"/{name}" or (course.source(assignment_id) / name).exists()
    }


def is_litter(path: str) -> bool:
    """Whether it belongs to a tool, and so is never meant for students."""
    return not _LITTER.isdisjoint(path.split("/"))


def contents_of(course: Course, assignment_id: str) -> Contents:
    folder = folder_of(course, assignment_id)
    return _remembered(folder, stamp) if (stamp := stamp_of(folder)) else contents_in(_read(folder))


def version_of(files: dict[str, bytes]) -> str:
    """It is the same whichever due date the notebooks state, and after a rename, which renames those."""
    notebooks = (json.loads(content) for name, content in files.items() if _is_notebook(name))
    undated = sorted(json.dumps(_dated(notebook, None)).encode() for notebook in notebooks)
    others = {name: content for name, content in files.items() if not _is_notebook(name)}
    return digest(others, *({"": content} for content in undated))[:16]


def with_notice(files: dict[str, bytes], notice: str | None) -> dict[str, bytes]:
    """With this sentence about the due date at the top of each notebook."""
    changed = {}
    for name in filter(_is_notebook, files):
        if (dated := _dated(notebook := json.loads(files[name]), notice)) != notebook:
            changed[name] = json.dumps(dated, indent=1, ensure_ascii=False).encode()
    return files | changed


def read_edition(course: Course, assignment_id: str) -> Edition:
    try:
        return Edition.model_validate_json(_beside(course, assignment_id, "version").read_bytes())
    except (FileNotFoundError, ValueError):
        return Edition()


def save_edition(course: Course, assignment_id: str, edition: Edition) -> None:
    write_whole(_beside(course, assignment_id, "version"), edition.model_dump_json())


def closed_at(course: Course, assignment_id: str) -> datetime | None:
    """When staff pressed Close, unless they have reopened it."""
    mark = _beside(course, assignment_id, "closed")
    try:
        moment = datetime.fromisoformat(mark.read_text())
    except FileNotFoundError:
        return None
    except ValueError:
        moment = datetime.fromtimestamp(mark.stat().st_mtime, UTC)
    return moment.astimezone(course.settings.zone)


def save_closed_at(course: Course, assignment_id: str, moment: datetime | None) -> None:
    if moment:
        write_whole(_beside(course, assignment_id, "closed"), moment.isoformat())
    else:
        _beside(course, assignment_id, "closed").unlink(missing_ok=True)


def _beside(course: Course, assignment_id: str, suffix: str) -> Path:
    return places.HANDOUT_NOTES.at(course, assignment=assignment_id, rest=suffix)


def _read(folder: Path) -> dict[str, bytes]:
    names = (path.relative_to(folder).as_posix() for path in sorted(folder.rglob("*")) if path.is_file())
    return {name: (folder / name).read_bytes() for name in names if not is_litter(name)}


def _is_notebook(name: str) -> bool:
    return name.endswith(".ipynb") and "/" not in name and not name.startswith(".")


def _dated(notebook: dict[str, Any], notice: str | None) -> dict[str, Any]:
    cells = [cell for cell in notebook["cells"] if cell.get("id") != DUE_DATE_ID]
    return {**notebook, "cells": [due_date_cell(notice), *cells] if notice else cells}


@lru_cache(maxsize=256)
def _remembered(folder: Path, _stamp: str) -> Contents:
    return contents_in(_read(folder))


def contents_in(files: dict[str, bytes]) -> Contents:
    names = list(filter(_is_notebook, files))
    cells = json.loads(files[names[0]])["cells"] if names else []
    text = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "markdown")
    heading = re.search(r"^# +(.+)", text, re.MULTILINE)
    title = re.sub(r"[*`$]", "", heading[1]).strip() if heading else ""
    return Contents(title, [name.removesuffix(".ipynb") for name in names], version_of(files))

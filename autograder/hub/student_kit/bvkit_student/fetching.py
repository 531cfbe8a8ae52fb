"""Brings an assignment's files into its folder. Nothing that a student wrote is ever replaced."""

import hashlib
import itertools
import os
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

from .copies import copies_of, texts_in
from .courses import Assignment
from .folders import add_missing, read_record, update_record, write_whole
from .site import unzipped

# Students do not write in these.
_SELF_CHECKS = ("bvhelper.py", "selfchecks.json")


def fetch(assignment: Assignment, folder: Path) -> list[str]:
    """Add the files that are missing, and return their names."""
    is_new, files = not folder.exists(), assignment.course.site.files(assignment.id)
    added = add_missing(files, folder)
    if is_new:
        _record(assignment, folder, files)
    return added


def bring_back(assignment: Assignment, folder: Path, receipt: str) -> None:
    """Add what is missing from one of the student's hand-ins, and then from the assignment."""
    site, notebooks = assignment.course.site, assignment.notebooks
    files = site.handed_in(assignment.id, receipt)
    if not any(path.endswith(".ipynb") for path in files):
        for path in [path for path in files if path.lower().endswith(".zip")]:
            files |= unzipped(files.pop(path))
    for name in notebooks:
        if name not in files and (copies := copies_of(name, files, notebooks)):
            files[name] = files.pop(copies[0])
    is_new = not folder.exists()
    add_missing(site.files(assignment.id) | files, folder)
    if is_new:
        # Which version that work was done in is not known.
        update_record(folder, **_whose(assignment), version="")


def mended_since_fetched(assignment: Assignment, folder: Path) -> datetime | None:
    """When a mended version was handed out, if this folder has not had it."""
    if not (assignment.facts["mended_at"] and folder.is_dir()):
        return None
    mended_at, record = datetime.fromisoformat(assignment.facts["mended_at"]), read_record(folder)
    if "version" in record:
        return mended_at if record["version"] != assignment.facts["version"] else None
    # With no record, the folder's oldest file says when it was fetched.
    fetched = min(path.lstat().st_mtime for path in (folder, *folder.iterdir()))
    return mended_at if fetched < mended_at.timestamp() else None


def fetch_mended(assignment: Assignment, folder: Path) -> dict[str, Any]:
    """Returns `lines` for the student, and the names of the new `notebooks`."""
    files, before = assignment.course.site.files(assignment.id), read_record(folder).get("files", {})
    added = add_missing(files, folder)
    # After a rename, the new notebook has a name of its own.
    beside = [name for name in added if name in assignment.notebooks]
    updated = [name for name in added if name not in beside]
    for name, content in files.items():
        path = folder / name
        theirs = _digest(name, path.read_bytes()) if path.is_file() else ""
        if _digest(name, content) in (theirs, before.get(name)):
            continue
        # A notebook may be open, with answers that are not saved yet.
        if name in _SELF_CHECKS or (theirs == before.get(name) and path.suffix != ".ipynb"):
            updated.append(name)
        else:
            path = _free_name(path)
            beside.append(path.relative_to(folder).as_posix())
        write_whole(path, content)
    _record(assignment, folder, files)
    lines = [f"Brought up to date: {', '.join(updated)}."] * bool(updated)
    if beside:
        lines.append(
            f"The mended version is beside your own work, as {', '.join(beside)}. Your work is as you left "
            "it. Copy your answers across and hand in the new notebook, or carry on in your own."
        )
    notebooks = [name for name in beside if name.endswith(".ipynb")]
    return {"lines": lines or ["You already have the mended version."], "notebooks": notebooks}


def _record(assignment: Assignment, folder: Path, files: Mapping[str, bytes]) -> None:
    update_record(
        folder,
        **_whose(assignment),
        version=assignment.facts["version"],
        files={name: _digest(name, content) for name, content in files.items()},
    )


def _whose(assignment: Assignment) -> dict[str, str]:
    return {"course": assignment.course.id, "assignment": assignment.id, "key": assignment.facts["key"]}


def _digest(name: str, content: bytes) -> str:
    return hashlib.sha256(
        ascii(texts).encode() if (texts := texts_in(name, content)) else content
    ).hexdigest()


def _free_name(path: Path) -> Path:
    endings = itertools.chain(["-mended"], (f"-mended-{number}" for number in itertools.count(2)))
    return next(new for each in endings if not os.path.lexists(new := path.with_stem(path.stem + each)))

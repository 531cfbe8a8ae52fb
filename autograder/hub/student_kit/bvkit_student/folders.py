"""An assignment's folder on the student's disk: filling it, and reading the work in it."""

import json
import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from .site import Refused

NOT_WORK = ("*.pyc", "__pycache__", "feedback", "node_modules")
# The files by which a student insists on a hand-in where they cannot be asked.
INSIST_FILES = f"insist-{'[0-9a-f]' * 4}.txt"
# What was fetched into the folder. Being hidden, it is never handed in.
_RECORD = ".bvkit.json"


def add_missing(files: Mapping[str, bytes], folder: Path) -> list[str]:
    """Returns their names. A new folder appears whole or not at all."""
    missing = [name for name in files if not os.path.lexists(folder / name)]
    if folder.exists():
        for name in missing:
            write_whole(folder / name, files[name])
    else:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as scratch:
            (draft := Path(scratch, "draft")).mkdir()
            add_missing(files, draft)
            draft.rename(folder)
    return missing


def write_whole(path: Path, content: bytes) -> None:
    """A full disk leaves no part of a file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=path.parent) as scratch:
        (draft := Path(scratch, "draft")).write_bytes(content)
        draft.replace(path)


def read_record(folder: Path) -> dict[str, Any]:
    """Empty for a folder that the student made or unzipped."""
    try:
        return dict(json.loads((folder / _RECORD).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def update_record(folder: Path, **facts: Any) -> None:
    write_whole(folder / _RECORD, json.dumps(read_record(folder) | facts, indent=1).encode())


def read_work(folder: Path, limits: Mapping[str, Any], ignore: Sequence[str] = NOT_WORK) -> dict[str, bytes]:
    """By relative path. `limits` are the site's, which are applied here to spare a long upload."""
    sizes: dict[Path, int] = {}
    for path in _files_in(folder, ignore):
        sizes[path] = path.stat().st_size
        if len(sizes) > limits["files"]:
            raise Refused(f"{folder.name} holds over {limits['files']:,} files. Move some out of it.")
    if sum(sizes.values()) > limits["bytes"]:
        largest = max(sizes, key=lambda path: sizes[path]).relative_to(folder)
        raise Refused(
            f"{folder.name} holds over {limits['bytes'] >> 20} MB. Move large files out, such as {largest}."
        )
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in sizes}


def _files_in(folder: Path, ignore: Sequence[str]) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or any(
            fnmatch(path.name, pattern) for pattern in (INSIST_FILES, *ignore)
        ):
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and not path.is_symlink() and not (path / "pyvenv.cfg").exists():
            yield from _files_in(path, ignore)

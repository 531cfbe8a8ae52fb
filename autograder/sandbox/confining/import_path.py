"""Finds libraries outside Python's own folders, reached by a .pth file, PYTHONPATH or editable install.

Such a folder may hold anything else too, so only what can be imported from it is taken.
"""

import contextlib
import json
import os
from collections.abc import Iterable, Iterator
from importlib.machinery import all_suffixes
from importlib.util import find_spec
from pathlib import Path

KIT = Path(__file__).resolve().parents[2]
_MARKS_OF_A_COURSE = ("course.toml", "nbgrader_config.py")


def is_installation(folder: Path) -> bool:
    """Whether an installer keeps its libraries here."""
    return folder.name in ("site-packages", "dist-packages") or any(folder.glob("*.dist-info"))


def importable(entries: Iterable[Path], private: Iterable[Path]) -> tuple[list[Path], list[Path]]:
    """What to make readable for these entries of an import path, and the folders that must only be listed."""
    readable, listed, private = list[Path](), list[Path](), [path.resolve() for path in private]
    for entry in entries:
        if not os.access(entry, os.R_OK) or _holds_private(entry.resolve(), private):
            continue
        if entry.is_dir() and is_installation(entry):
            # Conda keeps its packages' shared libraries two folders up.
            readable.append(entry.parents[1] if Path(entry, "../../../conda-meta").is_dir() else entry)
        elif _is_private(entry, private):
            continue
        elif entry.is_dir():
            listed.append(entry)
            readable += [
                part for part in entry.iterdir() if _is_library(part) and not _is_private(part, private)
            ]
        else:
            readable.append(entry)
    return readable, listed


def named_by_pth_files(folders: Iterable[Path]) -> Iterator[Path]:
    """For another Python than this one, whose import path cannot be asked for."""
    for file in (file for folder in folders for file in folder.glob("*.pth")):
        with contextlib.suppress(OSError, ValueError):
            lines = file.read_text().splitlines()
            yield from (file.parent / line for line in lines if line and not line.startswith(("#", "import")))


def editable(folders: Iterable[Path], private: Iterable[Path]) -> Iterator[Path]:
    """The packages of editable installs, which an import hook may find anywhere."""
    private = [path.resolve() for path in private]
    for origin in (file for folder in folders for file in folder.glob("*.dist-info/direct_url.json")):
        with contextlib.suppress(OSError, ValueError, ImportError):
            if not json.loads(origin.read_bytes()).get("dir_info", {}).get("editable"):
                continue
            tops = origin.with_name("top_level.txt")
            names = tops.read_text().split() if tops.exists() else [origin.parent.name.partition("-")[0]]
            for spec in filter(None, map(find_spec, names)):
                places = map(Path, spec.submodule_search_locations or [spec.origin or ""])
                yield from (at for at in places if at.is_absolute() and not _is_private(at, private))


def _is_library(path: Path) -> bool:
    if not (path.name.partition(".")[0].isidentifier() and os.access(path, os.R_OK)):
        return False
    if not path.is_dir():
        return path.name.endswith(tuple(all_suffixes()))
    return path.suffix == ".egg-info" or any(path.glob("__init__.py")) or any(path.glob("*/__init__.py"))


def _is_private(path: Path, private: list[Path]) -> bool:
    """Whether it holds what is private, or is part of any course or of bvkit."""
    real = path.resolve()
    if _holds_private(real, private) or any(map(real.is_relative_to, [*private, KIT])):
        return True
    # A Hub's user keeps nbgrader's settings in their home, which is no course for that.
    folders = (at for at in (real, *real.parents) if not _holds_private(at, []))
    return any(os.access(at / mark, os.F_OK) for at in folders for mark in _MARKS_OF_A_COURSE)


def _holds_private(real: Path, private: list[Path]) -> bool:
    is_a_home = Path("/home") in (real, real.parent)
    return is_a_home or any(path.is_relative_to(real) for path in (*private, Path.home().resolve()))

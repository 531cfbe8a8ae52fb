"""Gives a new name to all that places.py lists for a student or an assignment, or deletes it.

Every step is safe to repeat, and none reads the settings, which do not fit the folders until all are done.
"""

import contextlib
import glob
import json
import os
import re
import shutil
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

import tomlkit
from filelock import FileLock
from markupsafe import escape

from autograder.files import read_folder, write_whole
from autograder.store import places
from autograder.store.course import Course
from autograder.store.former_names import former_names, remember_id, remember_rename
from autograder.store.hand_ins import next_place
from autograder.store.journal import NameChange
from autograder.store.links import Links
from autograder.store.masters import text_masters
from autograder.store.places import Found, Place, entries_of
from autograder.store.settings import save_settings, tables_by_assignment
from autograder.store.tables import Table, read_table, write_rows
from autograder.store.text import read_text
from autograder.submission.files import read_submission

_COLUMNS = {"student": ("student", "student_id"), "assignment": ("assignment",)}
# Where a page of feedback says whose it is.
_PAGE_HEADING = ">Feedback for {}<"
# What `write_whole`, `replace_folder` and a hand-in leave beside NAME when they are cut short.
_DRAFT = r"\.+{}(?=\.)(\.incoming)?(\.[0-9a-f]{{8}})?"


def held_under(course: Course, of: str, name: str) -> Iterator[tuple[Place, Found]]:
    """Each file or folder that is named for this "student" or "assignment", but for derived ones."""
    known = {name} if of == "assignment" else set()
    known.update(course.assignment_ids(), *former_names(course).values())
    known.update(found.names["assignment"] for found in places.RELEASE.find(course))
    for place in places.PLACES:
        if place.has(course, f"{{{of}}}") and not place.is_derived:
            for found in place.find(course, known, **{of: name}):
                yield place, found
            if of == "student" and (whole := place.of_student(course)) is not place:
                yield from ((whole, found) for found in whole.find(course, known, student=name))


def move_folders(course: Course, change: NameChange) -> None:
    if change.of == "assignment":
        remember_rename(course, change.old, change.new, change.is_graded_anew)
    for place, found in list(held_under(course, change.of, change.old)):
        if not os.path.lexists(found.path):
            continue
        if change.new:
            _move(course, place, found, change)
        else:
            _remove(found.path)
        _remove_drafts(found.path)
        _remove_empty_parents(course, found.path, change.old)
    if change.new:
        for place, found in held_under(course, change.of, change.new):
            _mend_inside(place, found.path, change)
    if change.of == "assignment":
        _rename_settings(course, change)
    elif places.SITE.at(course).is_dir() or change.new:
        links = Links(course)
        links.rename(change.old, change.new) if change.new else links.forget(change.old)
        remember_id(course, change.old, change.new or None)
    remove_derived(course, change)


def remove_derived(course: Course, change: NameChange) -> None:
    names = {"assignment": change.old} if change.of == "assignment" else {}
    for place in places.PLACES:
        # A bundle says nothing of any student.
        if place.is_derived and (names or place is not places.BUNDLE):
            for found in place.find(course, **names):
                _remove(found.path)
                _remove_drafts(found.path)


def read_tables(course: Course) -> list[Table]:
    """Raises `CourseError` if one cannot be read."""
    paths = (path for place in places.TABLES if (path := place.at(course)).is_file())
    return list(filter(None, (read_table(path, {"assignment"}.issubset) for path in paths)))


def change_tables(course: Course, change: NameChange) -> None:
    with FileLock(places.EXTENSIONS.at(course).with_suffix(".lock")):
        for table in read_tables(course):
            column, rows = table.column(*_COLUMNS[change.of]), []
            for row in table.rows:
                if row[column] != change.old:
                    rows.append(row.cells)
                elif change.new:
                    rows.append([change.new if n == column else cell for n, cell in enumerate(row.cells)])
            if rows != [row.cells for row in table.rows]:
                write_whole(table.path, write_rows([table.header, *rows], table.delimiter), durable=True)
            _remove_drafts(table.path)


def _move(course: Course, place: Place, found: Found, change: NameChange) -> None:
    names = found.names | {change.of: change.new}
    source, target = found.path, place.at(course, **names)
    # On a disk that ignores letter case, the two may be one.
    if not os.path.lexists(target) or (target.exists() and source.exists() and source.samefile(target)):
        target.parent.mkdir(parents=True, exist_ok=True)
        source.rename(target)
    # From here on, both names have something, as they may after a rename by hand. No work is lost.
    elif place in (places.SUBMITTED, places.SUPERSEDED):
        earlier = places.SUPERSEDED.at(course, **names)
        earlier.mkdir(parents=True, exist_ok=True)
        is_later = place is places.SUBMITTED and _time_of(source) > _time_of(target)
        aside = [target if is_later else source] if place is places.SUBMITTED else source.glob("[!.]*")
        for work in sorted(aside):
            shutil.move(work, next_place(earlier))
        source.rename(target) if is_later else _remove(source)
    elif place not in (places.SOURCE, places.CHECKS, places.QUIZZES, places.CONFLICTS):
        if change.of == "student" or place is places.RETURNED:
            _merge(source, target)
        _remove(source)


def _time_of(work: Path) -> datetime:
    return read_submission(work).timestamp or datetime.min


def _merge(source: Path, target: Path) -> None:
    """What the target already has stands."""
    for name in entries_of(source):
        if not os.path.lexists(target / name):
            (source / name).rename(target / name)
        elif not (source / name).is_symlink():
            _merge(source / name, target / name)


def _mend_inside(place: Place, path: Path, change: NameChange) -> None:
    old, new = change.old, change.new
    if place is places.RECEIVED:
        # Earlier versions wrote the ids inside, as well as in the folder's name.
        if receipt := _read_json(file := path / "receipt.json"):
            mended = {k: v for k, v in receipt.items() if k not in ("student", "assignment", "name")}
            for key in {"notebooks", "absent"} & mended.keys() if change.with_notebook else ():
                mended[key] = [new if name == old else name for name in mended[key]]
            _rewrite(file, receipt, mended)
    elif change.with_notebook and place is places.RELEASED and path.suffix == ".json":
        texts = _read_json(path)
        renamed = {re.sub(f"^{re.escape(old)}/", f"{new}/", key): text for key, text in texts.items()}
        _rewrite(path, texts, renamed)
    elif change.of == "student" and place in (places.FEEDBACK, places.RETURNED):
        before, after = (_PAGE_HEADING.format(escape(name)).encode() for name in (old, new))
        for page in path.rglob("*.html"):
            if before in (content := page.read_bytes()):
                write_whole(page, content.replace(before, after))
    elif change.with_notebook and place.of_notebook:
        if place is places.AUTOGRADED:
            (path / places.REHEARSAL_FILE).unlink(missing_ok=True)
        files = list(path.glob(place.of_notebook.format(glob.escape(old))))
        if place is places.SOURCE:
            files += (path / name for name in text_masters(read_folder(path), old) if Path(name).stem == old)
        for file in files:
            if file.with_stem(new).name not in entries_of(file.parent):
                file.rename(file.with_stem(new))


def _rename_settings(course: Course, change: NameChange) -> None:
    path = places.SETTINGS.at(course)
    document = tomlkit.parse(before := read_text(path))
    for table in tables_by_assignment(document):
        if change.old in table:
            value = table.item(change.old) if hasattr(table, "item") else table[change.old]
            del table[change.old]
            if change.new not in table:
                table[change.new] = value
    listed = document.get("notebooks", {}).get(change.new, []) if change.with_notebook else []
    for number, notebook in enumerate(listed):
        if notebook.removesuffix(".ipynb") == change.old:
            listed[number] = change.new
    if (after := tomlkit.dumps(document)) != before:
        save_settings(path, after)


def _read_json(path: Path) -> dict[str, list[str]]:
    """Whoever reads a damaged file reports it."""
    try:
        return dict(json.loads(path.read_bytes()))
    except (FileNotFoundError, NotADirectoryError, ValueError, TypeError):
        return {}


def _rewrite(path: Path, before: object, after: object) -> None:
    if after != before:
        write_whole(path, json.dumps(after, indent=1), durable=True)


def _remove(path: Path) -> None:
    with contextlib.suppress(FileNotFoundError):
        shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()


def _remove_drafts(path: Path) -> None:
    for name in filter(re.compile(_DRAFT.format(re.escape(path.name))).fullmatch, entries_of(path.parent)):
        _remove(path.with_name(name))


def _remove_empty_parents(course: Course, path: Path, old: str) -> None:
    """Up to the one that has the old name."""
    parents = [parent for parent in path.parents if not course.root.is_relative_to(parent)]
    named = [number for number, parent in enumerate(parents, 1) if parent.name == old]
    with contextlib.suppress(OSError):
        for parent in parents[: min(named, default=0)]:
            parent.rmdir()

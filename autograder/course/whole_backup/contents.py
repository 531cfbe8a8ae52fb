"""What a backup holds, and by which names: everything in the course or reached from it, but a few things.

A copy has all of it inside its own folder, so that it can never write to the original's.
"""

import os
import stat
from itertools import count
from pathlib import Path
from urllib.parse import quote

from autograder.course.whole_backup import last
from autograder.course.whole_backup.archive import is_a_backup
from autograder.errors import CourseError
from autograder.gradebook.connection import file_of
from autograder.model.versions import digest
from autograder.store import config, journal, places
from autograder.store.course import Course

# In a copy, it holds the folders outside the course that links led to.
LINKED = ".linked"
# Where a link leads that was not followed. No such file exists.
NOWHERE = ".not-in-the-backup"
STEPS = [place for place in places.PLACES if place.step]
_STEP_SLOT = "{nbgrader_step}/"
_TOOLS = {".git", "lost+found", ".hypothesis", ".mypy_cache", ".pytest_cache", ".ruff_cache", "node_modules"}
# A folder with one of these is a virtual environment or a cache.
_SIGNS_OF_TOOLS = ("pyvenv.cfg", "conda-meta", "CACHEDIR.TAG")


class Contents:
    """Its paths have no links in them."""

    def __init__(self, course: Course, destination: Path | None) -> None:
        self._course, self._root, self._destination = course, course.root.resolve(), destination
        # The folders to go through, and the name of each in a copy. Links add more as they are found.
        self.folders = {self._root: "."}
        self.options: dict[str, str] = {}
        # Links and special files that a copy will lack.
        self.not_followed: set[str] = set()
        kept = [place for place in places.PLACES if not place.is_derived and place != places.BACKUPS]
        self._ours = {place.at(course).resolve() for place in kept}
        of_students = (place for place in kept if place.has(course, places.STUDENT))
        self._students = {place.at(course).resolve() for place in of_students}
        self._left_out = self._derived() | {str(self._root / n) for n in (last.FILE_NAME, journal.FILE_NAME)}
        self._find_steps()
        for top in (place.at(course) for place in kept if not place.step):
            if top.parent == course.root and top.is_dir() and not self.name_of(top.resolve()):
                self._add(top.resolve(), top.name)
        self.gradebook = self._find_gradebook()
        self._find_other_options()

    def name_of(self, path: Path) -> str | None:
        """None if it is in none of the folders."""
        for above in (path, *path.parents):
            if above in self.folders:
                return str(self.folders[above] / path.relative_to(above))
        return None

    def leaves_out(self, folder: Path, name: str, about: os.stat_result) -> bool:
        if name == "__pycache__" or (path := f"{folder}/{name}") in self._left_out:
            return True
        if stat.S_ISREG(about.st_mode) and name.endswith(".lock") and not about.st_size:
            return folder in (self._root, places.SITE.at(self._course).resolve())
        # Work and masters are kept exactly, or their results would be out of date.
        if self._is_in(self._ours, folder):
            return False
        if name in _TOOLS or any(Path(path, sign).exists() for sign in _SIGNS_OF_TOOLS):
            return not any(ours.is_relative_to(path) for ours in self._ours)
        return stat.S_ISREG(about.st_mode) and is_a_backup(path)

    def follow(self, link: Path) -> str | Path | None:
        """The name in a copy that it leads to, or a file to take in its place, or None to leave it out."""
        target = Path(os.path.realpath(link))
        if str(target) in self._left_out:
            return None
        if name := self.name_of(target):
            return None if name == self.name_of(link) and target != link else name
        # The grader does not follow a student's link, which could lead to anything.
        if not self._is_in(self._students, link.parent):
            if target.is_file():
                return target
            if (
                target.is_dir()
                and not self._root.is_relative_to(target)
                and not self._has_destination(target)
            ):
                return self._add(target, f"{LINKED}/{digest({'': bytes(target)})[:8]}-{target.name}")
        self.not_followed.add(self._course.shown(link))
        return NOWHERE

    def _is_in(self, tops: set[Path], folder: Path) -> bool:
        path = f"{folder}/"
        return folder != self._root and any(path.startswith(f"{top}/") for top in tops)

    def _has_destination(self, folder: Path) -> bool:
        return bool(self._destination and self._destination.is_relative_to(folder))

    def _add(self, folder: Path, name: str) -> str:
        if self._root.is_relative_to(folder):
            raise self._tangled()
        self.folders[folder] = name
        return name

    def _derived(self) -> set[str]:
        derived = [place for place in places.PLACES if place.is_derived]
        paths = [found.path for place in (*derived, places.BACKUPS) for found in place.find(self._course)]
        return {str(path.parent.resolve() / path.name) for path in paths}

    def _find_steps(self) -> None:
        """nbgrader's folders, such as submitted/."""
        settings = self._course.config
        head, slot, rest = settings.directory["directory_structure"].partition(_STEP_SLOT)
        is_usual = bool(slot) and "{" not in head
        self._pin("CourseDirectory.directory_structure", slot + rest if is_usual else head + slot + rest)
        for place in STEPS:
            usual = config.DEFAULTS.get(option := f"{place.step}_directory", "solutions")
            name = settings.get("CourseDirectory", option, usual)
            if is_usual:
                written = self._root / (head + name)
                is_a_link = written.parent == self._root and written.is_symlink()
                name = self.name_of(folder := written.resolve()) or self._add(
                    folder, written.name if is_a_link else self._free(usual)
                )
            elif any(Path(each).is_absolute() or ".." in each for each in (head + slot + rest, name)):
                raise self._tangled()
            self._pin(f"CourseDirectory.{option}", name, is_needed=name != usual)

    def _find_gradebook(self) -> str:
        name, usual = None, "gradebook.db"
        if file := file_of(self._course):
            self._left_out |= {f"{file.resolve()}{ending}" for ending in ("", "-journal", "-wal", "-shm")}
            name = usual if file == self._course.root / usual else self.name_of(file.resolve())
        name = name or self._free("gradebook", ".db")
        self._pin("CourseDirectory.db_url", f"sqlite:///{quote(name, safe='/ ')}", is_needed=name != usual)
        return name

    def _find_other_options(self) -> None:
        """An exchange outside the course may serve many courses, so a copy gets an empty one of its own."""
        self._pin("CourseDirectory.root", ".")
        # The gradebook knows the course by this name.
        self._pin("CourseDirectory.course_id", self._course.id, self._course.id != self._course.settings.id)
        for option, usual in (("Exchange.root", "exchange"), ("NbGrader.logfile", "nbgrader.log")):
            if path := self._course.config.get(*option.split(".")):
                self._pin(option, self.name_of((self._root / path).resolve()) or self._free(usual))

    def _pin(self, option: str, value: str, is_needed: bool = False) -> None:
        """Also where it is right already, since the configuration may work it out otherwise elsewhere."""
        if is_needed or self._course.config.get(*option.split(".")):
            self.options[option] = value

    def _free(self, stem: str, suffix: str = "") -> str:
        names = (f"{stem}-{number}{suffix}" if number > 1 else stem + suffix for number in count(1))
        return next(name for name in names if not os.path.lexists(self._root / name))

    def _tangled(self) -> CourseError:
        return CourseError(
            "This course's work is in folders that cannot be told from those around them, so it cannot be "
            f"backed up. In {config.FILE_NAME}, give each step, such as submitted, a folder of its own."
        )

"""Every place in a course that holds a fact about a student or an assignment.

Renaming, erasing and keeping things from git are built on this list, so a module takes its paths from here.
gradebook/places.py does the same for the gradebook's tables.
"""

import os
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path, PurePath
from typing import NamedTuple, Protocol

from autograder.store.config import CourseConfig

STUDENT, ASSIGNMENT = "{student}", "{assignment}"
_SLOT = re.compile(r"\{(student|assignment|rest)\}")


class HasPlaces(Protocol):
    """A `Course`, which takes its own paths from this list."""

    @property
    def root(self) -> Path: ...

    @property
    def config(self) -> CourseConfig: ...


class Found(NamedTuple):
    path: Path
    # What stands in each slot of the place's pattern.
    names: dict[str, str]


@dataclass(frozen=True)
class Place:
    # From the course's folder. For one of nbgrader's `step`s it comes from `directory_structure` instead.
    pattern: str = ""
    step: str = ""
    # It says nothing about any student, so git may take it.
    is_teaching: bool = False
    # It is made from the other places, so it is deleted when a name in it changes.
    is_derived: bool = False
    # A glob for our files in here that are named after a notebook, {}. Students' own are never renamed.
    of_notebook: str = ""
    # A regular expression for {rest}: the end of a name, such as a receipt's time or a file's type.
    rest: str = r"[^.]+"

    def at(self, course: HasPlaces, student: str = "", assignment: str = "", rest: str = "") -> Path:
        """Without a name that it needs, this is the folder above: `RETURNED.at(course)` is returned/."""
        names = {"student": student, "assignment": assignment, "rest": rest}
        parts = takewhile(lambda part: all(map(names.get, _SLOT.findall(part))), self.parts(course))
        return course.root.joinpath(*(_SLOT.sub(lambda slot: names[slot[1]], part) for part in parts))

    def parts(self, course: HasPlaces) -> list[str]:
        if not self.step:
            return list(PurePath(self.pattern).parts)
        config = course.config
        step = config.get(
            "CourseDirectory", f"{self.step}_directory", _STEP_FOLDERS.get(self.step, self.step)
        )
        path = config.path(step, "." if self.is_teaching else STUDENT, ASSIGNMENT)
        return list((path.relative_to(config.root) if path.is_relative_to(config.root) else path).parts)

    def of_student(self, course: HasPlaces) -> "Place":
        """As far down as the folder that is all one student's, which may also hold misfiled work."""
        parts = self.parts(course)
        depth = next(number for number, part in enumerate(parts, 1) if STUDENT in part)
        # A student's folder at the top of the course could be named like one of ours.
        is_whole = depth == 1 or ASSIGNMENT in parts[depth - 1]
        return self if is_whole else Place(str(PurePath(*parts[:depth])))

    def has(self, course: HasPlaces, slot: str) -> bool:
        return any(slot in part for part in self.parts(course))

    def find(self, course: HasPlaces, known: Collection[str] = (), **names: str) -> list[Found]:
        """All that exists with these names. The `known` assignments help where one name has both ids."""
        return list(self._search(course.root, self.parts(course), names, known))

    def _search(
        self, folder: Path, parts: list[str], names: dict[str, str], known: Collection[str]
    ) -> Iterator[Found]:
        if not parts:
            yield Found(folder, names)
            return
        part, *below = parts
        is_ambiguous = bool(self.step) and STUDENT in part and ASSIGNMENT in part
        if names.keys() >= set(_SLOT.findall(part)) and not is_ambiguous:
            if os.path.lexists(path := folder / _SLOT.sub(lambda slot: names[slot[1]], part)):
                yield from self._search(path, below, names, known)
            return
        shapes = {"student": r"[^.].*?", "assignment": r"[^.].*?", "rest": self.rest}
        if is_ambiguous:
            shapes["assignment"] = "|".join(map(re.escape, sorted(known, key=len, reverse=True)))
        else:
            shapes |= {slot: re.escape(name) for slot, name in names.items()}
        pieces = _SLOT.split(part)
        shape = "".join(f"(?P<{p}>{shapes[p]})" if n % 2 else re.escape(p) for n, p in enumerate(pieces))
        for entry in entries_of(folder):
            match = re.fullmatch(shape, entry)
            if match and all(names.get(slot, name) == name for slot, name in match.groupdict().items()):
                yield from self._search(folder / entry, below, names | match.groupdict(), known)


def entries_of(folder: Path | str) -> list[str]:
    """Their names, which for a class is much quicker than their paths."""
    try:
        return sorted(os.listdir(folder))  # noqa: PTH208
    except (FileNotFoundError, NotADirectoryError):
        return []


# nbgrader's own default is "solution".
_STEP_FOLDERS = {"solution": "solutions"}

# What is taught.
SOURCE = Place(step="source", is_teaching=True, of_notebook="{}.ipynb")
RELEASE = Place(step="release", is_teaching=True, of_notebook="{}.ipynb")
SOLUTIONS = Place(step="solution", is_teaching=True, of_notebook="{}.ipynb")
CHECKS = Place("autograder/checks/{assignment}", is_teaching=True)
QUIZZES = Place("autograder/quizzes/{assignment}", is_teaching=True)
# ID.json has the text of every release, by "NOTEBOOK/CELL". ID.stamp is what the last was built from.
# ID.cells has the names and ids that the last gave to the cells of a one-file master.
RELEASED = Place(".released/{assignment}.{rest}", is_teaching=True)
CONFLICTS = Place("upgrade-conflicts/{assignment}.md", is_teaching=True)
# It knows each assignment by the name that it was shipped under.
ORIGIN = Place("autograder/origin.json", is_teaching=True)
FORMER_NAMES = Place("autograder/renamed.json", is_teaching=True)
# Its tables `settings.BY_ASSIGNMENT` have assignments as keys.
SETTINGS = Place("course.toml", is_teaching=True)

# What students fetch, and our notes on it, such as that it is closed.
HANDED_OUT = Place("handed-out/{assignment}", of_notebook="{}.ipynb")
HANDOUT_NOTES = Place("handed-out/.{assignment}.{rest}")

# Students' work, and what was made of it.
RECEIVED = Place("received/{student}/{student}+{assignment}+{rest}", rest=r"\d{4}-?\d\d-?\d\d[T ].*")
SUBMITTED = Place(step="submitted")
SUPERSEDED = Place("superseded/{student}/{assignment}")
AUTOGRADED = Place(step="autograded", of_notebook="{}.ipynb")
# In there: what the cells showed in a run with no hidden test, by notebook.
REHEARSAL_FILE = "rehearsal.json"
FEEDBACK = Place(step="feedback", of_notebook="{}.html")
RETURNED = Place("returned/{student}/{assignment}", of_notebook="**/{}.html")

# Every quiz paper that has been made, with its keys, and how each student's practice is going.
PAPERS = Place("quiz-papers/{student}/{assignment}.json")
SPARE_PAPERS = Place("quiz-papers/.spares/{assignment}.json")
PRACTICE = Place("practice/{student}/{assignment}.json")

# Tables with the columns `assignment`, and `student` or `student_id`. `nbgrader export` writes the last.
EXTENSIONS = Place("extensions.csv")
SCORE_CHANGES = Place("score-changes.csv")
GRADES = Place("grades.csv")
TABLES = (EXTENSIONS, SCORE_CHANGES, GRADES)

# Links and sign-ins, which store/links.py keeps.
SITE = Place(".site")
CHANGED_IDS = Place(".site/changed-ids.json")
# Copies of the gradebook, and in replaced/ each one that a copy has replaced.
BACKUPS = Place("gradebook-backups")

CACHE = Place(".bvkit-cache", is_derived=True)
REPORT = Place("report.html", is_derived=True)
SIMILAR_REPORT = Place("report-similar.html", is_derived=True)
FEEDBACK_ZIP = Place("feedback/{assignment}-{rest}.zip", is_derived=True, rest="canvas|moodle")
# What `bvkit quiz` writes to be printed or uploaded.
QUIZ_FILES = Place("quiz-files/{assignment}", is_derived=True)
BUNDLE = Place("bundles/{assignment}-gradescope.zip", is_derived=True)

# A rename or an erasure that is under way. See journal.py.
UNDER_WAY = Place(".changing-{rest}", rest="[a-z]+")

PLACES = [place for place in list(globals().values()) if isinstance(place, Place)]


def orphans(course: HasPlaces) -> set[str]:
    """The assignments that were released or handed out, and whose master's folder has gone."""
    names = {found.names["assignment"] for place in (RELEASE, HANDED_OUT) for found in place.find(course)}
    return {name for name in names if not SOURCE.at(course, assignment=name).exists()}

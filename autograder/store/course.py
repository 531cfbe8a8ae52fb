"""A course folder: where everything is, in nbgrader's default layout."""

import contextlib
import json
import os
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from filelock import FileLock, Timeout

from autograder.errors import CourseError
from autograder.files import read_folder
from autograder.model.assignment import SELF_CHECK_FILE, Assignment
from autograder.model.results import Result
from autograder.store.settings import FILE_NAME, Settings, read_settings

RESULT_FILE = "result.json"


@dataclass(frozen=True)
class Course:
    root: Path

    @classmethod
    def around(cls, folder: Path) -> "Course":
        """The course that `folder` is, or is in."""
        folder = folder.resolve()
        for root in (folder, *folder.parents):
            if (root / FILE_NAME).is_file():
                return cls(root)
        raise CourseError(
            f"{folder} is not in a course: there is no {FILE_NAME}. "
            "Change to your course's folder, or make one with `bvkit init DIR`."
        )

    @cached_property
    def settings(self) -> Settings:
        return read_settings(self.root / FILE_NAME)

    @property
    def gradebook(self) -> Path:
        return self.root / "gradebook.db"

    def assignment_ids(self, only: str | None = None) -> list[str]:
        """Every assignment, or just `only` once it is known to exist."""
        folders = sorted((self.root / "source").glob("[!.]*/"))
        known = [folder.name for folder in folders if self.master(folder.name).is_file()]
        if only is None:
            return known
        if (only := only.rstrip("/")) not in known:
            raise CourseError(
                f"There is no source/{only}/{only}.ipynb. The assignments are: {', '.join(known) or 'none'}."
            )
        return [only]

    def master(self, assignment_id: str) -> Path:
        return self.root / "source" / assignment_id / f"{assignment_id}.ipynb"

    def checks(self, assignment_id: str) -> Path:
        return self.root / "autograder" / "checks" / assignment_id

    def release(self, assignment_id: str) -> Path:
        return self.root / "release" / assignment_id

    def solutions(self, assignment_id: str) -> Path:
        return self.root / "solutions" / assignment_id

    def submitted(self, student: str, assignment_id: str) -> Path:
        return self.root / "submitted" / student / assignment_id

    def autograded(self, student: str, assignment_id: str) -> Path:
        return self.root / "autograded" / student / assignment_id

    def feedback(self, student: str, assignment_id: str) -> Path:
        return self.root / "feedback" / student / assignment_id

    def submitters(self, assignment_id: str, among: Iterable[str] | None = None) -> list[str]:
        students = {folder.name for folder in (self.root / "submitted").glob("[!.]*")}
        if among is not None:
            students.intersection_update(among)
        return sorted(s for s in students if os.path.lexists(self.submitted(s, assignment_id)))

    def submitted_ids(self, only: str | None, students: Iterable[str] = ()) -> list[str]:
        """`only`, or every assignment that has a submission. Each of `students` must have made one."""
        submitters = {name: self.submitters(name) for name in self.assignment_ids(only)}
        for student in students:
            if not any(student in names for names in submitters.values()):
                raise CourseError(f"There is no submitted/{student}/{only or 'ID'}. Check the student's id.")
        return [name for name, names in submitters.items() if names or only]

    @contextlib.contextmanager
    def lock(self) -> Iterator[None]:
        """Held while submissions or results change. Its holder may take it again."""
        lock = FileLock(self.root / ".grading.lock", is_singleton=True)
        try:
            lock.acquire(timeout=1)
        except Timeout:
            print("Waiting for another grader in this course to finish.", file=sys.stderr)
            lock.acquire()
        try:
            yield
        finally:
            lock.release()

    def result(self, student: str, assignment_id: str) -> Result | None:
        """The result that is in the gradebook. A damaged one counts as none, so it is graded again."""
        try:
            return Result.model_validate_json(
                (self.autograded(student, assignment_id) / RESULT_FILE).read_bytes()
            )
        except (FileNotFoundError, ValueError):
            return None

    def assignment(self, assignment_id: str) -> Assignment:
        (assignment_id,) = self.assignment_ids(assignment_id)
        master = self.master(assignment_id)
        try:
            notebook = json.loads(master.read_bytes())
        except ValueError as error:
            raise CourseError(f"{master} is not a readable notebook: {error}") from None
        # Another notebook beside the master is most likely a copy of it, with the solutions in.
        files = {n: c for n, c in read_folder(master.parent).items() if ".ipynb" not in n.lower()}
        if (recorded := self.release(assignment_id) / SELF_CHECK_FILE).is_file():
            files[SELF_CHECK_FILE] = recorded.read_bytes()
        checks = read_folder(self.checks(assignment_id))
        if "checks.py" not in checks:
            raise CourseError(f"{assignment_id} has no checks. Write {self.checks(assignment_id)}/checks.py.")
        return Assignment(
            assignment_id, {assignment_id: notebook}, files, checks, self.settings.seed, self.settings.limits
        )

"""A course folder: where everything is, in the layout that its nbgrader_config.py gives."""

import contextlib
import copy
import getpass
import os
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from traitlets.config import Config

from autograder.errors import CourseError
from autograder.files import read_folder
from autograder.model.assignment import SELF_CHECK_FILE, Assignment
from autograder.model.history import Actor
from autograder.model.results import Result
from autograder.store import locks, places
from autograder.store.config import CourseConfig, read_config
from autograder.store.former_names import former_names
from autograder.store.journal import finish_changes
from autograder.store.masters import SUFFIX, Masters, choose_masters, notebooks_among, text_masters
from autograder.store.ordinary import has_own_delimiters, read_options, with_header_and_footer
from autograder.store.places import entries_of
from autograder.store.plain.expand import expanded
from autograder.store.plain.text import TEXT_SUFFIXES, is_text_notebook
from autograder.store.released_text import released_text, released_wordings
from autograder.store.settings import FILE_NAME, Settings, read_settings
from autograder.submission.files import Submission, read_submission

RESULT_FILE = "result.json"
# Stands for a name in a path that is given to `names_in`.
ANY = "\0"


@dataclass(frozen=True)
class Course:
    root: Path
    # What nbgrader is running with, if it is the caller. Otherwise the course's own file is read.
    given_config: Config | None = field(default=None, compare=False, repr=False)
    # Whoever is asking, for the history. With None it is the account that runs this process.
    given_actor: Actor | None = field(default=None, compare=False, repr=False)
    # By assignment: all that it was last made from, and what that gave. Its copies share this.
    _made: dict[str, tuple[object, Assignment]] = field(
        default_factory=dict, init=False, compare=False, repr=False
    )

    @classmethod
    def around(cls, folder: Path) -> "Course":
        """The course that `folder` is, or is in."""
        folder = folder.resolve()
        for root in (folder, *folder.parents):
            if (root / FILE_NAME).is_file():
                finish_changes(root)
                return cls(root)
        raise CourseError(
            f"{folder} is not in a course: there is no {FILE_NAME}. "
            "Change to your course's folder, or make one with `bvkit init DIR`."
        )

    @property
    def actor(self) -> Actor:
        return self.given_actor or Actor(_account())

    def acting(self, by: str = "", why: str | None = None) -> "Course":
        """The same course, in the hands of this person or with this reason."""
        # Unlike `replace`, a copy keeps the settings that have been read.
        course, actor = copy.copy(self), Actor(by) if by and why is not None else self.actor
        vars(course)["given_actor"] = Actor(by or actor.by, actor.why if why is None else why)
        return course

    @cached_property
    def config(self) -> CourseConfig:
        if self.given_config is None:
            return read_config(self.root)
        return CourseConfig(self.root, self.given_config)

    @cached_property
    def settings(self) -> Settings:
        settings = read_settings(self.root / FILE_NAME)
        known = [name for name in names_in(self.source(ANY)) if self.source(name).is_dir()]
        for heading, table in settings.by_assignment().items():
            if unknown := sorted(set(table) - set(known)):
                raise CourseError(
                    f"{self.root / FILE_NAME}: [{heading}] names {unknown[0]}, which is not in "
                    f"{self.config.directory['source_directory']}/. "
                    f"The assignments are: {', '.join(known) or 'none'}."
                )
        return settings

    @property
    def id(self) -> str:
        """The course's name in the gradebook and the exchange."""
        return self.config.directory["course_id"] or self.settings.id

    def nbgrader_config(self) -> Config:
        """For nbgrader's own classes to work on this course, without bvkit's routes."""
        config = copy.deepcopy(self.config.traitlets)
        config.CourseDirectory.update(root=str(self.root), db_url=self.config.db_url, course_id=self.id)
        return config

    def source(self, assignment_id: str) -> Path:
        return self._path("source", ".", assignment_id)

    def master(self, assignment_id: str) -> Path:
        """The notebook that is named after its assignment. There may be others, or none of this name."""
        paths = [self.source(assignment_id) / (assignment_id + each) for each in (SUFFIX, *TEXT_SUFFIXES)]
        return next((path for path in paths if _is_a_notebook(path)), paths[0])

    def has_checks(self, assignment_id: str) -> bool:
        """Whether hidden checks judge it, from checks.py or from the master's examples."""
        if self.checks(assignment_id).exists():
            return True
        try:
            return bool(self._as_written(assignment_id).checks)
        except CourseError:
            # A release shows it, even while the master is faulty.
            return (self.release(assignment_id) / SELF_CHECK_FILE).is_file()

    def checks(self, assignment_id: str) -> Path:
        return places.CHECKS.at(self, assignment=assignment_id)

    def release(self, assignment_id: str) -> Path:
        return self._path("release", ".", assignment_id)

    def solutions(self, assignment_id: str) -> Path:
        step = self.config.get("CourseDirectory", "solution_directory", "solutions")
        return self.config.path(step, ".", assignment_id)

    def submitted(self, student: str, assignment_id: str) -> Path:
        return self._path("submitted", student, assignment_id)

    def autograded(self, student: str, assignment_id: str) -> Path:
        return self._path("autograded", student, assignment_id)

    def feedback(self, student: str, assignment_id: str) -> Path:
        return self._path("feedback", student, assignment_id)

    def shown(self, path: Path) -> str:
        """A path as messages give it."""
        return os.path.relpath(path, self.root)

    def assignment_ids(self, only: str | None = None) -> list[str]:
        """Every assignment, or just `only` once it is known to exist."""
        known = [name for name in names_in(self.source(ANY)) if self._has_a_notebook(name)]
        known = [name for name in known if not self.config.ignores(name)]
        if only is None:
            return known
        if (only := only.rstrip("/")) not in known:
            raise CourseError(
                f"There is no notebook in {self.shown(self.source(only))}. "
                f"The assignments are: {', '.join(known) or 'none'}."
            )
        return [only]

    def _has_a_notebook(self, assignment_id: str) -> bool:
        folder = self.source(assignment_id)
        return any(folder.glob(f"*{SUFFIX}")) or any(map(_is_a_notebook, folder.glob("*")))

    def assignment(self, assignment_id: str) -> Assignment:
        assignment = self._read_assignment(assignment_id)
        release = self.release(assignment.id)
        withheld = [path for path in assignment.files if release.is_dir() and not (release / path).exists()]
        return replace(assignment, withheld=tuple(withheld)) if withheld else assignment

    def _read_assignment(self, assignment_id: str) -> Assignment:
        (assignment_id,) = self.assignment_ids(assignment_id)
        assignment = self._as_written(assignment_id)
        notebooks, files = assignment.notebooks, assignment.files
        options = read_options(self.config, assignment_id, self.source(assignment_id))
        if not assignment.runs_whole and not has_own_delimiters(notebooks, options):
            return assignment
        return replace(
            assignment,
            notebooks={name: with_header_and_footer(nb, self.config) for name, nb in notebooks.items()},
            files=self._hidden_files(assignment_id) | files,
            options=options,
        )

    def _as_written(self, assignment_id: str) -> Assignment:
        """Its files are read each time, and parsed only if they have changed. One hand-in asks six times."""
        checks, source = self._read_checks(assignment_id), self._read_source(assignment_id)
        release = self.release(assignment_id)
        has_recorded = (release / SELF_CHECK_FILE).is_file()
        recorded = {SELF_CHECK_FILE: (release / SELF_CHECK_FILE).read_bytes()} if has_recorded else {}
        released, former = released_text(self.root, release), former_names(self).get(assignment_id, ())
        worded = released_wordings(self.root, assignment_id)
        made_from = checks, source, recorded, released, worded, former, entries_of(release)
        if (last := self._made.get(assignment_id)) and last[0] == made_from:
            return last[1]
        masters = self._masters(assignment_id, source, bool(checks))
        notebooks, checks, worded = expanded(masters.notebooks, masters.sources, checks, worded)
        if checks and "checks.py" not in checks:
            raise self._no_checks(assignment_id)
        no_data = notebooks_among(source, assignment_id, self.settings.notebooks.get(assignment_id))
        files = {path: source[path] for path in source if path not in no_data} | (recorded if checks else {})
        # Its self-checks would be taken for its tests, and students can see those.
        if not checks and any(b"bvhelper" in source.get(name + SUFFIX, b"") for name in notebooks):
            raise self._no_checks(assignment_id)
        seed, limits = self.settings.seed, self.settings.limits
        assignment = Assignment(
            assignment_id,
            notebooks,
            files,
            checks,
            seed,
            limits,
            released_text=released,
            former_ids=former,
            wordings=worded,
        )
        self._made[assignment_id] = made_from, assignment
        return assignment

    def left_out(self, assignment_id: str) -> dict[str, str]:
        """Why each notebook in the assignment's folder that is no part of it was left out, by path."""
        has_checks = bool(self._read_checks(assignment_id))
        return self._masters(assignment_id, self._read_source(assignment_id), has_checks).left_out

    def text_masters(self, assignment_id: str) -> list[str]:
        """The paths of its text notebooks, with any copies of them."""
        return text_masters(
            self._read_source(assignment_id), assignment_id, self.settings.notebooks.get(assignment_id)
        )

    def submitters(self, assignment_id: str, among: Iterable[str] | None = None) -> list[str]:
        return sorted(
            set(names_in(self.submitted(ANY, assignment_id), among)) - self.config.excluded_students
        )

    def submission(self, student: str, assignment_id: str) -> Submission:
        submission = read_submission(self.submitted(student, assignment_id), self.settings.zone)
        submission.files = self._without_ignored(submission.files)
        return submission

    def has_new_work(self, assignment_id: str) -> bool:
        """A quick guess, which is good only for starting the engine early."""
        for student in self.submitters(assignment_id):
            try:
                graded = (self.autograded(student, assignment_id) / RESULT_FILE).stat().st_mtime
                if self.submitted(student, assignment_id).lstat().st_mtime > graded:
                    return True
            except OSError:
                return True
        return False

    def result(self, student: str, assignment_id: str) -> Result | None:
        """The stored result. A damaged one counts as none, so it is graded again."""
        try:
            return Result.model_validate_json(
                (self.autograded(student, assignment_id) / RESULT_FILE).read_bytes()
            )
        except (FileNotFoundError, NotADirectoryError, ValueError):
            return None

    def lock(
        self, assignment_id: str | None = None, students: Collection[str] | None = None
    ) -> contextlib.AbstractContextManager[None]:
        """Held while changing these students' results, or the assignment, or with no arguments anything.

        Others may wait for it, so never hold it while students' code runs.
        """
        return locks.locked(self.root, locks.spans_of(assignment_id, students))

    def handing_in(self, student: str | None = None) -> contextlib.AbstractContextManager[None]:
        """Held while changing what this student, or anyone, has handed in. Take any `lock` before it."""
        return locks.locked(self.root, [locks.handing_in(student)])

    def _path(self, step: str, student: str, assignment_id: str) -> Path:
        return self.config.path(self.config.directory[f"{step}_directory"], student, assignment_id)

    def _read_checks(self, assignment_id: str) -> dict[str, bytes]:
        return read_folder(self.checks(assignment_id))

    def _no_checks(self, assignment_id: str) -> CourseError:
        return CourseError(f"{assignment_id} has no checks. Write {self.checks(assignment_id)}/checks.py.")

    def _read_source(self, assignment_id: str) -> dict[str, bytes]:
        return self._without_ignored(read_folder(self.source(assignment_id)))

    def _hidden_files(self, assignment_id: str) -> dict[str, bytes]:
        """nbgrader's tests may use them."""
        files: dict[str, bytes] = {}
        for path in self.source(assignment_id).glob(".*"):
            # These two belong to tools, and change on their own.
            if path.name not in (".DS_Store", ".git"):
                inside = read_folder(path).items() if path.is_dir() else [("", path.read_bytes())]
                files |= {f"{path.name}/{name}".rstrip("/"): content for name, content in inside}
        return {
            path: data for path, data in self._without_ignored(files).items() if SUFFIX not in path.lower()
        }

    def _without_ignored(self, files: dict[str, bytes]) -> dict[str, bytes]:
        return {path: content for path, content in files.items() if not self.config.ignores(path)}

    def _masters(self, assignment_id: str, source: dict[str, bytes], has_checks: bool) -> Masters:
        folder, listed = self.source(assignment_id), self.settings.notebooks.get(assignment_id)
        masters = choose_masters(
            folder,
            notebooks_among(source, assignment_id, listed),
            assignment_id,
            has_checks,
            released={path.stem for path in self.release(assignment_id).glob(f"*{SUFFIX}")},
            listed=listed,
        )
        if not masters.notebooks:
            raise CourseError(f"Every notebook in {folder} is ignored. Mend CourseDirectory.ignore.")
        return masters


def _is_a_notebook(path: Path) -> bool:
    if path.suffix in TEXT_SUFFIXES and path.is_file():
        return is_text_notebook(path.name, path.read_bytes(), path.parent.name)
    return path.suffix == SUFFIX and path.exists()


def names_in(pattern: Path, among: Iterable[str] | None = None) -> list[str]:
    """The names that give an existing path when put in place of ANY. Hidden ones are left out."""
    before, found, after = str(pattern).partition(ANY)
    if not found:
        raise CourseError("CourseDirectory.directory_structure needs {student_id} and {assignment_id}.")
    folder, _, prefix = before.rpartition("/")
    suffix = after.partition("/")[0]
    names = {entry.removeprefix(prefix).removesuffix(suffix) for entry in entries_of(folder or ".")}
    if among is not None:
        names.intersection_update(among)
    return sorted(n for n in names if n[:1] not in ("", ".") and os.path.lexists(before + n + after))


def _account() -> str:
    try:
        return os.environ.get("SUDO_USER") or getpass.getuser()
    except (KeyError, OSError):
        # A container may run under a number that has no name.
        return f"account {os.getuid()}"

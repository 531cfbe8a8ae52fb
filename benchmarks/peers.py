"""Stock nbgrader and Otter, set up with the same notebooks and checks, and timed on a sample of the class."""

import json
import py_compile
import shutil
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import nbformat
from courses import Class, new_folder
from nbgrader.api import Gradebook
from timing import HERE, Command, Run, run, script

from autograder.files import write_files
from autograder.model.assignment import Assignment
from autograder.model.cells import SELF_CHECK_PREFIX
from autograder.store.course import Course
from autograder.submission.code import definitions_only, statements

_HIDDEN_TEST = """\
### BEGIN HIDDEN TESTS
from peer_checks import require_right
require_right("{name}", {name})
### END HIDDEN TESTS"""
_OTTER_TEST = """\
from otter.test_files import test_case
from peer_checks import require_right

OK_FORMAT = False
name = "{name}"

@test_case(hidden=True)
def test_answer({name}):
    require_right(name, {name})
"""


@dataclass(frozen=True)
class Pace:
    """A run on a few students, and what each further student adds once start-up is over."""

    run: Run
    students: int
    seconds_each: float

    @classmethod
    def of(cls, done: Run, outputs: Iterable[Path], processes: int = 1) -> "Pace":
        """Each student leaves one of `outputs`. All before a process's first counts as start-up."""
        ends = sorted(path.stat().st_mtime for path in outputs)
        return cls(done, len(ends), (ends[-1] - ends[processes - 1]) / (len(ends) - processes))

    def seconds_for(self, size: int) -> float:
        return self.run.seconds + (size - self.students) * self.seconds_each


@cache
def stock_course(group: Class) -> Path:
    """A plain nbgrader course, in which hidden tests take the place of the self-checks."""
    assignment, course = group.course.assignment(group.id), Course(new_folder())
    notebook = nbformat.read(group.course.master(group.id), as_version=4)
    for cell, raw in zip(assignment.cells, notebook.cells, strict=True):
        if cell.kind == "selfcheck":
            raw.source = _HIDDEN_TEST.format(name=cell.checked_answer)
    write_files(course.master(group.id).parent, _handed_out(group))
    nbformat.write(notebook, course.master(group.id))
    run(course.root, ["nbgrader", "generate_assignment", group.id])
    return course.root


def with_checks(group: Class, command: Command) -> Command:
    """The command, with the assignment's checks where its kernels can import them."""
    return ["env", f"PYTHONPATH={_checks_folder(group)}", *command]


@cache
def stock(group: Class, each: int, processes: int) -> Pace:
    students = group.sample(each * processes)
    course = Course(group.fresh(students, stock_course(group)))
    commands = []
    for share in range(processes):
        others = ",".join(set(students) - set(students[share::processes]))
        command = ["nbgrader", "autograde", group.id, f"--CourseDirectory.student_id_exclude={others}"]
        commands.append(with_checks(group, command))
    done = run(course.root, *commands)
    for student in students:
        right = full_marks(course.root, group.id, student)
        group.require_agreement("nbgrader", student, right, follows_through=False)
    return Pace.of(done, (course.autograded(s, group.id) / f"{group.id}.ipynb" for s in students), processes)


def stock_feedback(group: Class, each: int) -> Pace:
    root = stock(group, each, 1).run.folder
    return Pace.of(run(root, ["nbgrader", "generate_feedback", group.id]), root.glob("feedback/*/*/*.html"))


def full_marks(root: Path, assignment_id: str, student: str) -> set[str]:
    """The exercises for which the student has full marks in the gradebook."""
    with Gradebook(f"sqlite:///{root / 'gradebook.db'}") as gradebook:
        grades = gradebook.find_submission_notebook(assignment_id, assignment_id, student).grades
        return {g.name.removeprefix(SELF_CHECK_PREFIX) for g in grades if g.auto_score == g.max_score}


def otter(group: Class, each: int, processes: int, skip_experiments: bool) -> Pace:
    assignment, students = group.course.assignment(group.id), group.sample(each * processes)
    course = Course(group.fresh(students, new_folder()))
    with zipfile.ZipFile(bundle := course.root / "autograder.zip", "w") as files:
        for name in assignment.solutions:
            files.writestr(f"tests/{name}.py", _OTTER_TEST.format(name=name))
        for name, content in _handed_out(group).items():
            files.writestr(f"files/{name}", content)
    skipped = {cell.id for cell in assignment.of_kind("selfcheck")}
    skipped |= _experiments(assignment) if skip_experiments else set()
    paths = [course.submitted(student, group.id) / f"{group.id}.ipynb" for student in students]
    for path in paths:
        notebook = nbformat.read(path, as_version=4)
        for cell in notebook.cells:
            if cell.id in skipped:
                cell.metadata.tags = ["otter_ignore"]
        nbformat.write(notebook, path)
    shares = (script("otter_batch.py", bundle, *paths[share::processes]) for share in range(processes))
    done = run(course.root, *(with_checks(group, command) for command in shares))
    outputs = {student: course.submitted(student, group.id) / "right.json" for student in students}
    for student, path in outputs.items():
        group.require_agreement("Otter", student, set(json.loads(path.read_bytes())), follows_through=False)
    return Pace.of(done, outputs.values(), processes)


def _experiments(assignment: Assignment) -> set[str]:
    """The supplied cells that do more than define things, apart from the set-up cell."""
    return {
        cell.id
        for cell in assignment.of_kind("supplied")[1:]
        if len(statements(definitions_only(cell.source)) or ()) < len(statements(cell.source) or ())
    }


def _handed_out(group: Class) -> dict[str, bytes]:
    files = group.course.release(group.id).iterdir()
    return {path.name: path.read_bytes() for path in files if path.suffix != ".ipynb"}


@cache
def _checks_folder(group: Class) -> Path:
    folder = new_folder()
    py_compile.compile(shutil.copy(HERE / "peer_checks.py", folder))
    py_compile.compile(
        str(shutil.copy(group.course.checks(group.id) / "checks.py", folder / "hidden_checks.py"))
    )
    return folder

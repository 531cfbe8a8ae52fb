"""Scratch courses with simulated classes. Each timed run gets a copy that holds no result."""

import json
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from timing import Run, run

from autograder.course.simulate import simulate_class
from autograder.course.starting.create import create_course
from autograder.store.course import Course
from autograder.submission.code import reached_from


@dataclass(frozen=True, eq=False)
class Class:
    id: str
    # Released and submitted to, and never graded.
    course: Course
    # The exercises that each student was made to get wrong.
    wrong: dict[str, set[str]]

    @property
    def students(self) -> list[str]:
        return list(self.wrong)

    def sample(self, size: int) -> list[str]:
        """Students for a peer, evenly spaced from the weakest to the best.

        Unfinished notebooks run soonest, so the spacing starts early enough to include one. An answer that
        calls a wrong function can loop for ever, and one such wait would swamp a small sample.
        """
        ranked = sorted(self.wrong, key=lambda student: -len(self.wrong[student]))
        chosen: list[str] = []
        for place in range(size):
            start = int((place + 0.2) * len(ranked) / size)
            free = (student for student in ranked[start:] + ranked[:start] if student not in chosen)
            chosen.append(next(s for s in free if not any(c & self.wrong[s] for c in self.calls(s).values())))
        return sorted(chosen)

    def calls(self, student: str) -> dict[str, set[str]]:
        """For each of the student's answers, the other exercises that it calls."""
        notebook = json.loads((self.course.submitted(student, self.id) / f"{self.id}.ipynb").read_bytes())
        sources = {cell["id"]: "".join(cell["source"]) for cell in notebook["cells"]}
        answers = {cell.name: sources[cell.id] for cell in self.course.assignment(self.id).of_kind("answer")}
        return {name: reached_from(name, answers.values()) & set(answers) for name in answers}

    def require_agreement(self, grader: str, student: str, right: set[str], follows_through: bool) -> None:
        """Stop unless the grader found the mistakes that the student was made to make, and no others."""
        for name, called in self.calls(student).items():
            if (name in right) == (name not in self.wrong[student]):
                continue
            case = f"{name} of {student} in {self.id}"
            if follows_through or name in right or not called:
                raise SystemExit(f"{grader} misjudged {case}.")
            print(f"{grader} has no follow-through, and failed {case}.", file=sys.stderr)

    def fresh(self, students: Iterable[str], template: Path | None = None) -> Path:
        """A new bvkit course, or a copy of `template`, to which only these students have submitted."""
        root = _copy(template or released(self.id).folder)
        for student in students:
            shutil.copytree(self.course.submitted(student, self.id), Course(root).submitted(student, self.id))
        return root


def new_folder() -> Path:
    return Path(tempfile.mkdtemp())


@cache
def released(*ids: str) -> Run:
    return run(create_course(new_folder(), ids).root, ["bvkit", "release"])


@cache
def simulated(assignment_id: str, size: int) -> Class:
    course = Course(_copy(released(assignment_id).folder))
    return Class(assignment_id, course, simulate_class(course, assignment_id, size))


@cache
def graded(group: Class, watch_memory: bool = False) -> Run:
    """`bvkit grade` on the whole class."""
    done = run(group.fresh(group.students), ["bvkit", "grade", group.id], watch_memory=watch_memory)
    for student in group.students:
        result = Course(done.folder).result(student, group.id)
        if not result or result.status != "graded":
            raise SystemExit(f"bvkit did not grade {student} in {group.id}: {result and result.reason}")
        right = {name for name, verdict in result.exercises.items() if verdict.outcome == "right"}
        group.require_agreement("bvkit", student, right, follows_through=True)
    return done


def imported(group: Class) -> Run:
    """`bvkit import` of the class's work, as Canvas would hand it over."""
    root, name = group.fresh([]), f"{group.id}.ipynb"
    roster = ["Student,ID,SIS Login ID,Section"]
    with zipfile.ZipFile(root / "download.zip", "w", zipfile.ZIP_DEFLATED) as download:
        for number, student in enumerate(group.students, 1):
            roster.append(f"{student},{number},{student},A")
            notebook = group.course.submitted(student, group.id) / name
            download.write(notebook, f"{student}_{number}_{number}_{name}")
    (root / "canvas.csv").write_text("\n".join(roster))
    run(root, ["bvkit", "roster", "canvas.csv"])
    done = run(root, ["bvkit", "import", group.id, "download.zip"])
    if Course(root).submitters(group.id) != group.students:
        raise SystemExit(f"bvkit did not import the whole class:\n{done.output}")
    return done


def _copy(folder: Path) -> Path:
    return shutil.copytree(folder, new_folder(), dirs_exist_ok=True)

"""A small assignment for the kit's tests: three functions worth 3, 3 and 4, and a written answer worth 2."""

import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from nbformat import v4

from autograder.files import write_files, write_whole
from autograder.submission.files import Submission

ID = "tiny"
FILE = "tiny.ipynb"
OWN_FAILURE = "bvkit itself failed"
RIGHT = {
    "centre": "def centre(x):\n    return np.mean(x)",
    "spread": "def spread(x):\n    return np.mean((x - centre(x)) ** 2)",
    "scale": "def scale(x, factor):\n    return x * factor",
}
CHECKS = """
import numpy as np
from autograder.judge import exercise

def data(rng):
    return rng.exponential(3, 11) + 123.456

@exercise("centre", points=3, on="skewed values", numpy_only=True)
def test_centre(student, rng):
    student.agrees_with(np.mean, data(rng))

@exercise("spread", points=3, on="skewed values")
def test_spread(student, rng):
    student.agrees_with(np.var, data(rng))

@exercise("scale", points=2, on="a positive factor")
def test_scale_up(student, rng):
    student.agrees_with(np.multiply, data(rng), 2.5)

@exercise("scale", points=2, on="a negative factor")
def test_scale_down(student, rng):
    student.agrees_with(np.multiply, data(rng), -1.5)
"""
BANK = """
import numpy as np
from autograder.judge import alternative, mistake

@mistake("centre", "That is the median.")
def median(x):
    return np.median(x)

@alternative("centre")
def with_a_loop(x):
    return sum(x) / len(x)
"""


def master():
    def marked(cell, name, **marks):
        cell.id = name
        defaults = {"grade": False, "solution": False, "locked": False, "task": False, "schema_version": 3}
        cell.metadata.nbgrader = {**defaults, "grade_id": name, **marks}
        return cell

    cells = [v4.new_markdown_cell("# Tiny", id="title")]
    setup = "import numpy as np\nfrom bvhelper import check, figure\n\nONE = 1\nGRID = np.linspace(0, 2, 3)"
    cells.append(marked(v4.new_code_cell(setup), "setup", locked=True))
    for (name, source), points in zip(RIGHT.items(), (3, 3, 4), strict=True):
        head, body = source.split("\n")
        solution = f"{head}\n    ### BEGIN SOLUTION\n{body}\n    ### END SOLUTION"
        example = f'check("{name}", np.array([1.0, 2.0, 6.0]){", 2.0" * (name == "scale")})'
        cells.append(marked(v4.new_code_cell(solution), name, solution=True))
        cells.append(
            marked(v4.new_code_cell(example), f"check_{name}", grade=True, locked=True, points=points)
        )
    cells.append(v4.new_code_cell("fig, ax = figure()\nax.plot(scale(GRID, centre(GRID)));", id="plot"))
    cells.append(v4.new_markdown_cell("Why square?", id="question"))
    cells.append(
        marked(v4.new_markdown_cell("The model answer."), "why", grade=True, solution=True, points=2)
    )
    cells.append(v4.new_markdown_cell("The end.", id="end"))
    return v4.new_notebook(cells=cells)


def write_into(course):
    write_whole(course.master(ID), json.dumps(master()))
    write_files(course.checks(ID), {"checks.py": CHECKS.encode(), "bank.py": BANK.encode()})


class Work:
    """A student's copy of the released notebook, with the right answers unless others are given."""

    def __init__(self, course, blank=False, **answers):
        self.course = course
        self.notebook = json.loads((course.release(ID) / FILE).read_bytes())
        self.cells = self.notebook["cells"]
        for name, source in (answers if blank else RIGHT | answers).items():
            self[name]["source"] = source

    def __getitem__(self, name):
        return next(cell for cell in self.cells if cell.get("id") == name)

    def add(self, source, after="end", kind="code"):
        cell = {"cell_type": kind, "metadata": {}, "source": source}
        self.cells.insert(self.cells.index(self[after]) + 1, cell)
        return self

    def remove(self, name):
        self.cells.remove(cell := self[name])
        return cell

    def __bytes__(self):
        return json.dumps(self.notebook).encode()

    def submit(self, student="s1", name=FILE):
        write_whole(path := self.course.submitted(student, ID) / name, bytes(self))
        return path

    def grade(self, engine, **modules):
        """The result, with no gradebook."""
        files = {f"{name}.py": source.encode() for name, source in modules.items()}
        return grade_files(self.course, engine, Submission({FILE: bytes(self), **files}))


def grade_files(course, engine, submission):
    assignment = course.assignment(ID)
    limits = assignment.limits.model_copy(update={"seconds": 1, "disk_mb": 4})
    return engine.jobs.grade(replace(assignment, limits=limits), submission)


def scores(result):
    assert result.status == "graded", result.reason
    return [verdict.score for verdict in result.exercises.values()]


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


def start(folder, *command, **options):
    """Start an installed command as a user would."""
    programs = Path(sys.executable).parent
    environment = {
        **os.environ,
        "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": str(Path(__file__).with_name("quick_start")),
        "COURSE_SECRET": "hush",
    }
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(
        [programs / command[0], *command[1:]], cwd=folder, env=environment, **pipes, **options
    )


def run(folder, *command, succeeds=True):
    """Returns standard output, or standard error if the command is meant to fail."""
    process = start(folder, *command)
    output, errors = process.communicate(timeout=600)
    assert (process.returncode == 0) == succeeds, output + errors
    assert OWN_FAILURE not in errors, errors
    return output if succeeds else errors

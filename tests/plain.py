"""Builds ordinary nbgrader assignments and submissions for tests."""

import copy
import json
from dataclasses import replace

from autograder.model.assignment import Assignment
from autograder.model.limits import Limits
from autograder.model.ordinary import NbgraderOptions
from autograder.model.regions import as_released, language_of
from autograder.submission.files import Submission

PYTHON = {"name": "python3", "display_name": "Python 3", "language": "python"}


def cell(source, name="", kind="code", **marks):
    made = {"cell_type": kind, "metadata": {}, "source": source}
    if name:
        unset = dict.fromkeys(("grade", "solution", "locked", "task"), False)
        made["metadata"]["nbgrader"] = {**unset, "grade_id": name, "schema_version": 3, **marks}
    return made | ({"outputs": [], "execution_count": None} if kind == "code" else {})


def text(source):
    return cell(source, kind="markdown")


def locked(name, source):
    return cell(source, name, locked=True)


def answer(name, source):
    return cell(source, name, solution=True)


def graded(name, source, points=1):
    return cell(source, name, grade=True, locked=True, points=points)


def by_hand(name, source, points, kind="markdown"):
    return cell(source, name, kind, grade=True, solution=True, points=points)


def task(name, source, points):
    return cell(source, name, "markdown", task=True, locked=True, points=points)


def notebook(*cells, kernel=PYTHON):
    numbered = [{**each, "id": f"c{at}"} for at, each in enumerate(cells)]
    return {"cells": numbered, "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 5}


def assignment(*cells, files=None, notebooks=None, kernel=PYTHON, **options):
    notebooks = notebooks or {"p1": notebook(*cells, kernel=kernel)}
    return Assignment("ps", notebooks, files or {}, {}, 0, Limits(), NbgraderOptions(**options))


def copy_of(master, name="p1", **answers):
    """A student's notebook, with the solution in each answer that is not given. None leaves one blank."""
    made = copy.deepcopy(master.notebooks[name])
    for raw, own in zip(made["cells"], master.only(name).cells, strict=True):
        source = answers.get(own.name, own.source) if own.kind in ("answer", "written", "code") else None
        raw["source"] = as_released(own, master.options, language_of(made)) if source is None else source
    return made


def handed_in(work, name="p1.ipynb", **files):
    return Submission({name: json.dumps(work).encode()} | files)


def place_of(work, name):
    names = [each["metadata"].get("nbgrader", {}).get("grade_id") for each in work["cells"]]
    return names.index(name)


def solution(code, indent="    "):
    return f"{indent}### BEGIN SOLUTION\n{indent}{code}\n{indent}### END SOLUTION"


def hidden(code):
    return f"### BEGIN HIDDEN TESTS\n{code}\n### END HIDDEN TESTS"


# Three functions, for 3, 3 and 4 points.
THREE = (
    text("# Problem set\n\nWrite three functions."),
    locked("imports", "import numpy as np\nfrom numpy.testing import assert_array_equal"),
    text("## Squares"),
    answer("squares", "def squares(n):\n" + solution("return [i * i for i in range(1, n + 1)]")),
    graded("t1", "assert squares(2) == [1, 4]\n" + hidden("assert squares(7)[-1] == 49, 'SECRET'"), 3),
    text("## Mean"),
    answer("mean", "def mean(x):\n" + solution("return np.sum(x) / len(x)")),
    graded(
        "t2", "np.testing.assert_allclose(mean([1, 3]), 2)\n" + hidden("assert mean([8675309]) == 8675309"), 3
    ),
    text("## Centre"),
    answer("centre", "def centre(x):\n" + solution("return np.asarray(x) - np.mean(x)")),
    graded("t3", hidden("assert_array_equal(centre([1, 2, 6]), [-2, -1, 3])"), 4),
)

_CHECKS = {
    "squares": ("lambda n: [i * i for i in range(1, n + 1)], 7", 3),
    "mean": ("np.mean, rng.normal(9, 1, size=5)", 3),
    "centre": ("lambda x: x - x.mean(), rng.normal(9, 1, size=5)", 4),
}


def hardened(*names):
    """THREE and a written answer, with hidden checks in place of the tests of these answers."""
    cells = copy.deepcopy([*THREE, text("Why?"), by_hand("why", "Because.", 1)])
    checks = "import numpy as np\nfrom autograder.judge import exercise\n"
    for name, test in zip(_CHECKS, (cells[4], cells[7], cells[10]), strict=True):
        test["metadata"]["nbgrader"]["grade_id"] = f"check_{name}"
        if name in names:
            test["source"] = test["source"].partition("### BEGIN")[0]
            arguments, points = _CHECKS[name]
            checks += f"@exercise({name!r}, points={points})\ndef test_{name}(student, rng):\n"
            checks += f"    student.agrees_with({arguments})\n"
    made = replace(assignment(*cells), checks={"checks.py": checks.encode()} if names else {})
    options = NbgraderOptions(seconds=0.6)
    return replace(made, limits=Limits(seconds=0.5, disk_mb=4), options=options)


KINDS = {"tested": hardened(), "checked": hardened(*_CHECKS), "mixed": hardened("mean")}

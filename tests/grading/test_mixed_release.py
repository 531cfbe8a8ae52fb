"""Releasing an ordinary assignment in which one exercise has been hardened."""

import json

import nbformat
import plain
import pytest
import tiny
from nbgrader.utils import compute_checksum

from autograder.course.releasing.release import release
from autograder.course.releasing.staleness import is_stale
from autograder.course.scoring.grading import grade
from autograder.errors import CourseError
from autograder.files import write_files, write_whole
from autograder.store.course import Course

CONFIG = """
c = get_config()
c.IncludeHeaderFooter.header = "source/header.ipynb"
c.ClearSolutions.begin_solution_delimeter = "<<<"
c.ClearSolutions.end_solution_delimeter = ">>>"
c.ClearSolutions.code_stub = {"python": "raise NotImplementedError('yours')"}
c.GenerateAssignment.post_convert_hook = lambda **_: open("hooked", "a").write("once")
"""
AUTOTESTS = """
python3:
    dispatch: "type({{snippet}})"
    normalize: "str({{snippet}})"
    check: 'assert {{snippet}} == \"\"\"{{value}}\"\"\", \"\"\"{{message}}\"\"\"'
    templates:
        default:
            - test: "{{snippet}}"
              fail: "wrong"
"""
KERNEL = plain.PYTHON | {"display_name": "Our Python"}
CENTRE = "def centre(x):\n    return total(x) / len(x)"
OLD_TESTS = {
    "kept": [
        plain.graded("t1", "assert centre([1, 3]) == 2\n" + plain.hidden("assert centre([86753]) > 0"), 2)
    ],
    "deleted": [],
    "turned": [plain.graded("check_centre", 'from bvhelper import check\ncheck("centre", [1.0, 3.0])', 2)],
}


def hardened(course, old_test, solved="total(x) / len(x)", test="assert total([1, 2]) == 3"):
    """Its cells have no ids, as in an old master."""
    cells = [
        plain.text("**Points:** 9\n\n## Total (4 points)"),
        plain.answer("cell-4f2a", "def total(x):\n    # <<<\n    return sum(x)\n    # >>>"),
        plain.graded("t0", test + "\n" + plain.hidden("assert total([86753]) == 86753"), 4),
        plain.text("## Centre (2 points)"),
        plain.answer("centre", f"def centre(x):\n    # <<<\n    return {solved}\n    # >>>"),
        *OLD_TESTS[old_test],
        plain.text("## Why? (1 point)"),
        plain.by_hand("why", "MODEL", 1),
    ]
    for path, own in (
        (course.master("ps"), cells),
        (course.root / "source/header.ipynb", [plain.text("Name:")]),
    ):
        write_whole(path, json.dumps(plain.notebook(kernel=KERNEL) | {"cells": own, "nbformat_minor": 2}))
    write_files(course.source("ps"), {"data.csv": b"1\n", "autotests.yml": AUTOTESTS.encode()})
    write_whole(course.checks("ps") / "checks.py", tiny.CHECKS.split('@exercise("spread"')[0])
    with (course.root / "nbgrader_config.py").open("a") as config:
        config.write(CONFIG)
    return Course(course.root)


def released(course):
    notebook = nbformat.read(course.release("ps") / "ps.ipynb", 4)
    nbformat.validate(notebook)
    return notebook, {
        cell.metadata.nbgrader.grade_id: cell for cell in notebook.cells if "nbgrader" in cell.metadata
    }


@pytest.mark.parametrize("old_test", OLD_TESTS)
def test_it_has_the_courses_settings_and_the_checks_points(old_test, course, engine):
    course, worth = hardened(course, old_test), 5 if old_test == "kept" else 3
    assert release(course, "ps", engine)[0] == f"Points: {worth + 5}, of which 1 are marked by hand."
    notebook, cells = released(course)
    text = "\n".join(cell.source for cell in notebook.cells)
    for said in (
        f"** {worth + 5}\n",
        "Total (4 points)",
        f"Centre ({worth} points)",
        "Why? (1 point)",
        "_unpack(",
    ):
        assert said in text
    assert (
        (text.count("Name:"), text.count("'yours'")) == (1, 2) and "86753" not in text and "MODEL" not in text
    )
    assert notebook.metadata.kernelspec == KERNEL and cells["check_centre"].metadata.nbgrader.points == 3
    assert all(cell.metadata.nbgrader.checksum == compute_checksum(cell) for cell in cells.values())
    assert (course.root / "hooked").read_text() == "once" and not is_stale(course, "ps")

    write_whole(course.submitted("blank", "ps") / "ps.ipynb", json.dumps(notebook))
    cells["cell-4f2a"].source, cells["centre"].source = "def total(x):\n    return sum(x)", CENTRE
    write_whole(course.submitted("right", "ps") / "ps.ipynb", json.dumps(notebook))
    results = grade(course, "ps", engine)
    assert {name: (each.score, each.flags) for name, each in results.items() if name == "right"} == {
        "right": (worth + 4, [])
    }
    assert (results["blank"].status, results["blank"].score) == ("graded", 0)


def test_the_courses_delimiters_still_hold_when_the_last_test_cell_is_gone(course, engine):
    course = hardened(course, "deleted", solved="sum(x) / len(x)")
    master = json.loads(course.master("ps").read_text())
    course.master("ps").write_text(json.dumps(master | {"cells": master["cells"][3:]}))
    release(course, "ps", engine)
    assert released(course)[1]["centre"].source == "def centre(x):\n    raise NotImplementedError('yours')"
    assert not course.assignment("tiny").options.are_from_the_course


def test_autotest_lines_are_expanded(course, engine):
    release(course := hardened(course, "turned", test="### AUTOTEST total([20, 22])"), "ps", engine)
    assert '"""42"""' in released(course)[1]["t0"].source


def test_nbgraders_command_builds_the_same(course, engine):
    release(course := hardened(course, "deleted"), "ps", engine)
    ours = released(course)
    tiny.run(course.root, "nbgrader", "generate_assignment", "ps", "--force")
    assert released(course) == ours and (course.root / "hooked").read_text() == "once" * 2


def test_a_solution_that_fails_its_checks_is_refused(course, engine):
    with pytest.raises(CourseError, match="solution of centre fails"):
        release(hardened(course, "kept", solved="max(x)"), "ps", engine)

"""Our verdicts against a real kernel's, on generated notebooks.

`BVKIT_NOTEBOOKS=2000 pytest tests/submission/test_differential.py` tries that many, and `100-200` that range.
"""

import os

import pytest
from submission.habits import ELSEWHERE, generate
from submission.real_kernel import Kernels
from tiny import FILE, ID

from autograder.files import write_files
from autograder.submission.files import Submission

SEEDS = range(*map(int, os.environ.get("BVKIT_NOTEBOOKS", "30").split("-")))


@pytest.fixture(scope="module")
def kernels(tmp_path_factory):
    libraries = tmp_path_factory.mktemp("libraries")
    (libraries / "elsewhere.py").write_text(ELSEWHERE)
    yield (kernels := Kernels(libraries))
    kernels.close()


@pytest.fixture(scope="module")
def assignment(released_course):
    return released_course.assignment(ID)


@pytest.mark.parametrize("seed", SEEDS)
def test_what_is_right_in_jupyter_earns_its_marks(
    seed, released_course, assignment, engine, kernels, tmp_path
):
    made = generate(released_course, seed)
    files = {path: text.encode() for path, text in made.files.items()}
    write_files(tmp_path, assignment.files | files)
    right = kernels.right_answers(made.work.cells, tmp_path)
    result = engine.jobs.grade(assignment, Submission({FILE: bytes(made.work), **files}))

    messages = [verdict.message for verdict in result.exercises.values()]
    story = f"{made}\nRight in Jupyter: {right}\n{result.reason}\n{messages}"
    full = {name for name, verdict in result.exercises.items() if verdict.score == verdict.max}
    assert not made.wrong & (right | full), story
    if "several versions" in result.reason or "imports `my_" in result.reason:
        # The notebook fails in Jupyter too, but one of the student's files may hold the work.
        assert right <= full < result.exercises.keys(), story
    elif made.is_beyond_the_sandbox and result.status == "held":
        assert all(name in result.reason for name in right - full), story
        assert "elsewhere" in result.reason or "sandbox forbids" in result.reason, story
    else:
        assert result.status == "graded" and right <= full, story

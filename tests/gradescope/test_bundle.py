"""The zip, and the program that it runs, without building an image."""

import json
import pickle
import re
import subprocess
import sys
import time
import zipfile
from dataclasses import replace

import plain
import pytest
from machines import BVKIT_WITHOUT_CONFINEMENT, MACHINES
from tiny import FILE, ID, Work, edit, run

from autograder.errors import CourseError
from autograder.files import replace_folder, write_files
from autograder.gradescope import container, results
from autograder.gradescope.attempts import graded_before
from autograder.gradescope.bundle import bundle
from autograder.gradescope.parcel import PARCEL_FILE, Parcel
from autograder.model.limits import Limits
from autograder.model.results import Result, Verdict


@pytest.fixture
def on_gradescope(course, engine, tmp_path):
    parcel = bundle(course, ID, engine, attempts=2)[1]

    uploads = []

    def submit(files):
        replace_folder(tmp_path / "submission", files)
        (tmp_path / "submission_metadata.json").write_text(json.dumps({"previous_submissions": uploads}))
        container.grade(tmp_path, parcel, engine)
        found = json.loads((tmp_path / "results/results.json").read_text())
        uploads[:] = [*({"score": upload["score"]} for upload in uploads), {"score": 0, "results": found}]
        return found

    return submit


def test_scores_hints_and_figures_are_those_of_the_course(course, engine, on_gradescope):
    work = Work(course, centre="def centre(x):\n    return np.median(x)")
    found = on_gradescope({FILE: bytes(work)})
    here = work.grade(engine)
    scored = {test["extra_data"]["question"]: test for test in found["tests"] if "score" in test}
    assert {name: test["score"] for name, test in scored.items()} == {
        name: verdict.score for name, verdict in here.exercises.items()
    }
    assert found["score"] == here.score == 7 and "another 2 points by hand" in found["output"]
    assert "That is the median." in scored["centre"]["output"]
    assert found["tests"][-1]["output"].count('src="data:image/png;base64,') == 2
    # One hidden test would hide the total from the student.
    assert not any("visibility" in test for test in found["tests"])


@pytest.mark.parametrize("files", [{}, {FILE: b"{"}])
def test_held_work_says_so_and_only_staff_see_why(on_gradescope, files):
    found = on_gradescope(files)
    told, why = found["tests"]
    assert results.HELD in told["name"] and "not a grade of zero" in found["output"]
    assert why["visibility"] == "hidden" and why["output"] and why["output"] not in found["output"]
    assert found["extra_data"]["status"] == "held"


def test_only_the_first_graded_uploads_show_their_results(course, on_gradescope):
    right, cut = {FILE: bytes(Work(course))}, {FILE: b"{"}
    found = [on_gradescope(files) for files in (right, cut, right, right, cut)]
    assert [each.get("visibility") for each in found] == [None, None, None, "after_due_date", None]
    assert found[3]["score"] == 10 and "10" not in found[3]["output"]
    assert "after the late due date" in found[3]["output"]


def counting(number):
    return {"score": 0, "results": {"extra_data": {"graded_uploads": number}}}


@pytest.mark.parametrize(
    ("uploads", "expected"),
    [
        ([{"score": 0}, {"score": 0.0}, {"score": "0.0"}], 0),
        ([{"score": 4}, {"score": 0}, {"score": None, "results": None}], 1),
        ([{"score": 0}, {"score": "7.0"}, {"score": 0, "results": {"tests": []}}], 1),
        ([{"score": 4, "autograder_error": True}], 0),
        ([{"score": 0}, {"score": 0}, counting(2)], 2),
        ([{"score": 3}, counting(0)], 0),
    ],
)
def test_only_uploads_that_are_known_to_have_been_graded_use_attempts(tmp_path, uploads, expected):
    (tmp_path / "submission_metadata.json").write_text(json.dumps({"previous_submissions": uploads}))
    assert graded_before(tmp_path) == expected


def run_container(folder, parcel, files, *arguments, first=""):
    write_files(folder, {f"source/{PARCEL_FILE}": pickle.dumps(parcel)})
    replace_folder(folder / "submission", files)
    code = f"{first}\nfrom autograder.gradescope.container import main; main()"
    return subprocess.run([sys.executable, "-c", code, folder, *arguments], capture_output=True, text=True)


@pytest.mark.parametrize("kind", ["checks", "cells"])
def test_work_that_outlasts_the_timeout_is_held_with_the_marks_it_is_sure_of(kind, course, tmp_path):
    endless = "def {}(x):\n    import time\n    while True: time.sleep(1)"
    if kind == "checks":
        master = replace(course.assignment(ID), limits=Limits(seconds=10))
        work = Work(course, centre=endless.format("centre"), spread="spread = np.var")
        files, left = {FILE: bytes(work)}, "centre"
    else:
        master = plain.assignment(*plain.THREE, seconds=50)
        files, left = plain.handed_in(plain.copy_of(master, mean=endless.format("mean"))).files, "t2"
    began = time.monotonic()
    run = run_container(tmp_path / "g", Parcel(master, {}, 3, minutes=0.8), files)
    assert run.returncode == 0 and time.monotonic() - began < 48, run.stderr
    found = json.loads((tmp_path / "g/results/results.json").read_text())
    told, *others = found["tests"]
    assert found["score"] == 7 and found["extra_data"]["graded_uploads"] == 0
    assert results.HELD in told["name"] and f"Not yet judged: {left}." in others[0]["output"]
    assert {test["visibility"] for test in others} == {"hidden"}


def test_figures_do_not_repeat_a_hang(engine, tmp_path, monkeypatch):
    master = plain.assignment(*plain.THREE, seconds=1)
    work = plain.copy_of(master)
    work["cells"].append(plain.cell("while True: pass"))
    replace_folder(tmp_path / "submission", plain.handed_in(work).files)
    sent, send = [], engine.send
    monkeypatch.setattr(engine, "send", lambda job, *args: sent.append(job) or send(job, *args))
    container.grade(tmp_path, Parcel(master, {}, 3, 10), engine)
    assert json.loads((tmp_path / "results/results.json").read_text())["score"] == 10 and sent == ["grade"]


@pytest.mark.parametrize("kind", plain.KINDS)
def test_every_kind_of_assignment_is_graded_and_drawn(kind, engine, tmp_path, capsys):
    master = plain.KINDS[kind]
    work = plain.handed_in(plain.copy_of(master, mean="def mean(x):\n    return 0"))
    replace_folder(tmp_path / "submission", work.files)
    container.grade(tmp_path, Parcel(master, {}, 3, 10), engine)
    assert json.loads((tmp_path / "results/results.json").read_text())["score"] == 7
    assert "not drawn" not in capsys.readouterr().out


def test_the_build_fails_where_code_cannot_be_confined(course, engine, tmp_path):
    parcel = bundle(course, ID, engine, attempts=2)[1]
    run = run_container(tmp_path / "g", parcel, {}, "--prepare", first=MACHINES["none"])
    assert run.returncode and "cannot be confined" in run.stderr


def test_a_students_text_stays_text(course):
    markup = "<img src=x onerror=alert(1)>"
    verdict = Verdict(score=0, max=3, outcome="error", message=f"Look at `{markup}`.")
    result = Result(status="graded", exercises={"centre": verdict})
    found = results.graded(course.assignment(ID), result, [results.Illustration("One", markup)])
    assert [test["output"].count("&lt;img") for test in found["tests"]] == [1, 1]


def test_the_command_writes_the_zip_even_where_nothing_can_confine(course):
    edit(course.master(ID), "import numpy as np", "import numpy as np, yaml")
    script = BVKIT_WITHOUT_CONFINEMENT
    said = run(course.root, "python", "-c", script, "bundle", ID, "--gradescope", "--with", "seaborn")
    assert "10 autograder points" in said and "why (2)" in said
    with zipfile.ZipFile(course.root / f"bundles/{ID}-gradescope.zip") as archive:
        assert archive.getinfo("run_autograder").external_attr >> 16 & 0o111
        assert {"PyYAML", "seaborn"} <= set(archive.read("requirements.txt").decode().split())
        assert re.search(r"(?m)^numpy==\d", archive.read("constraints.txt").decode())
        assert b"://" not in archive.read("setup.sh")
        assert not [name for name in archive.namelist() if "/checks/" in name]


def test_an_unreleased_assignment_is_refused(course, engine):
    course.release(ID).rename(course.root / "elsewhere")
    with pytest.raises(CourseError, match=f"bvkit release {ID}"):
        bundle(course, ID, engine, attempts=2)

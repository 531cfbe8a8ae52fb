"""Reading a submitted folder, however damaged."""

import json
import os
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tiny import FILE, ID, RIGHT, Work

from autograder.errors import Held
from autograder.submission import files
from autograder.submission.choose import readings_of
from autograder.submission.files import Submission, read_submission

anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(st.characters(), max_size=20),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["nbgrader", "grade_id"]), inner)
    ),
    max_leaves=6,
)
fragments = st.sampled_from(
    [*RIGHT.values(), "\n", "%%time", "(", "```", "@", "\x0c", "\0", "if 1:", "\ud800"]
)
damage = st.tuples(
    st.integers(0, 11),
    st.sampled_from(["id", "metadata", "cell_type", "source"]),
    anything | st.lists(fragments).map("".join),
)


@pytest.fixture(scope="module")
def assignment(released_course):
    return released_course.assignment(ID)


@given(st.lists(damage, max_size=8))
def test_any_damage_gives_a_reading_or_a_hold(released_course, assignment, damages):
    work = Work(released_course)
    for index, field, value in damages:
        work.cells[index][field] = value
    try:
        reading = readings_of(assignment, Submission({FILE: bytes(work)}))[0]
    except Held as held:
        assert FILE in str(held)
    else:
        assert all(home <= last < len(reading.cells) for home, last in reading.places.values())
        assert json.dumps(reading.answers, ensure_ascii=False).encode()


@given(st.permutations(range(12)), st.booleans())
def test_answers_are_found_in_any_order(released_course, assignment, order, keep_labels):
    work = Work(released_course)
    kept = ("cell_type", "source", "id", "metadata")[: 4 if keep_labels else 2]
    work.cells[:] = [{field: work.cells[index][field] for field in kept} for index in order]
    answers = readings_of(assignment, Submission({FILE: bytes(work)}))[0].answers
    assert {name: answers[name] for name in RIGHT} == RIGHT


def test_links_and_pipes_are_never_opened(tmp_path):
    (folder := tmp_path / "s1" / ID).mkdir(parents=True)
    (tmp_path / "secret.ipynb").write_text("secret")
    (folder / FILE).symlink_to(tmp_path / "secret.ipynb")
    (folder / "up").symlink_to(tmp_path)
    os.mkfifo(folder / "pipe.ipynb")
    submission = read_submission(folder)
    assert (submission.files, submission.links) == ({}, ["pipe.ipynb", FILE, "up"])
    (linked := tmp_path / "s1" / "other").symlink_to(tmp_path)
    assert "link" in read_submission(linked).problem


def test_checkpoints_are_not_submissions(tmp_path):
    for name in (".ipynb_checkpoints/tiny-checkpoint.ipynb", "__MACOSX/tiny.ipynb", "._tiny.ipynb", FILE):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("{}")
    assert list(read_submission(tmp_path).files) == [FILE]


def test_an_oversized_submission_is_refused_unread(tmp_path):
    with (tmp_path / FILE).open("wb") as file:
        file.truncate(files.MAX_BYTES + 1)
    assert "100 MB" in read_submission(tmp_path).problem


@pytest.mark.parametrize(
    "text",
    [
        "2027-03-01 17:00:00 UTC",
        "2027-03-01 17:00:00.000000 UTC",
        "2027-03-01T12:00:00-05:00\n",
        "2027-03-01 17:00",
        "2027-03-01 12:00:00.000000 EST",
        "2027-03-01 18:00 CET",
        "2027-03-01 09:00:00.000000 America/Los_Angeles\n",
        "2027-03-01 19:00 UTC+2",
    ],
)
def test_timestamps_become_utc(text, tmp_path):
    (tmp_path / "timestamp.txt").write_text(text)
    assert read_submission(tmp_path).timestamp == datetime(2027, 3, 1, 17)


def test_the_courses_zone_settles_an_ambiguous_name(tmp_path):
    (tmp_path / "timestamp.txt").write_text("2027-03-01 11:00:00 CST")
    assert "CST" in read_submission(tmp_path).problem
    assert read_submission(tmp_path, ZoneInfo("America/Chicago")).timestamp == datetime(2027, 3, 1, 17)
    assert read_submission(tmp_path, ZoneInfo("Asia/Shanghai")).timestamp == datetime(2027, 3, 1, 3)


def test_bulky_data_never_crowds_out_the_work(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 20)
    for name, size in {"a.csv": 15, FILE: 10, "z.py": 5}.items():
        (tmp_path / name).write_text("x" * size)
    submission = read_submission(tmp_path)
    assert (list(submission.files), submission.unread) == ([FILE, "z.py"], ["a.csv"])

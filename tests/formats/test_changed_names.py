"""Courses that earlier versions stored can be renamed and erased from, with no regrade."""

import tarfile
from pathlib import Path

import pytest

from autograder.course.record.assignments import rename_assignment
from autograder.course.record.students import change_id, erase_student
from autograder.course.standing import standings
from autograder.store.course import Course

ARCHIVES = sorted(Path(__file__).parent.glob("**/course.tar.*"))


def scores(root, name):
    return {s: (each.status, each.total, each.due) for s, each in standings(Course(root), name).items()}


@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda path: path.parent.name)
def test_every_score_stays_and_no_old_id_does(archive, tmp_path):
    with tarfile.open(archive) as packed:
        packed.extractall(tmp_path, filter="data")
    before = scores(tmp_path, "tiny")
    assert rename_assignment(Course(tmp_path), "tiny", "first")
    change_id(Course(tmp_path), "sim2", "ada")
    assert erase_student(Course(tmp_path), "sim1") == []
    del before["sim1"]
    before["ada"] = before.pop("sim2")
    assert scores(tmp_path, "first") == before
    for path in tmp_path.rglob("*"):
        content = path.name.encode() + (path.read_bytes() if path.is_file() else b"")
        # The simulated answers name their writer, and a student's own words are never changed.
        assert b"sim1" not in content and b"sim2" not in content.replace(b"view of sim2", b""), path

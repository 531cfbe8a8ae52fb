"""A connection that is kept open must read what a new one would."""

import shutil

import pytest
from sqlalchemy import select
from traitlets.config import Config

from autograder.errors import CourseError
from autograder.gradebook import tables
from autograder.gradebook.connection import (
    GradebookLost,
    file_of,
    has_table,
    keeping_open,
    reading,
    writing,
)
from autograder.gradebook.people import add_people, read_people
from autograder.model.person import Person
from autograder.store.course import Course


def enrol(course, *ids):
    with writing(course) as db:
        add_people(db, map(Person, ids))


def enrolled(course):
    with reading(course) as db:
        return sorted(read_people(db))


@pytest.fixture
def kept(course):
    enrol(course, "s1", "s2", "s3")
    with keeping_open(course):
        assert enrolled(course) == ["s1", "s2", "s3"]
        yield course


def test_one_connection_serves_reading_after_reading(kept):
    used = []
    for _ in range(2):
        with reading(kept) as db:
            used.append(db.connection.dbapi_connection)
    assert used[0] is used[1]


@pytest.mark.parametrize("put_back", [shutil.copyfile, shutil.move])
def test_a_gradebook_that_is_put_back_is_read(kept, tmp_path, put_back):
    copy = shutil.copy(file_of(kept), tmp_path / "copy.db")
    enrol(kept, "s4")
    assert "s4" in enrolled(kept)
    put_back(copy, file_of(kept))
    assert enrolled(kept) == ["s1", "s2", "s3"]


def test_a_new_table_is_noticed(kept):
    with writing(kept) as db:
        tables.sections.drop(db)
    with reading(kept) as db:
        assert not has_table(db, tables.sections)
    enrol(kept, "s4")
    with reading(kept) as db:
        assert has_table(db, tables.sections)


def test_rows_left_unread_keep_no_writer_out(kept, monkeypatch):
    monkeypatch.setattr("autograder.gradebook.connection.LOCK_WAIT_SECONDS", 0.1)
    with reading(kept) as db:
        rows = db.execute(select(tables.student))
        rows.fetchone()
    enrol(kept, "s4")
    assert "s4" in enrolled(kept)


def test_a_missing_driver_is_explained(course):
    given = Config({"CourseDirectory": {"db_url": "postgresql+absent:///marks"}})
    with (
        pytest.raises(CourseError, match="needs a database driver"),
        keeping_open(Course(course.root, given)),
    ):
        pass


def test_damage_is_noticed(kept):
    file_of(kept).write_bytes(b"not a database" * 1000)
    with pytest.raises(GradebookLost, match="is damaged"):
        enrolled(kept)

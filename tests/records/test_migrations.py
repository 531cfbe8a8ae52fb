"""Our tables are migrated from every earlier state to exactly today's."""

import itertools
import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import select, update
from tiny import ID, Work

from autograder.course.scoring.grading import grade
from autograder.course.standing import standings
from autograder.errors import CourseError
from autograder.gradebook import tables
from autograder.gradebook.connection import reading, writing

OURS = [name for name in tables.metadata.tables if name.startswith(tables.OURS)]
OF_FORMAT_2 = ["deadlines", "graded", "marks", "rubrics", "ticks", "settlements", "ever_enrolled"]


def keep_only(course, kept):
    with closing(sqlite3.connect(course.root / "gradebook.db")) as db:
        for name in OURS:
            if name.removeprefix(tables.OURS) not in kept:
                db.execute(f"DROP TABLE {name}")


@pytest.mark.parametrize("kept", [[], *itertools.accumulate([name] for name in OF_FORMAT_2)], ids=len)
def test_the_migrations_give_the_tables_that_we_declare(course, kept):
    keep_only(course, kept)
    with writing(course) as db:
        assert compare_metadata(MigrationContext.configure(db), tables.metadata) == []
        for table, version in tables.VERSIONS.items():
            assert db.scalars(select(table)).all() == [version]


def test_a_migration_happens_whole_or_not_at_all(course, engine):
    Work(course).submit()
    grade(course, ID, engine)
    keep_only(course, OF_FORMAT_2)
    before = (course.root / "gradebook.db").read_bytes()
    with pytest.raises(KeyboardInterrupt), writing(course):
        raise KeyboardInterrupt
    assert standings(course, ID)["s1"].total == 10
    assert (course.root / "gradebook.db").read_bytes() == before


def test_a_later_versions_gradebook_is_not_written_to(course):
    with writing(course) as db:
        db.execute(update(tables.our_version).values(version_num="999"))
    with pytest.raises(CourseError, match="later version of bvkit"), writing(course):
        pass
    with reading(course) as db:
        assert db.scalar(select(tables.our_version)) == "999"

"""A lost gradebook is noticed, and can be brought back."""

import shutil
from concurrent.futures import ThreadPoolExecutor, wait

import pytest
from nbgrader.api import Base
from sqlalchemy import create_engine
from tiny import ID, Work, run

from autograder.course.by_hand.marking import set_mark
from autograder.course.scoring.grading import grade
from autograder.course.standing import standings
from autograder.gradebook import backups
from autograder.gradebook.connection import open_gradebook
from autograder.store.course import Course


def remade_by_nbgrader(path):
    path.unlink()
    Base.metadata.create_all(engine := create_engine(f"sqlite:///{path}"))
    engine.dispose()


LOSSES = {
    "is missing": lambda path: path.unlink(),
    "is empty": lambda path: path.write_bytes(b""),
    "is empty.": remade_by_nbgrader,
    "is damaged": lambda path: path.write_bytes(path.read_bytes()[:20000]),
    "is damaged (": lambda path: path.write_bytes(b"student,score\n" * 99),
}


@pytest.fixture
def marked(course, engine):
    Work(course, why="Because.").submit()
    grade(course, ID, engine)
    with open_gradebook(course) as gradebook:
        gradebook.find_grade("why", ID, ID, "s1").manual_score = 1.5
        gradebook.db.commit()
    grade(course, ID, engine)
    return course


@pytest.mark.parametrize("loss", LOSSES)
def test_a_loss_stops_every_command_until_it_is_restored(loss, marked, bvkit):
    LOSSES[loss](marked.root / "gradebook.db")
    for command in ("grade", "export"):
        said = bvkit(command, succeeds=False)
        assert loss in said and "bvkit restore" in said
    assert "manual marks: 1" in bvkit("restore")
    bvkit("grade")
    assert standings(marked, ID)["s1"].total == 11.5


def test_with_no_backup_one_can_start_again(marked, bvkit):
    shutil.rmtree(marked.root / "gradebook-backups")
    (marked.root / "gradebook.db").unlink()
    assert "There is no backup" in bvkit("grade", succeeds=False)
    bvkit("restore", "--empty")
    bvkit("grade")
    assert standings(marked, ID)["s1"].status == "pending"


def test_a_working_gradebook_is_replaced_only_when_asked_and_is_kept(marked, bvkit):
    set_mark(marked, ID, "s1", "why", 2, by="al")
    bvkit("restore", succeeds=False)
    bvkit("restore", "--yes")
    assert standings(marked, ID)["s1"].total == 11.5
    (replaced,) = (marked.root / "gradebook-backups/replaced").iterdir()
    bvkit("restore", replaced, "--yes")
    assert standings(marked, ID)["s1"].total == 12


def test_a_score_does_not_outlast_the_settlement_that_a_restore_takes_away(course, engine, bvkit):
    Work(course, scale="def scale(x, factor):\n    import no_such_library").submit()
    grade(course, ID, engine)
    backup = backups.newest_sound_backup(course)
    bvkit("settle", ID, "s1", "--score", "8")
    bvkit("restore", backup, "--yes")
    assert standings(course, ID)["s1"].status == "ungraded"
    assert grade(course, ID, engine)["s1"].status == "held"


def test_no_copy_is_made_while_the_backups_are_being_rewritten(marked):
    set_mark(marked, ID, "s1", "why", 2, by="al")
    before = backups.backups(marked)
    with ThreadPoolExecutor() as pool, backups.changing_backups(marked):
        assert wait([pool.submit(backups.back_up, marked)], timeout=0.3).not_done
        assert backups.backups(marked) == before
    assert len(backups.backups(marked)) == len(before) + 1


def test_backups_are_made_only_of_changes_and_are_thinned(marked, engine, monkeypatch):
    before = backups.backups(marked)
    grade(marked, ID, engine)
    assert backups.backups(marked) == before
    monkeypatch.setattr(backups, "KEPT_NEWEST", 2)
    older = before[0].rename(before[0].with_name("2020-01-01T000000.000000Z.db"))
    for score in (0, 1, 2):
        set_mark(marked, ID, "s1", "why", score, by="al")
        backups.back_up(marked)
    assert len(backups.backups(marked)) == 3 and older.exists()


def test_the_gradebook_stays_in_a_course_with_an_odd_path(course, engine, tmp_path):
    course = Course(course.root.rename(tmp_path / "why? 100%20 #1"))
    Work(course).submit()
    grade(course, ID, engine)
    assert "s1" in run(course.root, "nbgrader", "db", "student", "list")
    assert list(tmp_path.iterdir()) == [course.root]

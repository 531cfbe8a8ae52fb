"""The history: what is recorded, who can read it, and what it outlives."""

import csv
import io

import pytest
from tiny import ID, Work
from visitors import press, words

from autograder.course.by_hand.marking import set_mark
from autograder.course.record.students import drop_students
from autograder.course.restoring import restore
from autograder.course.scoring.grading import grade
from autograder.course.standing import standings
from autograder.gradebook.backups import back_up, newest_sound_backup
from autograder.gradebook.connection import reading
from autograder.gradebook.history import Filter, noted, read_history
from autograder.model.history import Action


def recorded(course, **wanted):
    with reading(course) as db:
        return read_history(db, Filter(**wanted))


def did(course, assignment, *actions):
    with noted(course, assignment, *actions):
        pass


def test_a_deed_that_fails_is_not_recorded(course):
    before = recorded(course)
    with pytest.raises(OSError), noted(course, ID, Action("Tried")):
        assert recorded(course)[0].what == "Tried"
        raise OSError
    assert recorded(course) == before


def test_a_students_history_has_what_was_done_to_the_class_and_nobody_elses(course):
    course = course.acting("ta9")
    did(course, ID, Action("To all"), Action("To them", "s1"), Action("To another", "s2"))
    did(course, "", Action("To them, always", "s1"))
    did(course, "other", Action("Elsewhere", "s1"))
    found = recorded(course, assignment=ID, student="s1", by="TA9")
    assert [event.what for event in found] == ["To them, always", "To them", "To all"]


def test_typed_text_stays_text_on_the_page_and_in_the_table(course, staff):
    did(course.acting("ta2", "=1+1 <script>"), ID, Action("Did it", "s1"))
    for path in ("/history?student=S1", f"/staff/{ID}/students/s1/"):
        page = staff.get(path)
        assert "by ta2" in words(page) and "Why: =1+1 <script>" in words(page)
        assert "<script>" not in page.text
    (row,) = csv.DictReader(io.StringIO(staff.get("/history.csv?by=ta2").text))
    assert (row["what"], row["student"], row["why"]) == ("Did it", "s1", "'=1+1 <script>")


def test_a_long_history_comes_in_pages(course, staff):
    did(course.acting("ta2"), ID, *(Action(f"Deed {number}.") for number in range(60)))
    first, second = (words(staff.get(f"/history?by=ta2&page={number}")) for number in (1, 2))
    assert "Deed 59." in first and "Deed 10." in first and "Deed 9." not in first
    assert second.count("Deed ") == 10 and "Page 2 of 2" in second


def test_the_site_records_who_is_signed_in(course, staff, engine):
    Work(course).submit()
    grade(course, ID, engine)
    Work(course, scale="").submit()
    press(staff, f"/staff/{ID}/students/s1/grade", why="  mended  file ")
    (event,) = (each for each in recorded(course, kind="scores") if each.question == "scale")
    assert (event.by, event.why, event.old, event.new) == ("ta1", "mended file", "4 of 4", "0 of 4")


def test_a_restore_keeps_the_history_and_lists_the_marks_that_it_took(course, engine):
    Work(course, why="Because.").submit()
    grade(course, ID, engine)
    back_up(course)
    backup = newest_sound_backup(course)
    set_mark(course, ID, "s1", "why", 2, by="ta1")
    did(course, ID, Action("After the backup"))
    before = recorded(course)
    assert restore(course.acting("ta2", "a slip"), backup)[1] == 1
    *new, restored = recorded(course, by="ta2")
    assert recorded(course)[len(new) + 1 :] == before
    assert restored.what.startswith("Restored the gradebook") and restored.why == "a slip"
    assert {(e.question, e.old, e.new) for e in new} == {("why", "2 of 2", ""), ("(all)", "12", "10")}


def test_a_restore_lists_the_marks_of_work_that_waits_to_be_graded(course, engine):
    Work(course, why="Because.").submit()
    grade(course, ID, engine)
    backup = newest_sound_backup(course)
    set_mark(course, ID, "s1", "why", 2, by="ta1")
    Work(course, why="Because.", scale="").submit()
    restore(course.acting("ta2"), backup)
    assert [(e.question, e.old, e.new) for e in recorded(course, by="ta2", kind="scores")] == [
        ("why", "2 of 2", "")
    ]


def test_a_restore_leaves_the_class_as_it_is(course, staff):
    drop_students(course, ["s1"])
    back_up(course)
    backup = newest_sound_backup(course)
    press(staff, "/people/students/s1/add-again")
    press(staff, "/people/", id="s4")
    drop_students(course, ["s2"])
    restore(course, backup)
    assert list(standings(course, ID)) == ["s1", "s3", "s4"]


def test_a_dropped_students_work_takes_no_marks(course, engine, staff):
    Work(course, why="Because.").submit()
    grade(course, ID, engine)
    drop_students(course, ["s1"])
    before = recorded(course)
    assert "no such student" in press(staff, f"/staff/{ID}/students/s1/marks", **{"score:why": "2"})
    assert recorded(course) == before

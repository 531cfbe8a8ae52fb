"""An excusal and a given score read the same in every export, and in what `grade` prints."""

import csv
import io
import json

import pytest
from tiny import ID, Work, edit

from autograder.course.report import class_report
from autograder.course.standing import standings
from autograder.gradebook.connection import open_gradebook, reading, writing
from autograder.gradebook.history import Filter, read_history
from autograder.gradebook.people import add_people, drop
from autograder.lms import canvas, moodle
from autograder.lms.grades import read_grades
from autograder.lms.plugin import ExportPlugin
from autograder.model.person import Person

CANVAS = "Student,ID,SIS Login ID,Section,tiny (7)\nPoints Possible,,,,24\nA,1,ill,A,0\nB,2,oral,A,\n"
MOODLE = """Identifier,Full name,Username,Status,Grade,Maximum grade,Last modified (grade)
Participant 1,A,ill,,0.00,12.00,-
Participant 2,B,oral,,,12.00,-
"""


@pytest.fixture(autouse=True)
def ruled(course, bvkit):
    with writing(course) as db:
        add_people(db, [Person("ill"), Person("oral")])
    bvkit("excuse", ID, "ill", "--why", "A note")
    bvkit("score", ID, "oral", "7,5")


def rows(table, *columns):
    header, *rest = table
    return [tuple(row[header.index(column)] for column in columns) for row in rest]


def written(course, text):
    (path := course.root / "lms.csv").write_text(text)
    return path


@pytest.mark.parametrize("has_work", [False, True])
def test_every_export_agrees(has_work, course, bvkit):
    if has_work:
        Work(course).submit("ill").write_text("{")
    assert "0 held" in bvkit("grade", ID)
    assert json.loads(bvkit("grade", ID, "--json")) == [
        {"student": "ill", "status": "excused", "flags": [], "exercises": {}},
        {"student": "oral", "status": "given", "flags": [], "exercises": {}, "score": 7.5, "max": 12},
    ]
    grades, expected = read_grades(course, [ID]), [("excused", ""), ("score given", "7.5")]
    assert rows(grades.totals(), "status", "score") == expected
    assert rows(grades.by_exercise(), "status", "score") == expected[:1] * 4 + expected[1:]
    with open_gradebook(course) as gradebook:
        ExportPlugin().export(gradebook)
    assert (
        rows(csv.reader(io.StringIO((course.root / "grades.csv").read_text())), "status", "score") == expected
    )
    upload = canvas.fill_in(written(course, CANVAS), grades, None)
    assert upload.text.splitlines()[2:] == ["A,1,ill,A,EX", "B,2,oral,A,15.00"]
    upload = moodle.fill_in(written(course, MOODLE), grades)
    assert upload.text.splitlines()[1:] == ["Participant 2,B,7.50,-"]
    assert "A (who has 0.00 there)" in upload.warnings[0]
    report = class_report(course, [ID])
    assert "1 excused" in report and "1 given a score" in report and "1 held" not in report


def test_a_file_with_no_grades_is_a_failure(course, bvkit):
    bvkit("score", ID, "oral", "--undo")
    said = bvkit("export", ID, "--moodle", written(course, MOODLE), succeeds=False)
    assert "no grade to put" in said and "left out, missing (1): oral" in said


def test_work_counts_again_once_the_excusal_is_withdrawn(course, bvkit):
    Work(course).submit("ill")
    bvkit("grade", ID)
    assert standings(course, ID)["ill"].status == "excused"
    assert "10 of 12" in bvkit("excuse", ID, "ill", "--undo")
    assert "has handed in" in bvkit("score", ID, "ill", 3, succeeds=False)


def test_a_given_score_waits_for_a_look_when_the_points_change(course, bvkit):
    edit(course.master(ID), '"points": 2', '"points": 6')
    bvkit("release", ID)
    assert "now worth 16" in bvkit("grade", ID) and standings(course, ID)["oral"].status == "held"
    with reading(course) as db:
        assert ("7.5 of 12", "held") in [(event.old, event.new) for event in read_history(db, Filter())]
    assert "9 of 16" in bvkit("score", ID, "oral", 9)


def test_slips_and_repeats_change_and_record_nothing(course, bvkit):
    with reading(course) as db:
        before = read_history(db, Filter())
    assert "A note" in [event.why for event in before]
    bvkit("excuse", ID, "ill")
    assert "not on the roster" in bvkit("excuse", ID, "nobody", succeeds=False)
    assert "not excused" in bvkit("excuse", ID, "oral", "--undo", succeeds=False)
    assert "given no score" in bvkit("score", ID, "ill", "--undo", succeeds=False)
    assert "--undo` first" in bvkit("score", ID, "ill", 1, succeeds=False)
    assert "not a number" in bvkit("score", ID, "oral", "nan", succeeds=False)
    with reading(course) as db:
        assert read_history(db, Filter()) == before


def test_a_dropped_student_is_in_no_export(course, bvkit):
    with writing(course) as db:
        drop(db, ["oral"])
    assert "oral" not in bvkit("grade", ID, "--json") + bvkit("export")
    assert rows(read_grades(course, [ID], ["oral"]).totals(), "student_id") == []
    assert "given a score" not in class_report(course, [ID])
    assert "not on the roster" in bvkit("excuse", ID, "oral", succeeds=False)

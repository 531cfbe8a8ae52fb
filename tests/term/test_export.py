"""Exported grades, and the status of each."""

import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autograder.course.standing import standings
from autograder.gradebook import tables
from autograder.lms.plugin import ExportPlugin
from autograder.lms.upload import read_maximum
from autograder.store.tables import write_safe_rows


@pytest.fixture
def marked(term, canvas, moodle):
    """One student in each state."""
    term.roster(moodle)
    term.roster(canvas)
    term.graded("ang1", mean=6.5, at="2027-01-16 12:00:00")
    term.graded("znunez", mean=0, why=0)
    term.graded("wli1", why=None)
    term.graded("wli2", held=True)
    return term


def test_only_a_real_zero_is_zero(marked):
    marked.hand_in("walk-in")
    assert {student: (row["status"], row["score"]) for student, row in marked.totals().items()} == {
        "ang1": ("graded", "7.5"),
        "znunez": ("graded", "0.0"),
        "wli1": ("awaiting marking", ""),
        "wli2": ("held", ""),
        "mking": ("missing", ""),
        "walk-in": ("not graded yet", ""),
    }


@pytest.mark.parametrize(
    "changed",
    ["submitted/ang1/ps1/ps1.ipynb", "submitted/ang1/ps1/timestamp.txt", "autograder/checks/ps1/checks.py"],
)
def test_an_outdated_score_is_not_exported(marked, changed):
    marked.write(changed, "2027-01-19 12:00:00 UTC")
    row = marked.totals()["ang1"]
    assert (row["status"], row["score"], row["marks_so_far"]) == ("not graded yet", "", "")


def test_a_mark_for_an_earlier_answer_awaits_marking_again(term):
    term.graded("al")
    with term.gradebook() as gradebook:
        gradebook.db.execute(tables.marks.update().values(is_reopened=True))
        gradebook.db.commit()
    assert (term.totals()["al"]["status"], term.totals()["al"]["marks_so_far"]) == ("awaiting marking", "8.0")
    with term.gradebook() as gradebook:
        gradebook.find_grade("why", "ps1", "ps1", "al").needs_manual_grade = False
        gradebook.db.commit()
    assert (term.totals()["al"]["score"], term.totals()["al"]["notes"]) == ("10.0", "")


def test_a_restored_gradebook_does_not_bring_back_an_old_score(term):
    term.graded("al", mean=3)
    backup = (term.root / "gradebook.db").read_bytes()
    term.graded("al", mean=8)
    term.write("gradebook.db", backup)
    assert term.totals()["al"]["status"] == "not graded yet"


def test_by_exercise(marked):
    rows = [row for row in marked.export("--by-exercise") if row["student_id"].startswith("wli")]
    assert [(row["exercise"], row["score"], row["max_score"], row["status"]) for row in rows] == [
        ("mean", "8.0", "8.0", "graded"),
        ("why", "", "2.0", "awaiting marking"),
        ("mean", "", "8.0", "held"),
        ("why", "", "2.0", "held"),
    ]


def test_marks_made_later_count_without_a_regrade(marked):
    with marked.gradebook() as gradebook:
        gradebook.find_grade("why", "ps1", "ps1", "wli1").manual_score = 0
        gradebook.find_grade("check_mean", "ps1", "ps1", "wli1").extra_credit = 0.5
        gradebook.find_comment("mean", "ps1", "ps1", "wli1").manual_comment = "Neat."
        gradebook.db.commit()
    assert marked.totals()["wli1"]["score"] == "8.5"
    assert standings(marked.course, "ps1")["wli1"].marks["mean"].comment == "Neat."


def test_nbgraders_export_agrees(marked):
    with marked.gradebook() as gradebook:
        ExportPlugin(student=["ang1", "mking"]).export(gradebook)
    al, mo = csv.DictReader(io.StringIO((marked.root / "grades.csv").read_text()))
    assert (al["duedate"], al["raw_score"], al["late_submission_penalty"], al["score"]) == (
        "2027-01-16 04:59:00",
        "8.5",
        "1.0",
        "7.5",
    )
    assert (mo["last_name"], mo["raw_score"], mo["score"]) == ("King, Jr.", "", "")


def test_canvas_gets_only_final_grades_on_its_own_scale(marked, canvas):
    result = marked.run("export", "--canvas", marked.write("canvas.csv", canvas))
    assert result.stdout.splitlines() == [
        "Student,ID,SIS User ID,SIS Login ID,Section,PS1 (4711)",
        "    Points Possible,,,,,20.00",
        '"Ng, Al",101,S0001,ang1,Sec A,15.00',
    ]
    assert "scaled from 10 points to the LMS's 20" in result.stderr


def test_canvas_with_semicolons_and_decimal_commas(marked):
    text = (
        "\ufeffStudent;ID;SIS Login ID;Section;Blatt 1 (9)\n Points Possible;;;;10,00\nNg, Al;101;ang1;A;\n"
    )
    marked.write("canvas.csv", text)
    assert "Its assignments are: Blatt 1 (9)" in marked.refused("export", "--canvas", "canvas.csv")
    upload = marked.run("export", "ps1", "--canvas", "canvas.csv", "--column", "Blatt 1").stdout
    assert upload.splitlines()[-1] == "Ng, Al;101;ang1;A;7,50"


def test_moodle_gets_only_final_grades_and_never_its_comments(marked, moodle):
    kept = ("Identifier", "Full name", "Last modified (grade)")
    before = [{column: row[column] for column in kept} for row in csv.DictReader(io.StringIO(moodle))]
    rows = marked.export("--moodle", marked.write("moodle.csv", moodle))
    assert rows == [before[0] | {"Grade": "7.50"}, before[1] | {"Grade": "0.00"}]


def test_moodle_gets_no_grade_that_it_would_skip(term, moodle):
    term.roster(moodle)
    term.graded("ang1", why=5)
    term.graded("wli2")
    assert [(row["Full name"], row["Grade"]) for row in term.export("--moodle", "roster.csv")] == [
        ("Al Ng", "10.00")
    ]


def test_the_wrong_kind_of_file_is_explained(marked, canvas, moodle):
    assert "not a Canvas gradebook" in marked.refused("export", "--canvas", marked.write("a.csv", moodle))
    assert "not a Moodle grading worksheet" in marked.refused(
        "export", "--moodle", marked.write("a.csv", canvas)
    )


def test_a_missing_column_is_named_with_its_own_remedy(marked, moodle):
    marked.write("m.csv", moodle.replace("Last modified (grade)", "Other"))
    assert "delete no column" in marked.refused("export", "--moodle", "m.csv")


def test_a_name_is_never_a_formula(term, canvas, moodle):
    term.roster(canvas.replace("Ng, Al", "=1+1, Al"))
    term.graded("ang1")
    assert term.totals()["ang1"]["last_name"] == "'=1+1"
    assert term.export("--canvas", "roster.csv")[1]["Student"] == "'=1+1, Al"
    assert (
        term.export("--moodle", term.write("m.csv", moodle.replace("Al Ng", "@Al")))[0]["Full name"] == "'@Al"
    )


@given(st.lists(st.text(" \t\r\n=+-@,;\"'a1é"), min_size=2))
def test_any_cell_comes_back_as_text(cells):
    (row,) = csv.reader(io.StringIO(write_safe_rows([cells]), newline=""))
    for cell, read in zip(cells, row, strict=True):
        assert read in (cell, f"'{cell}")
        assert not read.lstrip().startswith(("=", "+", "@", "-a"))


@pytest.mark.parametrize(
    ("cell", "value"),
    [("10", 10), ("12,5", 12.5), ("100.000", 100), ("10,00000", 10), ("1,000.00", 1000), ("1.000,00", 1000)],
)
def test_a_maximum_in_any_locale(cell, value):
    assert read_maximum(cell, "here") == value

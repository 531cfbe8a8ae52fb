"""Work that cannot be graded is named, and staff settle it in one step."""

import json
import shutil

import pytest
from tiny import ID, Work, edit

from autograder.course.scoring.grading import grade
from autograder.course.standing import standings
from autograder.files import read_folder
from autograder.gradebook.connection import open_gradebook

MEDIAN = "def centre(x):\n    return np.median(x)"
ABSOLUTE = "def scale(x, factor):\n    return x * abs(factor)"


@pytest.fixture
def two_versions(course, engine):
    Work(course, centre=MEDIAN).submit()
    Work(course, scale=ABSOLUTE).submit(name="final.ipynb")
    assert grade(course, ID, engine)["s1"].status == "held"
    return course


@pytest.mark.parametrize(
    ("decision", "total"),
    [("--accept", 7), ("--notebook final.ipynb", 8), ("--score 9,5", 9.5), ("--score centre=2", 9)],
)
def test_a_decision_lasts_until_the_submission_changes(decision, total, two_versions, engine, bvkit):
    course, files = two_versions, read_folder(two_versions.root / "submitted")
    assert "settled on" in bvkit("settle", ID, "s1", *decision.split())
    assert standings(course, ID)["s1"].total == total and read_folder(course.root / "submitted") == files
    edit(course.checks(ID) / "checks.py", "2.5", "3.5")
    shutil.rmtree(course.root / "autograded")
    assert grade(course, ID, engine)["s1"].score == total
    Work(course, centre=MEDIAN, why="More.").submit()
    assert grade(course, ID, engine)["s1"].status == "held"


def test_a_hold_is_shown_and_a_decision_can_be_withdrawn(two_versions, bvkit):
    assert json.loads(bvkit("grade", ID, "--json"))[0]["exercises"] == {}
    assert "final.ipynb, tiny.ipynb" in bvkit("settle", ID, "s1")
    assert "from 0 to 10" in bvkit("settle", ID, "s1", "--score", 11, succeeds=False)
    assert "final.ipynb" in bvkit("settle", ID, "s1", "--notebook", "last.ipynb", succeeds=False)
    bvkit("settle", ID, "s1", "--accept")
    assert "1 held" in bvkit("settle", ID, "s1", "--undo")


def test_an_unreadable_file_takes_a_score_and_gets_feedback(course, bvkit):
    Work(course).submit().write_text("{")
    assert "--score" in bvkit("settle", ID, "s1", "--accept", succeeds=False)
    bvkit("settle", ID, "s1", "--score", 5)
    standing = standings(course, ID)["s1"]
    assert (standing.status, standing.total) == ("pending", 5)
    assert ": 1." in bvkit("feedback")


@pytest.mark.parametrize(
    "place", ["s1/tiny.ipynb", "s1/Tiny/tiny.ipynb", "s1/tiny (1)/tiny.ipynb", "tiny/s1/tiny.ipynb"]
)
def test_misfiled_work_is_held_with_its_place(place, course, bvkit):
    path = course.root / "submitted" / place
    path.parent.mkdir(parents=True)
    path.write_bytes(bytes(Work(course)))
    (entry,) = json.loads(bvkit("grade", "--json"))
    assert entry["status"] == "held" and "submitted/s1/tiny/" in entry["flags"][0]
    assert standings(course, ID)["s1"].status == "held"


def test_work_that_suggests_no_student_or_assignment_is_named(course, bvkit):
    Work(course).submit()
    for place in ("s1/homework.ipynb", "al-tiny.ipynb"):
        (course.root / "submitted" / place).write_text("{}")
    said = bvkit("grade")
    assert "submitted/s1/homework.ipynb is not" in said and "submitted/al-tiny.ipynb is not" in said


def test_another_letter_case_makes_no_second_student(course, engine):
    with open_gradebook(course) as gradebook:
        gradebook.add_student("ang1")
    Work(course).submit("ANG1")
    assert "submitted/ang1/tiny" in grade(course, ID, engine)["ang1"].reason
    assert {student: each.status for student, each in standings(course, ID).items()} == {"ang1": "held"}


def test_a_removed_student_is_not_enrolled_again(course, engine):
    Work(course).submit()
    grade(course, ID, engine)
    with open_gradebook(course) as gradebook:
        gradebook.remove_student("s1")
        assert grade(course, ID, engine) == {}
        assert gradebook.students == [] and standings(course, ID) == {}
        gradebook.add_student("s1")
    assert grade(course, ID, engine)["s1"].score == standings(course, ID)["s1"].total == 10

"""A course that stock nbgrader has run, and that bvkit then joins."""

import contextlib
import csv
import io
import json
import shutil
import sqlite3
from datetime import timedelta

import plain
import pytest
from nbgrader.converters import Autograde
from nbgrader.coursedir import CourseDirectory
from tiny import edit, run

from autograder.course.by_hand.marking import set_mark
from autograder.course.by_hand.marking_desk import Desk
from autograder.course.by_hand.pile import Marker, Pile
from autograder.course.extending import extend
from autograder.course.feedback import write_feedback
from autograder.course.scoring.grading import from_older_graders, grade
from autograder.course.standing import standings
from autograder.errors import CourseError
from autograder.files import read_folder, write_files
from autograder.gradebook import tables
from autograder.gradebook.connection import connect, has_table, open_gradebook
from autograder.store.course import Course

CONFIG = """
c = get_config()
c.CourseDirectory.course_id = "theirs"
c.CourseDirectory.db_url = "sqlite:///marks.db"
c.AssignLatePenalties.plugin_class = "late_by_the_hour.Penalty"
"""
PLUGIN = """
from nbgrader.plugins import BasePlugin

class Penalty(BasePlugin):
    def late_submission_penalty(self, student_id, score, total_seconds_late):
        return total_seconds_late / 3600
"""
STOCK = """
import sys
from nbgrader.api import Gradebook
from nbgrader.apps import NbGraderAPI, NbGraderApp

app = NbGraderApp.instance()
app.initialize([])
api = NbGraderAPI(config=app.config)
with api.gradebook as book:
    book.add_student("cy")
    book.add_assignment("ps", duedate="2027-01-15 12:00:00 UTC")
assert api.generate_assignment("ps")["success"]
for student in ("al", "bo"):
    assert api.autograde("ps", student)["success"]
with api.gradebook as book:
    for cell, score in (("why", 1.5), ("essay", 3)):
        grade = book.find_grade(cell, "words", "ps", "al")
        grade.manual_score, grade.needs_manual_grade = score, False
    book.db.commit()
"""
MASTERS = {
    "code": plain.notebook(
        plain.answer("one", "def one():\n" + plain.solution("return 1")),
        plain.graded("q", "assert one() == 1", 4),
    ),
    "words": plain.notebook(plain.by_hand("why", "The model answer.", 2), plain.task("essay", "Write.", 3)),
}
NUMBERS = ("raw_score", "late_submission_penalty", "score", "max_score")


def exported(root):
    run(root, "nbgrader", "export")
    rows = csv.DictReader(io.StringIO((root / "grades.csv").read_text("utf-8-sig")))
    return {row["student_id"]: [float(row[column]) for column in NUMBERS] for row in rows}


def totals(course):
    return {student: (each.status, each.total) for student, each in standings(course, "ps", AS_STOCK).items()}


@pytest.fixture(scope="module")
def joined(tmp_path_factory):
    """Al is marked. Bo is an hour and a half late, and awaits marking. Cy handed nothing in."""
    root = tmp_path_factory.mktemp("stock")
    files = {"nbgrader_config.py": CONFIG, "late_by_the_hour.py": PLUGIN}
    files |= {f"source/ps/{name}.ipynb": json.dumps(master) for name, master in MASTERS.items()}
    for student, time in (("al", "11:00"), ("bo", "13:30")):
        files[f"submitted/{student}/ps/timestamp.txt"] = f"2027-01-15 {time}:00 UTC"
        for name in MASTERS:
            work = plain.copy_of(plain.assignment(notebooks=MASTERS), name, why=f"The view of {student}.")
            files[f"submitted/{student}/ps/{name}.ipynb"] = json.dumps(work)
    write_files(root, {name: text.encode() for name, text in files.items()})
    run(root, "python", "-c", STOCK)
    before = exported(root)
    run(root, "bvkit", "init", ".")
    return root, before


@pytest.fixture
def course(joined, tmp_path):
    return Course(shutil.copytree(joined[0], tmp_path / "course"))


AS_STOCK = {"al": ("complete", 8.5), "bo": ("pending", 2.5)}


def test_nbgraders_export_gives_what_it_gave(course, joined):
    assert exported(course.root) == joined[1] and joined[1]["bo"] == [4, 1.5, 2.5, 9]


def test_stocks_scores_stand_until_forced_and_ours_then_agree(course, engine, joined):
    before = read_folder(course.root / "autograded")
    assert from_older_graders(grade(course, "ps", engine)) == ["al", "bo"]
    assert read_folder(course.root / "autograded") == before and totals(course) == AS_STOCK
    assert len(write_feedback(course, "ps", engine)) == 4
    run(course.root, "nbgrader", "autograde", "ps", "--force")
    assert course.result("al", "ps").grader.startswith("bvkit") and totals(course) == AS_STOCK
    with open_gradebook(course) as gradebook:
        assert gradebook.find_submission("ps", "bo").late_submission_penalty == 1.5
        assert gradebook.find_submission("ps", "al").score == 8.5
    assert exported(course.root) == joined[1] and not (course.root / "gradebook.db").exists()


def test_grades_outlive_the_folders(course):
    for folder in ("source/ps", "submitted", "autograded"):
        shutil.rmtree(course.root / folder)
    assert totals(course) == AS_STOCK


def test_a_resubmission_or_a_changed_test_is_graded(course, engine):
    edit(course.submitted("al", "ps") / "words.ipynb", "The view of al.", "no idea")
    assert totals(course) == AS_STOCK and "bvkit grade" in standings(course, "ps")["al"].result.flags[0]
    assert from_older_graders(grade(course, "ps", engine)) == ["bo"]
    assert standings(course, "ps")["al"].marks["why"].reopened == 1.5
    edit(course.source("ps") / "code.ipynb", "one() == 1", "one() == 2")
    assert grade(course, "ps", engine)["bo"].score == 0


def test_stocks_work_can_be_marked_and_extended(course):
    for question in ("why", "essay"):
        set_mark(course, "ps", "bo", question, 1, by="ta")
    extend(course, "ps", ["bo"], timedelta(hours=1))
    # The plug-in is asked about each notebook.
    assert totals(course)["bo"] == ("complete", 6 - 2 * 0.5)
    extend(course, "ps", ["bo"], None)
    assert totals(course)["bo"] == ("complete", 6 - 2 * 1.5)


def test_nbgrader_makes_its_exporter_once_before_it_converts_anything(course):
    """The routes rely on this."""
    made = []

    class Exporter(Autograde.exporter_class.default_value):
        def __init__(self, parent, **options):
            super().__init__(parent=parent, **options)
            made.append(len(parent.assignments))
            parent.assignments = {}

    shutil.rmtree(course.root / "autograded")
    Autograde(CourseDirectory(root=str(course.root), assignment_id="ps"), exporter_class=Exporter).start()
    assert made == [2] and not (course.root / "autograded").exists()


def test_marking_carries_on_where_formgrader_left_off(course):
    desk = Desk(course, course.assignment("ps"), "why", Pile())
    assert desk.marks()["al"].score == 1.5
    opened = desk.take(Marker("ta", ""), [], [], "")
    assert opened.work.text == "The view of bo."
    desk.save(opened.given.id, {}, 2, by="ta", work=opened.work.version, replaces=opened.given.version)
    assert totals(course)["bo"] == ("pending", 4.5)


# What a gradebook had in place of nbgrader's present tables of cells, before there were tasks or courses.
BEFORE_TASKS = """
CREATE TABLE grade_cell AS
    SELECT id, name, max_score, cell_type, notebook_id FROM grade_cells JOIN base_cell USING (id);
CREATE TABLE solution_cell AS SELECT id, name, notebook_id FROM solution_cells JOIN base_cell USING (id);
DELETE FROM grade WHERE cell_id IN (SELECT id FROM task_cells);
DELETE FROM comment WHERE cell_id IN (SELECT id FROM task_cells);
DROP TABLE grade_cells; DROP TABLE solution_cells; DROP TABLE task_cells; DROP TABLE base_cell;
ALTER TABLE student DROP COLUMN lms_user_id;
CREATE TABLE older AS SELECT id, name, duedate FROM assignment;
DROP TABLE assignment; DROP TABLE course; ALTER TABLE older RENAME TO assignment;
UPDATE alembic_version SET version_num = '724cde206c17';
"""


def test_an_old_gradebook_is_read_once_nbgrader_has_upgraded_it(course):
    with contextlib.closing(sqlite3.connect(course.root / "marks.db")) as db:
        db.executescript(BEFORE_TASKS)
    with pytest.raises(CourseError, match="nbgrader db upgrade"):
        totals(course)
    run(course.root, "nbgrader", "db", "upgrade")
    assert totals(course)["bo"] == AS_STOCK["bo"] and not has_tasks(course)
    with open_gradebook(course):
        assert has_tasks(course)


def has_tasks(course):
    with connect(course) as db:
        return has_table(db, tables.task_cells)

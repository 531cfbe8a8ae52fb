"""Fixtures for a term: a course, and files from Canvas and Moodle."""

import csv
import io
import shutil
import warnings
import zipfile
from datetime import datetime
from pathlib import Path

import nbformat
import pytest
from click.testing import CliRunner
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from sqlalchemy.exc import SAWarning

from autograder.cli import main
from autograder.course.scoring.recording import adopt
from autograder.files import write_files
from autograder.gradebook.connection import open_gradebook
from autograder.model.results import Result, Verdict
from autograder.store.course import Course
from autograder.submission.files import read_submission

SETTINGS = """\
id = "stats"
seed = 1
timezone = "America/New_York"
[due]
ps1 = "2027-01-15 23:59"
[late]
percent_per_day = 10
cap_percent = 30
"""


class Term:
    """A course with one assignment, ps1: `mean` for 8 points and a written answer, `why`, for 2."""

    def __init__(self, root):
        self.root = root

    @property
    def course(self):
        return Course(self.root)

    def gradebook(self):
        return open_gradebook(self.course)

    def run(self, *words):
        result = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result

    def refused(self, *words):
        result = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
        assert result.exit_code != 0 and not result.stdout
        return result.stderr

    def write(self, name, content):
        (self.root / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def edit_settings(self, old, new):
        text = (self.root / "course.toml").read_text()
        assert old in text
        self.write("course.toml", text.replace(old, new))

    def roster(self, content):
        return self.run("roster", self.write("roster.csv", content)).output

    def zip(self, files, name="download.zip"):
        with zipfile.ZipFile(self.root / name, "w", zipfile.ZIP_DEFLATED) as archive:
            for path, content in files.items():
                archive.writestr(path, content)
        return name

    def export(self, *words):
        return list(csv.DictReader(io.StringIO(self.run("export", *words).stdout, newline="")))

    def totals(self):
        return {row["student_id"]: row for row in self.export()}

    def hand_in(self, student, at=None):
        stamp = {"timestamp.txt": f"{at} UTC".encode()} if at else {}
        write_files(self.course.submitted(student, "ps1"), {"ps1.ipynb": b"{}", **stamp})

    def graded(self, student, mean=8, why=2, at=None, held=False, flags=()):
        """Store what grading would, without running a notebook. `why=None` awaits marking."""
        if at or not self.course.submitted(student, "ps1").exists():
            self.hand_in(student, at)
        timestamp = datetime.fromisoformat(at) if at else None
        result = Result(
            status="held" if held else "graded",
            exercises={} if held else {"mean": Verdict(score=mean, max=8, outcome="right")},
            timestamp=timestamp,
            flags=flags,
            fingerprint=read_submission(self.course.submitted(student, "ps1")).fingerprint(
                self.course.assignment("ps1").fingerprint
            ),
        )
        write_files(
            self.course.autograded(student, "ps1"), {"result.json": result.model_dump_json().encode()}
        )
        if held:
            return
        with self.gradebook() as gradebook, warnings.catch_warnings(action="ignore", category=SAWarning):
            gradebook.update_or_create_student(student)
            gradebook.update_or_create_submission("ps1", student, timestamp=timestamp)
            code = gradebook.find_grade("check_mean", "ps1", "ps1", student)
            code.auto_score, code.needs_manual_grade = mean, False
            gradebook.find_grade("why", "ps1", "ps1", student).manual_score = why
            gradebook.db.commit()
        adopt(self.course, "ps1")


@pytest.fixture(scope="session")
def empty_term(tmp_path_factory):
    root = tmp_path_factory.mktemp("term")
    cells = [
        new_code_cell("def mean(x): ...", metadata={"nbgrader": {"grade_id": "mean", "solution": True}}),
        new_markdown_cell(
            metadata={"nbgrader": {"grade_id": "why", "solution": True, "grade": True, "points": 2}}
        ),
    ]
    write_files(
        root,
        {
            "course.toml": SETTINGS.encode(),
            "source/ps1/ps1.ipynb": nbformat.writes(new_notebook(cells=cells)).encode(),
            "autograder/checks/ps1/checks.py": b"",
        },
    )
    with Term(root).gradebook() as gradebook:
        gradebook.add_assignment("ps1")
        gradebook.add_notebook("ps1", "ps1")
        gradebook.add_grade_cell("why", "ps1", "ps1", max_score=2, cell_type="markdown")
        gradebook.add_grade_cell("check_mean", "ps1", "ps1", max_score=8, cell_type="code")
        for name in ("mean", "why"):
            gradebook.add_solution_cell(name, "ps1", "ps1")
    return root


@pytest.fixture
def term(empty_term, tmp_path, monkeypatch):
    root = shutil.copytree(empty_term, tmp_path / "term")
    monkeypatch.chdir(root)
    return Term(root)


@pytest.fixture
def canvas():
    return (Path(__file__).parent / "samples/canvas.csv").read_text(encoding="utf-8")


@pytest.fixture
def moodle():
    return (Path(__file__).parent / "samples/moodle.csv").read_text(encoding="utf-8")

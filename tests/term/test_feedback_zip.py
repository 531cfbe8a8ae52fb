"""Feedback zips for Canvas and Moodle reach the right student."""

import json
import zipfile

import nbformat
import pytest
from hypothesis import given
from hypothesis import strategies as st

from autograder.errors import CourseError
from autograder.files import write_files
from autograder.lms.download import File, Sender
from autograder.lms.feedback_zip import _for_canvas, _for_moodle, write_feedback_zip
from autograder.model.person import Person


def imported(term, files, *options):
    term.run("import", "ps1", term.zip(files), *options)
    for student in term.course.submitters("ps1"):
        write_files(term.course.feedback(student, "ps1"), {"ps1.html": f"<p>{student}</p>".encode()})


def packed(term, lms, worksheet=None):
    notes = write_feedback_zip(term.course, "ps1", term.root / "download.zip", lms, worksheet)
    with zipfile.ZipFile(term.root / f"feedback/ps1-{lms}.zip") as archive:
        return {name: archive.read(name) for name in archive.namelist()}, "\n".join(notes)


def test_canvas_gets_each_page_as_the_kind_of_file_that_was_sent(term, canvas):
    term.roster(canvas)
    files = {"liwei_104_501_ps1.ipynb": "1", "liwei_LATE_105_502_ps1.ipynb": "2", "liwei_105_503_a.html": "2"}
    imported(term, files | {"ngal_101_504_ps1.ipynb": "held", "kingjrmo_102_505_ps1.pdf": "3"})
    (term.course.feedback("ang1", "ps1") / "ps1.html").unlink()
    pages, notes = packed(term, "canvas")
    notebook = json.loads(pages.pop("for-liwei_104_501_feedback.ipynb"))
    nbformat.validate(notebook)
    assert notebook["cells"][0]["outputs"][0]["data"]["text/html"] == "<p>wli1</p>"
    assert pages == {"for-liwei_105_503_feedback.html": b"<p>wli2</p>"}
    assert "without a page (1): ang1" in notes and "attach a page to (1): mking" in notes


def test_moodle_namesakes_get_their_own_page_or_none(term, moodle):
    term.roster(moodle)
    senders = ("Al Ng_41", "Wei Li_43", "Wei Li_44")
    imported(
        term, {f"{who}_assignsubmission_file/ps1.ipynb": who for who in senders}, "--worksheet", "roster.csv"
    )
    pages, notes = packed(term, "moodle")
    assert list(pages.values()) == [b"<p>ang1</p>"] and "namesakes apart (2): wli1, wli2" in notes
    pages, _ = packed(term, "moodle", term.root / "roster.csv")
    assert pages["for-Wei-Li_43_assignsubmission_file_feedback-ps1.html"] == b"<p>wli1</p>"
    assert pages["for-Wei-Li_44_assignsubmission_file_feedback-ps1.html"] == b"<p>wli2</p>"


def test_a_namesake_off_the_roster_never_gets_the_page(term):
    term.roster("id,name\nwli,Wei Li\n")
    imported(term, {"Wei Li_43_assignsubmission_file/ps1.ipynb": "mine"})
    term.zip({"Wei Li_44_assignsubmission_file/ps1.ipynb": "another's"})
    with pytest.raises(CourseError, match="other files were graded"):
        packed(term, "moodle")
    with pytest.raises(CourseError, match="not a download from Canvas"):
        packed(term, "canvas")


@given(st.lists(st.sampled_from(["_", "7", "anon", "/", ".", "~", "LATE", " ", "é"])).map("".join))
def test_no_name_misleads_the_lms(name):
    sender, pages = Sender(Person(last_name=name, lms_user_id="101"), "41"), {"a_7_8.html": b""}
    (moodle,) = _for_moodle(sender, pages)
    (canvas,) = _for_canvas(sender, [File("", "a.ipynb", 501, False)], pages)
    assert moodle.split("_")[1:4] == ["41", "assignsubmission", "file"]
    assert [part for part in canvas.split("_") if part.isdigit()] == ["101", "501"]
    assert all(each.startswith("for") and "/" not in each for each in (moodle, canvas))

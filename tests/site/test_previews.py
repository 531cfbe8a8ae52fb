"""Staff see what a student will read, before the student can."""

import io
import zipfile

import tiny
from marking import Marker, set_rubric
from visitors import hand_in, press, words

PREVIEW = "/staff/tiny/preview"


def unzipped(response):
    with zipfile.ZipFile(io.BytesIO(response.data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_the_release_is_previewed_without_handing_it_out(course, staff, student):
    set_rubric(course)
    assert "has not been built" in words(staff.get(PREVIEW))
    press(staff, PREVIEW)
    page = words(staff.get(PREVIEW))
    assert "Why square?" in page and "YOUR ANSWER HERE" in page and "Says that signs would cancel" in page
    assert "np.mean(x)" not in page and student.get("/assignments/tiny/files").status_code == 404
    previewed = unzipped(staff.get(f"{PREVIEW}/files"))
    press(staff, "/staff/tiny/hand-out")
    assert previewed == unzipped(student.get("/assignments/tiny/files"))


def test_a_preview_of_feedback_is_the_students_page(course, handed_out, staff, student):
    set_rubric(course)
    hand_in(student, tiny.Work(course, why="Because of the signs."))
    press(staff, "/staff/tiny/grade")
    marker = Marker(staff)
    marker.save(marker.next(), 1)
    marker.edit((marker.items[0], "2", "Reworded. Twice."))
    assert "Reworded. Twice." in words(staff.get(PREVIEW))
    for query, step in (("?posted=1", "post"), ("", "return")):
        previewed = staff.get(f"/staff/tiny/students/s1/feedback{query}").text
        press(staff, f"/staff/tiny/{step}")
        assert previewed == student.get("/assignments/tiny/feedback/tiny.html").text
        assert ("Reworded. Twice." in previewed) == (step == "return")


def test_the_command_previews_and_hands_nothing_out(course, app, student):
    set_rubric(course)
    said = tiny.run(course.root, "bvkit", "release", "tiny", "--preview")
    assert "1.5: Says that signs would cancel\n" in said and "ANYTHING" not in said
    assert student.get("/assignments/tiny/files").status_code == 404

"""Pictures, maths and rich output reach the student, the marker and formgrader."""

import json
import re
from base64 import b64decode, b64encode

import nbformat
import plain
import pytest
import rich_work
import tiny
from marking import Marker
from nbconvert.exporters import HTMLExporter
from nbgrader.server_extensions.formgrader.formgrader import FormgradeExtension
from reports.made_up import assert_inert, parsed, words

from autograder.course.by_hand.shown_work import Work
from autograder.course.feedback import write_feedback
from autograder.course.releasing.release import release
from autograder.course.report import class_report
from autograder.course.scoring.grading import grade
from autograder.files import write_whole
from autograder.reports.shown import Prose

OWN = [data for forms in rich_work.PASTED.values() for data in forms.values()] + [rich_work.EMBEDDED]


def pictures(page):
    return [image["src"].partition(",")[2] for image in page.select("img")]


def assert_shows_the_text(page):
    # Two cells have a picture of the same name, and each keeps its own.
    assert [data for data in pictures(page) if data in OWN] == OWN
    assert pictures(page).count(rich_work.AT_THE_TOP) >= 1
    assert "Picture: sketch" not in words(page)
    assert "±" in [formula.text for formula in page.select("math")]
    assert page.select("math msup") and page.select("math mtr + mtr mfrac")


def assert_shows_the_outputs(page):
    text = words(page)
    assert rich_work.encoded(rich_work.drawing("purple")) in pictures(page)
    assert page.select("math msqrt") and page.select("math munder, math msub")
    assert page.find("strong", string="In bold") and page.find("i", string="In HTML")
    assert page.find("th", string="column") and '"in json": 42' in text
    assert "freshfresh" in text and "stalestale" not in text
    assert re.search(
        r"step 0 .* 2,700 of 3,000 lines, .* of 28,889 characters.* step 2999.*'the result'", text
    )
    assert text.count("Left out here") == 1 and "IPython.core" not in text


@pytest.mark.parametrize("kind", rich_work.KINDS)
def test_all_three_show_it(app, course, engine, staff, kind):
    name = rich_work.hand_in(course, engine, kind)
    (file,) = write_feedback(course, name, engine)
    feedback = parsed(file.read_text()).body
    assert_shows_the_text(feedback)
    assert_inert(feedback)
    assert rich_work.ASKED in pictures(feedback)
    assert [word for word in ("MODEL", "SECRET", rich_work.MODEL) if word in file.read_text()] == []

    marker = Marker(staff, f"/staff/{name}/marking/why/-/")
    answer = parsed(marker.next()["html"])
    whole = parsed(staff.get(answer.select_one(".whole-link a")["href"]).text).select_one(".paper")
    for page in (answer, whole):
        assert_shows_the_text(page)
        assert rich_work.MODEL not in pictures(page)
    assert_inert(whole.select_one(".asked"))
    assert pictures(answer.select_one("#answer-text")) == OWN
    marker = Marker(staff, f"/staff/{name}/marking/own/-/")
    code = marker.next()
    assert_shows_the_outputs(
        parsed((marker.ask("run", answer=code["id"]) if kind == "checked" else code)["html"])
    )

    graded = (course.autograded("s1", name) / f"{name}.ipynb").read_text()
    nbformat.validate(json.loads(graded))
    exporter = HTMLExporter(config=FormgradeExtension().build_extra_config())
    html, _ = exporter.from_notebook_node(nbformat.reads(graded, 4), {"index": 0, "total": 1, "base_url": ""})
    formgrader = parsed(html).select_one("#notebook-container")
    assert_shows_the_text(formgrader)
    assert rich_work.MODEL in pictures(formgrader) and not formgrader.select("script")
    boxes = [box["id"] for box in formgrader.select("input.score")]
    assert boxes == [question.grade_cell for question in course.assignment(name).questions.values()]

    assert_shows_the_outputs(feedback)
    assert_shows_the_outputs(formgrader)
    if kind != "checked":
        assert "A hidden test failed" in words(feedback.select_one("#task-y_test"))
    if kind != "ordinary":
        report = parsed(class_report(course, [name]))
        for page in (feedback.select_one("#task-centre"), formgrader, report):
            assert "That is the median." in words(page)
        assert "self-check" not in words(feedback)
        assert ("y_test" in words(report)) == (kind == "mixed")


def test_a_students_code_cannot_display_a_model_answers_picture(course, engine):
    master = tiny.master()
    master["cells"][-2]["source"] = "The model answer. ![m](model.png)"
    master["cells"].append(plain.by_hand("own", plain.solution("pass", ""), 1, "code") | {"id": "own"})
    write_whole(course.master(tiny.ID), json.dumps(master))
    write_whole(course.source(tiny.ID) / "model.png", b64decode(rich_work.MODEL))
    release(course, tiny.ID, engine)
    code = "from IPython.display import Image\nImage(filename='model.png')"
    tiny.Work(course, own=code, why="![m](model.png)").submit("s1")
    page = write_feedback(course, tiny.ID, engine)[0].read_text()
    assert "FileNotFoundError" in page and rich_work.MODEL not in page


@pytest.mark.parametrize("form", ["attached", "embedded", "file"])
def test_a_large_picture_outside_the_answers_is_shown_and_tells_them_apart(app, course, engine, staff, form):
    data = {student: b64encode(student.encode() * 200_000).decode() for student in ("s1", "s2")}
    for student, picture in data.items():
        address = {"attached": "attachment:a.png", "embedded": f"data:image/png;base64,{picture}"}
        work = tiny.Work(course, why="See the top.")
        work.add(f"![a]({address.get(form, 'a.png')})", "title", "markdown")
        if form == "attached":
            work.cells[work.cells.index(work["title"]) + 1]["attachments"] = {"a.png": {"image/png": picture}}
        folder = work.submit(student).parent
        if form == "file":
            (folder / "a.png").write_bytes(b64decode(picture))
    for page, picture in zip(write_feedback(course, tiny.ID, engine), data.values(), strict=True):
        assert picture in pictures(parsed(page.read_text()))
    answer = Marker(staff).open("s1")
    assert data["s1"] in pictures(parsed(answer["html"])) and not answer["copies"]
    assert data["s1"] in (course.autograded("s1", tiny.ID) / tiny.FILE).read_text()


def test_figures_that_the_last_release_stored_are_drawn_again(course, engine):
    tiny.Work(course, scale="def scale(x, factor):\n    return x").submit("s1")
    grade(course, tiny.ID, engine)
    stored = {"plot": {"text": "", "pngs": [rich_work.MODEL], "alt_texts": [""], "error": ""}}
    (course.autograded("s1", tiny.ID) / "figures.json").write_text(json.dumps(stored))
    assert parsed(write_feedback(course, tiny.ID, engine)[0].read_text()).select(".experiment img")


def test_an_answers_version_is_as_in_the_last_release():
    """A browser may hold a mark for it that is yet to be sent."""
    assert (
        Work("Because.", Prose("Because."), other_text=Prose("Hello.")).version == "c0e1fbf61f35b2185c775665"
    )

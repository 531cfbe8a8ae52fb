"""Pictures, maths and rich output reach the student, the marker and formgrader."""

import json
import re

import nbformat
import pytest
import rich_work
from marking import Marker
from nbconvert.exporters import HTMLExporter
from nbgrader.server_extensions.formgrader.formgrader import FormgradeExtension
from reports.made_up import assert_inert, parsed, words

from autograder.course.feedback import write_feedback
from autograder.course.report import class_report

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

    if kind != "checked":
        assert_shows_the_outputs(feedback)
        assert_shows_the_outputs(formgrader)
        assert "A hidden test failed" in words(feedback.select_one("#task-y_test"))
    if kind != "ordinary":
        report = parsed(class_report(course, [name]))
        for page in (feedback.select_one("#task-centre"), formgrader, report):
            assert "That is the median." in words(page)
        assert "self-check" not in words(feedback)
        assert ("y_test" in words(report)) == (kind == "mixed")

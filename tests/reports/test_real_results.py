"""The pages, from notebooks that the engine has graded."""

import tiny
from reports.made_up import assert_inert, parsed, words

from autograder.course.feedback import write_feedback
from autograder.course.report import class_report


def test_from_submissions_to_pages(course, engine):
    median = "def centre(x):\n    return np.median(x) + 0 * len('<script>')"
    tiny.Work(course, centre=median, why="So that $e^2 > 0$. <img src=x onerror=a()>").submit("median")
    tiny.Work(course, scale="def scale(x, factor):\n    return x * abs(factor)").submit("same-1")
    tiny.Work(course, scale="def scale(x, f):\n    return np.abs(x * f)").submit("same-2", "renamed.ipynb")
    tiny.Work(course).submit("cut-short").write_text('{"cells": [')
    pages = {
        path.parts[-3]: parsed(path.read_text("utf-8")) for path in write_feedback(course, tiny.ID, engine)
    }

    feedback = pages["median"].body
    assert_inert(feedback)
    assert words(feedback.select_one(".total")) == "7 of 12 points so far"
    assert "That is the median." in words(feedback.select_one("#task-centre"))
    assert feedback.select_one("#task-spread .note a")["href"] == "#task-centre"
    assert feedback.select("#task-why math")
    assert "model answer" not in words(feedback)
    assert [caption.text for caption in pages["same-1"].select("figcaption")] == [
        "Yours, exactly as expected"
    ]

    report = parsed(class_report(course, [tiny.ID])).body
    assert_inert(report)
    assert "3 graded · 1 waiting for a marker · 1 held · 1 flagged" in words(report)
    assert words(report.select_one(".reteach h4")) == "scale"
    assert "same-1, same-2" in [ids.text for ids in report.select(".students")]
    assert "cut-short" in words(report.select_one("#attention-tiny"))

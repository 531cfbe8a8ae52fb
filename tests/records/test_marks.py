"""A person's marks are kept, and reopened only when their answer changed."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tiny import ID, Work, edit

from autograder.course.by_hand.marking import set_mark
from autograder.course.extending import extend, extend_always
from autograder.course.scoring.grading import grade, preview
from autograder.course.standing import standings
from autograder.errors import CourseError, Outdated
from autograder.gradebook.connection import open_gradebook
from autograder.model.answers import Pieces, has_changed
from autograder.store.course import Course

MEDIAN = "def centre(x):\n    return np.median(x)"


def mark(course, question="why"):
    return standings(course, ID)["s1"].marks[question]


def in_formgrader(course, score, cell="why"):
    with open_gradebook(course) as gradebook:
        row = gradebook.find_grade(cell, ID, ID, "s1")
        row.manual_score, row.needs_manual_grade = score, False
        gradebook.db.commit()


@pytest.fixture(params=["formgrader", "bvkit"])
def marked(request, course, engine):
    Work(course, why="Because.").submit()
    grade(course, ID, engine)
    if request.param == "bvkit":
        set_mark(course, ID, "s1", "why", 1.5, by="ta")
    else:
        in_formgrader(course, 1.5)
    return course


def test_rewording_the_question_or_changing_another_answer_reopens_nothing(marked, engine):
    Work(marked, why="Because.", centre=MEDIAN).submit()
    edit(marked.master(ID), "Why square?", "Say why errors are squared.")
    assert grade(marked, ID, engine)["s1"].flags == [] and mark(marked).score == 1.5


def test_a_changed_answer_is_reopened_without_autograded_and_closed_if_it_changes_back(marked, engine):
    shutil.rmtree(marked.root / "autograded")
    assert standings(marked, ID)["s1"].total == 11.5
    Work(marked, why="no idea").submit()
    assert "why" in grade(marked, ID, engine)["s1"].flags[0]
    assert (mark(marked).score, mark(marked).reopened) == (None, 1.5)
    Work(marked, why="Because.").submit()
    assert grade(marked, ID, engine)["s1"].flags == [] and mark(marked).score == 1.5


def test_saving_the_same_mark_again_confirms_it_for_the_new_answer(marked, engine):
    Work(marked, why="Another reason.").submit()
    grade(marked, ID, engine)
    in_formgrader(marked, 1.5)
    assert mark(marked).score == 1.5
    assert grade(marked, ID, engine, force=True)["s1"].flags == []


WORDS = st.text("abc ", min_size=1).filter(str.strip)


@given(WORDS, WORDS, WORDS, WORDS, st.sampled_from(["{}", "Why?\n{}", "(In a.ipynb:)\n\n{}"]))
def test_under_another_extraction_only_an_edit_of_that_answer_counts(answer, edited, code, other_code, found):
    def record(reader, text, source, extraction):
        cells = [{"source": each} for each in ("Why?", f"So {text}", f"x = {source}")]
        pieces = Pieces({"a.ipynb": json.dumps({"cells": cells}).encode()})
        return pieces.answers(reader, {"why": extraction.format(f"So {text}")})

    before = record("old", answer, code, found)
    assert not has_changed(before, record("new", answer, other_code, "{}\n(end)"), "why")
    is_edited = f"So {edited}".strip() != f"So {answer}".strip()
    assert has_changed(before, record("new", edited, code, "{}\n(end)"), "why") == is_edited


def test_a_mark_records_who_gave_it_and_never_replaces_one_unseen(marked):
    seen = mark(marked)
    given = set_mark(marked, ID, "s1", "why", 2, by="al", comment="Good.", answer="Because.", replaces=seen)
    assert (given.score, given.given_by, given.comment) == (2, "al", "Good.") and given.given_at
    with pytest.raises(Outdated, match="al has changed"):
        set_mark(marked, ID, "s1", "why", 1, by="bo", replaces=seen)
    with pytest.raises(Outdated, match="answer to why has changed"):
        set_mark(marked, ID, "s1", "why", 1, by="bo", answer="Something else.")
    for score in (5, -1, float("nan")):
        with pytest.raises(CourseError, match="from 0 to 2"):
            set_mark(marked, ID, "s1", "why", score, by="bo")
    assert mark(marked) == given
    assert set_mark(marked, ID, "s1", "why", None, by="al").score is None


def test_an_override_is_logged_once(course, engine):
    Work(course).submit()
    grade(course, ID, engine)
    in_formgrader(course, 1, "check_centre")
    set_mark(course, ID, "s1", "scale", 0.5, by="al")
    grade(course, ID, engine, force=True)
    lines = (course.root / "score-changes.csv").read_text().splitlines()[1:]
    assert [line.split(",", 3)[3] for line in lines] == [
        "centre,3 of 3,1 of 3,overridden by hand",
        "scale,4 of 4,0.5 of 4,overridden by al",
    ]


def test_marking_extending_and_handing_in_do_not_wait_for_a_grader(course, engine):
    edit(
        course.root / "course.toml", '# 01-sample-mean = "2027-01-15 23:59"', 'tiny = "2027-01-15 23:59 UTC"'
    )
    course = Course(course.root)
    Work(course, why="Because.").submit()
    grade(course, ID, engine)

    def staff():
        with course.handing_in():
            extend(course, ID, ["s1"], timedelta(days=1))
            return set_mark(course, ID, "s1", "why", 1, by="al").score

    class Busy:
        """An engine in the middle of whose run the staff are at work."""

        jobs_for, points, submit = engine.jobs_for, engine.points, engine.submit

        def map(self, function, items):
            for each in engine.map(function, items):
                assert others.submit(staff).result(timeout=15) == 1
                yield each

    with ThreadPoolExecutor() as others:
        Work(course, why="Changed meanwhile.").submit()
        grade(course, ID, Busy())
    assert mark(course).reopened == 1 and standings(course, ID)["s1"].due.day == 16


def test_a_standing_extension_covers_every_assignment_and_the_later_date_counts(course, engine, bvkit):
    edit(
        course.root / "course.toml", '# 01-sample-mean = "2027-01-15 23:59"', 'tiny = "2027-01-15 23:59 UTC"'
    )
    course = Course(course.root)
    Work(course).submit()
    grade(course, ID, engine)
    assert "48 hours longer" in bvkit("extend", "--always", "s1", "--days", 2)
    assert "17 January" in bvkit("extend", ID, "s1", "--days", 1)
    assert "18 January" in bvkit("extend", ID, "s1", "--days", 3)
    assert "17 January" in bvkit("extend", ID, "s1", "--remove")
    extend_always(course, ["s1"], None)
    assert standings(course, ID)["s1"].due.day == 15


def test_a_newer_grader_changes_nothing_until_it_is_forced(course, engine, bvkit, monkeypatch):
    Work(course, centre=MEDIAN).submit()
    grade(course, ID, engine)
    # As if the older grader had accepted the median.
    stored = course.result("s1", ID)
    stored.grader, stored.exercises["centre"].score = "bvkit 0.0", 3
    (course.autograded("s1", ID) / "result.json").write_text(stored.model_dump_json())
    assert "1 came from an older grader (bvkit 0.0)" in bvkit("grade")
    (change,) = preview(course, ID, engine)[1]
    assert (change.new, change.why) == ("0 of 3", "only with --force: it was last graded by bvkit 0.0")
    assert mark(course, "centre").score == 3
    assert "older" not in bvkit("grade", "--force") and mark(course, "centre").score == 0


def test_marks_follow_a_renamed_assignment(marked, engine):
    for folder in ("source", "autograder/checks", "submitted/s1"):
        shutil.move(marked.root / folder / ID, marked.root / folder / "first")
    shutil.move(marked.source("first") / "tiny.ipynb", marked.master("first"))
    grade(marked, "first", engine)
    assert standings(marked, "first")["s1"].total == 11.5


@pytest.mark.parametrize("question", ["why", "scale"])
def test_points_that_an_unfinished_run_left_behind_do_not_count(course, engine, question):
    Work(course).submit()
    grade(course, ID, engine)
    with open_gradebook(course) as gradebook:
        name = question if question == "why" else f"check_{question}"
        gradebook.find_grade_cell(name, ID, ID).max_score = 9
        gradebook.db.commit()
    assert standings(course, ID)["s1"].status == "ungraded"
    grade(course, ID, engine)
    assert standings(course, ID)["s1"].out_of == 12


def test_code_that_is_only_indented_otherwise_is_another_answer_if_its_blocks_change(course, engine):
    def hand_in(indent, last):
        lines = ["def centre(x):", "total = 0", "for each in x:", f"{indent}total += each", last]
        Work(course, centre=f"\n{indent}".join(lines)).submit()
        grade(course, ID, engine)
        return mark(course, "centre").score, mark(course, "centre").reopened

    hand_in("    ", "    return total / len(x)")
    set_mark(course, ID, "s1", "centre", 1, by="ta")
    assert hand_in("\t", "\treturn total / len(x)  ") == (1, None)
    assert hand_in("    ", "return total / len(x)") == (None, 1)
    assert hand_in("    ", "    return total / len(x)") == (1, None)


def test_a_standing_extension_that_its_file_could_not_hold_is_refused(course):
    Work(course).submit()
    with pytest.raises(CourseError, match="at least a minute"):
        extend_always(course, ["s1"], timedelta(hours=0.00001))
    assert standings(course, ID)["s1"].status == "ungraded"

"""Marks that a change puts in doubt go back for a look, every step is on record, and the pages say so."""

import json
import re

import plain
import pytest
import tiny
from marking import RUBRIC, WHY, Marker, hand_in, scores, set_rubric
from sqlalchemy import insert, select, update

from autograder.course.by_hand.marking import NewMark, set_mark, set_marks
from autograder.course.feedback import write_feedback
from autograder.course.scoring.grading import grade
from autograder.course.standing import standings
from autograder.files import write_whole
from autograder.gradebook import tables
from autograder.gradebook.connection import open_gradebook, reading, writing
from autograder.gradebook.history import Filter, read_history
from autograder.gradebook.people import drop
from autograder.lms.grades import read_grades
from autograder.model.answers import Answers
from autograder.model.ruling import Ruling

QUESTIONS = "/staff/tiny/marking/"


@pytest.fixture
def ta1(app, course, engine, staff):
    """s1 has both items, s2 the first, and s3 a typed score."""
    set_rubric(course)
    hand_in(course, engine, s1="Signs would cancel.", s2="It is smooth.", s3="Large errors weigh more.")
    ta1 = Marker(staff)
    ta1.save(ta1.open("s1"), 1, 2)
    ta1.save(ta1.open("s2"), 1, comment="Say why.")
    ta1.save(ta1.open("s3"), score="1")
    return ta1


AS_MARKED = {"s1": 2, "s2": 1.5, "s3": 1}


def history(course, student):
    """Of changes to the written question, the oldest first."""
    with reading(course) as db:
        events = read_history(db, Filter(tiny.ID, student))[::-1]
    return [(each.by, each.old, each.new, each.what) for each in events if each.question == "why"]


def set_points(course, engine, old, new):
    tiny.edit(course.master(tiny.ID), f'"points": {old}', f'"points": {new}')
    grade(course, tiny.ID, engine)


def keep_ticks(ta1):
    page = ta1.client.get(f"{WHY}list").text
    form = dict(re.findall(r'name="(seen|edition)" value="([^"]+)"', page))
    return lambda: ta1.client.post(f"{WHY}keep-ticks", data=form)


@pytest.mark.parametrize("points", [8, 1.75])
def test_other_points_send_marks_back_until_they_are_changed_back(ta1, course, engine, points):
    set_points(course, engine, 2, points)
    assert set(scores(course).values()) == {None}
    cause = f"points changed from 2 to {points}"
    assert "given 1.5 of 2 by ta1" in (html := ta1.open("s2")["html"]) and cause in html
    assert cause in history(course, "s2")[-1][3]
    set_points(course, engine, points, 2)
    assert scores(course) == AS_MARKED and history(course, "s2")[-1][1:3] == ("to mark", "1.5 of 2")
    assert standings(course, tiny.ID)["s2"].marks["why"].lines


def test_points_that_changed_under_an_earlier_bvkit_send_nothing_back(ta1, course, engine):
    with writing(course) as db:
        for row in db.execute(select(tables.marks)).all():
            answer = Answers.model_validate_json(row.answer).model_dump_json()
            db.execute(update(tables.marks).filter_by(id=row.id).values(out_of=1, answer=answer))
    grade(course, tiny.ID, engine, force=True)
    assert scores(course) == AS_MARKED
    set_points(course, engine, 2, 4)
    assert set(scores(course).values()) == {None}


def test_doubled_points_and_rubric_are_confirmed_at_their_new_worth(ta1, course, engine):
    signs, large = ta1.items
    set_rubric(course, RUBRIC.replace("1.5 points", "3 points").replace("0.5 points", "1 point"))
    set_points(course, engine, 2, 4)
    assert not ta1.open("s1")["form"]["shares"], "the old rubric would leave full marks at 2"
    assert ta1.edit((signs, "3", "Signs"), (large, "1", "Large")) == {"changed": 0}
    assert (first := ta1.open("s1"))["form"]["shares"] == {signs: 1, large: 1}
    from_stale_page = keep_ticks(ta1)
    ta1.save(first, 1, 2)
    from_stale_page()
    assert scores(course) == {"s1": 4, "s2": None, "s3": None}
    keep_ticks(ta1)()
    assert scores(course) == {"s1": 4, "s2": 3, "s3": None}
    assert "Scale to 2" in ta1.open("s3")["html"]


def test_a_revalued_item_is_followed_and_a_removed_one_comes_back_with_its_ticks(ta1, course, client_of):
    (signs, large), ta2 = ta1.items, Marker(client_of("ta2"))
    old, seen = ta1.client.get(f"{WHY}rubric").json["version"], ta1.ask("hold")["rubric"]["edition"]
    assert ta2.edit((signs, "1,0", "Signs"), (large, "1", "Large"), why="Fairer") == {"changed": 1}
    assert standings(course, tiny.ID)["s2"].marks["why"].given_by == "ta1"
    assert "1.5 of 2,1 of 2,rubric changed by ta2" in (course.root / "score-changes.csv").read_text()
    with reading(course) as db:
        (edit,) = (e for e in read_history(db, Filter(tiny.ID)) if "Changed the rubric" in e.what)
    assert (edit.by, edit.why) == ("ta2", "Fairer") and "worth 1, not 1.5" in edit.what
    assert "colleague ta2" in ta1.edit((signs, "2", "Mine"), rubric=old, status=409)["error"]
    assert "only 2" in ta1.edit((signs, "5", "Mine"), status=409)["error"]
    assert "add up to 1.5" in ta1.edit((signs, "1.5", "Mine"), status=409)["error"]
    assert "rubric" in ta1.save(ta1.open("s3"), 1, edition=seen, status=409)["error"]
    ta2.edit((large, "2", "Large"))
    assert scores(course) == {"s1": 2, "s2": 0, "s3": 1}
    ta1.save(ta1.open("s3"), score="0")
    assert ta2.edit((signs, "1.5", "Signs"), (large, "0.5", "Large")) == {"changed": 1, "reopened": 1}
    assert scores(course) == {"s1": 2, "s2": 1.5, "s3": None}


def test_an_added_item_is_looked_for_or_else_not_shown_as_missed(ta1, course):
    items = [(item, points, "Old") for item, points in zip(ta1.items, ("1.5", "0.5"), strict=True)]
    ta1.edit(*items, ("added-1", "0.5", "An example"))
    assert scores(course) == {"s1": 2, "s2": None, "s3": None}
    ta1.edit(*items)
    assert scores(course) == AS_MARKED
    ta1.edit(*items, ("added-1", "0.5", "An example"))
    keep_ticks(ta1)()
    mark = standings(course, tiny.ID)["s2"].marks["why"]
    assert (mark.score, mark.comment, [line.text for line in mark.lines]) == (1.5, "Say why.", ["Old", "Old"])


def test_the_masters_rubric_sends_back_only_the_marks_that_it_would_move(ta1, course, engine):
    def regrade(text):
        set_rubric(course, text)
        grade(course, tiny.ID, engine)
        return scores(course)

    signs, even = ta1.items[0], RUBRIC.replace("1.5 points", "1 point").replace("0.5 points", "1 point")
    assert regrade(RUBRIC.replace("that signs", "that the signs")) == AS_MARKED
    assert regrade(even) == AS_MARKED | {"s2": None}
    assert regrade(RUBRIC) == AS_MARKED
    regrade(even)
    assert "rubric has changed" in ta1.ask("hold")["rubric"]["html"]
    editor = ta1.client.get(f"{WHY}rubric?master=1").json["html"]
    assert re.search(rf'data-id="{signs}".*?value="([\d.]+)"', editor, re.DOTALL)[1] == "1"
    ta1.save(ta1.open("s2"), 1)
    grade(course, tiny.ID, engine, force=True)
    assert scores(course) == AS_MARKED


def test_a_comment_on_an_earlier_answer_is_labelled_everywhere(ta1, course, engine):
    hand_in(course, engine, s2="Another answer.")
    again = ta1.open("s2")
    assert again["form"] == {"shares": {}, "score": "", "comment": ""}
    assert "comment on the earlier answer was “Say why.”" in again["html"]
    hand_in(course, engine, s2="It is smooth.")
    assert standings(course, tiny.ID)["s2"].marks["why"].comment == "Say why."
    hand_in(course, engine, s2="Another answer.")
    set_mark(course, tiny.ID, "s2", "why", 2, by="ta1")
    assert "comment, on an earlier answer" in write_feedback(course, tiny.ID, engine, ["s2"])[0].read_text()


def test_the_history_has_every_step_and_credits_formgrader_with_its_own(ta1, course, engine):
    with open_gradebook(course) as book:
        given = book.find_grade("why", "tiny", "tiny", "s3")
        given.manual_score, given.extra_credit = 0.25, 1
        book.db.commit()
    ta1.save(ta1.open("s3"), shares=None)
    hand_in(course, engine, s3="")
    hand_in(course, engine, s3="At last.")
    assert [(by, old, new) for by, old, new, _ in history(course, "s3")] == [
        ("ta1", "not marked", "1 of 2"),
        ("formgrader", "0 extra", "1 extra"),
        ("formgrader", "1 of 2", "0.25 of 2"),
        ("ta1", "0.25 of 2", "to mark"),
        (course.actor.by, "to mark", "0 of 2"),
        (course.actor.by, "0 of 2", "to mark"),
    ]
    assert "not marked" not in (course.root / "score-changes.csv").read_text()


def test_an_answer_that_counts_again_gets_its_own_mark_back(ta1, course, engine):
    def mark():
        found = standings(course, tiny.ID)["s2"].marks["why"]
        return found.score, found.comment, [line.earned for line in found.lines]

    first = mark()
    hand_in(course, engine, s2="Another answer.")
    ta1.save(ta1.open("s2"), 2, comment="Worse.")
    second = mark()
    for text, expected in (("It is smooth.", first), ("Another answer.", second)):
        hand_in(course, engine, s2=text)
        assert mark() == expected
    assert [each[1:3] for each in history(course, "s2")[-2:]] == [
        ("1.5 of 2", "to mark"),
        ("to mark", "0.5 of 2"),
    ]
    items = [(item, "1", "Even") for item in ta1.items]
    ta1.edit(*items)
    hand_in(course, engine, s2="It is smooth.")
    assert mark() == (1, "Say why.", [1, 0])
    ta1.edit(*items, ("added-1", "0.5", "An example"))
    hand_in(course, engine, s2="Another answer.")
    assert mark()[:2] == (None, "Worse.")


def test_an_override_comes_back_with_its_answer_though_it_was_withdrawn_from_another(ta1, course, engine):
    set_mark(course, tiny.ID, "s1", "centre", 1, by="ta1")
    tiny.Work(course, centre="def centre(x):\n    return x.mean()").submit("s1")
    grade(course, tiny.ID, engine)
    set_mark(course, tiny.ID, "s1", "centre", None, by="ta1")
    hand_in(course, engine, s1="Signs would cancel.")
    assert scores(course, "centre")["s1"] == 1


def test_the_history_and_an_export_take_up_what_was_done_in_formgrader(ta1, course, staff):
    def by_formgrader():
        with reading(course) as db:
            return [(e.student, e.what) for e in read_history(db, Filter(by="formgrader"))]

    set_marks(course, tiny.ID, "s1", {"centre": NewMark(comment="Neat."), "why": NewMark(comment="Good.")})
    staff.get("/history")
    assert by_formgrader() == []
    with open_gradebook(course) as book:
        book.find_comment("why", "tiny", "tiny", "s2").manual_comment = "Say more."
        book.db.commit()
    assert "which was “Say why.”" in staff.get("/history").text
    with open_gradebook(course) as book:
        book.find_grade("why", "tiny", "tiny", "s3").manual_score = 0
        book.db.commit()
    for _ in range(2):
        read_grades(course, [])
    assert [student for student, _ in by_formgrader()] == ["s3", "s2"]


def test_it_is_not_all_marked_while_work_or_an_override_waits(ta1, course, engine):
    assert "All marked" in ta1.client.get(QUESTIONS).text
    tiny.Work(course, why="Second thoughts.").submit("s1")
    assert "All marked" not in (page := ta1.client.get(QUESTIONS).text) and "waiting to be graded" in page
    assert ta1.ask("next", is_idle=True)["elsewhere"]["is_more_to_come"]
    hand_in(course, engine, s1="Signs would cancel.")
    set_mark(course, tiny.ID, "s1", "centre", 2, by="ta1")
    tiny.edit(course.checks(tiny.ID) / "checks.py", '"centre", points=3', '"centre", points=5')
    grade(course, tiny.ID, engine)
    assert "All marked" not in (page := ta1.client.get(QUESTIONS).text) and "changed from 3 to 5" in page


def test_dropped_and_excused_students_are_in_no_pile_or_count(ta1, course, engine):
    hand_in(course, engine, s1="New.", s2="Newer.")
    shown = ta1.open("s1")
    with writing(course) as db:
        drop(db, ["s1"])
        excused = Ruling(is_excused=True).model_dump_json()
        db.execute(insert(tables.rulings), {"assignment": tiny.ID, "student": "s2", "ruling": excused})
    reply = ta1.ask("next")
    assert (reply["answer"], reply["total"], reply["pending"]) == (None, 1, 0)
    assert "1 of 1 marked" in ta1.client.get(QUESTIONS).text
    assert re.findall(r'#\w+">(s\d)<', ta1.client.get(f"{WHY}list?names=1").text) == ["s3"]
    ta1.save(shown, 1, status=409)


def test_a_blank_answer_is_called_blank_whatever_else_the_notebook_says(app, course, engine, staff):
    work = tiny.Work(course, centre=tiny.RIGHT["centre"] + "\n# my own comment, by s1")
    work["title"]["source"] = "# Tiny\nName: A. N. Other"
    work.submit("s1")
    grade(course, tiny.ID, engine)
    html = Marker(staff).next()["html"]
    assert re.search("Left blank.*From elsewhere.*my own comment", html, re.DOTALL)
    assert not re.search(r"Other|\bs1\b", html) and "Left blank" in staff.get(f"{WHY}list").text
    assert "Left blank" in staff.get("/staff/tiny/students/s1/").text
    card = write_feedback(course, tiny.ID, engine)[0].read_text().partition('id="task-why"')[2]
    assert "You left this blank" in card and "my own comment" not in card


def test_a_task_is_shown_as_cells_and_a_blank_one_without_the_name(app, course, engine, staff):
    cells = (
        plain.cell('NAME = ""'),
        plain.cell("Study it.", kind="markdown"),
        plain.task("study", "Study.", 3),
    )
    other = plain.notebook(plain.by_hand("first", "Model.", 1))
    master = plain.assignment(notebooks={"p10": other, "p2": plain.notebook(*cells)})
    for name, notebook in master.notebooks.items():
        write_whole(course.source("ps") / f"{name}.ipynb", json.dumps(notebook))
    for student, added in (
        ("s1", [plain.cell("print(6 * 7)"), plain.cell("So $x^2$.", kind="markdown")]),
        ("s2", []),
    ):
        work = plain.notebook(plain.cell('NAME = "A. N. Other"'), *cells[1:], *added)
        write_whole(course.submitted(student, "ps") / "p2.ipynb", json.dumps(work))
    grade(course, "ps", engine)
    assert re.findall(r"(p\d+)\.ipynb", staff.get("/staff/ps/marking/").text) == ["p2", "p10"]
    study = Marker(staff, "/staff/ps/marking/study/-/")
    assert re.search('<pre class="code".*<samp>42.*<math', study.open("s1")["html"], re.DOTALL)
    assert "Left blank" in (html := study.open("s2")["html"]) and "Other" not in html

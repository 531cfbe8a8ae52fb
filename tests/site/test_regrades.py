"""Regrade requests, through the site's forms."""

import io
import json
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import plain
import pytest
import tiny
from hypothesis import given, seed, settings
from hypothesis import strategies as st
from marking import WHY, Marker
from regrades import MARKS, MEDIAN, ask, form_on, mark_and_return, mark_of, screen, today
from visitors import hand_in, press, words

from autograder.course.by_hand.marking import set_mark
from autograder.course.exchange.returning import return_feedback
from autograder.course.record.assignments import rename_assignment
from autograder.course.record.students import add_student, change_id, drop_students, erase_student
from autograder.course.regrades import all_requests, answering, asking, requests_of, waiting_for
from autograder.course.restoring import restore
from autograder.course.scoring.grading import grade
from autograder.course.scoring.rulings import excuse, withdraw_excusal
from autograder.files import write_whole
from autograder.gradebook.backups import back_up
from autograder.gradebook.connection import backups, reading
from autograder.gradebook.history import Filter, read_history
from autograder.model.history import Event
from autograder.model.person import Person
from autograder.store.changes import OTHER_WORK, TO_MARK
from autograder.store.returned import KeptFeedback


@pytest.fixture
def returned(course, engine, handed_out, markers, client_of):
    mark_and_return(course, engine, client_of)


def waiting(course, login):
    return [(r.student, r.question) for r in waiting_for(today(course), login, login.startswith("ta"))]


def history(course, student="s1"):
    with reading(course) as db:
        return read_history(db, Filter(student=student))


def items(client, path):
    return re.findall(r'name="whole" value="([^"]+)"', client.get(path).text)


def test_nothing_shows_until_it_is_turned_on_and_feedback_is_returned(course, instant, staff, student):
    hand_in(student, tiny.Work(course, why="Because."))
    pages = "/", "/assignments/tiny/feedback", "/assignments/tiny/"
    assert "regrade" not in words(staff.get("/staff/tiny/")).lower()
    tiny.edit(course.root / "course.toml", "\ndays = 0", "\ndays = 7")
    assert not any(MARKS in student.get(page).text for page in pages)
    assert "has been returned" in press(student, MARKS, question="centre", reason="Instant feedback.")
    set_mark(course, tiny.ID, "s1", "why", 1, by="ta1")
    return_feedback(course, tiny.ID)
    assert [MARKS in student.get(page).text for page in pages] == [False, True, True]
    tiny.edit(course.root / "course.toml", "\ndays = 7", "\ndays = 0")
    assert not any(MARKS in student.get(page).text for page in pages)
    assert "takes no regrade requests" in press(student, MARKS, question="why", reason="Please.")
    assert "regrade" not in words(staff.get("/staff/tiny/")).lower()
    assert not all_requests(course)


@pytest.mark.usefixtures("returned")
def test_a_new_mark_and_the_reply_reach_one_student_and_the_history(course, student, marker, staff):
    assert "is sent" in ask(student, "why", "I <b>did</b> say so.\r\nFrom Simulated Student 1")
    assert "1 waiting" in words(student.get("/"))
    page = words(marker.get(path := screen(course)))
    for shown in (
        "I <b>did</b> say so.",
        "Signs would cancel.",
        "large errors weigh",
        "1 other student",
    ):
        assert shown in page
    assert not re.search(r"Student 1|\bs1\b", page + words(marker.get("/regrades/")))
    assert "Student 1" in words(marker.get(f"{path}?names=1"))
    send, both = form_on(marker, path), items(marker, path)
    assert "from 0 to 2" in (said := send(reply="Kept text", score="3")) and "Kept text" in said
    assert "Write a reply" in send(reply=" ", whole=both)
    assert "Shorten it to 2,000" in send(reply="x" * 2001, whole=both)
    for _ in range(2):
        assert "raised the mark from 1.5 to 2 of 2" in send(reply="So you did.", whole=both, comment="")
    mark = mark_of(course)
    assert (mark.score, mark.comment, len(mark.lines), mark_of(course, "s2").score) == (2, "", 2, 1.5)
    told = [(e.by, e.old, e.new, e.what) for e in history(course) if e.why == "So you did."]
    assert ("m1", "1.5 of 2", "2 of 2", "marked again by m1") in told
    assert sum(what.startswith("Answered") for *_, what in told) == 1
    assert "1 answered" in words(student.get("/"))
    assert "So you did." in (own := words(student.get(MARKS))) and "m1" not in own
    assert "So you did." in words(staff.get("/staff/tiny/students/s1/"))
    set_mark(course, tiny.ID, "s1", "why", 1, by="ta1")
    for page in (student.get(MARKS), marker.get(path)):
        assert "It is now 1 of 2" in words(page)


@pytest.mark.usefixtures("returned")
def test_who_gets_a_request(course, student, marker, staff, client_of):
    ask(student, "centre")
    coded = screen(course)
    ask(student, "why")
    ask(client_of("s2"), "why")
    ask(client_of("s3"), "why")
    assert waiting(course, "m1") == [("s1", "why"), ("s2", "why")]
    assert waiting(course, "ta2") == [("s1", "centre"), ("s3", "why")]
    assert marker.get(coded).status_code == client_of("m2").get(screen(course)).status_code == 403
    assert "no mark was changed" in (said := press(marker, coded, reply="Mine", score="3")) and "Mine" in said
    assert mark_of(course, question="centre").score == 0

    assert "now with the staff" in form_on(marker, screen(course))(reply="Too close.", **{"pass": ""})
    assert marker.get(screen(course)).status_code == 403
    assert "Too close." in words(staff.get(screen(course))) and "Too close." not in student.get(MARKS).text
    tiny.edit(course.root / "course.toml", '"m1", ', "")
    assert len(waiting(course, "ta1")) == 4

    assert "np.median" in (page := words(staff.get(coded))) and "That is the median." in page
    said = form_on(staff, coded)(reply="Half, for the idea.", score="1,5")
    assert "raised the mark from 0 to 1.5 of 3" in said and "Too close." in said
    assert mark_of(course, question="centre").manual == 1.5
    assert "kept the mark at 0 of 2" in form_on(staff, screen(course, "s3"))(reply="It is blank.")
    assert not mark_of(course, "s3").by_hand


@pytest.mark.usefixtures("returned")
def test_marks_confirmed_without_a_look_stay_their_markers(course, student, staff):
    before, ta1 = mark_of(course), Marker(staff)
    signs, large = ta1.items
    ta1.edit((signs, "1.5", "Signs"), (large, "0.5", "Weight"), ("new", "0.5", "Example"))
    assert "Confirmed 2 marks" in press(staff, f"{WHY}keep-ticks")
    assert (mark_of(course).given_by, mark_of(course).given_at) == ("m1", before.given_at)
    assert (history(course)[0].by, history(course)[0].what) == ("ta1", "mark confirmed by ta1")
    assert f"{WHY}list?by=ta1" not in staff.get("/staff/tiny/marking/shares").text
    ask(student, "why")
    assert waiting(course, "m1") == [("s1", "why")]


@pytest.mark.usefixtures("returned")
def test_a_reply_is_new_until_the_student_has_had_it_on_their_screen(course, monkeypatch, student, staff):
    for question in ("centre", "why"):
        ask(student, question)
        form_on(staff, path := screen(course))(reply=f"No, on {question}.")
        assert "New reply" not in words(staff.get(path))
        assert "1 new reply" in words(student.get("/"))
        assert (page := words(student.get(MARKS))).count("New reply") == 1
        assert re.search(r"New reply.*?No, on (\w+)", page)[1] == question
        assert "new reply" not in (words(student.get("/")) + words(student.get(MARKS))).lower()

    def full_disk(*_):
        raise answering.CourseError("The disk is full.")

    ask(student, "scale")
    form_on(staff, screen(course))(reply="Read all the same.")
    monkeypatch.setattr(asking, "save_request", full_disk)
    assert "Read all the same." in words(student.get(MARKS))


@pytest.mark.usefixtures("returned")
def test_returning_again_starts_the_time_for_feedback_that_has_none(course, student, staff):
    def grant():
        return asking.OwnMarks(course, tiny.ID, "s1").grant

    as_in_0_2_0 = grant().model_copy(update={"returned_at": None})
    KeptFeedback(course, "s1", tiny.ID, as_in_0_2_0.timestamp).save_grant(as_in_0_2_0)
    assert "is not open to requests" in words(student.get(MARKS))
    return_feedback(today(course), tiny.ID, autograded_only=True)
    assert grant() == as_in_0_2_0
    press(staff, "/staff/tiny/return")
    assert "is sent" in ask(student, "why")


@pytest.mark.usefixtures("returned")
def test_passing_on_twice_is_no_failure(course, student, marker):
    ask(student, "why")
    send = form_on(marker, screen(course))
    for _ in range(2):
        assert "now with the staff" in send(reply="Too close.", **{"pass": ""})
    assert sum(each.what.startswith("Passed") for each in history(course)) == 1


@pytest.mark.usefixtures("returned")
def test_limits_rewording_and_withdrawing(course, student, marker, client_of):
    assert "Say why" in ask(student, "why", " \0")
    assert "Shorten it to 1,000" in (said := ask(student, "why", "y" * 1001)) and "y" * 1001 in said
    first, last = form_on(student, MARKS, "why"), form_on(student, MARKS, "scale")
    assert "is sent" in first(reason="One") and "is sent" in first(reason="One")
    assert "already asked" in (said := first(reason="Another")) and "Another" in said
    ask(student, "centre")
    ask(student, "spread")
    assert "the limit is 3" in (said := last(reason="A fourth")) and "A fourth" in said
    assert "withdrawn" in form_on(student, MARKS, "spread")(withdraw="")
    assert "1 of 3 requests" in words(student.get(MARKS))
    request = requests_of(course, "s1")[0]
    assert "no such request" in press(client_of("s2"), MARKS, request=request.id, withdraw="")
    assert ["which is the limit" in ask(student, "why", f"Take {n}") for n in range(10)] == [False] * 9 + [
        True
    ]
    change = form_on(student, MARKS, "why")
    form_on(marker, f"/regrades/{request.id}")(reply="No.")
    assert "has been answered" in (said := change(reason="Late words")) and "Late words" in said
    assert "has been answered" in change(withdraw="")
    assert "had a reply" in first(reason="From an old page")


@pytest.mark.usefixtures("returned")
def test_the_window_runs_from_the_return_or_a_later_change(course, monkeypatch, student):
    def own():
        return asking.OwnMarks(today(course), tiny.ID, "s1")

    closes, send = own().closes("why"), form_on(student, MARKS, "centre")
    assert closes == own().grant.returned_at + timedelta(days=7)
    return_feedback(course, tiny.ID)
    return_feedback(course, tiny.ID, autograded_only=True)
    set_mark(course, tiny.ID, "s1", "why", 1.5, by="ta1")
    assert own().closes("why") == closes
    set_mark(course, tiny.ID, "s1", "why", 1, by="ta1")
    monkeypatch.setattr(asking, "_now", lambda: closes + timedelta(microseconds=1))
    assert own().askable == ["why"]
    assert "has ended" in (said := send(reason="Too late")) and "Too late" in said


@pytest.mark.usefixtures("returned")
def test_a_hold_opens_the_window_again_unless_it_was_on_other_work(course, engine, student):
    def closes():
        return asking.OwnMarks(today(course), tiny.ID, "s1").closes("centre")

    before, work = closes(), course.submitted("s1", tiny.ID) / tiny.FILE
    files = [(io.BytesIO(bytes(tiny.Work(course, blank=True))), tiny.FILE), (io.BytesIO(b"%PDF-1"), "a.pdf")]
    student.post("/api/assignments/tiny/hand-ins", data={"files": files, "insist": "yes"})
    grade(course, tiny.ID, engine)
    assert history(course)[0].new == "held"
    key = re.search(r'name="receipt" value="([^"]+)"', student.get("/assignments/tiny/").text)[1]
    press(student, "/assignments/tiny/undo", receipt=key)
    student.application.extensions["bvkit"].arrivals.wait()
    assert closes() == before
    for content in (b"Not a notebook", work.read_bytes()):
        work.write_bytes(content)
        grade(course, tiny.ID, engine)
    assert closes() > before


@seed(24)
@settings(max_examples=100, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(["0 of 2", "1 of 2", TO_MARK]), st.booleans()), max_size=6))
def test_only_another_value_opens_the_window_again(steps):
    events, shown, counted, expected = [], "1 of 2", "1 of 2", None
    for day, (new, is_undone_hand_in) in enumerate(steps, 1):
        at = datetime.min + timedelta(days=day)
        if is_undone_hand_in:
            moves = (shown, new), (new, shown)
            events += [Event(at, "", "", "", OTHER_WORK, "", "why", *move) for move in moves]
            continue
        events.append(Event(at, "", "", "", "marked", "", "why", shown, shown := new))
        if new not in (TO_MARK, counted):
            counted, expected = new, at
    assert asking.last_change(events, "why") == expected
    assert asking.last_change(events, "another") is None


@pytest.mark.usefixtures("returned")
def test_a_stale_screen_saves_nothing_and_keeps_the_reply(course, student, staff, client_of):
    ask(student, "why")
    send = form_on(staff, path := screen(course))
    form_on(student, MARKS, "why")(reason="A better reason")
    assert "has changed" in (said := send(reply="Mine")) and "A better reason" in said and "Mine" in said
    send = form_on(staff, path)
    set_mark(course, tiny.ID, "s1", "why", 0.5, by="m1")
    assert "It is now 0.5 of 2" in send(reply="Mine") and mark_of(course).score == 0.5
    send = form_on(staff, path)
    form_on(student, MARKS, "why")(withdraw="")
    assert "has withdrawn" in (said := send(reply="Mine", score="2")) and "Mine" in said
    assert "A better reason" not in said and mark_of(course).score == 0.5

    ask(student, "why")
    forms = {score: form_on(client_of(who), path) for who, score in (("ta1", "1"), ("ta2", "2"), ("m1", "0"))}
    with ThreadPoolExecutor() as pool:
        said = dict(zip(forms, pool.map(lambda s: forms[s](reply=f"Now {s}", score=s), forms), strict=True))
    (won,) = (score for score in said if "is sent" in said[score])
    assert all(f"Now {score}" in said[score] for score in said if score != won)
    assert (mark_of(course).score, requests_of(course, "s1")[0].reply.text) == (int(won), f"Now {won}")


@pytest.mark.usefixtures("returned")
def test_the_mark_and_the_reply_are_saved_together_or_not_at_all(course, monkeypatch, student, marker):
    ask(student, "why")

    def full_disk(*_):
        raise answering.CourseError("The disk is full.")

    monkeypatch.setattr(answering, "note", full_disk)
    assert (
        "disk is full" in (said := form_on(marker, screen(course))(reply="Yes", score="2")) and "Yes" in said
    )
    assert mark_of(course).score == 1.5 and waiting(course, "m1")


@pytest.mark.usefixtures("returned")
def test_a_request_follows_what_happens_to_the_work(course, engine, student, marker, staff):
    ask(student, "why")
    send = form_on(staff, screen(course))

    def is_paused(why):
        assert not waiting(course, "m1") and not waiting(course, "ta1")
        return why in send(reply="No.") and why in words(staff.get("/regrades/?show=paused"))

    excuse(course, tiny.ID, "s1")
    assert is_paused("is excused") and "Paused" in words(student.get(MARKS))
    withdraw_excusal(course, tiny.ID, "s1")
    tiny.edit(course.master(tiny.ID), '"points": 2', '"points": 1.75')
    assert is_paused("waits to be graded")
    grade(course, tiny.ID, engine)
    assert is_paused("marked again")
    tiny.edit(course.master(tiny.ID), '"points": 1.75', '"points": 2')
    grade(course, tiny.ID, engine)
    assert waiting(course, "m1")

    hand_in(student, tiny.Work(course, why="Something new."))
    assert "lapsed" in send(reply="No.") and "Lapsed" in words(student.get(MARKS))
    assert asking.OwnMarks(today(course), tiny.ID, "s1").left == 3
    key = re.search(r'name="receipt" value="([^"]+)"', student.get("/assignments/tiny/").text)[1]
    press(student, "/assignments/tiny/undo", receipt=key)
    student.application.extensions["bvkit"].arrivals.wait()
    assert waiting(course, "m1")

    drop_students(course, ["s1"])
    assert is_paused("not on the roster")
    add_student(course, Person("s1"))
    assert waiting(course, "m1")
    (course.submitted("s1", tiny.ID) / tiny.FILE).write_text("Not a notebook")
    grade(course, tiny.ID, engine)
    assert is_paused("is held")


@pytest.mark.usefixtures("returned")
@pytest.mark.parametrize("is_answered", [False, True])
def test_a_dropped_students_request_has_no_broken_link(course, student, staff, is_answered):
    ask(student, "why")
    if is_answered:
        form_on(staff, screen(course))(reply="It stands.")
    assert "The student's page" in words(staff.get(f"{screen(course)}?names=1"))
    drop_students(course, ["s1"])
    page = staff.get(screen(course))
    assert "Please look again." in words(page)
    for link in re.findall(r'<a [^>]*href="(/[^"]*)"', page.text):
        assert staff.get(link, follow_redirects=True).status_code == 200, link


@pytest.mark.usefixtures("returned")
def test_renames_and_erasure(course, engine, student, staff, client_of):
    ask(student, "why", "But s2 got more for less.")
    ask(client_of("s2"), "why", "UNIQUE-REASON")
    back_up(course)
    erase_student(course, "s2")
    assert [each.reason for each in all_requests(course)] == ["But (erased) got more for less."]
    assert not [path for path in course.root.rglob("*.db") if b"UNIQUE-REASON" in path.read_bytes()]
    change_id(course, "s1", "s9")
    rename_assignment(course, tiny.ID, "first")
    (request,) = waiting_for(today(course), "m1", False)
    assert (request.assignment, request.student) == ("first", "s9")
    tiny.edit(course.master("first"), '"grade_id": "why"', '"grade_id": "because"')
    grade(today(course), "first", engine, force=True)
    assert waiting(course, "ta1") == [("s9", "why")]
    assert "changed no mark" in form_on(staff, screen(course, "s9"))(reply="It is being marked afresh.")
    assert "marked afresh" in words(client_of("s9").get("/assignments/first/marks"))


@pytest.mark.usefixtures("returned")
def test_a_restore_keeps_requests_and_opens_one_whose_new_mark_it_takes(course, student, marker, client_of):
    back_up(course)
    before = backups(course)[-1]
    ask(student, "why")
    ask(client_of("s2"), "why")
    form_on(marker, screen(course))(reply="Agreed.", score="2")
    form_on(marker, screen(course, "s2"))(reply="It stays.")
    replaced, _ = restore(course, before)
    assert [each.state for each in all_requests(course)] == ["waiting", "answered"]
    assert mark_of(course).score == 1.5 and "That mark was lost" in words(student.get(MARKS))
    restore(course, replaced)
    assert mark_of(course).score == 2 and not waiting(course, "m1")
    restore(course, before)
    assert "raised the mark" in form_on(marker, screen(course))(score="2")
    assert "Agreed." in (page := words(student.get(MARKS))) and "was lost" not in page


def test_a_request_on_undated_work_lapses_when_other_undated_work_comes(course, engine, handed_out, student):
    tiny.edit(course.root / "course.toml", "\ndays = 0", "\ndays = 7")
    tiny.Work(course, centre=MEDIAN).submit()
    grade(course, "tiny", engine)
    return_feedback(course, "tiny")
    ask(student, "centre")
    assert waiting(course, "ta1") == [("s1", "centre")]
    tiny.Work(course).submit()
    grade(course, "tiny", engine)
    assert [each.state for each in all_requests(course)] == ["lapsed"]


def test_an_old_page_neither_withdraws_nor_rewords_a_newer_request(course, returned, student):
    ask(student, "why")
    old_page = form_on(student, MARKS, "why")
    old_page(withdraw="")
    ask(student, "why", "A better reason.")
    assert "since you opened the page" in old_page(withdraw="")
    assert "since you opened the page" in (page := old_page(reason="Typed there.")) and "Typed there." in page
    assert [(each.state, each.reason) for each in all_requests(course)] == [("waiting", "A better reason.")]


def test_a_lost_mark_that_was_given_again_is_not_lost_by_a_later_change(course, returned, student, marker):
    back_up(course)
    before = backups(course)[-1]
    ask(student, "why")
    form_on(marker, screen(course))(reply="Agreed.", score="2")
    restore(course, before)
    for score in (2, 1):
        set_mark(course, "tiny", "s1", "why", score, by="ta1")
        assert [each.state for each in all_requests(course)] == ["answered"]


def test_a_test_cell_and_code_in_an_ordinary_assignment(app, course, engine, staff):
    tiny.edit(course.root / "course.toml", "\ndays = 0", "\ndays = 7")
    plot = plain.by_hand("plot", plain.solution("print(1)", ""), 2, "code")
    tested = plain.answer("one", plain.solution("x = 1", "")), plain.graded("test_one", "assert x == 1")
    master = plain.assignment(notebooks={"p1": plain.notebook(*tested, plot), "p2": plain.notebook(plot)})
    for name, notebook in master.notebooks.items():
        write_whole(course.source("ps") / f"{name}.ipynb", json.dumps(notebook))
    work = plain.copy_of(master, one="x = 1.0001", plot="print(6 * 7)")
    write_whole(course.submitted("s1", "ps") / "p1.ipynb", json.dumps(work))
    grade(course, "ps", engine)
    set_mark(course, "ps", "s1", "p1/plot", 1, by="ta2")
    return_feedback(course, "ps")
    for question, shown in {"test_one": ("x = 1.0001", "assert x == 1"), "p1/plot": ("42",)}.items():
        asking.ask(today(course), "ps", "s1", question, "Look.")
        assert all(text in words(staff.get(screen(course))) for text in shown)
        assert " to 0.5 of " in form_on(staff, screen(course))(reply="Half.", score="0.5")

"""Sections on the site: their filters, and all that follows a section's own dates."""

import csv
import io
from datetime import UTC, datetime, timedelta

import pytest
import tiny
from marking import Marker
from sqlalchemy import select, update
from tiny import Work
from visitors import hand_in, press, words

from autograder.course.by_hand.marking import set_mark
from autograder.course.due_dates import follow_dates, set_dates
from autograder.course.exchange.handing_out import closing_time, read_handout
from autograder.course.exchange.still_working import still_working
from autograder.course.extending import extend, extend_always
from autograder.course.record.assignments import rename_assignment
from autograder.course.record.sections import change_sections
from autograder.course.restoring import restore
from autograder.course.scoring.grading import grade
from autograder.course.scoring.recording import book_of
from autograder.course.standing import standings
from autograder.course.starting.new_term import start_term
from autograder.errors import CourseError
from autograder.gradebook import tables
from autograder.gradebook.backups import back_up, newest_sound_backup
from autograder.gradebook.connection import reading, writing
from autograder.gradebook.history import Filter, read_history
from autograder.store.course import Course

PAGE, LAB_A, LAB_B = "/staff/tiny/", "section=Lab+A", "section=Lab+%26+B"
PAST, FUTURE = "2020-01-10T12:00", "2099-01-10T12:00"


@pytest.fixture
def fresh(course, handed_out):
    """Gives the course with today's settings. s1 is in Lab A, s2 in Lab & B, and s3 in neither."""
    change_sections(Course(course.root), "s1", ["Lab A"])
    change_sections(Course(course.root), "s2", ["Lab & B"])
    return lambda: Course(course.root)


@pytest.fixture
def marked(course, engine, fresh, student):
    """s1 has full marks, and late work loses a quarter."""
    tiny.edit(course.root / "course.toml", "percent_per_day = 0", "percent_per_day = 25")
    tiny.edit(course.root / "course.toml", "cap_percent = 100", "cap_percent = 25")
    hand_in(student, Work(course, why="Because of the signs."))
    grade(fresh(), "tiny", engine)
    set_mark(fresh(), "tiny", "s1", "why", 2, by="ta1")


def said(course):
    with reading(course) as db:
        return [each.what for each in read_history(db, Filter())[::-1]]


def due(course, student):
    date = standings(course, "tiny", [student])[student].due
    return date and f"{date:%Y-%m-%d}"


def in_nbgrader(course):
    with reading(course) as db:
        return db.scalar(select(tables.submitted_assignment.c.extension))


def test_a_class_with_one_section_sees_nothing_new(course, staff, handed_out):
    roster = io.BytesIO(b"id,section\ns1,Data and Chance\ns2,Data and Chance\n")
    assert "0 added" in press(staff, "/people/upload", file=(roster, "roster.csv"))
    for path in (PAGE, "/people/", "/people/students/s1/", "/report", "/history"):
        assert "section" not in words(staff.get(path)).lower(), path


def test_lists_reports_and_exports_narrow_to_a_section(staff, marked):
    listed = words(staff.get(f"{PAGE}?{LAB_B}")).partition("All sections")[2]
    assert "All 1 Not handed in 1" in listed and "s2" in listed and "s1" not in listed
    assert f"show=missing&amp;{LAB_B}#list" in staff.get(f"{PAGE}?{LAB_B}").text
    assert "1 student in Lab A" in words(staff.get(f"/people/?{LAB_A}"))
    assert f"/report/page?{LAB_A}" in staff.get(f"/report?{LAB_A}").text
    assert "1 graded" in words(staff.get(f"/report/page?{LAB_A}"))
    assert "1 graded" not in words(staff.get(f"/report/page?{LAB_B}"))
    whole, own = (list(csv.reader(io.StringIO(staff.get(f"/grades.csv?{q}").text))) for q in ("", LAB_A))
    assert own == whole[:2] and len(whole) == 4
    assert 'The sections are "Lab & B", "Lab A"' in words(
        staff.get("/grades.csv?section=Lab", follow_redirects=True)
    )


def test_a_section_opens_and_closes_on_its_own_dates(course, fresh, staff, student, client_of):
    press(staff, f"{PAGE}due", open="2098-01-10")
    assert "Lab A has its own dates. It opens" in press(staff, f"{PAGE}due?{LAB_A}", open=PAST)
    assert not client_of("s3").get("/api/assignments").json["assignments"]
    assert hand_in(client_of("s3"), Work(course)).status_code == 404
    assert hand_in(student, Work(course)).status_code == 201
    press(staff, f"{PAGE}due", open="")
    press(staff, f"{PAGE}due?{LAB_A}", open="", close=PAST)
    press(staff, f"{PAGE}due?{LAB_B}", open=FUTURE)
    seen = [read_handout(fresh(), "tiny", each) for each in ("s1", "s2", "s3")]
    assert [each and each.is_open for each in seen] == [False, None, True]
    extend(fresh(), "tiny", ["s1"], timedelta(days=2))
    assert f"{closing_time(fresh(), 'tiny', 's1'):%Y-%m-%d}" == "2020-01-12"
    press(staff, f"{PAGE}reopen")
    assert closing_time(fresh(), "tiny", "s1") is None


def test_closing_by_hand_spares_a_section_that_is_due_later(fresh, staff):
    press(staff, f"{PAGE}due", due=PAST)
    press(staff, f"{PAGE}due?{LAB_A}", due=FUTURE)
    press(staff, f"{PAGE}close")
    assert [read_handout(fresh(), "tiny", each).is_open for each in ("s1", "s2")] == [True, False]


@pytest.mark.parametrize("class_due", ["2099-01-20", ""])
def test_extensions_count_from_the_section(fresh, student, class_due):
    set_dates(fresh(), "tiny", {"due": class_due})
    set_dates(fresh(), "tiny", {"due": "2099-01-18"}, section="Lab A")
    set_dates(fresh(), "tiny", {"due": "2099-01-25"}, section="Lab & B")
    page = words(student.get("/assignments/tiny/", follow_redirects=True))
    assert "18 Jan 2099" in page and "your extension" not in page
    assert "18 January 2099" in student.get("/api/assignments").json["assignments"][0]["due_notice"]
    extend(fresh(), "tiny", ["s1", "s2"], timedelta(days=2))
    assert [due(fresh(), each) for each in ("s1", "s2", "s3")] == [
        "2099-01-20",
        "2099-01-27",
        class_due or None,
    ]
    assert "your extension" in words(student.get("/"))
    extend_always(fresh(), ["s1"], timedelta(days=3))
    assert due(fresh(), "s1") == "2099-01-21"
    with pytest.raises(CourseError, match="for s2's section"):
        extend(fresh(), "tiny", ["s2"], datetime(2099, 1, 22, tzinfo=fresh().settings.zone))
    change_sections(fresh(), "s1", ["Lab A", "Lab & B"])
    assert due(fresh(), "s1") == "2099-01-28"


def test_each_penalty_that_a_section_moves_is_recorded(course, fresh, staff, marked):
    press(staff, f"{PAGE}due", due=FUTURE)
    start = len(said(course))
    press(staff, f"{PAGE}due?{LAB_A}", due=PAST)
    assert standings(fresh(), "tiny")["s1"].penalty and in_nbgrader(course) < timedelta()
    assert "Their section is due Fri 10 Jan 2020" in words(staff.get(PAGE))
    press(staff, "/people/students/s1/sections", section="Lab & B")
    assert not standings(fresh(), "tiny")["s1"].penalty and in_nbgrader(course) is None
    tiny.edit(course.root / "course.toml", '"Lab A"', '"Lab & B"')
    staff.get(PAGE)
    lines = said(course)[start:]
    causes = [line.partition(": ")[2] for line in lines if line.startswith("late penalty")]
    assert causes == ["their section's due date changed", "their sections changed", causes[0]]
    assert 'Put them in the section "Lab & B", in place of "Lab A"' in lines
    assert sum("after a change in course.toml" in line for line in lines) == 2
    assert len(lines) == 7


def test_a_change_of_section_gives_slip_days_back(course, fresh, marked):
    tiny.edit(course.root / "course.toml", "slip_days = 0", "slip_days = 2")
    earlier = f"{datetime.now(fresh().settings.zone) - timedelta(hours=5):%Y-%m-%d %H:%M %z}"
    set_dates(fresh(), "tiny", {"due": PAST}, section="Lab A")
    set_dates(fresh(), "tiny", {"due": earlier}, section="Lab & B")
    assert standings(fresh(), "tiny")["s1"].slip_days == 2
    change_sections(fresh(), "s1", ["Lab & B"])
    assert standings(fresh(), "tiny")["s1"].slip_days == 1
    assert "late penalty from 3 to 0: their sections changed" in said(course)


def test_an_extension_from_nbgrader_outlasts_a_move_of_the_section(course, fresh, marked):
    set_dates(fresh(), "tiny", {"due": "2099-01-20"})
    set_dates(fresh(), "tiny", {"due": "2099-01-18"}, section="Lab A")
    with writing(course) as db:
        db.execute(update(tables.submitted_assignment).values(extension=timedelta(days=3)))
    follow_dates(fresh())
    for day, expected in (("21", "23"), ("26", "26")):
        set_dates(fresh(), "tiny", {"due": f"2099-01-{day}"}, section="Lab A")
        assert due(fresh(), "s1") == f"2099-01-{expected}"
    assert in_nbgrader(course) == timedelta(days=6)


def test_returning_feedback_warns_of_a_section_still_at_work(staff, marked):
    press(staff, f"{PAGE}due", due=PAST)
    assert "can still hand in" not in words(staff.get(PAGE))
    press(staff, f"{PAGE}due?{LAB_B}", due=FUTURE)
    warning = "1 student can still hand in on time, including"
    assert f'data-sure="{warning}' in staff.get(PAGE).text
    assert f'data-sure="{warning}' in staff.get(f"{PAGE}students/s1/").text
    assert f'{warning} those in "Lab & B"' in staff.post("/api/assignments/tiny/return").json["warning"]


def test_returning_feedback_warns_while_slip_days_can_be_spent(course, fresh, staff, marked):
    yesterday = f"{datetime.now(UTC) - timedelta(days=1):%Y-%m-%d %H:%M %z}"
    set_dates(fresh(), "tiny", {"due": yesterday})
    assert not still_working(fresh(), "tiny")
    tiny.edit(course.root / "course.toml", "slip_days = 0", "slip_days = 2")
    assert 'data-sure="Students who have slip days left can still hand in' in staff.get(PAGE).text
    set_dates(fresh(), "tiny", {"close": yesterday})
    assert not still_working(fresh(), "tiny")


def test_a_mark_moves_a_plug_ins_penalty_on_a_sections_date(course, fresh, engine, staff, student):
    with (course.root / "nbgrader_config.py").open("a") as file:
        file.write('\nget_config().LateSubmissionPlugin.penalty_method = "zero"\n')
    set_dates(fresh(), "tiny", {"due": PAST}, section="Lab A")
    hand_in(student, Work(course, why="Because of the signs."))
    grade(fresh(), "tiny", engine)
    marker = Marker(staff)
    marker.save(marker.next(), 1)
    (stored,) = book_of(course, course.assignment("tiny")).entries["s1"].notebooks.values()
    standing = standings(fresh(), "tiny")["s1"]
    assert standing.marks["why"].score and stored.late_submission_penalty == standing.earned


def test_dates_out_of_order_or_from_a_stale_page_change_nothing(course, fresh, staff):
    press(staff, f"{PAGE}due?{LAB_A}", due=FUTURE)
    before = (course.root / "course.toml").read_text()
    assert 'in the section "Lab A", the due date' in press(staff, f"{PAGE}due", close=PAST)
    assert "has changed since" in press(staff, f"{PAGE}due?{LAB_A}", due=PAST, seen="old")
    assert "No student is in" in press(staff, f"{PAGE}due?section=Lab", due=PAST)
    assert "has changed since" in press(staff, "/people/students/s1/sections", seen="old")
    assert (course.root / "course.toml").read_text() == before


def test_a_misspelt_section_is_named_and_stops_nobody(course, fresh, staff, student):
    with (course.root / "course.toml").open("a") as file:
        file.write(f'\n[sections."Lab a".close]\ntiny = "{PAST}"\n')
    assert hand_in(student, Work(course)).status_code == 201
    for path in (PAGE, "/people/"):
        assert '"Lab a", but no student is in it. Did you mean "Lab A"?' in words(staff.get(path))
    press(staff, f"{PAGE}due?section=Lab+a", close="")
    assert fresh().settings.sections == {}


def test_a_restore_a_rename_and_a_new_term(course, fresh, staff, tmp_path):
    set_dates(fresh(), "tiny", {"due": FUTURE}, section="Lab A")
    back_up(course)
    backup = newest_sound_backup(course)
    change_sections(fresh(), "s3", ["Lab A"])
    restore(fresh(), backup)
    assert due(fresh(), "s3") == "2099-01-10"
    assert start_term(tmp_path / "next", fresh().root)[0].settings.sections == {}
    rename_assignment(fresh(), "tiny", "first")
    assert standings(fresh(), "first")["s3"].due and not standings(fresh(), "first")["s2"].due


@pytest.mark.browser
def test_an_instructor_gives_a_section_its_date(fresh, marked, page_of, axe):
    change_sections(fresh(), "s3", ["STAT 101-002: Probability and Statistics, Tuesday evening (Spring)"])
    page = page_of("ta1", viewport={"width": 375, "height": 700})
    page.goto(PAGE)
    page.get_by_text("Dates", exact=True).click()
    page.locator("summary", has_text="Lab & B").click()
    form = page.locator('form[action*="due?section=Lab"]:visible')
    form.get_by_label("Due").fill(FUTURE)
    form.get_by_role("button").click()
    page.get_by_label("Section", exact=True).select_option("Lab & B")
    page.get_by_role("button", name="Show", exact=True).click()
    page.wait_for_url("**section=Lab*")
    assert page.locator("#list tbody tr").count() == 1 and due(fresh(), "s2") == "2099-01-10"
    for path in (page.url, f"/people/?{LAB_A}", "/people/students/s1/", f"/report?{LAB_A}"):
        page.goto(path)
        page.evaluate("document.querySelectorAll('details').forEach((each) => each.open = true)")
        assert not axe(page) and page.evaluate("document.documentElement.scrollWidth") <= 375, path

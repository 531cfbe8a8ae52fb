"""Opening, due and closing dates, and the record of what they do to scores."""

import csv
import io
import json
import shutil
import zipfile
from datetime import datetime, timedelta

import plain
import pytest
import tiny
from bs4 import BeautifulSoup
from sqlalchemy import update
from tiny import Work
from visitors import hand_in, press, words

from autograder.course.by_hand.marking import set_mark
from autograder.course.due_dates import dates_in_force, set_dates
from autograder.course.exchange.handing_out import hand_out, read_handout
from autograder.course.extending import extend, extend_always
from autograder.course.releasing.staleness import is_stale
from autograder.course.restoring import restore
from autograder.course.scoring.grading import grade
from autograder.course.scoring.rulings import give_score
from autograder.errors import CourseError
from autograder.files import write_files, write_whole
from autograder.gradebook import tables
from autograder.gradebook.backups import back_up, newest_sound_backup
from autograder.gradebook.connection import reading, writing
from autograder.gradebook.history import Filter, read_history
from autograder.lms.grades import read_grades
from autograder.store.course import Course

PAGE, WORK = "/staff/tiny/", "/staff/tiny/students/s1/"
PAST, FUTURE = "2020-01-10T12:00", "2099-01-10T12:00"


def history(course):
    with reading(course) as db:
        return read_history(db, Filter())[::-1]


def moves(course):
    return [(each.old, each.new, each.what) for each in history(course) if "late penalty" in each.what]


def seen(staff, page, ending):
    forms = BeautifulSoup(staff.get(page).text, "html.parser").select(f'form[action$="/{ending}"]')
    return forms[0].find("input", {"name": "seen"})["value"]


def takes_work(course, student):
    return read_handout(Course(course.root), "tiny", student).is_open


@pytest.fixture
def marked(course, engine, handed_out, student):
    """s1 has full marks, and late work loses a quarter."""
    tiny.edit(course.root / "course.toml", "percent_per_day = 0", "percent_per_day = 25")
    tiny.edit(course.root / "course.toml", "cap_percent = 100", "cap_percent = 25")
    hand_in(student, Work(course, why="Because of the signs."))
    grade(Course(course.root), "tiny", engine)
    set_mark(Course(course.root), "tiny", "s1", "why", 2, by="ta1")


def test_work_is_hidden_on_every_route_until_it_opens(app, course, staff, student, handed_out):
    assert "It opens Sat 10 Jan 2099, 00:00" in press(staff, f"{PAGE}due", open="2099-01-10")
    assert "Tiny" not in student.get("/").text and not student.get("/api/assignments").json["assignments"]
    rules = [rule for rule in app.url_map.iter_rules() if "/assignments/<" in rule.rule]
    for rule in rules:
        path = rule.build(dict.fromkeys(rule.arguments, "1") | {"assignment_id": "tiny"}, False)[1]
        for method in rule.methods & {"GET", "POST"}:
            assert student.open(path, method=method).status_code in (403, 404), path
    assert len(rules) > 8 and "Hidden until it opens" in words(staff.get(PAGE))
    assert "once it opens" in press(staff, f"{PAGE}hand-out")
    press(staff, f"{PAGE}due", open=PAST)
    assert hand_in(student, Work(course)).status_code == 201


@pytest.mark.parametrize("how", ["date", "button"])
def test_an_extension_outlasts_the_close(course, staff, student, client_of, handed_out, how):
    zone = Course(course.root).settings.zone
    due = f"{datetime.now(zone) - timedelta(days=3):%Y-%m-%d} 12:00"
    press(staff, f"{PAGE}due", due=due, close=due if how == "date" else "")
    if how == "button":
        press(staff, f"{PAGE}close")
    assert hand_in(student, Work(course)).status_code == 422
    press(staff, f"{WORK}extension", until=FUTURE)
    extend_always(Course(course.root), ["s2"], timedelta(days=5))
    extend(Course(course.root), "tiny", ["s3"], timedelta(days=1))
    assert hand_in(student, Work(course)).status_code == 201
    assert [takes_work(course, each) for each in ("s2", "s3", None)] == [True, False, False]
    assert "It takes work again" in press(staff, f"{PAGE}reopen")
    assert takes_work(course, "s3")


def test_where_nothing_is_due_an_extension_extends_the_close(course, staff, handed_out):
    assert "no due date to extend. Give it one on its page" in press(staff, f"{WORK}extension", until=FUTURE)
    press(staff, f"{PAGE}close")
    assert "takes their work until" in press(staff, f"{WORK}extension", until=FUTURE)
    assert takes_work(course, "s1") and not takes_work(course, "s2")


def test_a_student_who_is_shut_out_is_not_told_of_time_left(staff, student, handed_out):
    press(staff, f"{PAGE}due", due=FUTURE)
    press(staff, f"{PAGE}close")
    for page in ("/", "/assignments/tiny/"):
        assert "Closed" in (said := words(student.get(page))) and " days" not in said
    assert "2099" not in student.get("/api/assignments/tiny").json["summary"]


@pytest.mark.parametrize(
    "dates",
    [{"open": FUTURE, "due": PAST}, {"due": FUTURE, "close": PAST}, {"open": PAST, "close": PAST}],
)
def test_an_order_that_makes_no_sense_is_refused(course, staff, dates):
    before = (path := course.root / "course.toml").read_text()
    assert "must come before" in press(staff, f"{PAGE}due", **dates)
    assert path.read_text() == before
    for name, date in dates.items():
        tiny.edit(path, f"[{name}]", f'[{name}]\ntiny = "{date}"')
    with pytest.raises(CourseError, match=r"for tiny, the .* must come before"):
        _ = Course(course.root).settings


def test_a_misspelt_assignment_under_open_is_an_error(course):
    tiny.edit(course.root / "course.toml", "[open]", '[open]\ntyni = "2099-01-01 09:00 +0000"')
    with pytest.raises(CourseError, match="names tyni"):
        _ = Course(course.root).settings


@pytest.mark.usefixtures("marked")
def test_each_move_of_a_late_penalty_is_recorded_once(course, staff, student, engine):
    down, up = ("12 of 12", "9 of 12"), ("9 of 12", "12 of 12")
    press(staff, f"{PAGE}due", due=PAST, why="As announced")
    assert (history(course)[-1].by, history(course)[-1].why) == ("ta1", "As announced")
    press(staff, f"{WORK}extension", until=FUTURE)
    extend(Course(course.root), "tiny", ["s1"], None)
    tiny.edit(course.root / "course.toml", "percent_per_day = 25", "percent_per_day = 0")
    student.get("/")
    assert history(course)[-1].by == "bvkit"
    tiny.edit(course.root / "course.toml", "percent_per_day = 0", "percent_per_day = 25")
    grade(Course(course.root), "tiny", engine)
    with writing(course) as db:
        db.execute(update(tables.assignment).values(duedate=datetime(2099, 1, 1)))
    assert "through nbgrader" in words(staff.get("/history"))
    grade(Course(course.root), "tiny", engine)
    causes = ["the due date", *["their extension"] * 2, *["the late policy"] * 2, "the due date"]
    assert [each[:2] for each in moves(course)] == [down, up] * 3
    assert [what.partition(": ")[2] for *_, what in moves(course)] == [f"{c} changed" for c in causes]
    with (course.root / "score-changes.csv").open() as file:
        logged = [row for row in csv.DictReader(file) if "late penalty" in row["why"]]
    assert [(row["old"], row["new"]) for row in logged] == [down, up] * 3


@pytest.mark.usefixtures("marked")
def test_an_export_records_an_edited_date_and_otherwise_changes_no_file(course):
    tiny.edit(course.root / "course.toml", "[due]", f'[due]\ntiny = "{PAST}"')
    assert read_grades(Course(course.root), []).sheets[0].standings["s1"].total == 9
    assert [each[:2] for each in moves(course)] == [("12 of 12", "9 of 12")]
    before = (path := course.root / "gradebook.db").stat().st_mtime_ns
    read_grades(Course(course.root), [])
    assert path.stat().st_mtime_ns == before


def test_a_first_grading_is_no_change_and_never_puts_back_an_old_date(app, course, engine):
    tiny.edit(course.root / "course.toml", "percent_per_day = 0", "percent_per_day = 25")
    began = Course(course.root)
    assert not began.settings.due
    set_dates(began, "tiny", {"due": PAST})
    write_whole(Work(course).submit().with_name("timestamp.txt"), "2020-01-11 12:00:00 UTC")
    grade(began, "tiny", engine)
    assert not moves(course)
    assert sum("due date" in each.what for each in history(course)) == 1


def test_each_action_is_recorded_unless_it_changed_nothing(course, staff):
    before = len(history(course))
    for step in ("hand-out", "close", "reopen", "withdraw"):
        for _ in range(2):
            press(staff, PAGE + step)
    for _ in range(2):
        press(staff, f"{PAGE}due", due=PAST)
        press(staff, f"{WORK}extension", until=FUTURE)
    done = history(course)[before:]
    assert [each.what.split()[0] for each in done] == [
        "Handed",
        "Closed",
        "Reopened",
        "Withdrew",
        "Set",
        "Gave",
    ]
    assert {each.by for each in done} == {"ta1"}


def test_only_a_mended_master_is_a_new_version(course, staff, handed_out):
    first = read_handout(Course(course.root), "tiny")
    for due in (FUTURE, "2098-01-01T12:00"):
        assert "Hand out again" not in press(staff, f"{PAGE}due", due=due)
        # Whoever takes release/ to their LMS must still build it again.
        assert is_stale(Course(course.root), "tiny")
        assert "Hand out again" not in press(staff, f"{PAGE}hand-out")
    assert read_handout(Course(course.root), "tiny") == first
    press(staff, f"{PAGE}withdraw")
    tiny.edit(course.master("tiny"), "# Tiny", "# Small")
    press(staff, f"{PAGE}hand-out")
    mended = read_handout(Course(course.root), "tiny")
    assert mended.version != first.version and mended.mended_at and not first.mended_at
    assert [each.what for each in history(course)].count("Built the release") == 1 + 3


def test_a_hidden_file_that_is_released_is_downloaded(course, staff, student):
    solution = "def double(x):\n    ### BEGIN SOLUTION\n    return 2 * x\n    ### END SOLUTION"
    master = plain.notebook(
        plain.answer("double", solution), plain.graded("test", "assert double(1) == 2", 2)
    )
    write_files(course.source("ps"), {"ps.ipynb": json.dumps(master).encode(), ".data/x.csv": b"1"})
    assert ".data/x.csv" in press(staff, "/staff/ps/hand-out")
    write_files(course.release("ps"), {".ps.swp": b"", ".ipynb_checkpoints/ps.ipynb": b"{}"})
    hand_out(course, "ps")
    names = zipfile.ZipFile(io.BytesIO(student.get("/api/assignments/ps/files").data)).namelist()
    assert sorted(names) == [".data/x.csv", "ps.ipynb"]
    assert "Hand out again" not in press(staff, "/staff/ps/due", due=FUTURE)


def test_a_file_that_is_only_renamed_is_handed_out_again(course, staff, student):
    master = json.dumps(plain.notebook(plain.by_hand("first", "Model.", 1))).encode()
    write_files(course.source("ps"), {"ps.ipynb": master, "dta.csv": b"1"})
    press(staff, "/staff/ps/hand-out")
    for old, new in (("dta.csv", "data.csv"), ("ps.ipynb", "one.ipynb")):
        (course.source("ps") / old).rename(course.source("ps") / new)
        press(staff, "/staff/ps/hand-out")
        assert new in zipfile.ZipFile(io.BytesIO(student.get("/api/assignments/ps/files").data)).namelist()


def test_closing_reopening_and_withdrawing_take_a_reason(course, staff, handed_out):
    for step in ("close", "reopen", "withdraw"):
        page = BeautifulSoup(staff.get(PAGE).text, "html.parser")
        assert page.select(f'form[action$="/{step}"] input[name=why]')
        press(staff, PAGE + step, why=f"To {step}")
        assert history(course)[-1].why == f"To {step}"


def test_saving_another_date_leaves_the_seconds_of_nbgraders_due_date(course, staff):
    with writing(course) as db:
        db.execute(update(tables.assignment).values(duedate=datetime(2098, 1, 2, 4, 59, 59)))
    press(staff, f"{PAGE}due", due="2098-01-01T23:59", close=FUTURE)
    dates = dates_in_force(Course(course.root), "tiny")
    assert dates["due"].second == 59 and dates["close"]


@pytest.mark.usefixtures("marked")
def test_a_restore_records_a_given_score_that_moves_and_no_date_twice(course, staff):
    give_score(course, "tiny", "s2", 5)
    back_up(course)
    backup = shutil.copy(newest_sound_backup(course), course.root / "kept.db")
    give_score(course, "tiny", "s2", 7)
    press(staff, f"{PAGE}due", due=PAST)
    before = len(history(course))
    restore(Course(course.root), backup)
    staff.get(PAGE)
    assert [(each.student, each.old, each.new) for each in history(course)[before + 1 :]] == [
        ("s2", "7", "5")
    ]


def test_a_standing_extension_is_not_said_to_be_removed(course, staff):
    press(staff, f"{PAGE}due", due=PAST)
    extend_always(Course(course.root), ["s1"], timedelta(hours=48))
    assert "Remove it" not in words(staff.get(WORK))
    assert "Nothing was removed" in press(staff, f"{WORK}extension", remove="")
    assert "Remove it" in press(staff, f"{WORK}extension", until=FUTURE)
    assert "They still have 48 hours longer" in press(staff, f"{WORK}extension", remove="")


@pytest.mark.usefixtures("marked")
def test_the_steps_say_only_what_is_so(course, staff, student, client_of):
    assert "All feedback" in press(staff, f"{PAGE}return")
    said = press(staff, f"{PAGE}withdraw")
    assert "Feedback is hidden" in said and "All feedback" not in said and "reach them" not in said
    Work(course).submit("s2")
    steps = BeautifulSoup(staff.get(PAGE).text, "html.parser").select(".steps > li")
    assert "1 of 2 fully marked" in steps[2].text and "done" not in steps[2]["class"]


@pytest.mark.usefixtures("marked")
def test_every_form_refuses_a_stale_page(course, staff):
    press(staff, f"{PAGE}due", due="2098-01-01T12:00")
    pages = {**dict.fromkeys(("due", "close", "withdraw", "return", "grade"), PAGE), "extension": WORK}
    old = {ending: seen(staff, page, ending) for ending, page in pages.items()}
    assert "It closes" in press(staff, f"{PAGE}due", close=FUTURE, seen=old["due"])
    tiny.edit(course.master("tiny"), "# Tiny", "# Small")
    tiny.edit(course.checks("tiny") / "checks.py", "2.5", "3.5")
    before = history(course)
    for ending, page in pages.items():
        assert "nothing was done" in press(staff, page + ending, seen=old[ending], due="", until=FUTURE), (
            ending
        )
    assert "nothing was done" in press(staff, f"{PAGE}hand-out", seen=old["close"])
    assert history(course) == before
    for ending in ("extension", "grade", "close", "reopen", "withdraw", "hand-out"):
        page = pages.get(ending, PAGE)
        assert "nothing was done" not in press(
            staff, page + ending, seen=seen(staff, page, ending), until=FUTURE
        )

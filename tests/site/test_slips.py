"""No slip costs a student their work: they are asked, can undo, and the same work keeps its time."""

import io
import json
import re
from datetime import UTC, datetime, timedelta

import pytest
import tiny
from archives import zipped
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from tiny import Work
from visitors import hand_in, press, words

from autograder.course.exchange import choosing, receiving, returning
from autograder.course.exchange.answer_names import answer_names
from autograder.course.exchange.arrival import look_over
from autograder.files import read_folder
from autograder.gradebook.connection import reading
from autograder.gradebook.history import Filter, read_history
from autograder.model.cells import due_date_cell
from autograder.store.hand_ins import earlier_folders
from autograder.store.receipts import drafts_of, receipts_of
from autograder.submission.files import Submission
from autograder.submission.same_work import work_digest

pytestmark = pytest.mark.usefixtures("handed_out")
MEDIAN = "def centre(x):\n    return np.median(x)"
PAGE, API = "/assignments/tiny/", "/api/assignments/tiny"


def send(client, work, path=f"{API}/hand-ins", name="tiny.ipynb", **fields):
    answer = client.post(path, data={"files": (io.BytesIO(bytes(work)), name), **fields})
    client.application.extensions["bvkit"].arrivals.wait()
    return answer


def undo(client, receipt):
    answer = client.post(f"{API}/undo", data={"receipt": receipt["id"]})
    client.application.extensions["bvkit"].arrivals.wait()
    return answer


def counting(course):
    return course.submission("s1", "tiny").files.get("tiny.ipynb")


@pytest.fixture
def clock(monkeypatch):
    """`clock.ahead` moves the time at which work arrives."""

    class Clock(datetime):
        ahead = timedelta()

        @classmethod
        def now(cls, zone=None):
            return datetime.now(zone) + cls.ahead

    monkeypatch.setattr(receiving, "datetime", Clock)
    return Clock


def due_in(staff, minutes):
    press(
        staff, "/staff/tiny/due", due=f"{datetime.now(UTC) + timedelta(minutes=minutes):%Y-%m-%d %H:%M} UTC"
    )


@pytest.mark.usefixtures("instant")
def test_the_untouched_download_is_refused_with_the_way_to_insist(course, student):
    send(student, done := Work(course, why="Signs."))
    answer = send(student, blank := Work(course, blank=True))
    assert answer.status_code == 409 and "insist=yes" in answer.json["error"]
    assert "centre, spread, scale, “Why square?”" in answer.json["doubts"][0]
    assert counting(course) == bytes(done) and student.get(API).json["attempts_left"] == 1
    assert len(student.get(API).json["receipts"]) == 1
    assert send(student, blank).json["insist"] == answer.json["insist"]
    assert send(student, Work(course), insist=answer.json["insist"]).status_code == 409
    assert send(student, blank, insist="yes").json["counts"] and counting(course) == bytes(blank)


def test_the_site_asks_without_the_files_being_chosen_again(course, student):
    send(student, done := Work(course, why="Signs."))
    for button, expected in (("cancel", done), ("insist", less := Work(course))):
        send(student, less, f"{PAGE}hand-ins")
        assert counting(course) == bytes(done)
        key = re.search(f'name="{button}" value="(.*?)"', student.get(PAGE).text)[1]
        assert "do you mean it" not in press(student, f"{PAGE}confirm", **{button: key})
        assert counting(course) == bytes(expected) and not drafts_of(course, "s1")


def test_a_question_is_void_once_other_work_counts(course, student):
    send(student, Work(course, why="Signs."))
    key = send(student, Work(course)).json["insist"]
    send(student, newer := Work(course, why="Signs, and more."))
    assert "no longer stands" in press(student, f"{PAGE}confirm", insist=key)
    assert send(student, Work(course), insist=key).status_code == 409 and counting(course) == bytes(newer)


def test_being_asked_makes_nobody_late(course, staff, student, clock):
    due_in(staff, 2)
    send(student, Work(course, why="Signs."))
    key = send(student, Work(course)).json["insist"]
    clock.ahead = timedelta(minutes=10)
    press(staff, "/staff/tiny/close")
    receipt = send(student, Work(course), insist=key).json
    assert receipt["counts"] and not receipt["is_late"]


def test_on_time_work_is_made_late_only_on_purpose(course, staff, student, clock):
    due_in(staff, 2)
    first = send(student, Work(course)).json
    clock.ahead = timedelta(hours=3)
    assert send(student, Work(course)).json["is_repeat"]
    asked = send(student, later := Work(course, why="Signs.")).json
    assert "late" in asked["doubts"][0]
    clock.ahead = timedelta(hours=5)
    assert send(student, later, insist=asked["insist"]).status_code == 409
    late = send(student, later, insist="yes").json
    assert late["is_late"] and undo(student, late).status_code == 200
    assert course.submission("s1", "tiny").timestamp.replace(tzinfo=UTC) == datetime.fromisoformat(
        first["timestamp"]
    )


@pytest.mark.usefixtures("instant")
def test_undo_returns_the_attempt_until_the_marks_are_shown(course, student):
    first = send(student, right := Work(course)).json
    assert "10 of 12" in words(student.get(f"{PAGE}feedback/tiny.html"))
    second = send(student, Work(course, centre=MEDIAN)).json
    assert "/ 12" not in words(student.get(PAGE)) + words(student.get("/"))
    name = re.search(r"feedback\?on=([\w.]+)", student.get(PAGE).text)[1]
    assert undo(student, first).status_code == 409
    assert undo(student, second).json["attempts_left"] == 1 and counting(course) == bytes(right)
    assert student.get(f"{PAGE}feedback?on={name}").status_code == 404
    assert "Your score10 / 12" in words(student.get(PAGE))
    assert undo(student, second).status_code == 409
    assert "given its marks" in undo(student, first).json["error"]
    with reading(course) as db:
        events = read_history(db, Filter("tiny", "s1"))
    assert [event.by for event in events if event.what.startswith("Undid")] == ["the student"]


def test_posting_scores_ends_undo(course, staff, student):
    receipt = send(student, Work(course)).json
    press(staff, "/staff/tiny/grade")
    assert student.get(API).json["receipts"][0]["can_undo"]
    press(staff, "/staff/tiny/post")
    assert undo(student, receipt).status_code == 409


def test_an_undo_can_itself_be_taken_back(app, course, staff, student):
    receipt = send(student, work := Work(course)).json
    undo(student, receipt)
    app.extensions["bvkit"].arrivals.resume()
    receiving.collect(course, "tiny")
    assert course.submitters("tiny") == [] and "To do" in words(student.get("/"))
    assert send(student, work).json["timestamp"] == receipt["timestamp"]
    undo(student, receipt)
    press(staff, "/staff/tiny/close")
    assert "counts again" in press(student, f"{PAGE}put-back", receipt=receipts_of(course, "s1")[0].key)
    assert counting(course) == bytes(work)


def test_a_slip_that_was_undone_is_asked_about_again(course, student):
    send(student, Work(course))
    undo(student, slip := send(student, blank := Work(course, blank=True), insist="yes").json)
    key = send(student, blank).json["insist"]
    assert send(student, blank, insist=key).json["id"] == slip["id"] and not drafts_of(course, "s1")


def test_their_own_zip_is_the_same_work_as_a_receipt_with_the_old_digest(course, student):
    first = hand_in(student, files={"tiny.ipynb": bytes(Work(course)), "mine.py": b"x = 1"}).json
    file = receipts_of(course, "s1")[0].folder(course) / "receipt.json"
    old = {
        key: value for key, value in json.loads(file.read_text()).items() if key not in ("replaces", "taken")
    }
    file.write_text(json.dumps(old | {"student": "s1", "assignment": "tiny", "name": "x", "digest": "0"}))
    (course.submitted("s1", "tiny") / ".receipt").unlink()
    again = hand_in(student, files={"tiny-hand-in-1.zip": student.get(f"{PAGE}hand-ins/1").data}).json
    assert again["is_repeat"] and again["id"] == first["id"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=30)
@given(
    name=st.sampled_from(["tiny.ipynb", "tiny (1).ipynb", "tiny-Copy1.ipynb"]),
    folder=st.sampled_from(["", "tiny/", "a/b/"]),
    habits=st.sets(st.sampled_from(["zip", "handed out", "empty cell", "notice", "copy"])),
    change=st.sampled_from(["", "helper", "answer", "indent", "prose", "module", "array", "no module"]),
)
def test_only_what_could_alter_the_grade_makes_new_work(course, name, folder, habits, change):
    assignment, own = course.assignment("tiny"), {"mine.py": b"x = 1", "fit.npy": b"1"}
    before, work = Submission({"tiny.ipynb": bytes(Work(course)), **own}), Work(course)
    match change:
        case "helper":
            work.add("ONE = 2")
        case "answer":
            work["centre"]["source"] = MEDIAN
        case "indent":
            work["centre"]["source"] = tiny.RIGHT["centre"].replace("    ", "")
        case "prose":
            work.add("Signs.", kind="markdown")
        case "no module":
            del own["mine.py"]
        case "module" | "array":
            own["mine.py" if change == "module" else "fit.npy"] = b"x = 2"
    if "empty cell" in habits:
        work.cells.append({"cell_type": "code", "metadata": {}, "source": ""})
    if "notice" in habits:
        work.cells.insert(0, due_date_cell("Due tomorrow."))
    given_files = read_folder(course.release("tiny")) if "handed out" in habits else {}
    given_files.pop("tiny.ipynb", None)
    copies = dict.fromkeys([name, *(["spare.ipynb"] if "copy" in habits else [])], bytes(work))
    files = {folder + path: content for path, content in (given_files | own | copies).items()}
    after = Submission({"work.zip": zipped(files)} if "zip" in habits else files)
    assert (work_digest(assignment, before) == work_digest(assignment, after)) == (not change)


def test_check_and_the_receipt_find_answers_in_new_cells(course, student):
    work = Work(course, blank=True).add(tiny.RIGHT["scale"]).add("Signs.", after="why", kind="markdown")
    checked = send(student, work, f"{API}/check").json
    assert checked["blank"] == ["centre", "spread"] and not receipts_of(course, "s1")
    assert send(student, work).json["blank"] == checked["blank"]


def test_a_missing_notebook_and_an_ordinary_answer_are_read_as_the_grader_does(course):
    def cell(source, name="", **marks):
        metadata = {"nbgrader": {"grade_id": name, **marks}} if name else {}
        return {"cell_type": "code", "id": name or "new", "metadata": metadata, "source": source}

    def notebook(function, *cells):
        test = cell(f"assert {function}()", f"test-{function}", grade=True, points=1)
        return json.dumps(
            {"cells": [*cells, test], "metadata": {}, "nbformat": 4, "nbformat_minor": 5}
        ).encode()

    (folder := course.source("two")).mkdir()
    for name in "fg":
        solution = f"def {name}():\n    ### BEGIN SOLUTION\n    return 1\n    ### END SOLUTION"
        (folder / f"{name}.ipynb").write_bytes(notebook(name, cell(solution, f"cell-{name}1", solution=True)))
    assignment = course.assignment("two")
    stray = {f"{name}.ipynb": notebook(name, cell(f"def {name}():\n    return 2")) for name in "fg"}
    both, one = (
        look_over(assignment, Submission(files), {}) for files in (stray, {"f.ipynb": stray["f.ipynb"]})
    )
    assert both.blank == one.blank == [] and one.absent == ["g"]
    assert [answer_names(assignment)[name] for name in one.lost_since(both)] == ["g in g.ipynb"]


def test_the_receipt_names_the_file_that_is_graded(course, student):
    copy = bytes(Work(course, blank=True, centre=MEDIAN))
    assert "Received tiny-Copy1.ipynb" in send(student, copy, name="tiny-Copy1.ipynb").json["lines"][0]
    files = [(io.BytesIO(copy), "tiny-Copy1.ipynb"), (io.BytesIO(bytes(Work(course))), "tiny.ipynb")]
    lines = student.post(f"{API}/hand-ins", data={"files": files, "main": "tiny-Copy1.ipynb"}).json["lines"]
    assert "Received tiny.ipynb" in lines[0] and "You had tiny-Copy1.ipynb open" in lines[-1]


@pytest.mark.usefixtures("instant")
def test_each_attempts_feedback_can_be_opened_later_with_its_figures(course, student):
    send(student, Work(course, centre=MEDIAN))
    send(student, Work(course))
    *_, first = re.findall(r"feedback\?on=([\w.]+)", student.get(PAGE).text)
    assert "no longer count" in words(student.get(f"{PAGE}feedback?on={first}"))
    page = student.get(f"{PAGE}feedback/tiny.html?on={first}").text
    assert "That is the median" in page and "<img" in page
    assert student.get(API).json["receipts"][-1]["can_undo"]
    assert "you can still hand in" in words(student.get("/"))


@pytest.mark.parametrize("button", ["post", "return"])
def test_returned_marks_end_the_choice_of_undone_work(course, staff, student, button):
    send(student, counted := Work(course, centre=MEDIAN))
    undo(student, spare := send(student, other := Work(course)).json)
    press(staff, "/staff/tiny/grade")
    assert "Put it back" in student.get(PAGE).text
    press(staff, f"/staff/tiny/{button}")
    assert "Put it back" not in student.get(PAGE).text
    press(student, f"{PAGE}put-back", receipt=receipts_of(course, "s1")[-1].key)
    assert counting(course) == bytes(counted)
    assert send(student, other).json["timestamp"] != spare["timestamp"]


@pytest.mark.usefixtures("instant")
def test_an_undo_can_be_taken_back_after_instant_feedback_on_the_earlier_work(course, student):
    send(student, Work(course, centre=MEDIAN))
    undo(student, second := send(student, work := Work(course)).json)
    assert student.get(f"{API}/feedback").status_code == 200
    assert send(student, work).json["id"] == second["id"]


@pytest.mark.usefixtures("instant")
@pytest.mark.parametrize("path", [PAGE, f"{PAGE}feedback/tiny.html"])
def test_an_undo_while_a_page_is_made_gives_no_free_look(course, student, monkeypatch, path):
    send(student, Work(course))
    standings = returning.standings

    def undone_meanwhile(*args):
        found = standings(*args)
        choosing.undo(course, "tiny", "s1", receipts_of(course, "s1")[0].key)
        return found

    monkeypatch.setattr(returning, "standings", undone_meanwhile)
    assert not re.search("10 (/|of) 12", words(student.get(path)))
    assert receipts_of(course, "s1")[0].outcome == "undone"


def test_the_time_that_a_question_keeps_is_for_the_files_that_were_sent_then(course, staff, student, clock):
    due_in(staff, 2)
    send(student, Work(course, why="Signs."))
    clock.ahead = timedelta(minutes=10)
    assert send(student, asked := Work(course)).status_code == 409
    due_in(staff, 20)
    clock.ahead = timedelta(minutes=30)
    (later := Work(course))["centre"]["outputs"] = [{"output_type": "stream", "name": "stdout", "text": "1"}]
    assert not send(student, later, insist="yes").json["is_late"] and counting(course) == bytes(asked)


def test_cancelling_while_insisting_never_makes_empty_work_count(course, student, monkeypatch):
    send(student, Work(course, why="Signs."))
    key = send(student, less := Work(course)).json["insist"]
    monkeypatch.setattr(receiving, "_refuse_too_many", lambda _: receiving.drop_drafts(course, "s1", "tiny"))
    send(student, less, insist=key)
    assert counting(course) == bytes(less) and len(receipts_of(course, "s1")) == 2


@pytest.mark.parametrize("count", [1, 2])
def test_undoing_again_and_again_fills_no_disk(course, student, count):
    for work in [Work(course), Work(course, why="Signs.")][:count]:
        send(student, work)
    key = receipts_of(course, "s1")[-1].key
    for _ in range(3):
        choosing.undo(course, "tiny", "s1", key)
        choosing.put_back(course, "tiny", "s1", key)
    assert len(earlier_folders(course, "s1", "tiny")) == count and counting(course) == bytes(work)

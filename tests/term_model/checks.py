"""What must be true of the real course after every step, given the model."""

import io
import json
import re
import zipfile
from collections import Counter
from datetime import datetime, timedelta

import tiny
from term_model.model import SECOND, Dates
from term_model.team_checks import WAITING, check_homes, check_requests, check_slip_days

from autograder.store.course import Course

SCALE = {
    "right": tiny.RIGHT["scale"],
    "wrong": "def scale(x, factor):\n    return x",
    "held": "def scale(x, factor):\n    import no_such_library\n    return x * factor",
}
IN_THE_LIST = {
    **{"missing": "Not handed in", WAITING: "To grade", "held": "Held", "excused": "Excused"},
    **{"awaiting marking": "To mark", "graded": "Marked"},
}
IN_THE_REPORT = {
    **{"missing": "missing", WAITING: WAITING, "held": "held", "excused": "excused"},
    "awaiting marking": "waiting for a marker",
}


def check(real, term, stored_penalties):
    """Rules 1 to 3. It tells the model what it could not know: each work's key, and who waits.

    Returns the totals, by assignment and student.
    """
    rows = {(row["assignment"], row["student_id"]): row for row in real.table("/grades.csv")}
    assert rows.keys() == {(name, s.id) for s in term.enrolled for name in term.lateness(s)}
    standings, totals = {}, {}
    for student in term.enrolled:
        row = rows[term.name, student.id]
        student.may_wait = bool(
            student.may_wait and student.counting and row["status"] in (WAITING, "excused")
        )
        is_waiting = student.may_wait and not student.decisions.is_excused
        status, total = standings[student.id] = (WAITING, None) if is_waiting else term.standing(student)
        assert row["status"] == status
        assert _number(row["score"]) == (total if status == "graded" else None)
        assert datetime.fromisoformat(row["duedate"]) == term.due_of(student)
        if term.is_shown_to(student):
            _check_work(real, term, student, row["timestamp"] if total is not None else None)
            _check_page(real, term, student, status, total)
        else:
            _check_hidden(real, term, student)
        totals[term.name, student.id] = total
        if term.second_due:
            totals[SECOND, student.id] = check_slip_days(real, term, student, rows, total)
        for name in term.lateness(student):
            if totals[key := (name, student.id)] is not None:
                exported = _number(rows[key]["late_submission_penalty"])
                assert exported == stored_penalties[key] == term.penalty(student, name)
        if "regrades" in term.uses and term.is_shown_to(student):
            check_requests(real, term, student)
    for student in term.students:
        if student.is_dropped:
            assert real.clients[student.lms_id].get("/api/assignments").status_code in (401, 403)
    _check_section_dates(real, term)
    _check_list(real, term, standings)
    _check_report(real, term, standings)
    check_homes(real, term, rows.values())
    return totals


def _check_hidden(real, term, student):
    listed = real.get(student.lms_id, "/api/assignments").json["assignments"]
    assert term.name not in [each["id"] for each in listed]
    for page in ("", "marks", "feedback", "hand-ins/1"):
        assert real.clients[student.lms_id].get(f"/assignments/{term.name}/{page}").status_code == 404


def _check_section_dates(real, term):
    if "sections" in term.uses:
        stored = Course(real.root).settings.section_dates(term.name)
        for name in "AB":
            assert Dates(**stored.get(name, {})) == term.section_dates.get(name, Dates())


def _check_work(real, term, student, graded_time):
    listed = real.get(student.lms_id, "/api/assignments").json["assignments"]
    (shown,) = (each for each in listed if each["id"] != SECOND)
    assert shown["id"] == term.name
    assert shown["is_open"] == term.takes_work(student)
    keys = [receipt["id"].split("+", 2)[-1] for receipt in shown["receipts"]]
    assert {work.key for work in student.works if work.key} <= set(keys), "Work has been lost."
    counting = [place for place, receipt in enumerate(shown["receipts"]) if receipt["counts"]]
    assert len(counting) == bool(work := student.counting)
    if work is None:
        return
    receipt, key = shown["receipts"][counting[0]], keys[counting[0]]
    assert key == work.key or not (work.key or any(other.key == key for other in student.works))
    work.key = key
    assert _is_near(receipt["timestamp"], work.time)
    assert graded_time is None or _is_near(graded_time, work.time)
    assert receipt["is_late"] == bool(term.days_late(student, work.time) and not student.decisions.is_excused)
    files = real.get("ta1", f"/staff/{term.name}/students/{student.id}/hand-ins/{counting[0] + 1}").data
    with zipfile.ZipFile(io.BytesIO(files)) as archive:
        (notebook,) = (archive.read(name) for name in archive.namelist() if name.endswith(".ipynb"))
    cells = {cell.get("id"): "".join(cell["source"]) for cell in json.loads(notebook)["cells"]}
    assert (
        next((name for name, code in SCALE.items() if code == cells["scale"]), "blank") == work.answers.scale
    )
    assert work.answers.why in cells["why"]


def _check_page(real, term, student, status, total):
    page, work = real.get(student.lms_id, f"/assignments/{term.name}/").text, student.counting
    assert page.count(">Counts<") == bool(work) or status == "excused"
    assert (">Excused<" in page) == (status == "excused")
    score = re.search(r'class="score"><strong>([\d.]+)</strong> / ([\d.]+)( so far)?', page)
    if work and work.is_returned and total is not None:
        assert score and (float(score[1]), float(score[2])) == (total, term.out_of)
        assert bool(score[3]) == (status != "graded")
    elif score:
        assert work and work.is_opened and total is not None, "They see a score that is not theirs to see."
        assert score[3] or float(score[1]) == total


def _check_list(real, term, standings):
    page = real.get("ta1", f"/staff/{term.name}/").text
    rows = re.findall(
        r'<th scope="row".*?/students/(\w+)/.*?class="pill \w*">(.*?)<(.*?)</tr>', page, re.DOTALL
    )
    listed = {who: (pill, _number("".join(re.findall(r"<b>([\d.]+)</b>", rest)))) for who, pill, rest in rows}
    assert listed == {who: (IN_THE_LIST[status], total) for who, (status, total) in standings.items()}
    counts = {label: int(count) for label, count in re.findall(r'#list"[^>]*>([\w ]+) <b>(\d+)</b>', page)}
    statuses = {label: count for label, count in counts.items() if label in IN_THE_LIST.values()}
    assert statuses == Counter(pill for pill, _ in listed.values()) and counts["All"] == len(listed)


def _check_report(real, term, standings):
    page = real.get("ta1", f"/staff/{term.name}/report/page").text
    summary = re.search(r'<p class="soft">(\d+ graded.*?)</p>', page, re.DOTALL)
    parts = re.sub("<.*?>", "", summary[1]).split("·") if summary else []
    said = {label: int(count) for count, label in (part.strip().split(" ", 1) for part in parts)}
    counts = Counter(status for status, _ in standings.values())
    assert said.get("graded", 0) == counts["graded"] + counts["awaiting marking"]
    if summary:
        assert all(said.get(label, 0) == counts[status] for status, label in IN_THE_REPORT.items())


def _is_near(written, time):
    """A hand-in on the site is dated by the real clock."""
    return (
        abs(datetime.fromisoformat(written) - time) < timedelta(hours=1)
        if written and time
        else not (written or time)
    )


def _number(text):
    return float(text) if text else None

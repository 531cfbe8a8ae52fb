"""What must be true of the home pages, the regrade requests and the slip days, given the model."""

import re
from collections import Counter
from datetime import datetime

from term_model.model import MARKERS, SECOND, SLIP_DAYS, STAFF

WAITING = "not graded yet"


def check_homes(real, term, rows):
    statuses = Counter(row["status"] for row in rows)
    answerers = Counter(
        term.answerer_of(term.students[who], term.students[who].requests[place])
        for who, place in term.requests_that_are("waiting")
    )
    offered = 0
    for login in term.team:
        expected = {"to mark": len(term.offered_to(login)), "regrade request": answerers[login]}
        if login == STAFF:
            expected |= {"held": statuses["held"], "to grade": statuses[WAITING]}
        said, page = (
            Counter(),
            real.get(login, "/").text.partition('id="waiting"')[2].partition("</section>")[0],
        )
        for count, label in re.findall(r">(\d+) (?:answers? )?(to mark|regrade request|held|to grade)", page):
            said[label] += int(count)
        assert said == Counter(expected), login
        offered += said["to mark"]
    assert offered >= len(term.left_to_mark), "An answer is offered to nobody."
    for login in set(MARKERS).intersection(real.clients) - term.markers:
        assert real.clients[login].get(f"/staff/{term.name}/marking/").status_code in (401, 403)


def check_requests(real, term, student):
    page = real.get(student.lms_id, f"/assignments/{term.name}/marks").text
    shown = []
    for request in page.split('<div class="request"')[1:]:
        state = re.search(r'class="pill \w*">(\w+)', request)[1].lower()
        reason, *reply = re.findall(r'<p class="note (?:info )?lines">(.*?)</p>', request)
        shown.append((reason, state, "".join(reply)))
    expected = [
        (r.reason, term.state_of(student, r), r.reply) for r in student.requests if not r.is_withdrawn
    ]
    assert sorted(shown) == sorted(expected)
    askable = re.findall(r'Ask about this mark<span class="unseen"> for (why|scale)<', page)
    if student.may_have_more_time:
        student.too_late -= {(student.number, name) for name in askable}
    assert set(askable) == set(term.askable(student))
    marks = re.findall(r'class="score">(?:To be marked|<strong>([\d.]+))', page)
    scores = term.scores_now(student) if student.counting and student.counting.is_returned else {}
    assert [float(mark) if mark else None for mark in marks[2:]] == list(scores.values())


def check_slip_days(real, term, student, rows, first_total):
    """Returns their total on the second assignment, and tells the model whether that work waits."""
    row, second = rows[SECOND, student.id], student.second
    second.may_wait = bool(second.may_wait and second.time and row["status"] in (WAITING, "excused"))
    is_waiting = second.may_wait and not student.decisions.is_excused_from_second
    status, total = (WAITING, None) if is_waiting else term.second_standing(student)
    assert (row["status"], float(row["score"]) if row["score"] else None) == (status, total)
    assert datetime.fromisoformat(row["duedate"]) == term.second_due_of(student)
    spent, late = term.slip_days_spent(student), term.lateness(student)
    left = SLIP_DAYS - sum(spent.values())
    assert f"You have <b>{left} of {SLIP_DAYS} slip days</b> left" in real.get(student.lms_id, "/").text
    own = real.get(student.lms_id, f"/assignments/{SECOND}/").text
    assert f"{left} of {SLIP_DAYS} left" in own or status == "excused"
    assert _count(r"(\d+) spent on this assignment", own) == spent[SECOND]
    page = real.get(STAFF, f"/people/students/{student.id}/").text
    assert f"<dt>Slip days left</dt><dd>{left} of {SLIP_DAYS}<" in page
    lines = dict(re.findall(r'<th scope="row"><a href="/staff/(\w+)/students/(.*?)</tr>', page, re.DOTALL))
    for name, its_total in ((term.name, first_total), (SECOND, total)):
        assert _count(r"(\d+) slip days? spent", lines[name]) == spent[name]
        if its_total is not None:
            assert _count(r"<b>([\d.]+)</b>", lines[name]) == its_total
            assert _count(r"after −([\d.]+) for lateness", lines[name]) == term.penalty(student, name)
            row = rows[name, student.id]
            assert (int(row["days_late"]), int(row["slip_days"])) == (late[name], spent[name])
    return total


def _count(pattern, text):
    return float(found[1]) if (found := re.search(pattern, text)) else 0

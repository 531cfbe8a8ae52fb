"""Grades submissions as they arrive.

A receipt is settled last, and each step before that gives the same result when repeated. So whatever a
restart interrupts is finished afterwards, and uses one attempt.
"""

import logging
from collections.abc import Sequence

from autograder.course.feedback import draw_figures, write_feedback
from autograder.course.grading import grade
from autograder.engine import Engine
from autograder.hub.delivery import collect, return_feedback, send
from autograder.hub.receipts import Outcome, Receipt, receipts_of
from autograder.hub.site import Site
from autograder.reports.pages import counted, templates
from autograder.store.times import from_stored, in_words

log = logging.getLogger(__name__)

_NOTES: dict[Outcome, str] = {
    "replaced": "You submitted again before it was graded, and the newer submission counts. "
    "This one did not use an attempt.",
    "held": "It could not be graded automatically, so it is waiting for your instructor. That is not a zero, "
    "and it did not use an attempt. Check that the notebook opens, and that the folder holds only one copy "
    "of it. You can then submit again.",
    "graded": "It counts, in place of your earlier ones. You have used your {attempts} with instant "
    "feedback, so the marks will come when your instructor releases them.",
}
_NOTE_PAGE = templates.from_string(
    '{% extends "page.html" %}{% block title %}{{ assignment }}{% endblock %}{% block main %}'
    "<h1>{{ assignment }}</h1><p>Your submission arrived on {{ time }}.</p><p>{{ note }}</p>{% endblock %}"
)


def grade_arrivals(site: Site, assignment_id: str, waiting: Sequence[Receipt], engine: Engine) -> None:
    course, allowed = site.course, site.course.settings.hub.feedback_attempts
    latest: dict[str, Receipt] = {}
    entitled = []
    with course.lock():
        for receipt in waiting:
            history = receipts_of(site, receipt.student, assignment_id)
            if receipt.name != history[-1].name:
                _settle(site, receipt, "replaced")
                continue
            collect(site, receipt)
            latest[receipt.student] = receipt
            if sum(earlier.outcome == "returned" for earlier in history) < allowed:
                entitled.append(receipt.student)
        results = grade(course, assignment_id, engine, latest)
        write_feedback(course, assignment_id, engine, entitled)
        for student in entitled:
            if return_feedback(site, student, assignment_id):
                _settle(site, latest.pop(student), "returned")
        # For whoever marks the written answers.
        for _ in draw_figures(course, course.assignment(assignment_id), engine, results):
            pass
        for student, receipt in latest.items():
            is_held = results[student].status == "held"
            # A page about other work means that staff have put something newer in submitted/.
            _settle(site, receipt, "held" if is_held else "replaced" if student in entitled else "graded")


def _settle(site: Site, receipt: Receipt, outcome: Outcome) -> None:
    settings = site.course.settings
    if settings.hub.feedback_attempts and outcome in _NOTES:
        note = _NOTES[outcome].format(attempts=counted(settings.hub.feedback_attempts, "attempt"))
        time = in_words(from_stored(receipt.time, settings.zone))
        send(site, receipt, _NOTE_PAGE.render(assignment=receipt.assignment, time=time, note=note))
    receipt.settle(site, outcome)
    log.info("%s, %s, submitted %s UTC: %s", receipt.student, receipt.assignment, receipt.time, outcome)

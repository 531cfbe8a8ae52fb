"""A fault of bvkit's or of an author's is named as such, with what is needed to mend it."""

import logging

import pytest
from tiny import ID, edit

from autograder.course.audit.trial import audit
from autograder.errors import CourseError, Held
from autograder.judge.calls import Call, Tried
from autograder.judge.hints import WrongAnswer, add_hint
from autograder.model.results import Verdict


def traceback_in(records):
    (text,) = map(logging.Formatter().format, records)
    records.clear()
    return text


def test_a_workers_failure_holds_the_work_and_is_logged_whole(course, engine, own_failures):
    with pytest.raises(Held, match="The grader itself failed"):
        engine.jobs.grade(course.assignment(ID), None)
    text = traceback_in(own_failures)
    assert "Traceback" in text and "policy.py" in text and "TypeError" in text


def test_a_failure_in_a_hint_keeps_the_score_and_is_logged_whole(monkeypatch, own_failures):
    monkeypatch.setattr("autograder.judge.hints.evidence.Evidence", lambda *_: 1 / 0)
    verdict = Verdict(score=1, max=2, outcome="wrong", message="Not yet.")
    add_hint(WrongAnswer(None, "centre", [Tried([Call((1,), {})], None)], None), verdict)
    assert (verdict.score, verdict.message) == (1, "Not yet.")
    assert "ZeroDivisionError" in traceback_in(own_failures)


@pytest.mark.parametrize("body", ["return np.median(y)", "return middle(x)\n\nmiddle = np.median"])
def test_a_known_mistake_that_does_not_run_is_named_by_the_audit(course, engine, body):
    edit(course.checks(ID) / "bank.py", "return np.median(x)", body)
    with pytest.raises(CourseError, match=r"`median` in bank.py does not run.*`NameError`"):
        audit(course.assignment(ID), engine)

"""A state machine runs terms on the real site and commands, and holds them to the model after every step.

BVKIT_TERMS is how many terms to run, and BVKIT_SEED chooses other ones. With -s it says how often each rule
did something.
"""

import copy
import os
import threading
from collections import Counter
from unittest.mock import Mock

import pytest
import tiny
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import initialize, run_state_machine_as_test
from term_model.model import PERCENT_PER_DAY, STAFF, Answers, Student, Term
from term_model.real import Real
from term_model.rules.commands import CommandRules
from term_model.rules.regrades import RegradeRules
from term_model.rules.sections import NOT_YET_OPEN, SectionRules
from term_model.rules.slip_days import SlipDayRules
from term_model.rules.staff import StaffRules
from term_model.rules.students import StudentRules
from term_model.rules.team import TeamRules
from term_model.steps import DUE, answers

from autograder.course.exchange.handing_out import hand_out, open_for_handing_out
from autograder.gradebook.connection import writing
from autograder.gradebook.people import add_people
from autograder.model.person import Person
from autograder.store.course import Course

TERMS, STEPS = int(os.environ.get("BVKIT_TERMS", 8)), 10
LMS_IDS = (101, 102)
EVERYTHING = ("markers", "sections", "regrades", "slip days")
USES = [
    *(EVERYTHING, (), ("markers", "regrades"), ("sections", "slip days")),
    *(("markers", "sections"), ("regrades", "slip days"), ("regrades",), ("slip days",)),
]


class Machine(StudentRules, StaffRules, CommandRules, TeamRules, SectionRules, RegradeRules, SlipDayRules):
    @initialize(
        uses=st.sampled_from(USES),
        due=st.sampled_from(DUE),
        is_instant=st.booleans(),
        first=answers,
        hours=st.sampled_from([0, -72]),
        is_returned=st.sampled_from([False, False, True]),
    )
    def begin(self, uses, due, is_instant, first, hours, is_returned):
        """With work graded, or even returned and disputed, so that ten steps reach late in a term."""
        self.term = Term(tiny.ID, self.now, self.at(due), [Student(f"s{n}", n) for n in LMS_IDS], uses)
        self.is_instant = is_instant
        with self.settings() as file:
            file["due"][tiny.ID] = f"{self.term.due:%Y-%m-%d %H:%M}"
            file["hub"].update(grade_on_submit=is_instant, feedback_attempts=2 * is_instant)
        for name, start in zip(
            EVERYTHING,
            (self.start_team, self.start_sections, self.start_regrades, self.start_slip_days),
            strict=True,
        ):
            if name in uses:
                start()
        self.real = Real(self.root, self.engine, [STAFF, "s101", "s102", *self.term.markers])
        self.real.clients |= {n: self.real.clients.pop(f"s{n}") for n in LMS_IDS}
        self.upload(0, first, hours, None) if hours else self.hand_in(0, first, "page", True, None)
        if not is_instant:
            self.grade(True, None)
        self.back_up()
        if is_returned or "regrades" in uses:
            self.settle(0, 1, None)
            self.mark_the_next(0, 2, None) if "markers" in uses else self.mark(0, "why", 2, None)
            self.return_feedback(None)
        if "regrades" in uses and not is_returned:
            self.ask(0, None)
        self.verify([self.term])
        self.fired.clear()
        self.is_opening = False


# Hypothesis draws evenly among the names of rules. These can seldom be taken, so each gets two more names.
for name in (
    *("send_from_an_old_tab", "restore", "make_or_unmake_a_marker", "give_a_share", "mark_the_next"),
    *(
        "move_between_sections",
        "date_a_section",
        "ask",
        "end_the_time_for_asking",
        "reword_or_withdraw",
        "answer",
        "pass_on",
    ),
    *("upload_the_second", "extend_the_second", "excuse_the_second"),
):
    for number in (2, 3):
        setattr(Machine, f"{name}_{number}", getattr(Machine, name))


def remember_jobs(engine, monkeypatch):
    """Each notebook is really graded, but only once in all these terms."""
    real, known = engine.send_for, {}

    def send_for(need, job, assignment, *more, **options):
        sent = [getattr(each, "files", each) for each in more]
        key = ascii((job, assignment.id, assignment.fingerprint, sent, options))
        if key not in known:
            known[key] = real(need, job, assignment, *more, **options)
        return copy.deepcopy(known[key])

    monkeypatch.setattr(engine, "send_for", send_for)


@pytest.fixture
def new_machine(course, engine, monkeypatch):
    file = course.root / "course.toml"
    tiny.edit(file, "staff = []", 'staff = ["ta1"]')
    tiny.edit(file, '# timezone = "Europe/London"', 'timezone = "UTC"')
    tiny.edit(file, "percent_per_day = 0", f"percent_per_day = {PERCENT_PER_DAY}")
    with writing(course := Course(course.root)) as db:
        add_people(db, [Person(f"s{n}", "Simulated", f"Student {n}", lms_user_id=str(n)) for n in LMS_IDS])
    open_for_handing_out(course)
    hand_out(course, tiny.ID)
    monkeypatch.setattr("autograder.engine.Engine", lambda *_, **__: engine)
    monkeypatch.setattr(engine, "close", lambda: None)
    remember_jobs(engine, monkeypatch)
    # These would go on in the background of a later step.
    monkeypatch.setattr("autograder.site.arrivals.threading", Mock(wraps=threading, Timer=Mock()))
    monkeypatch.setattr("autograder.site.staff.prepare_pages", Mock())
    monkeypatch.setattr("autograder.site.arrivals.SECONDS_FOR_A_BATCH", 0)
    return lambda: Machine(course, engine)


def test_no_term_breaks_the_rules(new_machine):
    counts = []

    def counted_machine():
        counts.append((machine := new_machine()).fired)
        return machine

    chosen = settings(
        max_examples=TERMS,
        stateful_step_count=STEPS,
        suppress_health_check=list(HealthCheck),
        phases=[Phase.generate],
        report_multiple_bugs=False,
    )
    run_state_machine_as_test(seed(os.environ.get("BVKIT_SEED", "0"))(counted_machine), settings=chosen)
    print(f"{len(counts)} terms:", dict(sum(counts, Counter()).most_common()))


def test_one_term_takes_each_step_of_a_team(new_machine, request):
    """A few terms that are drawn by chance may miss some."""
    machine = new_machine()
    request.addfinalizer(machine.teardown)
    machine.begin(EVERYTHING, DUE[0], True, Answers("right", "Signs."), 0, False)
    steps = {
        "answer": (0, True, 1.5, None),
        "restore": (None,),
        "give_a_share": ("why", "", ["m2"], None),
        "mark_the_next": (0, 2, None),
        "ask": (0, None),
        "pass_on": (0, None),
        "reword_or_withdraw": (0, True, "later"),
        "send_from_an_old_tab": (),
        "make_or_unmake_a_marker": ("m2",),
        "end_the_time_for_asking": (),
        "mark": (0, "scale", 2, None),
        "date_a_section": ("A", NOT_YET_OPEN, False, None),
        "move_between_sections": (0, "B", False, None),
        "hand_in": (0, Answers("wrong", "Size."), "page", True, None),
        "upload_the_second": (0, -20, True, None),
        "extend_the_second": (0, 168, None),
        "excuse_the_second": (0, "from a marker"),
        "erase_and_enrol_afresh": (0, None),
    }
    for name, arguments in steps.items():
        getattr(machine, name)(*arguments)
        assert machine.fired[name], name

"""How a step is taken, and how the real course is then held to the model.

A step may come after a restart, meet a full disk, be sent later from a page that has gone stale, or be sent
by a marker who has no right to it.
"""

import contextlib
import copy
import functools
import itertools
import shutil
import tempfile
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
import tiny
import tomlkit
from hypothesis import stateful
from hypothesis import strategies as st
from term_model.checks import SCALE, check
from term_model.model import CODE_SCORES, SECOND, STAFF, Answers, Work

# In hours from the start. None is near a whole day from another, so the real clock decides no penalty.
DUE, EXTENDED, BROUGHT = (-36, 120), (-15, 168, None), (-72, -6)

answers = st.builds(Answers, st.sampled_from(list(CODE_SCORES)), st.sampled_from(["Signs.", "", "Size."]))
anyone = st.sampled_from([0, 0, 1])
# A number is how many more writes the disk takes.
mishaps = st.sampled_from([None] * 12 + ["restart"] * 2 + [0, 1, 2, 3, 4, 6, 8, 11, 15, 22])
mishaps_on_any_page = mishaps | st.just("later")
mishaps_on_a_page = mishaps | st.sampled_from(["later", "later", "from a marker"]) | st.none()


def rule(**strategies):
    """Hypothesis's, and it counts the times that it did something."""

    def decorate(function):
        @functools.wraps(function)
        def counted(self, *arguments, **named):
            before = self.checks_made, len(self.tabs)
            function(self, *arguments, **named)
            self.fired[function.__name__] += before != (self.checks_made, len(self.tabs))

        return stateful.rule(**strategies)(counted)

    return decorate


class Steps(stateful.RuleBasedStateMachine):
    def __init__(self, template, engine):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp(dir=template.root.parent))
        self.root = shutil.copytree(template.root, self.folder / "course")
        self.template, self.engine, self.numbers = template, engine, itertools.count(1)
        self.now = datetime.now(UTC).replace(second=0, microsecond=0)
        self.tabs, self.backup, self.history, self.totals = [], None, [], {}
        self.checks_made, self.fired, self.is_opening = 0, Counter(), True
        self.patches = pytest.MonkeyPatch()

    def teardown(self):
        self.patches.undo()
        shutil.rmtree(self.folder, ignore_errors=True)

    @stateful.precondition(lambda self: self.tabs)
    @rule()
    def send_from_an_old_tab(self):
        do, facts, then, effect, why = self.tabs.pop(0)
        if facts(self.term) == then:
            self.step(do, effect, None, None, why)
        else:
            do()
            self.verify([self.term])

    def on_their_page(self, who, action, fields, facts, effect, mishap, page=None):
        """`page` is that of an assignment, or of the people."""

        def theirs(function):
            return lambda term: function(term, term.students[who])

        if not (student := self.term.students[who]).is_dropped:
            facts = theirs(lambda term, own, facts=facts: (own.is_dropped, facts(term, own)))
            page = f"{page or self.page}students/{student.id}/"
            self.on_a_page(page, action, fields, facts, theirs(effect), mishap)

    def on_a_page(self, page, action, fields, facts, effect, mishap, part=None):
        form = self.real.form(STAFF, page, action, having=next(iter(fields), None))
        why = self.reason() if "why" in form.fields else ""
        form.fields.update(fields, **({"why": why} if why else {}))
        if mishap == "from a marker" and self.term.markers:
            assert self.real.post(min(self.term.markers), form).status_code == 403
            self.verify([self.term])
            self.fired["a staff form from a marker"] += 1
        else:
            self.send(lambda: self.real.submit(STAFF, form), facts, effect, mishap, why, part)

    def send(self, do, facts, effect, mishap, why, part=None):
        """`facts` gives what the form depends on. If that has changed when it is sent, it must do nothing."""
        if mishap == "later":
            self.tabs.append((do, facts, copy.deepcopy(facts(self.term)), effect, why))
        else:
            self.step(do, effect, True, mishap, why, part=part)

    def command(self, words, effect, mishap, has_why=True):
        why = self.reason() if has_why else ""
        self.step(lambda: self.real.run(*words, *(["--why", why] if why else [])), effect, True, mishap, why)

    def step(self, do, effect, expected, mishap, why=None, is_whole=False, part=None):
        """`expected` is whether it succeeds, or None if it may do either. With a `why`, it must be recorded.

        A step that meets a full disk may report a failure and yet be done, unless it `is_whole`.
        """
        if mishap == "restart":
            self.real.restart()
        is_full = isinstance(mishap, int)
        with self.real.disk_full_after(mishap) if is_full else contextlib.nullcontext():
            succeeded = do()
        assert expected in (None, succeeded) or (is_full and not succeeded)
        if self.is_opening:
            # Checks take most of the time, so a term's opening steps share one.
            effect(self.term)
            self.term.students[0].may_wait = False
            return
        effects = [effect] if succeeded else [None]
        if is_full and not (succeeded or is_whole):
            effects += [effect, part]
        candidates = [copy.deepcopy(self.term) for _ in effects]
        for term, each in zip(candidates, effects, strict=True):
            each and each(term)
        before = self.term
        if is_full:
            # A penalty that could not be stored is caught up with when somebody opens the history.
            self.real.get(STAFF, "/history.csv")
        new = self.verify(candidates)
        if why is not None and succeeded and self.term != before:
            assert any(event["why"] == why and event["by"] not in ("", "bvkit") for event in new)

    def verify(self, candidates):
        """The real course must be one of these, which becomes the model. Returns the new history."""
        # The first request after a command may start grading that was left unfinished.
        self.real.get(STAFF, f"{self.page}progress")
        self.real.wait()
        # These are read first, since some of the pages would put them right.
        stored, failures = self.real.stored_penalties(), []
        self.checks_made += 1
        for term in candidates:
            try:
                totals, self.term = check(self.real, term, stored), term
                break
            except AssertionError as failure:
                failures.append(failure)
        else:
            raise failures[0] from failures[-1] if failures[1:] else None
        for student in self.term.students:
            if student.is_erased:
                self._forget(student)
        history = self.real.table("/history.csv")[::-1]
        assert [event["at"] for event in history[: len(self.history)]] == [
            event["at"] for event in self.history
        ]
        new, self.history = history[len(self.history) :], history
        for student in self.term.enrolled:
            for place, name in enumerate((self.term.name, SECOND)):
                if (total := totals.get((name, student.id))) is not None:
                    last, since = self.totals.get((place, student.lms_id), (total, 0))
                    lines = [(e["assignment"], e["student"]) for e in history[since:] if e["question"]]
                    assert total == last or (name, student.id) in lines, (
                        "A score moved with no line in the history."
                    )
                    self.totals[place, student.lms_id] = total, len(history)
        return new

    def _forget(self, student):
        """Only an erasure takes lines out of the history."""
        stays = [event["student"] != student.id for event in self.history]
        self.history = list(itertools.compress(self.history, stays))
        self.totals = {
            (place, who): (total, sum(stays[:since]))
            for (place, who), (total, since) in self.totals.items()
            if who != student.lms_id
        }

    @property
    def page(self):
        return f"/staff/{self.term.name}/"

    @property
    def own_page(self):
        return f"/assignments/{self.term.name}/"

    @contextlib.contextmanager
    def settings(self):
        """course.toml, as in an editor."""
        yield (document := tomlkit.parse((file := self.root / "course.toml").read_text()))
        file.write_text(tomlkit.dumps(document))

    def reason(self):
        return f"reason {next(self.numbers)}"

    def at(self, hours):
        return self.now + timedelta(hours=hours)

    def work(self, sent, hours, way):
        number = next(self.numbers)
        return Work(number, sent, hours and self.at(hours) + timedelta(minutes=number), way)

    def notebook(self, sent, more=""):
        written = {"why": sent.why} if sent.why else {}
        code = {} if sent.scale == "blank" else {"scale": SCALE[sent.scale]}
        work = tiny.Work(self.template, blank=not code, **code, **written)
        return bytes(work.add(more) if more else work)

"""A state machine runs terms on the real site and commands, and holds them to the model after every step.

A step may come after a restart, meet a full disk, or be sent later from a page that has gone stale.
BVKIT_TERMS is how many terms to run, and BVKIT_SEED chooses other ones.
"""

import contextlib
import copy
import io
import itertools
import json
import os
import shutil
import tempfile
import threading
from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest.mock import Mock

import tiny
from archives import zipped
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    precondition,
    rule,
    run_state_machine_as_test,
)
from term_model.checks import SCALE, check
from term_model.model import CODE_SCORES, PERCENT_PER_DAY, Answers, Mark, Student, Term, Work
from term_model.real import Real

from autograder.course.exchange.handing_out import hand_out, open_for_handing_out
from autograder.gradebook.backups import back_up, newest_sound_backup
from autograder.gradebook.connection import writing
from autograder.gradebook.people import add_people
from autograder.model.person import Person
from autograder.store.course import Course

TERMS, STEPS = int(os.environ.get("BVKIT_TERMS", 12)), 10
LMS_IDS = (101, 102)
# In hours from the start. None is near a whole day from another, so the real clock decides no penalty.
DUE, EXTENDED, BROUGHT = (-36, 120), (-15, 168, None), (-72, -6)

answers = st.builds(Answers, st.sampled_from(list(CODE_SCORES)), st.sampled_from(["Signs.", "", "Size."]))
anyone = st.sampled_from([0, 0, 1])
# A number is how many more writes the disk takes.
mishaps = st.sampled_from([None] * 12 + ["restart"] * 2 + [0, 1, 2, 3, 4, 6, 8, 11, 15, 22])
mishaps_on_a_page = mishaps | st.just("later") | mishaps


class Machine(RuleBasedStateMachine):
    def __init__(self, template, engine):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp(dir=template.root.parent))
        self.root = shutil.copytree(template.root, self.folder / "course")
        self.template, self.engine, self.numbers = template, engine, itertools.count(1)
        self.now = datetime.now(UTC).replace(second=0, microsecond=0)
        self.tabs, self.backup, self.history, self.totals = [], None, [], {}

    def teardown(self):
        shutil.rmtree(self.folder, ignore_errors=True)

    @initialize(
        due=st.sampled_from(DUE),
        is_instant=st.booleans(),
        first=answers,
        hours=st.sampled_from([-72, 0]),
        is_returned=st.sampled_from([False, False, True]),
    )
    def begin(self, due, is_instant, first, hours, is_returned):
        """With one student's work graded, or even returned, so that ten steps reach late in a term."""
        self.term = Term(tiny.ID, self.at(due), [Student(f"s{n}", n) for n in LMS_IDS])
        self.is_instant, file = is_instant, self.root / "course.toml"
        tiny.edit(file, "[due]", f'[due]\ntiny = "{self.term.due:%Y-%m-%d %H:%M}"')
        if is_instant:
            tiny.edit(file, "submit = false\nfeedback_attempts = 0", "submit = true\nfeedback_attempts = 2")
        self.real = Real(self.root, self.engine, ["ta1", "s101", "s102"])
        self.real.clients |= {n: self.real.clients.pop(f"s{n}") for n in LMS_IDS}
        self.upload(0, first, hours, None) if hours else self.hand_in(0, first, "page", True, None)
        if not is_instant:
            self.grade(True, None)
        self.back_up()
        if is_returned:
            self.settle(0, 1, None)
            self.mark(0, "why", 2, None)
            self.return_feedback(None)

    # What students do.

    @rule(
        who=anyone, sent=answers, way=st.sampled_from(["page", "api"]), insists=st.booleans(), mishap=mishaps
    )
    def hand_in(self, who, sent, way, insists, mishap):
        if (student := self.term.students[who]).is_dropped:
            return
        old, content, replies = student.counting, self.notebook(sent), []
        is_taken = self.term.takes_work(student, self.now)
        is_same = old and old.way != "lms" and old.answers == sent
        is_slip = is_taken and not is_same and self.term.is_a_slip(student, sent, self.now)
        undone = [w for w in student.works if w.is_undone and w.answers == sent and w.replaces == old]
        number, client, page = next(self.numbers), self.real.clients[student.lms_id], self.own_page

        def send(**more):
            form = {
                "files": (io.BytesIO(content), "tiny.ipynb" if way == "api" else "tiny (1).ipynb"),
                **more,
            }
            replies.append(client.post(f"/api{page}hand-ins", data=form))
            self.real.wait()
            return replies[-1].status_code == 201

        def do():
            if send() or replies[0].status_code != 409:
                return replies[0].status_code == 201
            assert is_slip, "A harmless hand-in was questioned."
            key = replies[0].json["insist"]
            if way == "api" and insists:
                return send(insist=key)
            form = self.real.form(student.lms_id, page, "/confirm")
            form.fields["insist" if insists else "cancel"] = key
            return self.real.submit(student.lms_id, form) and insists

        def effect(term):
            own, given = term.students[who], replies[-1].json.get("id", "")
            if again := next((w for w in own.works if w.is_undone and given.endswith(w.key)), None):
                again.is_undone = False
            assert again or not is_slip or replies[0].status_code != 201, "A slip was not questioned."
            if not is_same:
                own.count(again or Work(number, sent, self.now, "site"))
                own.may_wait = not self.is_instant or mishap is not None

        expected = is_taken and (None if is_slip and undone else insists or not is_slip)
        self.step(do, effect, expected, mishap, is_whole=True)
        client.post(f"{page}confirm", data={"cancel": replies[0].json.get("insist", "")})

    @rule(who=anyone, mishap=mishaps)
    def undo(self, who, mishap):
        if (student := self.term.students[who]).is_dropped or not (work := student.counting):
            return

        def do():
            reply = self.real.clients[student.lms_id].post(
                f"/api{self.own_page}undo", data={"receipt": work.key}
            )
            self.real.wait()
            return reply.status_code == 200

        def effect(term):
            own = term.students[who]
            own.counting.is_undone = True
            own.count(own.counting.replaces)

        may = work.way == "site" and not (work.is_opened or work.is_returned)
        must = work == student.works[-1] and not student.is_chosen
        self.step(do, effect, may and (must or None), mishap, is_whole=True)

    @precondition(lambda self: self.is_instant)
    @rule(who=anyone)
    def open_feedback(self, who):
        student = self.term.students[who]
        if (
            not student.is_dropped
            and "Your feedback is ready" in self.real.get(student.lms_id, self.own_page).text
        ):
            self.real.get(student.lms_id, f"{self.own_page}feedback")
            student.counting.is_opened = True
            self.verify([self.term])

    # What staff do on the site.

    @rule(who=anyone, sent=answers, hours=st.sampled_from(BROUGHT), mishap=mishaps_on_a_page)
    def upload(self, who, sent, hours, mishap):
        work = self.work(sent, hours, "staff")
        fields = {"files": self.notebook(sent), "time": f"{work.time:%Y-%m-%dT%H:%M}"}
        self.on_their_page(
            who, "/upload", fields, lambda _, s: s.number, lambda _, s: s.count(copy.copy(work), True), mishap
        )

    @precondition(lambda self: any(s.works != [s.counting] and s.works for s in self.term.students))
    @rule(who=anyone, which=st.integers(0, 3), mishap=mishaps_on_a_page)
    def make_count(self, who, which, mishap):
        student = self.term.students[who]
        if not (others := [place for place, work in enumerate(student.works) if work != student.counting]):
            return
        place = others[which % len(others)]

        def effect(_, own):
            own.count(own.works[place], is_chosen=True)
            own.counting.is_undone = False

        self.on_their_page(
            who, "/count", {"work": student.works[place].key}, lambda _, s: s.number, effect, mishap
        )

    @rule(
        who=anyone,
        name=st.sampled_from(["why", "why", "scale"]),
        score=st.sampled_from([1.5, 2]),
        mishap=mishaps_on_a_page,
    )
    def mark(self, who, name, score, mishap):
        student = self.term.students[who]
        if student.may_wait or self.term.standing(student)[1] is None:
            return
        answer = getattr(student.counting.answers, name)
        mark = Mark(score, self.term.points[name])
        if student.decisions.marks.get(name, {}).get(answer) == mark:
            return

        def facts(term, own):
            given = own.decisions.marks.get(name, {}).get(answer)
            return own.number, given, term.points[name], own.decisions.is_excused

        def effect(_, own):
            own.decisions.marks.setdefault(name, {})[answer] = mark

        self.on_their_page(who, "/marks", {f"score:{name}": score}, facts, effect, mishap)

    @precondition(lambda self: any(self.term.standing(s)[0] == "held" for s in self.term.students))
    @rule(who=anyone, score=st.sampled_from([1, 4]), mishap=mishaps_on_a_page)
    def settle(self, who, score, mishap):
        if (student := self.term.students[who]).may_wait or self.term.standing(student)[0] != "held":
            return

        def effect(_, own):
            own.decisions.settlement, own.may_wait = (own.number, score), isinstance(mishap, int)

        self.on_their_page(
            who, "/settle", {"score:scale": score}, lambda t, s: (s.number, t.standing(s)[0]), effect, mishap
        )

    @rule(who=anyone, mishap=mishaps_on_a_page)
    def excuse_or_withdraw_it(self, who, mishap):
        def effect(_, own):
            own.decisions.is_excused = not own.decisions.is_excused

        self.on_their_page(who, "/excuse", {}, lambda _, own: own.decisions.is_excused, effect, mishap)

    @rule(who=anyone, hours=st.sampled_from(EXTENDED), by_command=st.booleans(), mishap=mishaps_on_a_page)
    def extend(self, who, hours, by_command, mishap):
        student, until = self.term.students[who], hours and self.at(hours)
        if until == student.extension or (until or student.extension) <= self.term.due or student.is_dropped:
            return

        def effect(_, own):
            own.extension = until

        if by_command:
            how = ["--until", f"{until:%Y-%m-%d %H:%M}"] if until else ["--remove"]
            words = "extend", self.term.name, student.id, *how
            self.command(words, lambda term: effect(term, term.students[who]), mishap)
        else:
            fields = {"until": f"{until:%Y-%m-%dT%H:%M}"} if until else {"remove": ""}
            self.on_their_page(who, "/extension", fields, lambda term, own: term.due_of(own), effect, mishap)

    @rule(mishap=mishaps_on_a_page)
    def move_the_due_date(self, mishap):
        (due,) = {self.at(hours) for hours in DUE} - {self.term.due}
        fields = {"due": f"{due:%Y-%m-%dT%H:%M}"}
        self.on_a_page(
            self.page, "/due", fields, lambda term: term.due, lambda term: vars(term).update(due=due), mishap
        )

    @rule(mishap=mishaps_on_a_page)
    def close_or_reopen(self, mishap):
        def effect(term):
            term.is_closed = not term.is_closed

        self.on_a_page(
            self.page,
            "/reopen" if self.term.is_closed else "/close",
            {},
            lambda term: term.is_closed,
            effect,
            mishap,
        )

    @rule(mishap=mishaps_on_a_page)
    def return_feedback(self, mishap):
        def ready(term):
            return [s.counting for s in term.enrolled if not s.may_wait and term.standing(s)[0] == "graded"]

        def effect(term, only=None):
            for work in ready(term)[:only]:
                work.is_returned = True

        def facts(term):
            return [work.number for work in ready(term) if not work.is_returned]

        if facts(self.term):
            # A full disk may stop it between two students.
            self.on_a_page(self.page, "/return", {}, facts, effect, mishap, part=lambda term: effect(term, 1))

    @rule(by_command=st.booleans(), mishap=mishaps)
    def grade(self, by_command, mishap):
        def do():
            if by_command or not any(s.counting for s in self.term.enrolled):
                return self.real.run("grade") or not any(s.counting for s in self.term.enrolled)
            return self.real.submit("ta1", self.real.form("ta1", self.page, "/grade"))

        def effect(term):
            for student in term.enrolled:
                student.may_wait = False

        self.step(do, effect, True, mishap)

    # What staff do by command, or to the course's files.

    @rule(who=anyone, sent=answers, hours=st.sampled_from([*BROUGHT, None]), mishap=mishaps)
    def import_(self, who, sent, hours, mishap):
        if (student := self.term.students[who]).is_dropped:
            return
        work, download, times = (
            self.work(sent, hours, "lms"),
            self.folder / "all.zip",
            self.folder / "times.csv",
        )
        content = self.notebook(sent, more=f"upload = {work.number}")
        download.write_bytes(zipped({f"sim_{student.lms_id}_{500 + work.number}_tiny.ipynb": content}))
        times.write_text(f"student,time\n{student.id},{work.time or ''}\n")
        words = "import", self.term.name, download, "--times", times
        self.command(words, lambda term: term.students[who].import_(copy.copy(work)), mishap, has_why=False)

    @rule(then_grade=st.booleans())
    def change_the_points(self, then_grade):
        (file,) = Course(self.root).source(self.term.name).glob("*.ipynb")
        master = json.loads(file.read_text())
        self.term.points["why"] = points = 6 - self.term.points["why"]
        next(c for c in master["cells"] if c["id"] == "why")["metadata"]["nbgrader"]["points"] = points
        file.write_text(json.dumps(master))
        for student in self.term.students:
            student.may_wait = True
        self.grade(True, None) if then_grade else self.verify([self.term])

    @rule(who=anyone, mishap=mishaps)
    def drop_or_add_again(self, who, mishap):
        student, roster = self.term.students[who], self.folder / "roster.txt"
        roster.write_text(student.id)

        def effect(term):
            term.students[who].is_dropped = not student.is_dropped

        self.command(
            ("roster", roster) if student.is_dropped else ("roster", "--drop", student.id), effect, mishap
        )

    @rule(who=anyone, mishap=mishaps)
    def change_an_id(self, who, mishap):
        old, new = self.term.students[who].id, f"id{next(self.numbers)}"
        self.command(
            ("roster", "--change-id", old, new), lambda term: vars(term.students[who]).update(id=new), mishap
        )

    @rule(mishap=mishaps)
    def rename(self, mishap):
        new = "other" if self.term.name == tiny.ID else tiny.ID
        self.command(("rename", self.term.name, new), lambda term: vars(term).update(name=new), mishap)

    @rule()
    def back_up(self):
        back_up(course := Course(self.root))
        self.backup = newest_sound_backup(course), [copy.deepcopy(s.decisions) for s in self.term.students]

    @precondition(lambda self: self.backup and self.backup[0].exists())
    @rule(mishap=mishaps)
    def restore(self, mishap):
        def effect(term):
            for student, then in zip(term.students, self.backup[1], strict=True):
                student.decisions, student.may_wait = copy.deepcopy(then), True

        self.command(("restore", self.backup[0], "--yes"), effect, mishap)

    @precondition(lambda self: self.tabs)
    @rule()
    def send_from_an_old_tab(self):
        form, facts, then, effect = self.tabs.pop(0)
        if facts(self.term) == then:
            self.step(lambda: self.real.submit("ta1", form), effect, None, None, form.fields.get("why", ""))
        else:
            self.real.submit("ta1", form)
            self.verify([self.term])

    # How a step is taken.

    def on_their_page(self, who, action, fields, facts, effect, mishap):
        def theirs(function):
            return lambda term: function(term, term.students[who])

        if not (student := self.term.students[who]).is_dropped:
            facts = theirs(lambda term, own, facts=facts: (own.is_dropped, facts(term, own)))
            self.on_a_page(
                f"{self.page}students/{student.id}/", action, fields, facts, theirs(effect), mishap
            )

    def on_a_page(self, page, action, fields, facts, effect, mishap, part=None):
        """`facts` gives what the form depends on. If that has changed when it is sent, it must do nothing."""
        form = self.real.form("ta1", page, action, having=next(iter(fields), None))
        form.fields.update(
            fields, **({"why": f"reason {next(self.numbers)}"} if "why" in form.fields else {})
        )
        if mishap == "later":
            self.tabs.append((form, facts, facts(self.term), effect))
        else:
            self.step(
                lambda: self.real.submit("ta1", form),
                effect,
                True,
                mishap,
                form.fields.get("why", ""),
                part=part,
            )

    def command(self, words, effect, mishap, has_why=True):
        why = f"reason {next(self.numbers)}" if has_why else ""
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
        effects = [effect] if succeeded else [None]
        if is_full and not (succeeded or is_whole):
            effects += [effect, part]
        candidates = [copy.deepcopy(self.term) for _ in effects]
        for term, each in zip(candidates, effects, strict=True):
            each and each(term)
        before = self.term
        new = self.verify(candidates)
        if why is not None and succeeded and _without_waiting(self.term) != _without_waiting(before):
            assert any(event["why"] == why and event["by"] not in ("", "bvkit") for event in new)

    def verify(self, candidates):
        """The real course must be one of these, which becomes the model. Returns the new history."""
        # The first request after a command may start grading that was left unfinished.
        self.real.get("ta1", f"{self.page}progress")
        self.real.wait()
        failures = []
        for term in candidates:
            try:
                standings, self.term = check(self.real, term), term
                break
            except AssertionError as failure:
                failures.append(failure)
        else:
            raise failures[0] from failures[-1] if failures[1:] else None
        history = self.real.table("/history.csv")[::-1]
        assert [event["at"] for event in history[: len(self.history)]] == [
            event["at"] for event in self.history
        ]
        new, self.history = history[len(self.history) :], history
        for student in self.term.enrolled:
            if (total := standings[student.id][1]) is not None:
                last, since = self.totals.get(student.lms_id, (total, 0))
                has_line = any(e["student"] == student.id and e["question"] for e in history[since:])
                assert total == last or has_line, "A score moved with no line in the history."
                self.totals[student.lms_id] = total, len(history)
        return new

    @property
    def page(self):
        return f"/staff/{self.term.name}/"

    @property
    def own_page(self):
        return f"/assignments/{self.term.name}/"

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


def _without_waiting(term):
    students = [{**vars(student), "may_wait": None} for student in term.students]
    return {**vars(term), "students": students}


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


def test_no_term_breaks_the_rules(course, engine, monkeypatch):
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
    chosen = settings(
        max_examples=TERMS,
        stateful_step_count=STEPS,
        suppress_health_check=list(HealthCheck),
        phases=[Phase.generate],
        report_multiple_bugs=False,
    )
    run_state_machine_as_test(
        seed(os.environ.get("BVKIT_SEED", "0"))(lambda: Machine(course, engine)), settings=chosen
    )

"""Students ask about a mark, and the team answers."""

import re
from datetime import UTC, datetime, timedelta

from hypothesis import strategies as st
from hypothesis.stateful import precondition
from term_model.model import MOST_REQUESTS, STAFF, Request
from term_model.steps import Steps, mishaps_on_any_page, rule

DAYS = 7
any_of_them = st.integers(0, 3)


class RegradeRules(Steps):
    def start_regrades(self):
        with self.settings() as file:
            file["regrades"].update(days=DAYS, most=MOST_REQUESTS)

    @precondition(lambda self: self._askable())
    @rule(which=any_of_them, mishap=mishaps_on_any_page)
    def ask(self, which, mishap):
        (who, question), reason = _pick(self._askable(), which), self.reason()

        def facts(term):
            own = term.students[who]
            return (
                question in term.askable(own),
                own.number,
                term.scores(own).get(question),
                term.points[question],
            )

        def effect(term):
            own = term.students[who]
            own.requests.append(Request(question, own.number, reason))

        self._as_student(who, question, {"reason": reason}, facts, effect, mishap, reason)

    @precondition(lambda self: self._askable())
    @rule()
    def end_the_time_for_asking(self):
        """The requests' clock stops a week from now, so only later returns and changes are in time."""
        later = datetime.now(UTC).replace(tzinfo=None) + timedelta(days=DAYS)
        self.patches.setattr("autograder.course.regrades.asking._now", lambda: later)
        for student in self.term.students:
            returned = (work.number for work in student.works if work.is_returned)
            student.too_late = {(number, name) for number in returned for name in self.term.points}
            student.may_have_more_time = student.may_wait
        self.verify([self.term])

    @precondition(lambda self: self._unanswered())
    @rule(which=any_of_them, withdraws=st.booleans(), mishap=mishaps_on_any_page)
    def reword_or_withdraw(self, which, withdraws, mishap):
        (who, place), reason = _pick(self._unanswered(), which), "" if withdraws else self.reason()

        def facts(term):
            request = (own := term.students[who]).requests[place]
            return own.is_dropped, request.is_withdrawn, request.reason, request.reply

        def effect(term):
            request = term.students[who].requests[place]
            request.is_withdrawn, request.reason = withdraws, reason or request.reason

        question = self.term.students[who].requests[place].question
        fields = {"withdraw": ""} if withdraws else {"reason": reason}
        self._as_student(who, question, fields, facts, effect, mishap, reason)

    @precondition(lambda self: self.term.requests_that_are("waiting"))
    @rule(
        which=any_of_them,
        is_theirs=st.booleans(),
        score=st.sampled_from([1.5, None, 2]),
        mishap=mishaps_on_any_page,
    )
    def answer(self, which, is_theirs, score, mishap):
        """Staff may answer one that is with a marker."""
        who, place = _pick(self.term.requests_that_are("waiting"), which)
        request = (student := self.term.students[who]).requests[place]
        login, reply = self.term.answerer_of(student, request) if is_theirs else STAFF, self.reason()
        given = None if score == self.term.scores(student)[request.question] else score

        def facts(term):
            asked = (own := term.students[who]).requests[place]
            if term.state_of(own, asked) != "waiting" or login not in (STAFF, term.answerer_of(own, asked)):
                return None
            return asked.reason, term.scores(own)[asked.question], term.points[asked.question]

        def effect(term):
            asked = (own := term.students[who]).requests[place]
            asked.reply, asked.given = reply, given
            if given is not None:
                term.give_mark(own, asked.question, given, login)

        form = self._screen(login, request)
        form.fields.update(reply=reply, **({} if given is None else {"score": given}))
        self.send(lambda: self.real.submit(login, form), facts, effect, mishap, reply)

    @precondition(lambda self: self._with_markers())
    @rule(which=any_of_them, mishap=mishaps_on_any_page)
    def pass_on(self, which, mishap):
        found = who, place = _pick(self._with_markers(), which)
        request, note = (student := self.term.students[who]).requests[place], self.reason()
        form = self._screen(login := self.term.answerer_of(student, request), request)
        form.fields.update({"pass": "", "reply": note})

        def facts(term):
            own = term.students[who]
            return found in term.requests_that_are("waiting") and term.answerer_of(own, own.requests[place])

        def effect(term):
            term.students[who].requests[place].is_passed_on = True

        self.send(lambda: self.real.submit(login, form), facts, effect, mishap, note)

    def _as_student(self, who, question, fields, facts, effect, mishap, why):
        login = self.term.students[who].lms_id
        form = self.real.form(login, f"{self.own_page}marks", f"?about={question}")
        form.fields.update(fields)
        self.send(lambda: self.real.submit(login, form), facts, effect, mishap, why)

    def _screen(self, login, request):
        """Found as they would, from their lists."""
        for show in ("", "others"):
            listed = self.real.get(login, f"/regrades/?show={show}").text
            for address in re.findall(r'class="breaks"><a href="(/regrades/\w+)', listed):
                if f">{request.reason}<" in self.real.get(login, address).text.partition("<details>")[0]:
                    return self.real.form(login, address, address)
        raise AssertionError(f"{login} has no list with {request}.")

    def _askable(self):
        return [(who, name) for who, own in enumerate(self.term.students) for name in self.term.askable(own)]

    def _unanswered(self):
        students, found = self.term.students, self.term.requests_that_are("waiting", "paused")
        return [
            (w, place)
            for w, place in found
            if self.term.is_shown_to(students[w]) and not students[w].requests[place].reply
        ]

    def _with_markers(self):
        students, found = self.term.students, self.term.requests_that_are("waiting")
        return [
            (w, p) for w, p in found if self.term.answerer_of(students[w], students[w].requests[p]) != STAFF
        ]


def _pick(choices, which):
    return choices[which % len(choices)]

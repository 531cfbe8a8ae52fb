"""What staff do on the site."""

import copy

from hypothesis import strategies as st
from hypothesis.stateful import precondition
from term_model.model import STAFF, Mark
from term_model.steps import BROUGHT, DUE, EXTENDED, Steps, answers, anyone, mishaps, mishaps_on_a_page, rule


class StaffRules(Steps):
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
        others = [place for place, work in enumerate(student.works) if work.key and work != student.counting]
        if not others:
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
        mark = Mark(score, self.term.points[name], STAFF)
        if student.decisions.marks.get(name, {}).get(answer) == mark:
            return

        def facts(term, own):
            given = own.decisions.marks.get(name, {}).get(answer)
            return own.number, given, term.points[name], own.decisions.is_excused

        def effect(term, own):
            term.give_mark(own, name, score, STAFF)

        self.on_their_page(who, "/marks", {f"score:{name}": score}, facts, effect, mishap)

    @precondition(lambda self: any(self.term.standing(s)[0] == "held" for s in self.term.students))
    @rule(who=anyone, score=st.sampled_from([1, 4]), mishap=mishaps_on_a_page)
    def settle(self, who, score, mishap):
        if (student := self.term.students[who]).may_wait or self.term.standing(student)[0] != "held":
            return

        def effect(_, own):
            own.decisions.settlement, own.may_wait = (own.number, score), isinstance(mishap, int)
            own.may_have_more_time = True

        self.on_their_page(
            who, "/settle", {"score:scale": score}, lambda t, s: (s.number, t.standing(s)[0]), effect, mishap
        )

    @rule(who=anyone, mishap=mishaps_on_a_page)
    def excuse_or_withdraw_it(self, who, mishap):
        def effect(term, own):
            own.decisions.is_excused = not own.decisions.is_excused
            if term.scores_now(own):
                own.start_the_time_again(*term.points)
            else:
                own.may_have_more_time = True

        self.on_their_page(who, "/excuse", {}, lambda _, own: own.decisions.is_excused, effect, mishap)

    @rule(who=anyone, hours=st.sampled_from(EXTENDED), by_command=st.booleans(), mishap=mishaps_on_a_page)
    def extend(self, who, hours, by_command, mishap):
        student, until = self.term.students[who], hours and self.at(hours)
        usual = self.term.usual_due(student)
        if until == student.extension or (until or student.extension) <= usual or student.is_dropped:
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
        def press(term):
            term.is_closed = not term.is_closed

        def effect(term):
            for name in term.closed_sections if term.is_closed else ():
                term.section_dates[name] = term.section_dates[name]._replace(close=None)
            press(term)

        # A full disk may stop it before a section's date is cleared. With two, there are too many outcomes.
        if isinstance(mishap, int) and len(self.term.closed_sections) > 1:
            mishap = None
        self.on_a_page(
            self.page,
            "/reopen" if self.term.is_closed else "/close",
            {},
            lambda term: term.is_closed,
            effect,
            mishap,
            part=press,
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
                return self.real.run("grade", self.term.name) or not any(
                    s.counting for s in self.term.enrolled
                )
            return self.real.submit(STAFF, self.real.form(STAFF, self.page, "/grade"))

        def effect(term):
            for student in term.enrolled:
                student.may_wait = False

        self.step(do, effect, True, mishap)

"""What students do with their work."""

import io

from hypothesis import strategies as st
from hypothesis.stateful import precondition
from term_model.model import Work
from term_model.steps import Steps, answers, anyone, mishaps, rule


class StudentRules(Steps):
    @rule(
        who=anyone, sent=answers, way=st.sampled_from(["page", "api"]), insists=st.booleans(), mishap=mishaps
    )
    def hand_in(self, who, sent, way, insists, mishap):
        if (student := self.term.students[who]).is_dropped:
            return
        old, content, replies = student.counting, self.notebook(sent), []
        is_taken = self.term.takes_work(student)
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
        if not self.term.is_shown_to(student := self.term.students[who]) or not (work := student.counting):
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
            self.term.is_shown_to(student)
            and "Your feedback is ready" in self.real.get(student.lms_id, self.own_page).text
        ):
            self.real.get(student.lms_id, f"{self.own_page}feedback")
            student.counting.is_opened = True
            self.verify([self.term])

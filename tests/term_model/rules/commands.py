"""What staff do by command, or to the course's files."""

import copy
import json

import tiny
from archives import zipped
from hypothesis import strategies as st
from hypothesis.stateful import precondition
from term_model.model import Decisions, Student
from term_model.steps import BROUGHT, Steps, answers, anyone, mishaps, rule
from visitors import signed_in

from autograder.course.record.students import add_student
from autograder.gradebook.backups import back_up, newest_sound_backup
from autograder.model.person import Person
from autograder.store.course import Course


class CommandRules(Steps):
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
            student.may_wait = student.may_have_more_time = True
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
        old, new = self.term.students[who].id, f"new{next(self.numbers)}id"
        self.command(
            ("roster", "--change-id", old, new), lambda term: vars(term.students[who]).update(id=new), mishap
        )

    @rule(who=anyone, mishap=mishaps)
    def erase_and_enrol_afresh(self, who, mishap):
        """Nothing of theirs may pass to a newcomer who has the same id, even from a backup."""
        name, lms_id = self.term.students[who].id, self.term.students[who].lms_id

        def effect(term):
            term.students[who] = Student(name, lms_id, is_dropped=True, is_erased=True)

        self.command(("roster", "--erase", name, "--yes"), effect, mishap)
        if not self.term.students[who].is_erased:
            return
        for path in self.root.rglob("*"):
            assert name not in path.name and not (path.is_file() and name.encode() in path.read_bytes()), path
        self.tabs.clear()
        if self.backup:
            self.backup[1][who] = Decisions()
        add_student(Course(self.root), Person(name, "Simulated", "Newcomer", lms_user_id=str(lms_id)))
        self.term.students[who] = Student(name, lms_id)
        self.real.clients[lms_id] = signed_in(self.real.app, name)
        self.verify([self.term])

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
                student.second.may_wait = student.may_have_more_time = True

        self.command(("restore", self.backup[0], "--yes"), effect, mishap)

"""How far an assignment's marking has got. It counts only work that every other list calls graded."""

import re
from collections import Counter
from collections.abc import Container, Mapping
from dataclasses import dataclass

from autograder.course.by_hand.marking_desk import record_answers
from autograder.course.standing import Outline, Sheet, standings
from autograder.gradebook.connection import reading
from autograder.gradebook.marksheet import who_awaits
from autograder.model.assignment import Assignment
from autograder.model.question import Question
from autograder.model.standing import Mark
from autograder.store.course import Course


@dataclass(frozen=True)
class Progress:
    # The students whose work is graded, and by question that a person marks, those who await its mark.
    graded: set[str]
    awaiting: dict[str, set[str]]
    # The student, question and mark of each override that has been reopened.
    overrides: list[tuple[str, str, Mark]]
    # Submissions whose answers cannot be counted yet.
    ungraded: int
    held: int

    @property
    def counts(self) -> dict[str, tuple[int, int]]:
        """By question: how many answers there are, and how many await marking."""
        return {name: (len(self.graded), len(students)) for name, students in self.awaiting.items()}

    @property
    def is_more_to_come(self) -> bool:
        """Whether a question with nothing left to mark is still no reason to stop."""
        return bool(self.ungraded or self.held or self.overrides)


def progress(
    course: Course,
    assignment: Assignment,
    among: Container[str] | None = None,
    outlines: Mapping[str, Outline] | None = None,
) -> Progress:
    """For the whole class, or only `among` these students. `outlines` spares reading them again."""
    if outlines is None:
        record_answers(course, assignment)
        outlines = Sheet(course, assignment.id).outlines()
    outlines = {student: each for student, each in outlines.items() if among is None or student in among}
    graded = {student for student, each in outlines.items() if each.is_graded}
    with reading(course) as db:
        awaiting = {name: students & graded for name, students in who_awaits(db, assignment).items()}
    by_hand, overridden = {}, []
    for name, question in in_order(course, assignment):
        if question.is_by_hand:
            by_hand[name] = awaiting.get(name, set())
        else:
            overridden += [(student, name) for student in sorted(awaiting.get(name, ()))]
    whole = standings(course, assignment.id, [student for student, _ in overridden]) if overridden else {}
    overrides = [(s, name, whole[s].marks[name]) for s, name in overridden if name in whole[s].marks]
    statuses = Counter(each.status for each in outlines.values())
    return Progress(graded, by_hand, overrides, statuses["ungraded"], statuses["held"])


def in_order(course: Course, assignment: Assignment) -> list[tuple[str, Question]]:
    """Unless course.toml orders the notebooks, they go by name, with part2 before part10."""
    questions = list(assignment.questions.items())
    if assignment.id not in course.settings.notebooks:
        questions.sort(key=lambda each: re.sub(r"\d+", lambda n: n[0].zfill(9), each[1].notebook.casefold()))
    return questions

"""How far an assignment's marking has got. It counts only work that every other list calls graded."""

import re
from collections import Counter
from dataclasses import dataclass

from autograder.course.by_hand.marking_desk import record_answers
from autograder.course.standing import Sheet, standings
from autograder.gradebook.connection import reading
from autograder.gradebook.marksheet import who_awaits
from autograder.model.assignment import Assignment
from autograder.model.question import Question
from autograder.model.standing import Mark
from autograder.store.course import Course


@dataclass(frozen=True)
class Progress:
    # By question that a person marks: how many answers there are, and how many await marking.
    counts: dict[str, tuple[int, int]]
    # The student, question and mark of each override that has been reopened.
    overrides: list[tuple[str, str, Mark]]
    # Submissions whose answers cannot be counted yet.
    ungraded: int
    held: int

    @property
    def is_more_to_come(self) -> bool:
        """Whether a question with nothing left to mark is still no reason to stop."""
        return bool(self.ungraded or self.held or self.overrides)


def progress(course: Course, assignment: Assignment) -> Progress:
    record_answers(course, assignment)
    outlines = Sheet(course, assignment.id).outlines()
    graded = {student for student, each in outlines.items() if each.is_graded}
    with reading(course) as db:
        awaiting = {name: students & graded for name, students in who_awaits(db, assignment).items()}
    counts, overridden = {}, []
    for name, question in _in_order(course, assignment):
        if question.is_by_hand:
            counts[name] = len(graded), len(awaiting.get(name, ()))
        else:
            overridden += [(student, name) for student in sorted(awaiting.get(name, ()))]
    whole = standings(course, assignment.id, [student for student, _ in overridden]) if overridden else {}
    overrides = [(s, name, whole[s].marks[name]) for s, name in overridden if name in whole[s].marks]
    statuses = Counter(each.status for each in outlines.values())
    return Progress(counts, overrides, statuses["ungraded"], statuses["held"])


def _in_order(course: Course, assignment: Assignment) -> list[tuple[str, Question]]:
    """Unless course.toml orders the notebooks, they go by name, with part2 before part10."""
    questions = list(assignment.questions.items())
    if assignment.id not in course.settings.notebooks:
        questions.sort(key=lambda each: re.sub(r"\d+", lambda n: n[0].zfill(9), each[1].notebook.casefold()))
    return questions

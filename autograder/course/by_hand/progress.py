"""How far an assignment's marking has got. It is counted from the standings, so it agrees with every list."""

from collections import Counter
from dataclasses import dataclass

from autograder.course.by_hand.marking_desk import record_answers
from autograder.course.standing import standings
from autograder.model.assignment import Assignment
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
    everyone = standings(course, assignment.id).values()
    graded, statuses = [each for each in everyone if each.is_graded], Counter(e.status for e in everyone)
    counts, overrides = {}, []
    for name, question in assignment.questions.items():
        marks = {each.student: each.marks[name] for each in graded if name in each.marks}
        awaited = [(student, name, mark) for student, mark in marks.items() if mark.score is None]
        if question.is_by_hand:
            counts[name] = len(marks), len(awaited)
        else:
            overrides += awaited
    return Progress(counts, overrides, statuses["ungraded"], statuses["held"])

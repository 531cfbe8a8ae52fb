"""What travels from the course to Gradescope's container."""

import json
from dataclasses import dataclass

from autograder.engine import Runner
from autograder.errors import CourseError
from autograder.model.assignment import Assignment
from autograder.submission.files import Submission

# A pickle, which is safe: the instructor's bvkit writes it, and a copy of that same bvkit reads it.
PARCEL_FILE = "assignment.pickle"
# Gradescope's own default.
USUAL_MINUTES = 10


@dataclass(frozen=True)
class Parcel:
    assignment: Assignment
    # On the instructor's machine.
    solution_scores: dict[str, float]
    # How many of a student's graded uploads show their results before the due date.
    attempts: int
    # Gradescope's timeout for the assignment.
    minutes: float


def score_solution(assignment: Assignment, engine: Runner) -> dict[str, float]:
    masters = {
        f"{name}.ipynb": json.dumps(content).encode() for name, content in assignment.notebooks.items()
    }
    result = engine.jobs.grade(assignment, Submission(masters))
    if result.status == "held":
        raise CourseError(f"The solution of {assignment.id} cannot be graded. {result.reason}")
    return {name: verdict.score for name, verdict in result.exercises.items()}

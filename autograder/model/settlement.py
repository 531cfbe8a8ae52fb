"""What staff decided about a held submission."""

from collections.abc import Mapping
from datetime import datetime

from pydantic import BaseModel

from autograder.model.results import Result, Verdict


class Settlement(BaseModel):
    # The digest of the submission that it is about. It lapses when that changes.
    work: str
    by: str
    # In UTC without a zone.
    at: datetime
    # Whether the scores that the grader reaches count, in spite of its doubt.
    accept: bool = False
    # The path of the one notebook to grade.
    notebook: str | None = None
    # Scores for autograded questions, which replace the grader's.
    scores: dict[str, float] = {}

    def __str__(self) -> str:
        chosen = {
            f"chose {self.notebook}": self.notebook,
            "accepted the scores reached": self.accept,
            "gave the score": self.scores,
        }
        what = " and ".join(words for words, applies in chosen.items() if applies)
        return f"settled on {self.at:%Y-%m-%d at %H:%M:%S} UTC by {self.by}, who {what}"

    def apply(self, result: Result, points: Mapping[str, float]) -> Result:
        """`points` are the autograded questions'. It stays held unless each of those then has a score."""
        verdicts = dict(result.exercises) if result.status == "graded" or self.accept else {}
        for name, score in self.scores.items():
            if name in points:
                verdicts[name] = Verdict(
                    score=min(score, points[name]),
                    max=points[name],
                    outcome="right" if score >= points[name] else "wrong",
                    message="Your instructor gave this score.",
                )
        update: dict[str, object] = {"settled": str(self)}
        if result.status == "graded" or ((self.accept or self.scores) and verdicts.keys() >= points.keys()):
            exercises = {name: verdicts[name] for name in points if name in verdicts}
            update |= {"status": "graded", "reason": "", "retry": False, "exercises": exercises}
            update |= {"flags": [*result.flags, str(self)]}
        return result.model_copy(update=update)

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
    # The autograded questions that there were. An earlier bvkit did not record them.
    questions: list[str] = []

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
        if new := self._unseen(result, points):
            reason = f"It was {self}, and the questions have changed since. Settle {', '.join(new)} again."
            update: dict[str, object] = {
                "status": "held",
                "reason": f"{reason} {result.reason}".strip(),
                "settled": str(self),
            }
            return result.model_copy(update=update)
        verdicts = dict(result.exercises) if result.status == "graded" or self.accept else {}
        for name, score in self.scores.items():
            if name in points:
                verdicts[name] = Verdict(
                    score=min(score, points[name]),
                    max=points[name],
                    outcome="right" if score >= points[name] else "wrong",
                    message="Your instructor gave this score.",
                )
        update = {"settled": str(self)}
        if result.status == "graded" or ((self.accept or self.scores) and verdicts.keys() >= points.keys()):
            exercises = {name: verdicts[name] for name in points if name in verdicts}
            update |= {"status": "graded", "reason": "", "retry": False, "exercises": exercises}
            update |= {"flags": [*result.flags, str(self)]}
        return result.model_copy(update=update)

    def _unseen(self, result: Result, points: Mapping[str, float]) -> list[str]:
        """The questions that are new since then, if they lose marks that the decision never covered."""
        is_changed = self.questions or not self.scores.keys() <= points.keys()
        new = [name for name in points if is_changed and name not in (self.questions or self.scores)]
        lost = [
            name
            for name in new
            if name not in result.exercises or result.exercises[name].score < points[name]
        ]
        return lost if self.scores or (self.accept and result.status == "held") else []

"""What staff decided about a held submission."""

from collections.abc import Mapping
from datetime import datetime

from pydantic import BaseModel

from autograder.model.results import Result, Verdict

_GIVEN = "Your instructor gave this score."


def is_given(verdict: Verdict) -> bool:
    """Whether staff gave it in settling a hold, so that it says nothing of the answer."""
    return verdict.message == _GIVEN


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
    # The total that those are shares of, if staff gave only that.
    total: float | None = None
    # The autograded questions that there were, and their points. An earlier bvkit did not record them.
    questions: list[str] = []
    out_of: dict[str, float] = {}

    def __str__(self) -> str:
        """A stored result is for this decision only if it has these words, so they say all of it."""
        given = "the score"
        if self.total is not None:
            given = f"a total of {self.total:g}"
        elif self.out_of:
            given = ", ".join(f"{score:g} for {name}" for name, score in self.scores.items())
        chosen = {
            f"chose {self.notebook}": self.notebook,
            "accepted the scores reached": self.accept,
            f"gave {given}": self.scores,
        }
        what = " and ".join(words for words, applies in chosen.items() if applies)
        return f"settled on {self.at:%Y-%m-%d at %H:%M:%S} UTC by {self.by}, who {what}"

    def apply(self, result: Result, points: Mapping[str, float]) -> Result:
        """`points` are the autograded questions'. It stays held unless each of those then has a score."""
        if new := [*self._unseen(result, points), *self._repointed(points)]:
            reason = f"It was {self}, and the questions have changed since. Settle {', '.join(new)} again."
            update: dict[str, object] = {
                "status": "held",
                "reason": f"{reason} {result.reason}".strip(),
                "settled": str(self),
            }
            return result.model_copy(update=update)
        verdicts = dict(result.exercises) if result.status == "graded" or self.accept else {}
        for name in self.scores.keys() & points.keys():
            score, reached = min(self.scores[name], points[name]), result.exercises.get(name)
            # Where staff agree with the grader, the student keeps its verdict and hint.
            if reached and reached.score == score:
                verdicts[name] = reached
            else:
                verdicts[name] = Verdict(
                    score=score,
                    max=points[name],
                    outcome="right" if score >= points[name] else "wrong",
                    message=_GIVEN,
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

    def _repointed(self, points: Mapping[str, float]) -> list[str]:
        """The questions whose given score was out of other points. A zero means the same out of any."""
        return [
            name
            for name, worth in points.items()
            if self.scores.get(name) and self.out_of.get(name, worth) != worth
        ]


def shares_of(total: float, points: Mapping[str, float], reached: Mapping[str, Verdict]) -> dict[str, float]:
    """Spreads a total over the questions, and moves as little as it can of what the grader reached.

    It pays for the right answers first, then the other scores reached, then what attempted answers lost,
    and the blank ones last.
    """
    scores = {name: min(reached[name].score, points[name]) if name in reached else 0.0 for name in points}
    blank = {name for name, verdict in reached.items() if verdict.outcome == "blank"}
    levels = (
        {name: worth if scores[name] == worth else 0.0 for name, worth in points.items()},
        scores,
        {name: scores[name] if name in blank else worth for name, worth in points.items()},
        dict(points),
    )
    below = dict.fromkeys(points, 0.0)
    for level in levels:
        paid, cost = sum(below.values()), sum(level.values())
        if round(total - cost, 9) < 0:
            part = max(0.0, total - paid) / (cost - paid)
            return {
                name: own if level[name] == own else round(own + part * (level[name] - own), 10)
                for name, own in below.items()
            }
        if round(total - cost, 9) == 0:
            return level
        below = level
    return below

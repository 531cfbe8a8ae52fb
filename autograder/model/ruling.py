"""What staff decided about one student's assignment, apart from any work."""

from collections.abc import Mapping
from dataclasses import replace

from pydantic import BaseModel

from autograder.model.results import Result
from autograder.model.standing import Standing
from autograder.model.versions import digest


class Ruling(BaseModel):
    """An excusal, which stands whatever is handed in, or a score for the whole assignment."""

    is_excused: bool = False
    score: float | None = None
    # What the assignment was worth when the score was given.
    out_of: float = 0.0
    # The `work_in` of the work that staff saw, and kept the score in spite of.
    despite: str = ""

    def __str__(self) -> str:
        return "excused" if self.is_excused else f"{self.score:g} of {self.out_of:g}"

    def apply(self, standing: Standing, points: Mapping[str, float]) -> Standing:
        """`standing` is what the work alone would give."""
        work = None if standing.status == "missing" else standing
        ruled = Standing(standing.student, "excused", due=standing.due, set_aside=work)
        if self.is_excused:
            return ruled
        ruled = replace(ruled, status="given", given=self.score, given_out_of=self.out_of)
        if work and work.result is None:
            return replace(ruled, status="ungraded")
        if doubt := self.doubt(standing.result, points):
            held = Result(status="held", reason=doubt)
            return replace(ruled, status="held", result=held, submitted_at=standing.submitted_at)
        return ruled

    def doubt(self, result: Result | None, points: Mapping[str, float]) -> str:
        """Why staff must look at a given score again, or "". Choosing for them could cost a mark."""
        if self.is_excused:
            return ""
        if result and work_in(result) != self.despite:
            return (
                f"Staff gave {self}, and work has come in since. "
                "Withdraw that score so that the work counts, or give it again."
            )
        if self.score and round(now := sum(points.values()), 6) != round(self.out_of, 6):
            return f"Staff gave {self}, and the assignment is now worth {now:g}. Give the score again."
        return ""


def work_in(result: Result | None) -> str:
    """Tells one hand-in from another. Unlike its fingerprint, it outlasts a change to the checks."""
    return digest({"": ascii((result.timestamp, sorted(result.answers.items()))).encode()}) if result else ""

"""One word for how an answer did, so that the feedback and the class report agree."""

from typing import Literal

from autograder.model.results import Verdict
from autograder.model.standing import Mark

State = Literal["full", "part", "none", "blank", "pending"]


def state_of(mark: Mark, verdict: Verdict | None, text: str | None) -> State:
    """The mark decides, since a marker may have overruled the verdict. A written answer has no verdict."""
    if mark.score is None:
        return "pending"
    if mark.score > 0:
        return "full" if round(mark.score - mark.max, 6) >= 0 else "part"
    if verdict.outcome == "blank" if verdict else text == "":
        return "blank"
    # A task that is worth no points can still be right.
    return "full" if not mark.max and (verdict is None or verdict.outcome == "right") else "none"

"""Why a mark that a person gave may no longer be right. It awaits marking for as long as that lasts."""

from autograder.model.rubric import Rubric, Ticks

ANSWER_CHANGED = "the student changed the answer"
# It goes into the comment itself, so that formgrader and every page have it.
EARLIER = "(On an earlier answer.) "


def points_doubt(then: float, now: float) -> list[str]:
    return [] if round(now - then, 6) == 0 else [f"the question's points changed from {then:g} to {now:g}"]


def rubric_doubts(rubric: Rubric, ticks: Ticks, out_of: float) -> list[str]:
    """An item that is only revalued or removed raises none: the ticks say what the mark becomes."""
    doubts = [f"the rubric gained “{item.text}”" for item in rubric.to_look_for(ticks, out_of)]
    if (now := rubric.master_now) and now.based_on != ticks.master:
        then = rubric.master_then or rubric
        knew_then = ticks.model_copy(update={"seen": [item.id for item in then.items]})
        if now.score(ticks, out_of) != then.score(ticks, out_of) or now.to_look_for(knew_then, out_of):
            doubts.append("the master notebook's rubric changed")
    return doubts

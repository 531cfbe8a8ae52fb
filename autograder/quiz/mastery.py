"""When an idea counts as mastered, and which idea and template practice asks about next."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from random import Random
from typing import Literal, NamedTuple

State = Literal["mastered", "working", "not begun"]

IN_A_ROW = 3
DIFFERENT_TEMPLATES = 2
MOST_ATTEMPTS_KEPT = 300
# How often an idea comes up, against the others.
WEIGHT_AFTER_A_MISS, WEIGHT_UNMASTERED, WEIGHT_MASTERED = 8, 4, 1
# Of all questions, while any idea is not mastered.
LARGEST_SHARE_MASTERED = 0.2


class Attempt(NamedTuple):
    """It names the template and not the idea, so rewording an idea loses nobody's progress."""

    template: str
    is_right: bool
    misconception: str = ""


class Idea(NamedTuple):
    """One student's progress on one idea."""

    name: str
    templates: Sequence[str]
    # Oldest first.
    attempts: Sequence[Attempt]

    @property
    def right_in_a_row(self) -> int:
        latest = self.attempts[-IN_A_ROW:][::-1]
        return next((count for count, each in enumerate(latest) if not each.is_right), len(latest))

    @property
    def state(self) -> State:
        if self.right_in_a_row < IN_A_ROW:
            return "working" if self.attempts else "not begun"
        different = len({each.template for each in self.attempts[-IN_A_ROW:]})
        return "mastered" if different >= min(DIFFERENT_TEMPLATES, len(self.templates)) else "working"


def progress(templates: Mapping[str, Sequence[str]], attempts: Iterable[Attempt]) -> list[Idea]:
    """`templates` are the names of those in use, by idea. Attempts at any others are left out."""
    own: dict[str, list[Attempt]] = {idea: [] for idea in templates}
    by_template = {name: own[idea] for idea, names in templates.items() for name in names}
    for attempt in attempts:
        if attempt.template in by_template:
            by_template[attempt.template].append(attempt)
    return [Idea(idea, names, own[idea]) for idea, names in templates.items()]


def worth_keeping(attempts: Sequence[Attempt]) -> list[Attempt]:
    """The last few at each template. No earlier one can bear on mastery."""
    kept, counts = [], Counter[str]()
    for attempt in reversed(attempts):
        counts[attempt.template] += 1
        if counts[attempt.template] <= IN_A_ROW:
            kept.append(attempt)
    return kept[:MOST_ATTEMPTS_KEPT][::-1]


def weights(ideas: Sequence[Idea]) -> list[float]:
    """However many ideas are mastered, they never crowd out the few that are not."""
    weak = {
        at: WEIGHT_AFTER_A_MISS if idea.attempts and not idea.right_in_a_row else WEIGHT_UNMASTERED
        for at, idea in enumerate(ideas)
        if idea.state != "mastered"
    }
    room = sum(weak.values()) * LARGEST_SHARE_MASTERED / (1 - LARGEST_SHARE_MASTERED)
    mastered = min(WEIGHT_MASTERED, room / max(1, len(ideas) - len(weak))) if weak else WEIGHT_MASTERED
    return [weak.get(at, mastered) for at in range(len(ideas))]


def next_idea(ideas: Sequence[Idea], rng: Random) -> int:
    """The position, among `ideas`, of the one to ask about."""
    return rng.choices(range(len(ideas)), weights(ideas))[0]


def templates_in_turn(idea: Idea, rng: Random) -> list[str]:
    """The one that has gone longest unanswered is first, so right answers alone always lead to mastery."""
    last_answered = {attempt.template: at for at, attempt in enumerate(idea.attempts)}
    shuffled = rng.sample(idea.templates, len(idea.templates))
    return sorted(shuffled, key=lambda name: last_answered.get(name, -1))

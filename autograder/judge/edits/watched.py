"""What the expressions of some code held in one call."""

import ast
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from autograder.judge.edits.text import Text
from autograder.sandbox.inside.hints.edited import MAX_WATCHED, Span, span_of


class ValueInfo(NamedTuple):
    """What an expression's value was like."""

    # "number", "ndarray", or the name of another type.
    type: str
    shape: tuple[int, ...] = ()
    # NumPy's letter for the kind of its entries.
    kind: str = ""

    @property
    def axes(self) -> int:
        return len(self.shape) if self.type == "ndarray" else 0


@dataclass(frozen=True)
class Watched:
    """One call, as the fork says that it went."""

    failed_at: Span | None = None
    # The first expression to give NaN, or to overflow.
    not_finite_at: Span | None = None
    held: dict[Span, ValueInfo] = field(default_factory=dict)
    # How many lines it ran, and which.
    steps: int = 0
    lines: frozenset[int] = frozenset()

    @classmethod
    def read(cls, reply: Any) -> "Watched":
        failed_at, not_finite_at, held, steps, lines = reply
        values = {
            span: ValueInfo(str(t), tuple(map(int, shape)), str(k)) for span, (t, shape, k) in held.items()
        }
        return cls(failed_at, not_finite_at, values, min(max(int(steps), 0), MAX_WATCHED), frozenset(lines))

    def variables(self, text: Text) -> dict[str, ValueInfo]:
        """What each variable held, if it was ever read."""
        return {node.id: held for node in text.names if (held := self.of(node))}

    def of(self, node: ast.AST) -> ValueInfo | None:
        """None if the call did not reach it."""
        return self.held.get(span_of(node))

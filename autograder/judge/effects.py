"""What a call does besides return a value: it may print, change its arguments, or raise on purpose."""

from dataclasses import dataclass
from typing import Any, Literal

from autograder.judge import compare
from autograder.judge.compare import Tolerance
from autograder.sandbox.shared.channel import Raised

# With "no result", the others alone count.
Effect = Literal["printed", "arguments", "no result"]
ALL: frozenset[Effect] = frozenset({"printed", "arguments"})


@dataclass(frozen=True)
class Observed:
    """The result of a call whose effects count. An effect that does not count is None."""

    value: Any
    printed: str | None
    # As the call left them, the keyword arguments last.
    arguments: tuple[Any, ...] | None

    @classmethod
    def read(cls, reply: Any, effects: frozenset[Effect]) -> Any:
        """Anything but the reply of `Uses` is the student's doing, and is left to be found wrong."""
        match reply:
            case (value, str(printed), tuple(arguments)):
                return cls(
                    None if "no result" in effects else value,
                    printed if "printed" in effects else None,
                    arguments if "arguments" in effects else None,
                )
        return reply


@dataclass(frozen=True)
class Raises:
    """In place of an expected result: the call must raise this exception, or one derived from it."""

    kind: str

    def is_met_by(self, raised: Raised | None) -> bool:
        kinds = raised.detail.get("kinds") if raised and isinstance(raised.detail, dict) else None
        return isinstance(kinds, list) and self.kind in kinds


def difference(got: Any, expected: Observed | Raises, tolerance: Tolerance) -> str | None:
    """For a call that returned. Like `compare.difference`, it quotes nothing of either side."""
    if isinstance(expected, Raises):
        return f"It should raise `{expected.kind}`, but it raises nothing."
    if not isinstance(got, Observed):
        return "What it did could not be read."
    if fault := compare.difference(got.value, expected.value, tolerance):
        return fault
    if expected.printed is not None and lines_of(got.printed or "") != lines_of(expected.printed):
        return "It does not print what it should." if got.printed else "It prints nothing."
    if expected.arguments is not None:
        if len(got.arguments or ()) != len(expected.arguments):
            return "What it did could not be read."
        for own, right in zip(got.arguments or (), expected.arguments, strict=True):
            if can_change(right) and compare.difference(own, right, tolerance):
                return "It does not leave its arguments as it should."
    return None


def lines_of(printed: str) -> list[str]:
    """Nobody can see a space at the end of a line, or a blank line at the end."""
    return [line.rstrip() for line in printed.rstrip().split("\n")]


def can_change(argument: Any) -> bool:
    return isinstance(argument, list | dict | set | tuple) or hasattr(argument, "shape")

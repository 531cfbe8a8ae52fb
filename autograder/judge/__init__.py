"""Turns answers into verdicts. Checks and banks import their vocabulary from here."""

from typing import Any

from autograder.judge.bank import alternative, harmless, mistake
from autograder.judge.vocabulary import exercise, in_turn, plausible
from autograder.judge.whole_numbers import with_whole_numbers
from autograder.sandbox.shared.uses import NEW_AXES

__all__ = [
    "NEW_AXES",
    "alternative",
    "exercise",
    "harmless",
    "in_turn",
    "mistake",
    "plausible",
    "with_whole_numbers",
]


def __getattr__(name: str) -> Any:
    """`from autograder.judge import master` gives the master of whichever assignment is being loaded."""
    if name != "master":
        raise AttributeError(name)
    from autograder.judge.master_names import names_in_use

    return names_in_use()

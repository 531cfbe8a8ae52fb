"""How the cells of a one-file master were worded at a release, so that each is known again after an edit."""

from typing import NamedTuple


class Wording(NamedTuple):
    # The cell's name, or else its id.
    label: str
    # Only a cell of the same kind can take its label.
    kind: str
    # The cell's text or, for an answer that is marked by hand, the words of its question.
    words: str


# By notebook.
Wordings = dict[str, list[Wording]]

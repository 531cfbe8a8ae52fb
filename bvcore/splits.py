"""Finer terms from several predictions in each universe: an ensemble's members, or fits with other seeds.

Each value of a sweep then takes several rows of a tally: first the whole, and after it the parts.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from bvcore._types import Array, Table

_ADDING_UP = "noise noise_plus_bias2 noise_plus_bias bias2 bias bias_effect variance variance_effect"


def summands(names: Iterable[str]) -> list[str]:
    """Those of a rule's terms that add up to its total."""
    names = list(names)
    return [
        name
        for name in names
        if name in _ADDING_UP.split() and not {f"{name}_effect", f"{name}2"} & set(names)
    ]


@dataclass
class Split:
    """No split: one row for each value."""

    weights: list[Array]  # of each value's parts

    def __post_init__(self) -> None:
        edges = np.cumsum([0] + [1 + len(each) for each in self.weights])
        self.wholes, self.rows = edges[:-1], int(edges[-1])

    def terms(self, table: Table) -> Table:
        """Turn terms for each row into terms for each value."""
        return table

    def kept(self, predictions: Array) -> Array:
        """What `return_predictions` keeps of (B, rows, W) predictions."""
        return predictions[:, self.wholes]

    def _of_wholes(self, table: Table) -> Table:
        return {name: term[self.wholes] for name, term in table.items()}

    def _mean_of_parts(self, term: Array) -> Array:
        pairs = zip(self.wholes + 1, self.weights, strict=True)
        return np.array([weights @ term[first : first + len(weights)] for first, weights in pairs])


class MemberSplit(Split):
    """An ensemble's loss is that of its average member, less their diversity (Wood and others, 2023)."""

    def terms(self, table: Table) -> Table:
        terms = self._of_wholes(table)
        members = {f"member_{n}": self._mean_of_parts(table[n]) for n in summands(table) if n != "noise"}
        # Only under squared loss is the gain from scikit-learn's averaging the same for any outcomes.
        squared = "bias2" in table or "noise_plus_bias2" in table
        gain = self._mean_of_parts(table["total"]) - terms["total"]
        return terms | members | {"diversity" if squared else "diversity_effect": gain}


@dataclass
class SeedSplit(Split):
    """The whole is the main prediction over the seeds. What it gains on a single fit is seed variance."""

    corrected: bool

    @property
    def seeds(self) -> int:
        return len(self.weights[0])

    def terms(self, table: Table) -> Table:
        terms = self._of_wholes(table)
        within = np.maximum(self._mean_of_parts(table["total"]) - terms["total"], 0)
        variance = terms["variance"] + within
        # The centre of S fits keeps 1/S of the seed variance, which would pass for the data's.
        from_seed = within * self.seeds / (self.seeds - self.corrected)
        return terms | {
            "variance": variance,
            "total": terms["total"] + within,
            "data_variance": variance - from_seed,
            "seed_variance": from_seed,
        }

    def kept(self, predictions: Array) -> Array:
        return predictions.reshape(len(predictions), len(self.weights), 1 + self.seeds, -1)[:, :, 1:]

"""Standard errors from the two things that are sampled: the training sets, and the test points."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import stdtrit

from bvcore._types import Array


def from_draws(replicas: Array) -> Array:
    """The jackknife's standard error. Along the first axis, each replica leaves out a group of universes."""
    return np.sqrt(len(replicas) - 1) * np.std(replicas - replicas[0], axis=0)


@dataclass(frozen=True)
class Estimate:
    """A mean over test points. Subtracting two pairs them, point by point and draw by draw."""

    at_points: Array  # (M,), or (K, M) for a sweep
    replicas: Array  # of the mean. What does not depend on the draws has a single zero.
    sampled_points: bool  # False if the caller chose the very points at which to measure a population

    def __sub__(self, other: "Estimate") -> "Estimate":
        return Estimate(self.at_points - other.at_points, self.replicas - other.replicas, self.sampled_points)

    def at(self, index: int) -> "Estimate":
        """The estimate at one value of a sweep."""
        replicas = self.replicas if self.replicas.ndim == 1 else self.replicas[:, index]
        return Estimate(self.at_points[index], replicas, self.sampled_points)

    @property
    def value(self) -> Any:
        return self.at_points.mean(axis=-1)

    @property
    def se(self) -> Any:
        """NaN for a sample of one point, which says nothing of how points vary."""
        return np.hypot(from_draws(self.replicas), self._from_points())

    def _from_points(self) -> Any:
        points = self.at_points.shape[-1]
        weight = 0 if not self.sampled_points else 1 / (points - 1) if points > 1 else np.nan
        return np.sqrt(weight * self.at_points.var(axis=-1))

    def margin(self, pairs: int = 1) -> float:
        """Half of a 95% interval, widened to hold for so many differences at once (Bonferroni)."""
        if not self.se > 0:
            return float(self.se)
        # Welch's degrees of freedom: an error from few draws, or from few points, is itself uncertain.
        shares = (np.array([from_draws(self.replicas), self._from_points()]) / self.se) ** 2
        sizes = np.array([len(self.replicas), len(self.at_points)])
        freedom = 1 / np.sum(shares**2 / np.maximum(sizes - 1, 1))
        return float(self.se * stdtrit(freedom, 1 - 0.025 / pairs))

    def exceeds(self, other: "Estimate", pairs: int = 1) -> bool:
        """Whether this is the greater by more than chance, or rounding, would explain."""
        difference = self - other
        return bool(difference.value > difference.margin(pairs) + 1e-9 * abs(self.value))

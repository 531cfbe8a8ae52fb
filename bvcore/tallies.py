"""Running totals of predictions, and the terms and standard errors that follow from them.

Universes are totalled in a fixed number of groups, so memory does not grow with their number. Leaving out
one group at a time (a grouped jackknife) gives a standard error for every term.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.special import entr, kl_div, logsumexp

from bvcore._types import Array, Table
from bvcore.batch import Experiment
from bvcore.readout import Readout
from bvcore.splits import Split

GROUPS = 20


def squared_terms(bias2: Array, variance: Array, noise: Array | None) -> Table:
    """Name the terms of squared loss. Without `noise`, the bias was measured against noisy outcomes."""
    if noise is None:
        return {"noise_plus_bias2": bias2, "variance": variance, "total": bias2 + variance}
    noise = np.broadcast_to(noise, bias2.shape)
    return {"noise": noise, "bias2": bias2, "variance": variance, "total": noise + bias2 + variance}


class Tally(ABC):
    """Totals at M points for K rows of predictions: one for each value of a sweep, unless it is split."""

    def __init__(self, universes: int, split: Split) -> None:
        self.split = split
        groups = min(GROUPS, universes)
        self.universes, self.added = universes, 0
        self.edges = [universes * group // groups for group in range(groups + 1)]
        self.sizes = np.diff(self.edges)

    def add(self, predictions: Array) -> None:
        """Count the next (B, K, M) predictions."""
        for group, (first, last) in enumerate(pairwise(self.edges)):
            part = predictions[max(0, first - self.added) : max(0, last - self.added)]
            if len(part):
                self._add(group, part)
        self.added += len(predictions)

    def terms(self, averaged: bool) -> Table:
        """Each term, as (K,) averages or (K, M) pointwise values."""
        return self.split.terms(self._terms(None, averaged))

    def replicas(self, averaged: bool) -> Iterator[Table]:
        """`terms` with each group of universes left out in turn."""
        return (self.split.terms(self._terms(group, averaged)) for group in range(len(self.sizes)))

    def main_prediction(self) -> Array:
        """For each value, the prediction from which bias and variance are measured."""
        return self._main()[self.split.wholes]

    @abstractmethod
    def _main(self) -> Array: ...

    @abstractmethod
    def _add(self, group: int, predictions: Array) -> None: ...

    @abstractmethod
    def _terms(self, left_out: int | None, averaged: bool) -> Table: ...


class SquaredTally(Tally):
    """Sums and sums of squares, taken about the first prediction so that a large offset loses no digits."""

    def __init__(self, experiment: Experiment, universes: int, split: Split, corrected: bool) -> None:
        super().__init__(universes, split)
        self.truth, self.noise, self.corrected = experiment.truth, experiment.noise, corrected
        self.sums, self.squares = np.zeros((2, len(self.sizes), split.rows, len(self.truth)))

    def add(self, predictions: Array) -> None:
        if not self.added:
            self.origin = predictions[0].copy()
        super().add(predictions)
        if self.added == self.universes:
            self.sum, self.square = self.sums.sum(axis=0), self.squares.sum(axis=0)

    def _add(self, group: int, predictions: Array) -> None:
        offsets = predictions - self.origin
        self.sums[group] += offsets.sum(axis=0)
        self.squares[group] += np.einsum("bkm,bkm->km", offsets, offsets)

    def _main(self) -> Array:
        return self.origin + self.sum / self.universes

    def _terms(self, left_out: int | None, averaged: bool) -> Table:
        count, total, square = self.universes, self.sum, self.square
        if left_out is not None:
            count -= self.sizes[left_out]
            total, square = total - self.sums[left_out], square - self.squares[left_out]
        mean = total / count
        bias = self.origin - self.truth + mean
        if averaged:
            points = len(self.truth)
            bias2 = np.vecdot(bias, bias) / points
            variance = (square.sum(axis=1) / count - np.vecdot(mean, mean)) / points
            noise = None if self.noise is None else self.noise.mean()
        else:
            bias2, variance, noise = bias**2, square / count - mean**2, self.noise
        variance = np.maximum(variance, 0)
        # The mean of R predictions has variance of its own, which plain estimates count as bias.
        excess = variance / (count - 1) if self.corrected else 0
        terms = squared_terms(bias2 - excess, variance + excess, noise)
        return terms if averaged or noise is None else terms | {"bias": bias}


class BrierTally(SquaredTally):
    """Squared loss of each class's probability, summed. As in scikit-learn, it is halved for two classes."""

    def __init__(self, experiment: Experiment, universes: int, split: Split, corrected: bool) -> None:
        truth = experiment.truth.ravel()
        noise = truth * (1 - truth) if experiment.truth_known else None
        super().__init__(replace(experiment, truth=truth, noise=noise), universes, split, corrected)
        self.shape = experiment.truth.shape

    def _main(self) -> Array:
        return super()._main().reshape(-1, *self.shape)

    def _terms(self, left_out: int | None, averaged: bool) -> Table:
        terms, classes = super()._terms(left_out, averaged), self.shape[1]
        terms.pop("bias", None)  # the signed biases of the classes cancel
        scale = 1 if classes == 2 else classes
        return {
            name: scale * (term if averaged else term.reshape(-1, *self.shape).mean(axis=2))
            for name, term in terms.items()
        }


class GeometricTally(Tally):
    """Log loss and Poisson loss, whose main prediction is a geometric mean (Heskes, 1998; Pfau, 2013).

    The bias is the loss of that prediction less the noise, and the variance is the rest of the total.
    """

    def __init__(self, experiment: Experiment, universes: int, split: Split, readout: Readout) -> None:
        super().__init__(universes, split)
        self.truth, self.noise, self.readout = experiment.truth, experiment.noise, readout
        if readout.loss == "log" and experiment.truth_known:
            self.noise = entr(self.truth).sum(axis=1)
        # Sums of the logarithms and, for Poisson loss, of the predictions themselves.
        self.sums = np.zeros((len(self.sizes), 1 + (readout.loss == "poisson"), split.rows, readout.width))

    def add(self, predictions: Array) -> None:
        super().add(predictions)
        if self.added == self.universes:
            self.sum = self.sums.sum(axis=0)

    def _add(self, group: int, predictions: Array) -> None:
        self.sums[group, 0] += self.readout.logarithm(predictions).sum(axis=0)
        if self.readout.loss == "poisson":
            self.sums[group, 1] += predictions.sum(axis=0)

    def _main(self) -> Array:
        logs = self.readout.decode(self.sum[0] / self.universes)
        return np.exp(logs - logsumexp(logs, axis=2, keepdims=True) if self.readout.loss == "log" else logs)

    def _terms(self, left_out: int | None, averaged: bool) -> Table:
        means = self.sum / self.universes
        if left_out is not None:
            means = (self.sum - self.sums[left_out]) / (self.universes - self.sizes[left_out])
        logs = self.readout.decode(means[0])
        if self.readout.loss == "log":
            variance = -np.log(np.exp(logs).sum(axis=2))
            bias = -np.vecdot(logs, self.truth) - variance - (0 if self.noise is None else self.noise)
        else:
            variance, bias = 2 * (means[1] - np.exp(logs)), 2 * kl_div(self.truth, np.exp(logs))
        terms = {"noise_plus_bias": bias}
        if self.noise is not None:
            terms = {"noise": np.broadcast_to(self.noise, bias.shape), "bias": bias}
        terms["variance"] = np.maximum(variance, 0)
        terms["total"] = np.sum(list(terms.values()), axis=0)
        return {name: term.mean(axis=1) for name, term in terms.items()} if averaged else terms


class ZeroOneTally(Tally):
    """Votes for each class. The terms are Domingos's (2000), and their effects are James's (2003)."""

    def __init__(self, experiment: Experiment, universes: int, split: Split) -> None:
        super().__init__(universes, split)
        assert experiment.classes is not None
        self.classes, self.truth, self.known = experiment.classes, experiment.truth, experiment.truth_known
        count = np.min_scalar_type(self.sizes.max())
        self.votes = np.zeros((len(self.sizes), split.rows, *self.truth.shape), dtype=count)

    def add(self, predictions: Array) -> None:
        super().add(predictions)
        if self.added == self.universes:
            self.all_votes = self.votes.sum(axis=0)

    def _add(self, group: int, predictions: Array) -> None:
        votes = self.votes[group].reshape(-1)
        for codes in predictions.reshape(len(predictions), -1).astype(int):
            votes[np.arange(0, len(votes), len(self.classes)) + codes] += 1

    def _main(self) -> Array:
        return self.classes[self.all_votes.argmax(axis=2)]

    def _terms(self, left_out: int | None, averaged: bool) -> Table:
        votes = self.all_votes if left_out is None else self.all_votes - self.votes[left_out]
        shares = votes / votes[0, 0].sum()
        main = votes.argmax(axis=2)
        main_loss = 1 - self.truth[np.arange(len(self.truth)), main]
        total = 1 - np.einsum("kmc,mc->km", shares, self.truth)
        variance = 1 - np.take_along_axis(shares, main[..., None], axis=2)[..., 0]
        terms = {"noise_plus_bias": main_loss}
        if self.known:
            noise = np.broadcast_to(1 - self.truth.max(axis=1), main.shape)
            bias = (main != self.truth.argmax(axis=1)).astype(float)
            terms = {"noise": noise, "bias": bias, "bias_effect": main_loss - noise}
        terms |= {"variance": variance, "variance_effect": total - main_loss, "total": total}
        return {name: term.mean(axis=1) for name, term in terms.items()} if averaged else terms


def start_tally(
    experiment: Experiment, universes: int, split: Split, readout: Readout, corrected: bool
) -> Tally:
    """An empty tally for the readout's loss."""
    if readout.loss == "squared":
        return SquaredTally(experiment, universes, split, corrected)
    if readout.loss == "brier":
        return BrierTally(experiment, universes, split, corrected)
    if readout.loss == "zero_one":
        return ZeroOneTally(experiment, universes, split)
    return GeometricTally(experiment, universes, split, readout)

"""Which predictions a loss needs from a fitted rule, and how they are stored as one row of floats."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax

from bvcore._types import Array, Loss
from bvcore.validation import check_column, check_numbers, check_probabilities, precision

# scikit-learn's log_loss raises a probability of zero to this, which keeps the loss finite.
LEAST_PROBABILITY = np.finfo(float).eps


@dataclass(frozen=True)
class Readout:
    """A row holds M numbers, or M positions in `classes` (0-1 loss), or M × C probabilities."""

    loss: Loss
    points: int
    classes: Array | None = None

    @property
    def of_probabilities(self) -> bool:
        return self.loss in ("log", "brier")

    @property
    def method(self) -> str:
        return "predict_proba" if self.of_probabilities else "predict"

    @property
    def width(self) -> int:
        return self.points * (len(self._classes) if self.of_probabilities else 1)

    @property
    def _classes(self) -> Array:
        assert self.classes is not None
        return self.classes

    def read(self, model: Any, X_test: Any, **options: Any) -> Array:
        """The row of one fitted model. `options` go to its method."""
        if not hasattr(model, self.method):
            raise TypeError(f"{type(model).__name__} has no {self.method}, which {self.loss} loss needs.")
        return self.encode(getattr(model, self.method)(X_test, **options), getattr(model, "classes_", None))

    def encode(self, predicted: Any, seen: Array | None = None) -> Array:
        """Check predictions and make a row of them. `seen` names the columns of a table of probabilities."""
        if self.of_probabilities:
            return self._probabilities(predicted, self._classes if seen is None else seen).ravel()
        column = check_column(predicted, "The predictions", self.points)
        return check_numbers(column, "the predictions") if self.classes is None else self.positions(column)

    def decode(self, rows: Array) -> Array:
        """Rows as a caller expects them: numbers, labels, or a table of probabilities."""
        if self.of_probabilities:
            return rows.reshape(*rows.shape[:-1], self.points, -1)
        return rows if self.classes is None else self.classes[rows.astype(int)]

    def positions(self, labels: Array) -> Array:
        """Where each label stands in `classes`."""
        classes = self._classes
        if isinstance(labels.flat[0], str) == isinstance(classes[0], str):
            codes = np.searchsorted(classes, labels).clip(max=len(classes) - 1)
            labels = labels[classes[codes] != labels]
            if not labels.size:
                return codes
        raise ValueError(f"The predictions must be among the classes {classes}, but got {labels[0]!r}.")

    def centre(self, rows: Array) -> Array:
        """The main prediction of several rows: their mean or, for log and Poisson loss, geometric mean."""
        if self.loss in ("squared", "brier"):
            return rows.mean(axis=0)
        logs = self.logarithm(rows).mean(axis=0)
        return softmax(self.decode(logs), axis=-1).ravel() if self.loss == "log" else np.exp(logs)

    def logarithm(self, rows: Array) -> Array:
        if self.loss == "log":
            return np.log(np.maximum(rows, LEAST_PROBABILITY))
        if rows.min() <= 0:
            raise ValueError(
                f"Poisson loss needs predictions above zero, but one is {rows.min():.3g}. "
                'Use a rule that ensures it, such as PoissonRegressor, or pass loss="squared".'
            )
        return np.log(rows)

    def _probabilities(self, predicted: Any, seen: Array) -> Array:
        """A training set may lack some classes, which then have probability zero."""
        table = np.zeros((self.points, len(self._classes)))
        least = precision(predicted)
        if len(seen) > 1:
            predicted = check_probabilities(predicted, "The predicted probabilities", self.points)
            if predicted.shape[1] != len(seen):
                raise ValueError(f"This loss needs a column of probabilities for each of the classes {seen}.")
        table[:, self.positions(np.asarray(seen))] = predicted if len(seen) > 1 else 1
        # log_loss's least probability depends on their type, which is forgotten once they are in a row.
        return np.maximum(table, least) if self.loss == "log" and least > LEAST_PROBABILITY else table

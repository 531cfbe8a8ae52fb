"""What `bias_variance` and `bias_variance_curve` return."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bvcore._types import Array
from bvcore.exact import ExactMoments
from bvcore.style import LABELS
from bvcore.tallies import Table, Tally

if TYPE_CHECKING:
    from matplotlib.axes import Axes

INSEPARABLE = "On real data the truth is unknown, so noise and bias cannot be separated."


class Terms(dict[str, Any]):
    """A dictionary of terms, which can also be read as attributes."""

    def __getattr__(self, name: str) -> Any:
        if name in self:
            return self[name]
        why = f" {INSEPARABLE}" if name in LABELS and "noise" not in self else ""
        raise AttributeError(f"There is no term {name!r}.{why} The terms are: {', '.join(self)}.")

    def __dir__(self) -> list[str]:
        return list(self)


class _Result:
    def __init__(
        self,
        moments: Tally | ExactMoments,
        *,
        name: str,
        loss: str,
        X_test: Any,
        universes: int | None,
        predictions: Array | None,
        index: int | slice,
    ) -> None:
        self._moments, self._index, self._name = moments, index, name
        self.loss, self.X_test, self.universes = loss, X_test, universes
        self.predictions: Any = None if predictions is None else predictions[:, index]
        self.main_prediction = moments.main_prediction()[index]
        self.terms = self._select(moments.terms(averaged=True))

    def _select(self, table: Table) -> Terms:
        chosen = {name: term[self._index] for name, term in table.items()}
        return Terms({name: term.copy() if term.ndim else float(term) for name, term in chosen.items()})

    @cached_property
    def se(self) -> Terms:
        return self._select(self._moments.standard_errors(averaged=True))

    @cached_property
    def pointwise(self) -> Terms:
        return self._select(self._moments.terms(averaged=False))

    @cached_property
    def pointwise_se(self) -> Terms:
        return self._select(self._moments.standard_errors(averaged=False))

    def __getattr__(self, name: str) -> Any:
        if name in LABELS:
            return getattr(self.terms, name)
        raise AttributeError(f"{type(self).__name__} has no attribute {name!r}.")

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.terms]

    @property
    def summands(self) -> list[str]:
        """The names of the terms that add up to `total`."""
        return [name for name in self.terms if name != "total" and f"{name}_effect" not in self.terms]

    def _describe(self, table: str) -> str:
        how = "exact" if self.universes is None else f"{self.universes:,} universes, ± one standard error"
        points = self.X_test.shape[0]
        loss = "Squared" if self.loss == "squared" else "0-1"
        lines = [f"{loss} loss of {self._name}", f"{points:,} test point{'s' * (points > 1)}, {how}"]
        lines += [table, "total = " + " + ".join(self.summands)]
        return "\n".join(lines if "noise" in self.terms else [*lines, INSEPARABLE])


class Decomposition(_Result):
    """The terms of one rule.

    Attributes
    ----------
    terms : Terms
        Each term averaged over the test points. They are attributes of the result too, as in
        ``result.variance``. `summands` names those that add up to ``total``.
    se : Terms
        Their Monte Carlo standard errors, given the test points.
    pointwise, pointwise_se : Terms
        The same at each test point, as (M,) arrays. For squared loss they include the signed ``bias``.
    main_prediction : ndarray of shape (M,)
        The mean prediction, or the most frequent label.
    predictions : ndarray of shape (universes, M) or None
        Kept only with ``return_predictions=True``.
    X_test : array-like of shape (M, p)
    loss : {"squared", "zero_one"}
    universes : int or None
        None if the terms are exact.
    """

    def __repr__(self) -> str:
        rows = [f"  {name:<17}{_plus_minus(term, self.se[name])}" for name, term in self.terms.items()]
        return self._describe("\n".join(rows))

    def to_frame(self) -> pd.DataFrame:
        """One row for each term, with its estimate and standard error."""
        return pd.DataFrame({"estimate": pd.Series(self.terms), "se": pd.Series(self.se)})

    def plot(self, ax: "Axes | None" = None, *, feature: int | str | None = None) -> "Axes":
        """Draw the terms as bars, with error bars of two standard errors.

        Parameters
        ----------
        ax : matplotlib Axes, optional
        feature : int or str, optional
            Draw the pointwise terms along this column of the test points instead.

        Returns
        -------
        matplotlib Axes
        """
        from bvcore import plots

        return plots.bars(self, ax) if feature is None else plots.along_feature(self, feature, ax)


class Curve(_Result):
    """The terms at each of K values of a parameter, from the same training sets.

    It has the attributes of `Decomposition`, each with a leading axis of length K, except that
    `predictions` is (universes, K, M).

    Attributes
    ----------
    param_name : str
    param_range : list of length K
    best_param : object
        The first value with the least total.
    """

    def __init__(self, moments: Any, param_name: str, param_range: Sequence[Any], **details: Any) -> None:
        super().__init__(moments, index=slice(None), **details)
        self.param_name, self.param_range = param_name, list(param_range)
        self.best_param = self.param_range[int(np.argmin(self.total))]

    def __repr__(self) -> str:
        cells = {name: list(map(_plus_minus, term, self.se[name])) for name, term in self.terms.items()}
        values = [f"{value:.4g}" if isinstance(value, float) else str(value) for value in self.param_range]
        table = pd.DataFrame({self.param_name: values} | cells).to_string(index=False, max_rows=40)
        return self._describe(f"{table}\nLeast total at {self.param_name} = {values[np.argmin(self.total)]}")

    def to_frame(self) -> pd.DataFrame:
        """One row for each value, with a column for each term and for its standard error."""
        errors = {f"{name}_se": error for name, error in self.se.items()}
        mixed = any(value is None for value in self.param_range)  # pandas would turn None into NaN
        index = pd.Index(pd.Series(self.param_range, dtype=object if mixed else None), name=self.param_name)
        return pd.DataFrame(self.terms | errors, index=index)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw each term against the parameter, with bands of two standard errors.

        Parameters
        ----------
        ax : matplotlib Axes, optional

        Returns
        -------
        matplotlib Axes
        """
        from bvcore import plots

        return plots.curve(self, ax)


def _plus_minus(value: float, error: float) -> str:
    """Round to the second digit of the standard error."""
    if not error > 1e-9 * abs(value):
        return f"{value:.5g}"
    if not 1e-7 < error < 1e7:
        return f"{value:.5g} ± {error:.2g}"
    digits = max(0, 1 - int(np.floor(np.log10(error))))
    return f"{value:.{digits}f} ± {error:.{digits}f}"

"""What `bias_variance` and `bias_variance_curve` return."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bvcore._types import Array, Table
from bvcore.exact import ExactMoments
from bvcore.splits import summands
from bvcore.style import LABELS, LOSS_NAMES
from bvcore.tallies import Tally

if TYPE_CHECKING:
    from matplotlib.axes import Axes

INSEPARABLE = "On real data the truth is unknown, so noise and bias cannot be separated."


class Terms(dict[str, Any]):
    """A dictionary of terms, which can also be read as attributes."""

    def __getattr__(self, name: str) -> Any:
        if name in self:
            return self[name]
        why = ""
        if name.startswith(("member_", "diversity")) and not any(n.startswith("diversity") for n in self):
            why = " Ask for it with diversity=True."
        elif name in ("data_variance", "seed_variance"):
            why = " Ask for it with seeds, such as seeds=5."
        elif name in LABELS and "noise" not in self:
            why = f" {INSEPARABLE}"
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
        classes: Array | None,
        universes: int | None,
        predictions: Array | None,
        index: int | slice,
    ) -> None:
        self._moments, self._index, self._name = moments, index, name
        self.loss, self.X_test, self.classes, self.universes = loss, X_test, classes, universes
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
        return summands(self.terms)

    def _finest_terms(self) -> list[str]:
        """The terms that make up `total` in the most detail that was asked for. Diversity is subtracted."""
        if members := [name for name in self.terms if name.startswith(("member_", "diversity"))]:
            return ["noise"] * ("noise" in self.terms) + members
        if "seed_variance" in self.terms:
            return [name for name in self.summands if name != "variance"] + ["data_variance", "seed_variance"]
        return self.summands

    def _describe(self, table: str) -> str:
        how = "exact" if self.universes is None else f"{self.universes:,} universes, ± one standard error"
        points = self.X_test.shape[0]
        lines = [
            f"{LOSS_NAMES[self.loss]} of {self._name}",
            f"{points:,} test point{'s' * (points > 1)}, {how}",
        ]
        lines += [table, "total = " + " + ".join(self.summands)]
        if (finest := self._finest_terms()) != self.summands:
            lines.append("      = " + " + ".join(finest).replace("+ diversity", "- diversity"))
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
        The mean prediction, or the most frequent label. For Poisson loss, the geometric mean; for log
        loss, the same scaled to add up to 1, with a last axis of `classes`.
    predictions : ndarray of shape (universes, M) or None
        Kept only with ``return_predictions=True``. With `seeds`, it is (universes, seeds, M). For log loss
        it has a last axis of `classes`.
    classes : ndarray or None
        The labels, in sorted order.
    X_test : array-like of shape (M, p)
    loss : {"squared", "zero_one", "log", "poisson"}
    universes : int or None
        None if the terms are exact.

    Examples
    --------
    >>> from sklearn.linear_model import LinearRegression
    >>> from bvcore import bias_variance, populations
    >>> result = bias_variance(LinearRegression(), populations.linear(X_test=50), random_state=0)
    >>> result.summands, result.noise, result.pointwise.variance.shape
    (['noise', 'bias2', 'variance'], 5.0, (50,))
    """

    def __repr__(self) -> str:
        width = max(16, *map(len, self.terms))
        rows = [f"  {name:<{width}} {_plus_minus(term, self.se[name])}" for name, term in self.terms.items()]
        return self._describe("\n".join(rows))

    def to_frame(self) -> pd.DataFrame:
        """One row for each term, with its estimate and standard error.

        Examples
        --------
        >>> from sklearn.linear_model import Ridge
        >>> from bvcore import bias_variance, populations
        >>> bias_variance(Ridge(), populations.linear(20)).to_frame().loc["noise"].to_dict()
        {'estimate': 5.0, 'se': 0.0}
        """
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

        Examples
        --------
        >>> from sklearn.linear_model import Ridge
        >>> from bvcore import bias_variance, populations
        >>> bias_variance(Ridge(), populations.sine()).plot(feature=0).get_xlabel()
        'feature 0'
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

    Examples
    --------
    >>> from sklearn.linear_model import Ridge
    >>> from bvcore import bias_variance_curve, populations
    >>> curve = bias_variance_curve(Ridge(), populations.linear(20), "alpha", [1, 1000], random_state=0)
    >>> curve.best_param, curve.variance.shape
    (1, (2,))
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
        """One row for each value, with a column for each term and for its standard error.

        Examples
        --------
        >>> from sklearn.linear_model import Ridge
        >>> from bvcore import bias_variance_curve, populations
        >>> curve = bias_variance_curve(Ridge(), populations.linear(20), "alpha", [1, 1000])
        >>> list(curve.to_frame())
        ['noise', 'bias2', 'variance', 'total', 'noise_se', 'bias2_se', 'variance_se', 'total_se']
        """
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

        Examples
        --------
        >>> from sklearn.linear_model import Ridge
        >>> from bvcore import bias_variance_curve, populations
        >>> bias_variance_curve(Ridge(), populations.linear(20), "alpha", [1, 10, 100]).plot().get_xlabel()
        'alpha'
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

"""What `bias_variance` and `bias_variance_curve` return."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bvcore import advice
from bvcore._types import Array, Table
from bvcore.exact import ExactMoments
from bvcore.groups import group_rows
from bvcore.splits import summands
from bvcore.style import LABELS
from bvcore.tables import one_column
from bvcore.tallies import Tally
from bvcore.uncertainty import Estimate, from_draws
from bvcore.wording import heading, plus_minus

if TYPE_CHECKING:
    from matplotlib.axes import Axes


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
            why = f" {advice.INSEPARABLE}"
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
        sampled_points: bool,
        full_fit: Array | None = None,
        held_out: Array | None = None,
    ) -> None:
        self._moments, self._index, self._name = moments, index, name
        self.loss, self.X_test, self.classes, self.universes = loss, X_test, classes, universes
        self.predictions: Any = None if predictions is None else predictions[:, index]
        self.main_prediction = moments.main_prediction()[index]
        self.terms = self._select(moments.terms(averaged=True))
        self._sampled_points, self._held_out = sampled_points, held_out
        # This is one fit and no part of the total, so it is kept apart from the terms.
        self._full_fit = {} if full_fit is None else {"full_fit": full_fit}
        self.full_fit: Any = None
        if full_fit is not None:
            self.full_fit = self._select({"full_fit": full_fit.mean(axis=1)}).full_fit

    def _select(self, table: Table) -> Terms:
        chosen = {name: term[self._index] for name, term in table.items()}
        return Terms({name: term.copy() if term.ndim else float(term) for name, term in chosen.items()})

    @cached_property
    def se(self) -> Terms:
        return self._select(self._errors(averaged=True))

    @cached_property
    def pointwise(self) -> Terms:
        return self._select(self._moments.terms(averaged=False))

    @cached_property
    def pointwise_se(self) -> Terms:
        return self._select(self._errors(averaged=False))

    def _errors(self, averaged: bool) -> Table:
        replicas = list(self._moments.replicas(averaged))
        return {name: from_draws(np.array([each[name] for each in replicas])) for name in replicas[0]}

    def _estimates(self, groups: Sequence[Array] | None = None) -> list[dict[str, Estimate]]:
        """The terms and `full_fit` over each group of test points, or else over all of them."""
        parts: Sequence[Array | slice] = [slice(None)] if groups is None else groups
        at_points = self._moments.terms(averaged=False) | self._full_fit
        replicas: list[dict[str, list[Array]]] = [{name: [] for name in self.terms} for _ in parts]
        for replica in self._moments.replicas(averaged=groups is None):
            for rows, found in zip(parts, replicas, strict=True):
                for name, means in found.items():
                    means.append(replica[name] if groups is None else replica[name][:, rows].mean(axis=1))
        return [
            {
                name: Estimate(
                    at_points[name][:, rows][self._index],
                    np.array(found[name])[:, self._index] if name in found else np.zeros(1),
                    self._sampled_points,
                )
                for name in [*self.terms, *self._full_fit]
            }
            for rows, found in zip(parts, replicas, strict=True)
        ]

    @cached_property
    def _overall(self) -> dict[str, Estimate]:
        return self._estimates()[0]

    def _with_full_fit(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """The terms and their errors. The error of `full_fit` is that from the choice of test rows."""
        if self.full_fit is None:
            return self.terms, self.se
        return self.terms | {"full_fit": self.full_fit}, self.se | {"full_fit": self._overall["full_fit"].se}

    def _by_group(self, labels: Any) -> tuple[pd.Index, list[dict[str, Any]]]:
        names, groups = group_rows(labels, self.X_test, self._held_out)
        return names, [
            {"rows": len(rows)}
            | {name: estimate.value for name, estimate in found.items()}
            | {f"{name}_se": estimate.se for name, estimate in found.items()}
            for rows, found in zip(groups, self._estimates(groups), strict=True)
        ]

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

    def _describe(self, table: str, notes: list[str]) -> str:
        lines = [heading(self.loss, self._name, self.X_test.shape[0], self.universes)]
        lines += [table, "total = " + " + ".join(self.summands)]
        if (finest := self._finest_terms()) != self.summands:
            lines.append("      = " + " + ".join(finest).replace("+ diversity", "- diversity"))
        return "\n".join(lines + notes)

    def _drawn(self, table: dict[str, Any]) -> dict[str, Any]:
        return {name: table[name] for name in [*self._finest_terms(), "total"]}


class Decomposition(_Result):
    """The terms of one rule.

    Attributes
    ----------
    terms : Terms
        Each term averaged over the test points. They are attributes of the result too, as in
        ``result.variance``. `summands` names those that add up to ``total``.
    se : Terms
        Their Monte Carlo standard errors, given the test points.
    full_fit : float or None
        On a `Resample`, the loss on the test rows of the rule fitted once to all the training rows.
    pointwise, pointwise_se : Terms
        The terms at each test point, as (M,) arrays. For squared loss they include the signed ``bias``.
    main_prediction : ndarray of shape (M,)
        The mean prediction, or the most frequent label. For Poisson loss, the geometric mean; for log
        loss, the same scaled to add up to 1. For log and Brier loss it has a last axis of `classes`.
    predictions : ndarray of shape (universes, M) or None
        Kept only with ``return_predictions=True``. With `seeds`, it is (universes, seeds, M). For log and
        Brier loss it has a last axis of `classes`.
    classes : ndarray or None
        The labels, in sorted order.
    X_test : array-like of shape (M, p)
    loss : {"squared", "zero_one", "log", "brier", "poisson"}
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
        rows = [f"  {name:<{width}} {plus_minus(term, self.se[name])}" for name, term in self.terms.items()]
        notes = []
        if self.full_fit is not None:
            rows.append(f"  {'full_fit':<{width}} {self.full_fit:.5g}")
            notes = advice.on_gap(self._overall["total"], self._overall["full_fit"])
        if "noise" not in self.terms:
            notes += advice.on_noise_and_bias()
        return self._describe("\n".join(rows), notes)

    def to_frame(self) -> pd.DataFrame:
        """One row for each term, and for `full_fit` if there is one, with its estimate and standard error.

        Examples
        --------
        >>> from sklearn.linear_model import Ridge
        >>> from bvcore import bias_variance, populations
        >>> bias_variance(Ridge(), populations.linear(20)).to_frame().loc["noise"].to_dict()
        {'estimate': 5.0, 'se': 0.0}
        """
        terms, errors = self._with_full_fit()
        return pd.DataFrame({"estimate": pd.Series(terms), "se": pd.Series(errors)})

    def by_group(self, labels: Any) -> pd.DataFrame:
        """The terms within each group of test points. Weighted by ``rows``, they average to the whole.

        The standard errors cover the choice of test points as well as the draws, so a small group has wide
        ones, and a group of one row has NaN.

        Parameters
        ----------
        labels : str, int or array-like
            The name or position of a column of the test points, or a label for each of them. If
            `Resample` made the split, there may be a label for each row that it was given. Points whose
            label is missing form the group ``"(missing)"``.

        Examples
        --------
        >>> from sklearn.linear_model import Ridge
        >>> from bvcore import bias_variance, populations
        >>> result = bias_variance(Ridge(), populations.linear(20), random_state=0)
        >>> variance = result.by_group(abs(result.X_test[:, 0]) > 1).variance
        >>> bool(variance[True] > variance[False])
        True
        """
        names, rows = self._by_group(labels)
        return pd.DataFrame(rows, index=names)

    def plot(self, ax: "Axes | None" = None, *, feature: int | str | None = None) -> "Axes":
        """Draw the terms as bars, with error bars of two standard errors, and `full_fit` as a line.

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

        if feature is None:
            return plots.bars(ax, self.loss, self._drawn(self.terms), self.se, self.full_fit)
        x, terms = one_column(self.X_test, feature), self._drawn(self.pointwise)
        errors = self.pointwise_se if self.X_test.shape[1] == 1 else None
        return plots.along_feature(ax, self.loss, feature, x, terms, errors)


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
    best_full_fit_param : object
        The first value with the least `full_fit`. It is None if there is no `full_fit`, or if that is the
        same all along a sweep, as it is in a sweep of ``"n_samples"``.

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
        self.best_full_fit_param = None
        if self.full_fit is not None and (len(self.full_fit) == 1 or np.ptp(self.full_fit)):
            self.best_full_fit_param = self.param_range[int(np.argmin(self.full_fit))]

    def __repr__(self) -> str:
        cells = {name: list(map(plus_minus, term, self.se[name])) for name, term in self.terms.items()}
        values = [f"{value:.4g}" if isinstance(value, float) else str(value) for value in self.param_range]
        settings = [f"{self.param_name} = {value}" for value in values]
        least, notes = f"Least total at {settings[np.argmin(self.total)]}", []
        if self.full_fit is not None:
            cells["full_fit"] = [f"{loss:.5g}" for loss in self.full_fit]
            notes = advice.on_sweep(settings, self._overall["total"], self._overall["full_fit"])
        elif "noise" not in self.terms:
            notes = advice.on_totals_alone()
        if "noise" not in self.terms:
            if self.param_name == "n_samples":
                notes += advice.on_learning_curve()
            notes += advice.on_changes_in_bias()
        table = pd.DataFrame({self.param_name: values} | cells).to_string(index=False, max_rows=40)
        return self._describe(f"{table}\n{least}", notes)

    def to_frame(self) -> pd.DataFrame:
        """One row for each value, with columns for each term, any `full_fit`, and their standard errors.

        Examples
        --------
        >>> from sklearn.linear_model import Ridge
        >>> from bvcore import bias_variance_curve, populations
        >>> curve = bias_variance_curve(Ridge(), populations.linear(20), "alpha", [1, 1000])
        >>> list(curve.to_frame())
        ['noise', 'bias2', 'variance', 'total', 'noise_se', 'bias2_se', 'variance_se', 'total_se']
        """
        terms, errors = self._with_full_fit()
        return pd.DataFrame(terms | {f"{name}_se": se for name, se in errors.items()}, index=self._values())

    def by_group(self, labels: Any) -> pd.DataFrame:
        """As `Decomposition.by_group`, with a row for each group and value.

        Examples
        --------
        >>> from sklearn.linear_model import Ridge
        >>> from bvcore import bias_variance_curve, populations
        >>> curve = bias_variance_curve(Ridge(), populations.linear(20), "alpha", [1, 1000])
        >>> curve.by_group(curve.X_test[:, 0] > 0).index.tolist()
        [(False, 1), (False, 1000), (True, 1), (True, 1000)]
        """
        names, rows = self._by_group(labels)
        frames = [pd.DataFrame(row, index=self._values()) for row in rows]
        return pd.concat(frames, keys=names, names=[names.name, self.param_name])

    def _values(self) -> pd.Index:
        mixed = any(value is None for value in self.param_range)  # pandas would turn None into NaN
        return pd.Index(pd.Series(self.param_range, dtype=object if mixed else None), name=self.param_name)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw each term against the parameter, with bands of two standard errors, and any `full_fit`.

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

        terms = self._drawn(self.terms)
        return plots.curve(ax, self.loss, self.param_name, self.param_range, terms, self.se, self.full_fit)

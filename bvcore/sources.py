"""Where training sets come from: a known population, or one real data set."""

import warnings
from collections.abc import Callable
from copy import copy, deepcopy
from math import ceil
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import gammaln, xlogy
from sklearn.utils import get_tags

from bvcore._types import Array, Loss
from bvcore.batch import Batch, Experiment
from bvcore.tables import take_rows
from bvcore.validation import (
    check_column,
    check_count,
    check_features,
    check_inputs,
    check_numbers,
    check_probabilities,
    check_same_features,
)

DrawFeatures = Callable[[int, np.random.Generator], Any]
Pointwise = Callable[[Any], ArrayLike]


class _Features:
    """The part of a population that draws X."""

    losses: tuple[Loss, ...]  # the first is the default

    def __init__(self, X: DrawFeatures | ArrayLike, n: int | None, X_test: Any, fixed_X: bool) -> None:
        if callable(X):
            self.X, self.n = X, check_count(n, "n")
            X_test = 1000 if X_test is None else X_test
        else:
            self.X = table = check_features(X, "X")
            self.n = table.shape[0]
            if n not in (None, self.n):
                raise ValueError(f"n is {n} but the fixed X has {self.n} rows. Leave n out.")
            X_test = table if X_test is None else X_test
        drawn = callable(X) and np.isscalar(X_test)
        self.X_test = check_count(X_test, "X_test") if drawn else check_features(X_test, "X_test")
        self.fixed_X = fixed_X or not callable(X)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.n} rows, {'fixed' if self.fixed_X else 'random'} X>"

    def _choose_loss(self, estimator: Any, loss: Loss | None) -> Loss:
        name = type(self).__name__
        if loss not in (None, *self.losses):
            raise ValueError(f"A {name} is scored by {' or '.join(self.losses)} loss, not {loss}.")
        if "squared" in self.losses and _kind(estimator) == "classifier":
            raise ValueError(f"A {name} has numeric outcomes. For a classifier, use a ClassPopulation.")
        return loss or self.losses[0]

    def _with_at_least(self, n: int) -> Self:
        """This source, or a copy whose training sets have `n` rows if that is more."""
        if n > self.n and not callable(self.X):
            raise ValueError(f"n_samples goes up to {n}, but the fixed X has only {self.n} rows.")
        larger = copy(self)
        larger.n = max(n, self.n)
        return larger

    def _draw_X(self, n: int, rng: np.random.Generator) -> Any:
        if not callable(self.X):
            return self.X
        X = check_features(self.X(n, rng), "X")
        if X.shape[0] != n:
            raise ValueError(f"X(n, rng) must return n rows, but gave {X.shape[0]} for n = {n}.")
        return X

    def _start(
        self, rng: np.random.Generator, draw_y: Callable[[Any, np.random.Generator], Array]
    ) -> tuple[Callable[[int], Batch], int, Any, Any]:
        """Return the draw function, its size, the test points, and X if it is fixed."""
        test_rng, design_rng = rng.spawn(2)
        X_test = self._draw_X(self.X_test, test_rng) if isinstance(self.X_test, int) else self.X_test
        design = self._draw_X(self.n, design_rng)
        check_same_features(design, X_test)

        def draw(size: int) -> Batch:
            Xs, ys = [], []
            for _ in range(size):
                Xs.append(design if self.fixed_X else deepcopy(self._draw_X(self.n, rng)))
                ys.append(draw_y(Xs[-1], rng))
            return Batch(design if self.fixed_X else Xs, np.array(ys), X_test)

        floats = self.n * (1 if self.fixed_X else 1 + design.shape[1])
        return draw, floats, X_test, design if self.fixed_X else None


class Population(_Features):
    """A known population with a numeric outcome, ``y = truth(X) + noise``, scored by squared loss.

    Parameters
    ----------
    X : callable or array-like of shape (n, p)
        ``X(n, rng)`` draws n rows of features. A table is used as it is in every universe.
    truth : callable
        ``truth(X)`` gives the conditional mean of y at each row.
    noise_var : float or callable
        The conditional variance of y, or a function of X that gives it at each row.
    n : int, optional
        Rows in each training set. Needed when `X` is a function.
    X_test : int or array-like of shape (M, p), optional
        The points at which to measure, or how many to draw. The default is 1000 drawn points,
        or the rows of `X` if that is a table.
    fixed_X : bool, default=False
        Draw X once, and redraw only the noise in each universe.
    draw_noise : callable, optional
        ``draw_noise(n, rng)`` draws independent noise of mean 0 and variance 1. The default is normal.

    Examples
    --------
    >>> from sklearn.linear_model import LinearRegression
    >>> from bvcore import Population, bias_variance
    >>> parabola = Population(lambda n, rng: rng.normal(size=(n, 1)), lambda X: X[:, 0] ** 2, 1.0, n=50)
    >>> result = bias_variance(LinearRegression(), parabola, random_state=0)
    >>> result.noise, result.bias2 > result.variance
    (1.0, True)
    """

    losses = ("squared",)

    def __init__(
        self,
        X: DrawFeatures | ArrayLike,
        truth: Pointwise,
        noise_var: float | Pointwise,
        *,
        n: int | None = None,
        X_test: Any = None,
        fixed_X: bool = False,
        draw_noise: DrawFeatures | None = None,
    ) -> None:
        super().__init__(X, n, X_test, fixed_X)
        if not callable(truth):
            raise TypeError("truth must be a function of X. For observed outcomes, use Resample.")
        if not callable(noise_var) and not (isinstance(noise_var, Real) and 0 <= noise_var < np.inf):
            raise ValueError(
                f"noise_var must be a function of X, or finite and zero or more: got {noise_var}."
            )
        if draw_noise is not None:
            _check_standardised(draw_noise)
        self.truth, self.noise_var, self.draw_noise = truth, noise_var, draw_noise

    def _moments(self, X: Any) -> tuple[Array, Array]:
        rows = X.shape[0]
        mean = check_column(np.asarray(self.truth(X), dtype=float), "truth(X)", rows)
        if not callable(self.noise_var):
            return mean, np.full(rows, float(self.noise_var))
        variance = check_column(np.asarray(self.noise_var(X), dtype=float), "noise_var(X)", rows)
        if variance.min() < 0:
            raise ValueError(f"noise_var(X) must be zero or more, got {variance.min()}.")
        return mean, variance

    def _draw_y(self, X: Any, rng: np.random.Generator) -> Array:
        mean, variance = self._moments(X)
        if self.draw_noise is None:
            return mean + np.sqrt(variance) * rng.standard_normal(self.n)
        return mean + np.sqrt(variance) * check_column(self.draw_noise(self.n, rng), "draw_noise", self.n)

    def _experiment(self, loss: Loss, rng: np.random.Generator) -> Experiment:
        draw, floats, X_test, X = self._start(rng, self._draw_y)
        truth, noise = self._moments(X_test)
        design = None if X is None else (X, *self._moments(X))
        return Experiment(draw, floats, X_test, truth, noise=noise, design=design)


class ClassPopulation(_Features):
    """A known population with labels 0, 1, ..., scored by 0-1, log or Brier loss.

    Parameters
    ----------
    X : callable or array-like of shape (n, p)
        As for `Population`.
    probabilities : callable
        ``probabilities(X)`` gives P(Y = 1) at each row, or a (rows, classes) table of probabilities.
    n, X_test, fixed_X
        As for `Population`.

    Examples
    --------
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> from bvcore import ClassPopulation, bias_variance
    >>> step = ClassPopulation(lambda n, rng: rng.random((n, 1)), lambda X: 0.1 + 0.8 * (X > 0.5), n=100)
    >>> round(bias_variance(KNeighborsClassifier(), step, random_state=0).noise, 2)
    0.1
    """

    losses = ("zero_one", "log", "brier")

    def __init__(
        self,
        X: DrawFeatures | ArrayLike,
        probabilities: Pointwise,
        *,
        n: int | None = None,
        X_test: Any = None,
        fixed_X: bool = False,
    ) -> None:
        super().__init__(X, n, X_test, fixed_X)
        if not callable(probabilities):
            raise TypeError("probabilities must be a function of X. For observed labels, use Resample.")
        self.probabilities = probabilities

    def _table(self, X: Any) -> Array:
        return check_probabilities(self.probabilities(X), "probabilities(X)", X.shape[0])

    def _draw_y(self, X: Any, rng: np.random.Generator) -> Array:
        return (rng.random((self.n, 1)) >= self._table(X).cumsum(axis=1)[:, :-1]).sum(axis=1)

    def _experiment(self, loss: Loss, rng: np.random.Generator) -> Experiment:
        draw, floats, X_test, _ = self._start(rng, self._draw_y)
        table = self._table(X_test)
        return Experiment(draw, floats, X_test, table, classes=np.arange(table.shape[1]))


class CountPopulation(_Features):
    """A known population of Poisson counts, scored by Poisson loss (the deviance) or squared loss.

    Parameters
    ----------
    X : callable or array-like of shape (n, p)
        As for `Population`.
    rate : callable
        ``rate(X)`` gives the expected count at each row.
    n, X_test, fixed_X
        As for `Population`.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.linear_model import PoissonRegressor
    >>> from bvcore import CountPopulation, bias_variance
    >>> visits = CountPopulation(lambda n, rng: rng.normal(size=(n, 1)), lambda X: np.exp(1 + X), n=100)
    >>> result = bias_variance(PoissonRegressor(alpha=5), visits, universes=20, random_state=0)
    >>> result.loss, result.bias > result.variance
    ('poisson', True)
    """

    losses = ("poisson", "squared")

    def __init__(
        self,
        X: DrawFeatures | ArrayLike,
        rate: Pointwise,
        *,
        n: int | None = None,
        X_test: Any = None,
        fixed_X: bool = False,
    ) -> None:
        super().__init__(X, n, X_test, fixed_X)
        if not callable(rate):
            raise TypeError("rate must be a function of X. For observed counts, use Resample.")
        self.rate = rate

    def _rates(self, X: Any) -> Array:
        rates = check_column(np.asarray(self.rate(X), dtype=float), "rate(X)", X.shape[0])
        if rates.min() < 0:
            raise ValueError(f"rate(X) must be zero or more, got {rates.min()}.")
        return rates

    def _experiment(self, loss: Loss, rng: np.random.Generator) -> Experiment:
        draw, floats, X_test, X = self._start(rng, lambda X, rng: rng.poisson(self._rates(X)))
        rates = self._rates(X_test)
        design = None if X is None else (X, self._rates(X), self._rates(X))
        noise = rates if loss == "squared" else _expected_deviance(rates)
        return Experiment(draw, floats, X_test, rates, noise=noise, design=design)


def _expected_deviance(rates: Array) -> Array:
    """The Poisson loss of the true rate: a sum over counts or, for a rate above 100, its series."""
    small, large = np.minimum(rates, 100), np.maximum(rates, 100)
    summed = sum(np.exp(xlogy(y, small) - small - gammaln(y + 1)) * xlogy(y, y) for y in range(2, 220))
    series = 1 + 1 / (6 * large) + 1 / (6 * large**2) + 19 / (60 * large**3)
    return np.where(rates > 100, series, 2 * (summed - xlogy(small, small)))


class Resample:
    """Real data: each universe is a resample of the training rows, scored on held-out rows.

    The truth is unknown, so noise and bias cannot be separated, and the result gives only their sum.

    Parameters
    ----------
    X, y : array-like of shapes (N, p) and (N,)
        Arrays or data frames. X may also be a sparse matrix, or a list of documents for a vectoriser.
    X_test, y_test : array-like of shapes (M, p) and (M,), optional
        Without them, some rows of X and y are held out at random, with each class in proportion.
        Make your own split if the rows are ordered in time, or come in groups.
    test_size : float or int, optional
        The share, or the number, of rows to hold out. The default is a quarter.
    random_state : int or None, default=0
        Seeds the choice of the held-out rows. `bias_variance` has its own seed for the draws.
    n : int, optional
        Rows in each training set. The default is the number of rows that are not held out.
    replace : bool, default=True
        Draw with replacement (the bootstrap). Without, `n` must be less than N.
    samples : array-like of int, shape (R, n), optional
        The rows of each training set, by position, for a scheme of your own such as a block bootstrap.
    allow_nan : bool, default=False
        Accept missing features, for an estimator that handles them.

    Attributes
    ----------
    X, y, X_test, y_test
        The training rows and the held-out rows.
    test_rows : ndarray of shape (M,) or None
        The positions of the held-out rows in the X that was given, if the split was made here.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import Ridge
    >>> from bvcore import Resample, bias_variance
    >>> X, y = load_diabetes(return_X_y=True)
    >>> bias_variance(Ridge(), Resample(X, y)).summands
    ['noise_plus_bias2', 'variance']
    """

    def __init__(
        self,
        X: Any,
        y: ArrayLike,
        X_test: Any = None,
        y_test: ArrayLike | None = None,
        *,
        test_size: float | None = None,
        random_state: int | None = 0,
        n: int | None = None,
        replace: bool = True,
        samples: ArrayLike | None = None,
        allow_nan: bool = False,
    ) -> None:
        self.X = check_inputs(X, "X", allow_nan)
        rows = self.X.shape[0]
        if (X_test is None) != (y_test is None):
            raise ValueError("Give both X_test and y_test, or neither to have some rows held out for you.")
        like_X = np.shape(y)[1:] == self.X.shape[1:] and np.shape(y) not in ((rows,), (rows, 1))
        if like_X and X_test is not None:
            raise ValueError(
                f"y must have shape ({rows},), one value for each row, got {np.shape(y)}. The order is "
                "Resample(X, y, X_test, y_test), which is not that of train_test_split."
            )
        self.y = check_column(y, "y", rows)
        _warn_if_out_of_step(X, y, "X", "y")
        self.test_rows: Array | None = None
        if X_test is None:
            if samples is not None:
                raise ValueError("samples lists training rows by position, so give X_test and y_test too.")
            self.test_rows = _hold_out(self.y, test_size, random_state)
            kept = np.delete(np.arange(rows), self.test_rows)
            self.X_test, self.y_test = take_rows(self.X, self.test_rows), self.y[self.test_rows]
            self.X, self.y, rows = take_rows(self.X, kept), self.y[kept], len(kept)
        else:
            if test_size is not None:
                raise ValueError("X_test and y_test are the held-out rows, so leave test_size out.")
            self.X_test = check_inputs(X_test, "X_test", allow_nan)
            self.y_test = check_column(y_test, "y_test", self.X_test.shape[0])
            _warn_if_out_of_step(X_test, y_test, "X_test", "y_test")
            check_same_features(self.X, self.X_test)
        self.n, self.replace = rows if n is None else check_count(n, "n"), replace
        self.samples = None if samples is None else np.asarray(samples)
        if self.samples is not None:
            if n is not None or not replace:
                raise ValueError("samples fixes the training sets, so leave n and replace out.")
            if self.samples.ndim != 2 or self.samples.dtype.kind not in "iu" or not self.samples.size:
                raise ValueError("samples must be a table of row numbers, with one row for each universe.")
            if self.samples.min() < 0 or self.samples.max() >= rows:
                raise ValueError(f"samples must hold row numbers from 0 to {rows - 1}.")
            self.samples, self.n = self.samples.astype(np.intp, copy=False), self.samples.shape[1]
        elif not replace and self.n >= rows:
            raise ValueError(
                f"Without replacement, n must be less than the {rows} rows in use, got {self.n}."
            )

    def __repr__(self) -> str:
        return f"<Resample: {self.n} of {len(self.y)} rows, scored on {len(self.y_test)}>"

    def _choose_loss(self, estimator: Any, loss: Loss | None) -> Loss:
        if hasattr(estimator, "__sklearn_tags__") and get_tags(estimator).input_tags.pairwise:
            raise ValueError(
                "Resampling rows would scramble a precomputed kernel or distance matrix. "
                "Pass the features, and give the estimator its kernel or metric as a function."
            )
        if loss is not None:
            return loss
        if (kind := _kind(estimator)) in ("classifier", "regressor"):
            return "zero_one" if kind == "classifier" else "squared"
        if self.y.dtype.kind == "f":
            return "squared"
        raise ValueError('y may hold labels or numbers. Say which with loss="zero_one" or loss="squared".')

    def _with_at_least(self, n: int) -> Self:
        """This source, or a copy whose training sets have `n` rows if that is more."""
        most = self.n if self.samples is not None else max(self.n, len(self.y) - (not self.replace))
        if n > most:
            raise ValueError(f"n_samples goes up to {n}, but these training sets can have only {most} rows.")
        larger = copy(self)
        larger.n = max(n, self.n)
        return larger

    def _draw_rows(self, size: int, rng: np.random.Generator) -> Array:
        if self.replace:
            return rng.integers(len(self.y), size=(size, self.n))
        return np.array([rng.choice(len(self.y), self.n, replace=False) for _ in range(size)])

    def _experiment(self, loss: Loss, rng: np.random.Generator) -> Experiment:
        if loss in ("squared", "poisson"):
            outcomes, truth, classes = check_numbers(self.y, "y"), check_numbers(self.y_test, "y_test"), None
            if loss == "poisson" and min(outcomes.min(), truth.min()) < 0:
                raise ValueError("Poisson loss needs y and y_test to be zero or more.")
        else:
            classes = self._classes()
            truth = (self.y_test[:, None] == classes).astype(float)
        drawn = 0

        def draw(size: int) -> Batch:
            nonlocal drawn
            drawn += size
            rows = self._draw_rows(size, rng) if self.samples is None else self.samples[drawn - size : drawn]
            return Batch(self.X, self.y, self.X_test, rows)

        floats = max(self.n, len(self.y))
        return Experiment(draw, floats, self.X_test, truth, truth_known=False, classes=classes)

    def _classes(self) -> Array:
        if self.y.dtype.kind == "f" and (self.y % 1).any():
            raise ValueError('This loss needs class labels, but y is continuous. Pass loss="squared".')
        if len({isinstance(label, str) for labels in (self.y, self.y_test) for label in labels}) > 1:
            raise ValueError("The labels in y and y_test must be all text or all numbers, but are mixed.")
        return np.union1d(self.y, self.y_test)


def _warn_if_out_of_step(X: Any, y: Any, X_name: str, y_name: str) -> None:
    """Sorting a frame but not its outcomes would pass for a great deal of noise."""
    if not all(isinstance(each, pd.DataFrame | pd.Series) for each in (X, y)):
        return
    if not X.index.equals(y.index) and set(X.index) == set(y.index):
        warnings.warn(
            f"{X_name} and {y_name} have the same index in different orders, but rows are paired by "
            f"position. To pair them by index, pass {y_name}.loc[{X_name}.index]. If the positions are "
            f"right, pass {y_name}.to_numpy().",
            stacklevel=3,
        )


def _hold_out(y: Array, size: float | None, seed: int | None) -> Array:
    """The positions of the test rows. Each outcome that repeats gets its share of them, to within one row.

    `train_test_split` must be told whether y holds classes, and refuses a class with only one row.
    """
    size, rows = 0.25 if size is None else size, len(y)
    count = ceil(round(size * rows, 6)) if isinstance(size, float | np.floating) and 0 < size < 1 else size
    if isinstance(count, bool) or not isinstance(count, Integral) or not 0 < int(count) <= rows - 2:
        raise ValueError(
            "test_size must be a share between 0 and 1, or a number of rows, and must leave at least 2 "
            f"rows to train on; got {size!r} for {rows} rows."
        )
    rng = np.random.default_rng(None if seed is None else check_count(seed, "random_state", least=0))
    outcomes = pd.factorize(y)[0]
    strata = np.where(np.bincount(outcomes)[outcomes] > 1, outcomes, -1)
    # Line the rows up by stratum, shuffled within each, and take them at even steps.
    line = np.lexsort((rng.random(rows), strata))
    return np.sort(line[(rng.integers(rows) + rows * np.arange(int(count))) // int(count)])


def _kind(estimator: Any) -> str | None:
    return get_tags(estimator).estimator_type if hasattr(estimator, "__sklearn_tags__") else None


def _check_standardised(draw_noise: DrawFeatures) -> None:
    """Noise of another mean or scale would pass for bias, or falsify the noise term."""
    draws = 100_000
    noise = check_column(draw_noise(draws, np.random.default_rng(0)), "draw_noise", draws)
    if abs(noise.mean()) > 0.03 or not 2 / 3 < noise.var() < 3 / 2:  # wide enough for heavy tails
        raise ValueError(
            f"draw_noise must have mean 0 and variance 1, but has about {noise.mean():.2f} and "
            f"{noise.var():.2f}. Standardise it, and give the variance as noise_var."
        )


Source = Population | ClassPopulation | CountPopulation | Resample

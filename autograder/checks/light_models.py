"""Stand-ins for the little of scikit-learn that known mistakes use, since importing it takes seconds.

A grader runs mistakes with these. The audit runs them with the notebook's own scikit-learn, so it fails to
name a mistake if the two disagree.
"""

import numpy as np

from bvcore import ridge_fit
from bvcore.solvers import solve_lasso

DEFAULT_PASSES = 1000


class StandardScaler:
    def fit(self, X):
        self.mean_, self.scale_ = X.mean(axis=0), X.std(axis=0)
        return self

    def transform(self, X):
        return (X - self.mean_) / self.scale_

    def fit_transform(self, X):
        return self.fit(X).transform(X)


class _Linear:
    def __init__(self, alpha, fit_intercept=True, max_iter=DEFAULT_PASSES):
        self.alpha, self.fit_intercept, self.max_iter = alpha, fit_intercept, max_iter

    def fit(self, X, y):
        centre, level = X.mean(axis=0) * self.fit_intercept, y.mean() * self.fit_intercept
        self.coef_ = self._weights(X - centre, y - level)
        self.intercept_ = level - centre @ self.coef_
        return self

    def predict(self, X):
        return self.intercept_ + X @ self.coef_

    def score(self, X, y):
        return 1 - np.mean((y - self.predict(X)) ** 2) / y.var()


class Ridge(_Linear):
    def _weights(self, X, y):
        return ridge_fit(X, y, self.alpha)


class Lasso(_Linear):
    def _weights(self, X, y):
        if self.max_iter > DEFAULT_PASSES:
            return solve_lasso(X, y, self.alpha)
        # Coordinate descent, which gives up where scikit-learn's does.
        gram, pull, w = X.T @ X / len(y), X.T @ y / len(y), np.zeros(X.shape[1])
        for _ in range(self.max_iter):
            before = w.copy()
            for j, row in enumerate(gram):
                free = pull[j] - row @ w + row[j] * w[j]
                w[j] = (free - min(max(free, -self.alpha), self.alpha)) / row[j]
            if abs(w - before).max() < 1e-7:
                break
        return w

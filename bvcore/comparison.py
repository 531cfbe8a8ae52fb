"""What `compare` returns."""

from math import comb
from typing import TYPE_CHECKING, Any

import pandas as pd

from bvcore import advice
from bvcore.results import Decomposition
from bvcore.uncertainty import Estimate
from bvcore.wording import heading, plus_minus

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Comparison:
    """The terms of several rules, from the same training sets and test points.

    Its standard errors cover the choice of test points as well as the draws. On real data they do not
    cover the choice of the one training set.

    Attributes
    ----------
    results : dict of Decomposition
        Each rule's own result, which is also ``comparison[name]``.
    best : str
        The first rule with the least ``full_fit`` or, where there is none, the least ``total``.

    Examples
    --------
    >>> from sklearn.linear_model import Ridge
    >>> from bvcore import compare, populations
    >>> comparison = compare({"weak": Ridge(1), "strong": Ridge(99)}, populations.linear(), random_state=0)
    >>> comparison.best, comparison["strong"].variance > 0
    ('weak', True)
    """

    def __init__(self, results: dict[str, Decomposition]) -> None:
        self.results = results
        self._first = next(iter(results.values()))
        fitted = all(result.full_fit is not None for result in results.values())
        self._measure = "full_fit" if fitted else "total"
        self._columns = [*self._first.terms, *["full_fit"] * fitted]
        self._estimates = {
            name: {column: result._overall[column] for column in self._columns}
            for name, result in results.items()
        }
        self.best = min(results, key=lambda name: self._estimates[name][self._measure].value)

    def __getitem__(self, name: str) -> Decomposition:
        if name not in self.results:
            raise KeyError(f"No rule is named {name!r}. The rules are {list(self.results)}.")
        return self.results[name]

    def __repr__(self) -> str:
        first, differences = self._first, self._minus(self.best)
        del differences[self.best]
        shown = list(dict.fromkeys([*first.summands, "total", self._measure]))
        levels = {name: [f"{terms[c].value:.4g}" for c in shown] for name, terms in self._estimates.items()}
        differing = [column for column in shown if column != "noise"]
        gaps = {
            name: [plus_minus(terms[c].value, terms[c].se) for c in differing]
            for name, terms in differences.items()
        }
        lines = [
            heading(first.loss, f"{len(self.results)} rules", first.X_test.shape[0], first.universes),
            pd.DataFrame(levels.values(), list(levels), shown).to_string(),
            f"Each rule minus {self.best!r}:",
            pd.DataFrame(gaps.values(), list(gaps), differing).to_string(),
            *advice.on_rules(self._estimates, self.best, self._measure),
        ]
        if "noise" not in first.terms:  # real data
            if self._measure == "total":
                lines += advice.on_totals_alone()
            lines += advice.on_changes_in_bias()
        return "\n".join(lines)

    def to_frame(self) -> pd.DataFrame:
        """One row for each rule, with columns for each term, any `full_fit`, and their standard errors.

        The columns that end in ``_diff`` and ``_diff_se`` are the rule's `differences` from the best.

        Examples
        --------
        >>> from sklearn.linear_model import Ridge
        >>> from bvcore import compare, populations
        >>> compare({"weak": Ridge(1), "strong": Ridge(99)}, populations.linear()).to_frame().index.tolist()
        ['weak', 'strong']
        """
        return _frame(self._estimates).join(_frame(self._minus(self.best), "_diff"))

    def differences(self, baseline: str | None = None) -> pd.DataFrame:
        """Each rule's terms minus those of `baseline`, by default the best, with paired standard errors.

        Examples
        --------
        >>> from sklearn.linear_model import Ridge
        >>> from bvcore import compare, populations
        >>> comparison = compare({"weak": Ridge(1), "strong": Ridge(99)}, populations.linear())
        >>> bool(comparison.differences("strong").bias2["weak"] < 0)
        True
        """
        return _frame(self._minus(self.best if baseline is None else baseline))

    def by_group(self, labels: Any) -> pd.DataFrame:
        """As `Decomposition.by_group`, with a row for each group and rule.

        Examples
        --------
        >>> from sklearn.linear_model import Ridge
        >>> from bvcore import compare, populations
        >>> source = populations.linear(X_test=[[0, 0], [0, 1], [1, 1]])
        >>> compare({"weak": Ridge(1), "strong": Ridge(99)}, source).by_group(["a", "a", "b"]).index.tolist()
        [('a', 'weak'), ('a', 'strong'), ('b', 'weak'), ('b', 'strong')]
        """
        frames = {name: result.by_group(labels) for name, result in self.results.items()}
        groups = next(iter(frames.values())).index
        rows = pd.concat(frames, names=["rule"]).swaplevel()
        return rows.loc[[(group, name) for group in groups for name in frames]]

    def plot(self) -> "Figure":
        """Draw each rule's terms and, beside them, its difference from the best with a 95% interval.

        The intervals are widened to hold for all pairs of rules at once, as the printed verdict is.

        Examples
        --------
        >>> from sklearn.linear_model import Ridge
        >>> from bvcore import compare, populations
        >>> len(compare({"weak": Ridge(1), "strong": Ridge(99)}, populations.linear()).plot().axes)
        2
        """
        from bvcore import plots

        pairs, differences = comb(len(self.results), 2), self._minus(self.best).values()
        measures = list(dict.fromkeys(["total", self._measure]))
        return plots.comparison(
            self._first.loss,
            _frame(self._estimates)[self._first.summands + measures],
            self.best,
            {measure: [each[measure].value for each in differences] for measure in measures},
            {measure: [each[measure].margin(pairs) for each in differences] for measure in measures},
        )

    def _minus(self, baseline: str) -> dict[str, dict[str, Estimate]]:
        base = self[baseline]._overall
        return {
            name: {column: estimate - base[column] for column, estimate in terms.items()}
            for name, terms in self._estimates.items()
        }


def _frame(estimates: dict[str, dict[str, Estimate]], suffix: str = "") -> pd.DataFrame:
    rows = [
        {f"{column}{suffix}": estimate.value for column, estimate in terms.items()}
        | {f"{column}{suffix}_se": estimate.se for column, estimate in terms.items()}
        for terms in estimates.values()
    ]
    return pd.DataFrame(rows, index=pd.Index(list(estimates), name="rule", tupleize_cols=False))

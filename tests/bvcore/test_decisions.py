"""What a user decides by: the fit to all the rows, comparisons, groups, Brier loss and the printed advice."""

import pickle

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from pytest import approx
from sklearn import clone, metrics
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import BaggingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

from bvcore import Population, Resample, bias_variance, bias_variance_curve, compare, populations

FEW = {"universes": 4, "random_state": 0}
RNG = np.random.default_rng(0)
X = RNG.normal(size=(80, 3))
y, COUNTS = X.sum(axis=1) + RNG.normal(size=80), RNG.poisson(np.exp(X[:, 0]))
LABELS = np.array(["mid", "low", "high"])[np.digitize(y, [-0.5, 1])]
RIDGES = {"weak": Ridge(1), "strong": Ridge(300)}


def brier(labels, table):
    """scikit-learn's score from 1.7 on. Before that it took only two classes."""
    errors = (table - (labels[:, None] == np.unique(labels))) ** 2
    return errors.sum(axis=1).mean() / (2 if table.shape[1] == 2 else 1)


CASES = {
    "squared": (Ridge(), y, "alpha", metrics.mean_squared_error),
    "poisson": (PoissonRegressor(), COUNTS, "alpha", metrics.mean_poisson_deviance),
    "zero_one": (KNeighborsClassifier(), LABELS, "n_neighbors", metrics.zero_one_loss),
    "log": (GaussianNB(), LABELS, "var_smoothing", metrics.log_loss),
    "brier": (KNeighborsClassifier(), LABELS, "n_neighbors", brier),
}


def said(result):
    return " ".join(repr(result).split())


@pytest.mark.parametrize("loss", CASES)
def test_full_fit_is_the_score_of_a_plain_fit(loss):
    rule, outcomes, name, score = CASES[loss]
    source = Resample(X, outcomes, n=30)

    def plain(value):
        model = clone(rule).set_params(**{name: value}).fit(source.X, source.y)
        predict = model.predict_proba if loss in ("log", "brier") else model.predict
        return score(source.y_test, predict(source.X_test))

    curve = bias_variance_curve(rule, source, name, [1, 9], loss=loss, **FEW)
    single = bias_variance(clone(rule).set_params(**{name: 9}), source, loss=loss, **FEW)
    assert_allclose([*curve.full_fit, single.full_fit], [plain(1), plain(9), plain(9)])
    assert curve.best_full_fit_param == min([1, 9], key=plain)
    assert single.to_frame().estimate["full_fit"] == approx(curve.to_frame().full_fit[9]) == single.full_fit
    assert f"full_fit {single.full_fit:.5g}" in said(single) and f"{single.full_fit:.5g}" in said(curve)
    assert_allclose(single.plot(Figure().subplots()).lines[-1].get_ydata(), single.full_fit)
    assert_allclose(curve.plot(Figure().subplots()).collections[-1].get_offsets()[:, 1], curve.full_fit)


def test_a_learning_curve_has_one_full_fit():
    curve = bias_variance_curve(Ridge(), Resample(X, y), "n_samples", [5, 20], **FEW)
    assert_allclose(curve.full_fit, bias_variance(Ridge(), Resample(X, y), **FEW).full_fit)
    assert "It is least" not in said(curve) and curve.best_full_fit_param is None


def test_full_fit_may_be_absent_and_changes_no_term():
    def small_only(X, y, X_test):
        if len(y) > 10:
            raise MemoryError
        return np.full(len(X_test), y.mean())

    with pytest.warns(UserWarning, match="failed on all 60 rows"):
        failed = bias_variance(small_only, Resample(X, y, n=10), **FEW)
    skipped = bias_variance(small_only, Resample(X, y, n=10), full_fit=False, **FEW)
    assert failed.terms == skipped.terms
    for result in (failed, skipped, bias_variance(Ridge(), populations.linear(20), **FEW)):
        assert result.full_fit is None and "full_fit" not in repr(result)


def test_the_advice_names_a_gap_that_resampling_made():
    starved = said(bias_variance(KNeighborsRegressor(), Resample(X, y, test_size=40, n=5), random_state=0))
    assert "comes from resampling" in starved and "overstate" in starved
    assert "does not show that the rule is too simple" in starved
    steady = said(bias_variance(DummyRegressor(strategy="constant", constant=0.1), Resample(X, y), **FEW))
    assert "comes from resampling" not in steady


def test_the_advice_follows_the_full_fit_where_the_total_disagrees():
    def rule(X, y, X_test, greedy=True):
        """The greedy one is the better on all 60 rows, and wild on fewer."""
        return X_test.sum(axis=1) + (3 if not greedy else 0 if len(y) == 60 else 9)

    source = Resample(X, y, n=30)
    curve = bias_variance_curve(rule, source, "greedy", [False, True], **FEW)
    assert (curve.best_param, curve.best_full_fit_param) == (False, True)
    assert "so prefer greedy = True" in said(curve)
    both = compare({"timid": lambda *data: rule(*data, False), "greedy": rule}, source, **FEW)
    assert both.best == "greedy" and "The total favours 'timid'" in said(both)


def test_a_verdict_from_resamples_alone_says_that_resampling_can_decide_it():
    def greedy(X, y, X_test):
        """Right on all 60 rows, and wild on fewer."""
        return X_test.sum(axis=1) + (0 if len(y) == 60 else 9)

    rules, source = {"timid": DummyRegressor(), "greedy": greedy}, Resample(X, y, n=30)
    found = said(compare(rules, source, full_fit=False, **FEW))
    assert "clearly better than 'greedy'" in found and "confirm the choice" in found
    assert "resampling can add" in found
    assert "confirm the choice" not in said(compare(rules, source, **FEW))
    assert "resampl" not in said(compare(RIDGES, populations.linear(20), **FEW))


def test_compared_rules_share_their_draws_even_without_a_seed():
    twins = compare(
        {"a": Ridge(), "b": lambda X, y, at: Ridge().fit(X, y).predict(at)}, Resample(X, y), universes=4
    )
    assert_allclose(twins.differences(), 0, atol=1e-12)
    assert "clearly" not in said(twins)


def test_differences_are_paired_over_draws_and_test_rows():
    source = Resample(X, y)
    found = pickle.loads(pickle.dumps(compare(RIDGES, source, return_predictions=True, **FEW)))
    for name, rule in RIDGES.items():
        assert found[name].terms == bias_variance(rule, source, **FEW).terms
    weak, strong = ((found[name].predictions - source.y_test) ** 2 for name in RIDGES)
    gaps, frame = strong - weak, found.to_frame()
    error = np.sqrt(gaps.mean(axis=0).var(ddof=1) / 20 + gaps.mean(axis=1).var(ddof=1) / 4)
    assert list(frame.index) == list(RIDGES) and found.best == "weak"
    assert (frame.total_diff["strong"], frame.total_diff_se["strong"]) == approx((gaps.mean(), error))
    assert found.differences("strong").total["weak"] == approx(-gaps.mean())
    assert found.by_group(y > 0).loc[(True, "weak")].total == found["weak"].by_group(y > 0).total[True]


def test_intervals_cover_the_true_difference():
    """Around a truth of zero, a mean of 10 outcomes costs 1/10 more than the truth, and half of it 1/40."""
    rules = {
        "mean": lambda X, y, at: y.mean() + 0.3 * at[:, 0],
        "half": lambda X, y, at: np.full(len(at), y.mean() / 2),
    }
    source = populations.linear(10, [0, 0], noise_var=1, X_test=60)
    truth = 0.1 + 0.09 - 0.025
    rows = [
        compare(rules, source, universes=20, random_state=s).differences("half").loc["mean"]
        for s in range(100)
    ]
    assert 0.85 <= np.mean([abs(row.total - truth) < 2 * row.total_se for row in rows]) < 1


def test_exact_terms_at_chosen_points_differ_without_error():
    found = compare(
        RIDGES, populations.linear(20, X_test=X[:5, :2], fixed_X=True), exact=True, random_state=0
    )
    assert not found.to_frame().total_diff_se.any() and "clearly better than 'strong'" in said(found)


def test_the_figure_shows_the_differences():
    plt.switch_backend("agg")
    found = compare({"$5 or $_": Ridge(), "strong": Ridge(300)}, Resample(X, y), **FEW)
    figure = found.plot()
    figure.draw_without_rendering()
    plt.close(figure)
    drawn = [bars.lines[0].get_xdata() for bars in figure.axes[1].containers]
    assert_array_equal(drawn, found.differences()[["total", "full_fit"]].T)


@settings(derandomize=True, max_examples=25, deadline=None)
@given(
    st.sampled_from(list(CASES)),
    st.lists(st.sampled_from(["a", "b", 3, None, np.nan, "(missing)"]), min_size=20, max_size=20),
    st.integers(0, 99),
)
def test_groups_average_to_the_whole_and_their_terms_add_up(loss, labels, seed):
    rule, outcomes, *_ = CASES[loss]
    result = bias_variance(rule, Resample(X, outcomes), loss=loss, universes=3, random_state=seed)
    groups, whole = result.by_group(labels), result.to_frame().estimate
    assert groups.rows.sum() == 20 and groups.index.is_unique
    assert_allclose(groups.rows @ groups[whole.index] / 20, whole, atol=1e-12)
    assert_allclose(groups[result.summands].sum(axis=1), groups.total, atol=1e-12)
    assert_array_equal(groups.total_se.isna(), groups.rows == 1)


def test_every_way_of_giving_labels_finds_the_same_groups():
    table = pd.DataFrame(X, columns=list("abc"), index=RNG.permutation(80)).assign(c=COUNTS.clip(max=2))
    source = Resample(table, y)
    result = bias_variance(Ridge(), source, **FEW)
    expected = result.by_group("c")
    for labels in (2, table.c, table.c.sort_values(), table.c.tolist(), source.X_test.c.to_numpy()):
        assert_allclose(result.by_group(labels), expected)
    assert expected.total[1] == approx(result.pointwise.total[source.X_test.c == 1].mean())
    bands = pd.cut(table.a, [-9, 0, 1, 8, 9], labels=["low", "mid", "high", "unused"])
    assert list(result.by_group(bands.mask(table.b > 1)).index) == ["low", "mid", "high", "(missing)"]
    curve = bias_variance_curve(Ridge(), source, "alpha", [5, 1], **FEW)
    assert_allclose(curve.by_group("c").xs(1, level="alpha"), expected)


def test_test_rows_that_were_numbered_afresh_are_not_matched_to_another_tables_labels():
    table = pd.DataFrame(X, columns=list("abc"))
    kept = bias_variance(Ridge(), Resample(table[:60], y[:60], table[60:], y[60:]), **FEW)
    assert_allclose(kept.by_group(table.a > 0), kept.by_group(X[60:, 0] > 0))
    renumbered = table[60:].reset_index(drop=True)
    result = bias_variance(Ridge(), Resample(table[:60], y[:60], renumbered, y[60:]), **FEW)
    assert_allclose(result.by_group(renumbered.a.sort_values() > 0), kept.by_group(table.a > 0))
    with pytest.raises(ValueError, match="each of the 20 test points, got 80"):
        result.by_group(table.a > 0)


@settings(derandomize=True, max_examples=15, deadline=None)
@given(st.sampled_from([LABELS, y > 0]), st.integers(1, 9), st.integers(0, 99), st.booleans())
def test_brier_loss_is_the_mean_score_and_its_terms_add_up(labels, k, seed, corrected):
    source = Resample(X, labels)
    options = {"universes": 4, "random_state": seed, "corrected": corrected, "return_predictions": True}
    result = bias_variance(KNeighborsClassifier(k), source, loss="brier", **options)
    assert result.total == approx(np.mean([brier(source.y_test, each) for each in result.predictions]))
    assert result.total == approx(result.noise_plus_bias2 + result.variance)
    assert result.variance == approx(result.pointwise.variance.mean())
    assert_allclose(result.main_prediction, result.predictions.mean(axis=0), atol=1e-12)


def test_brier_loss_of_two_classes_is_scikit_learns():
    source = Resample(X, y > 0)
    chances = LogisticRegression().fit(source.X, source.y).predict_proba(source.X_test)[:, 1]
    result = bias_variance(LogisticRegression(), source, loss="brier", **FEW)
    assert result.full_fit == approx(metrics.brier_score_loss(source.y_test, chances))


def test_brier_loss_of_the_truth_is_all_noise():
    source = populations.two_classes(20, X_test=9)
    result = bias_variance(lambda X, y, at: source.probabilities(at), source, loss="brier", **FEW)
    p = source.probabilities(result.X_test)
    assert (result.noise, result.bias2, result.variance) == approx((np.mean(p * (1 - p)), 0, 0))


def test_brier_loss_splits_by_member_and_by_seed():
    source = Resample(X, LABELS)
    for ensemble in (RandomForestClassifier(3), BaggingClassifier(n_estimators=3)):
        found = bias_variance(ensemble, source, loss="brier", diversity=True, **FEW)
        assert (
            0 < found.diversity == approx(found.member_noise_plus_bias2 + found.member_variance - found.total)
        )
    found = bias_variance(ExtraTreeClassifier(), source, loss="brier", seeds=3, **FEW)
    assert 0 < found.seed_variance == approx(found.variance - found.data_variance)


def test_one_test_row_gives_no_verdict():
    found = said(compare(RIDGES, Resample(X, y, test_size=1), **FEW))
    assert "± ?" in found and "clearly" not in found


def test_the_best_of_equal_rules_is_seldom_called_clearly_better():
    """Each rule follows another feature, and all three features matter equally."""
    rules = {f"feature {j}": lambda X, y, at, j=j: at[:, j] for j in range(3)}
    tables = np.random.default_rng(1).normal(size=(60, 100, 3))
    sources = [Resample(X, y, table, table.sum(axis=1)) for table in tables]
    assert sum("clearly" in said(compare(rules, source, **FEW)) for source in sources) <= 6


def own_draws(n, rng):
    return RNG.normal(size=(n, 1))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: compare([Ridge(), Ridge(2)], Resample(X, y)), "dictionary that names each rule"),
        (lambda: compare({"one": Ridge()}, Resample(X, y)), "at least two"),
        (lambda: compare(RIDGES, Population(own_draws, np.ravel, 1, n=9), **FEW), "rng that it is given"),
        (lambda: bias_variance(Ridge(), Resample(X, y)).by_group(3), "no column 3"),
        (lambda: compare(RIDGES, X), "source must be"),
        (lambda: compare(RIDGES | {"class": Ridge}, Resample(X, y)), "at fault is 'class'"),
        (
            lambda: compare(RIDGES | {"tree": DecisionTreeClassifier()}, Resample(X, y > 0)),
            "'tree' is a class",
        ),
        (lambda: compare(RIDGES, Resample(X, y > 0), loss="brier"), "no predict_proba"),
        (lambda: compare(RIDGES, Resample(X, y)).differences("wek"), "The rules are"),
        (lambda: bias_variance(Ridge(), Resample(X, y)).by_group([1, 2]), "each of the 20 test points"),
        (lambda: bias_variance(Ridge(), Resample(X, y)).by_group("age"), "No column is named"),
        (lambda: bias_variance(Ridge(), Resample(X, y)).by_group(X), "flat list"),
    ],
)
def test_slips_are_named(call, message):
    with pytest.raises((ValueError, TypeError, KeyError), match=message):
        call()

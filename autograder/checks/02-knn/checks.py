"""Hidden checks for 02-knn."""

import numpy as np

import bvcore
from autograder.judge import exercise, plausible, with_whole_numbers

# Wide enough for float32 arithmetic.
CLOSE = {"rtol": 1e-4, "atol": 1e-4}
WITHIN_ONE_SD = 0.682689


def draw_from(student, n, beta, noise_var, rng):
    return student.returns([(n, len(beta) - 1), (n,)], n, np.array(beta), noise_var, rng)


def looks_normal(z):
    """Tell standard normal values from others of the same mean and variance, by their shape."""
    se = np.sqrt(WITHIN_ONE_SD * (1 - WITHIN_ONE_SD) / z.size)
    return plausible(np.mean(np.abs(z) < 1), WITHIN_ONE_SD, se)


@exercise("draw_linear", points=1, on="the distribution of the features")
def test_features_are_standard_normal(student, rng):
    n, beta, seed = 1500, [4.0, -1.5, 0.5, 2.5], rng.integers(2**32)
    X, _ = draw_from(student, n, beta, 6.0, rng)
    se = 1 / np.sqrt(n)
    standard = plausible(X.mean(axis=0), 0, se) and plausible(X.var(), 1, np.sqrt(2 / X.size))
    student.require(standard and looks_normal(X), mistake="features_not_standard_normal")
    student.require(np.abs(X.mean(axis=0)).max() > 1e-7, mistake="features_standardised")
    student.require(plausible((X.T @ X / n)[np.triu_indices(3, 1)], 0, se), mistake="features_repeated")
    student.require(plausible(np.mean(X[1:] * X[:-1], axis=0), 0, se), "The rows of X are not independent.")

    generator = np.random.default_rng(seed)
    first, second = (np.column_stack(draw_from(student, 5, beta, 6.0, generator)) for _ in range(2))
    again = np.column_stack(draw_from(student, 5, beta, 6.0, np.random.default_rng(seed)))
    student.require(np.array_equal(first, again), mistake="ignores_rng")
    student.require(not np.allclose(first[:, :-1], second[:, :-1]), mistake="sets_its_own_seed")


@exercise("draw_linear", points=1, on="worlds with very little noise, and float or integer coefficients")
def test_outcomes_follow_the_truth(student, rng):
    for n, beta in [(23, [7.0, -3.0, 0.5, 2.0, 5.0]), (17, [-4.0, 2.5]), (19, [3, -2, 5])]:
        X, y = draw_from(student, n, beta, 1e-6, rng)
        student.require(np.any(y % 1), mistake="outcomes_stored_as_integers")
        slopes_only = X @ beta[1:]
        student.require(not np.allclose(y, slopes_only, atol=0.02), mistake="no_intercept")
        student.require(np.allclose(y, beta[0] + slopes_only, atol=0.02), mistake="intercept_last")
        student.require(np.ptp(X, axis=0).all(), mistake="features_not_standard_normal")


@exercise("draw_linear", points=1, on="the distribution of the noise")
def test_noise_has_the_given_variance(student, rng):
    n, beta, noise_var = 3000, [3.0, -2.0, 0.5], 30.0
    X, y = draw_from(student, n, beta, noise_var, rng)
    # Wrong coefficients belong to the check above, so the noise is what a fitted plane leaves.
    design = np.column_stack([np.ones(n), X])
    z = (y - design @ np.linalg.lstsq(design, y)[0]) / np.sqrt(noise_var)
    se = 1 / np.sqrt(n)
    student.require(z.std() > 1e-4, mistake="one_noise_value")
    student.require(not plausible(z.var() / noise_var, 1, np.sqrt(2) * se), mistake="variance_as_sd")
    student.require(plausible(z.var(), 1, np.sqrt(2) * se), mistake="noise_var_ignored")
    student.require(looks_normal(z), "The noise has the right variance, but it is not normal.")
    student.require(plausible(np.mean(z[1:] * z[:-1]), 0, se), "The noise values are not independent.")


def training_set(rng, n, scales):
    return (rng.normal(size=(n, len(scales))) + 1.5) * scales, rng.normal(4, 6, n)


def without_ties(points, X, ks):
    """Mark the points whose k-th and next neighbours are clearly apart, so that no tie rule matters."""
    distances = np.sort(np.linalg.norm(points[:, None] - X, axis=2))
    return np.diff(distances, append=np.inf)[:, np.asarray(ks) - 1].min(axis=1) > 1e-3


def queries(rng, X, ks, count):
    points = rng.normal(X.mean(axis=0), X.std(axis=0), (3 * count + 20, X.shape[1]))
    return points[without_ties(points, X, ks)][:count]


def queries_to_round(rng, X, ks, count):
    """Query points that stay free of ties when they, X or both are rounded."""
    points = queries(rng, X, ks, 6 * count)
    clear = [without_ties(*rounded, ks) for rounded in with_whole_numbers(points, X)]
    return points[np.all(clear, axis=0)][:count]


@exercise(
    "knn_predict",
    points=2,
    on="several features of unequal scale, as floats and as integers",
    numpy_only=True,
)
def test_knn_with_several_features(student, rng):
    X, y = training_set(rng, 37, [1.0, 3.0, 0.6, 2.0])
    # Outcomes repeat, since a vote among outcomes that all differ looks like taking the nearest.
    y = rng.permutation(np.resize(y[:9], len(y)))
    student.agrees_with(bvcore.knn_predict, X, y, queries(rng, X, [6], 19), 6, **CLOSE)
    X, y = training_set(rng, 31, [2.0, 3.0, 1.5])
    for args in with_whole_numbers(X, y, queries_to_round(rng, X, [7], 24), 7):
        student.agrees_with(bvcore.knn_predict, *args, **CLOSE)


@exercise("knn_predict", points=1, on="one feature, with few or many query points")
def test_knn_with_one_feature(student, rng):
    X, y = training_set(rng, 11, [4.0])
    for count, k in [(14, 3), (1, 4)]:
        student.agrees_with(bvcore.knn_predict, X, y, queries(rng, X, [k], count), k, **CLOSE)


@exercise("knn_predict", points=1, on="k = 1 and k = n, with training points as the query points")
def test_knn_at_the_extremes(student, rng):
    X, y = training_set(rng, 13, [2.0, 0.7])
    for k in (1, 13):
        student.agrees_with(bvcore.knn_predict, X, y, X[[9, 2, 11, 4, 7]], k, **CLOSE)


def check_curve(student, rng, n, scales, ks, count):
    X, y = training_set(rng, n, scales)
    X_test = queries(rng, X, ks, count)
    y_test = rng.normal(7, 5, len(X_test))
    student.agrees_with(bvcore.rmse_curve, X, y, X_test, y_test, np.array(ks), **CLOSE)


@exercise("rmse_curve", points=2, on="training and test sets of different sizes")
def test_rmse_curve(student, rng):
    check_curve(student, rng, 29, [1.0, 2.5, 0.6], [1, 4, 9, 20], 12)


@exercise(
    "rmse_curve", points=1, on="values of k that are not in increasing order, with float and integer data"
)
def test_rmse_curve_keeps_the_order(student, rng):
    check_curve(student, rng, 14, [3.0, 1.0], [7, 2, 11], 17)
    X, y = training_set(rng, 12, [9.0, 6.0])
    X_test = queries_to_round(rng, X, [3], 5)
    for args in with_whole_numbers(X, y, X_test, rng.normal(7, 5, len(X_test)), np.array([3])):
        student.agrees_with(bvcore.rmse_curve, *args, **CLOSE)


@exercise("best_k", points=1, on="curves with more than one dip")
def test_best_k(student, rng):
    for errors in ([9.0, 6.0, 7.0, 5.0, 4.0, 8.0], [7.0, 8.0, 3.0, 6.0, 4.0, 9.0]):
        ks = 7 + np.cumsum(rng.integers(3, 9, 6))
        student.agrees_with(bvcore.best_k, ks, errors + rng.uniform(0.1, 0.9, 6))


@exercise(
    "best_k",
    points=1,
    on="unsorted values of k, with the best one first or last, and float or integer errors",
)
def test_best_k_at_either_end(student, rng):
    ks = np.array([40, 90, 10, 70, 20]) + rng.integers(1, 9, 5)
    errors = np.array([200.0, 500.0, 300.0, 600.0, 400.0]) + rng.uniform(1, 9, 5)
    student.agrees_with(bvcore.best_k, ks, errors)
    student.agrees_with(bvcore.best_k, ks[::-1], errors[::-1] / 1000)
    student.agrees_with(bvcore.best_k, ks[::-1], errors[::-1].astype(int))


class Sampler:
    """Draws training sets and keeps them. A copy draws the same ones, so known mistakes can be compared."""

    def __init__(self, rng, p, dtype):
        self.dtype = dtype
        self.rng, self.p, self.drawn = np.random.default_rng(rng.integers(2**32)), p, []

    def __call__(self):
        X, y = self.rng.normal(2, 1, (7, self.p)), self.rng.normal(10 * len(self.drawn), 3, 7)
        self.drawn.append((X, y.astype(self.dtype)))
        return self.drawn[-1]

    def __repr__(self):
        return "a function that draws training sets"


def check_simulation(student, rng, universes, points, p, dtype=float):
    """Accept any order of drawing and fitting, so long as each row comes from a draw of its own."""
    X_new, draw = rng.normal(0, 2, (points, p)).astype(dtype), Sampler(rng, p, dtype)
    drawn, seen = draw.drawn, []

    def predict(X, y, X_new):
        return np.mean(y) + np.asarray(X_new) @ np.mean(X, axis=0)

    def learner(X, y, X_new):
        seen.append((X, y, X_new))
        return predict(X, y, X_new)

    def among(array, others):
        return any(np.shape(array) == other.shape and np.allclose(array, other, **CLOSE) for other in others)

    table = student.returns((universes, points), draw, learner, X_new, universes)
    if len(drawn) < universes:
        resampled = len(drawn) == 1 and not all(among(y, [drawn[0][1]]) for _, y, _ in seen)
        student.require(False, mistake="bootstraps_one_set" if resampled else "draws_once")
    student.require(seen, "The learner is never called. Each row should hold its predictions.")
    fits = np.array([predict(X, y, X_new) for X, y in drawn])
    matches = np.isclose(table[:, None], fits, **CLOSE).all(axis=2)
    if not matches.any(axis=1).all():
        X, y, asked = seen[-1]
        student.require(among(X, [X for X, y_drawn in drawn if among(y, [y_drawn])]), mistake="mixes_draws")
        student.require(all(among(row, X_new) for row in asked), mistake="moves_the_query_points")
        student.require(False, mistake="stores_integers")
    student.require(matches.any(axis=0).sum() == universes, mistake="reuses_one_row")


@exercise("simulate", points=2, on="more universes than query points")
def test_simulate(student, rng):
    check_simulation(student, rng, universes=5, points=3, p=2)


@exercise(
    "simulate", points=1, on="fewer universes than query points, a single query point, and integer data"
)
def test_simulate_other_shapes(student, rng):
    check_simulation(student, rng, universes=2, points=4, p=3)
    check_simulation(student, rng, universes=3, points=1, p=2)
    check_simulation(student, rng, universes=2, points=5, p=2, dtype=int)


def scattered(rng, universes, bias, sd):
    """(predictions, truth) with exactly this bias and this standard deviation at each point."""
    truth = rng.uniform(1, 2, len(bias)) + 3 * np.arange(len(bias))
    z = rng.exponential(size=(universes, len(bias)))
    return truth + bias + (z - z.mean(axis=0)) / z.std(axis=0) * sd, truth


def uneven(rng, *sizes):
    return np.array(sizes) * rng.uniform(0.9, 1.1, len(sizes))


def bias_only(rng):
    return scattered(rng, 4, bias=uneven(rng, 3, -2, 0.5), sd=0)


def variance_only(rng):
    return scattered(rng, 5, bias=np.zeros(7), sd=uneven(rng, 2, 0.5, 3, 1.5, 4, 2.5, 6))


def bias_and_variance(rng):
    return scattered(rng, 7, bias=uneven(rng, -4, 1.5, 3, -2, 6), sd=uneven(rng, 3, 0.5, 2, 5, 1.5))


@exercise("pointwise_terms", points=1, on="universes that all agree")
def test_pointwise_bias(student, rng):
    student.agrees_with(bvcore.pointwise_terms, *bias_only(rng), **CLOSE)


@exercise("pointwise_terms", points=1, on="universes that are right on average")
def test_pointwise_variance(student, rng):
    student.agrees_with(bvcore.pointwise_terms, *variance_only(rng), **CLOSE)


@exercise(
    "pointwise_terms",
    points=1,
    on="scattered predictions with biases of both signs, as floats and as integers",
)
def test_pointwise_terms(student, rng):
    student.agrees_with(bvcore.pointwise_terms, *bias_and_variance(rng), **CLOSE)
    for args in with_whole_numbers(*bias_and_variance(rng)):
        student.agrees_with(bvcore.pointwise_terms, *args, **CLOSE)


@exercise("decompose", points=1, on="universes that all agree")
def test_decompose_bias(student, rng):
    student.agrees_with(bvcore.decompose, *bias_only(rng), rng.uniform(2, 3), **CLOSE)


@exercise("decompose", points=1, on="universes that are right on average")
def test_decompose_variance(student, rng):
    student.agrees_with(bvcore.decompose, *variance_only(rng), rng.uniform(0.3, 0.6), **CLOSE)


@exercise(
    "decompose", points=1, on="scattered predictions with biases of both signs, as floats and as integers"
)
def test_decompose(student, rng):
    student.agrees_with(bvcore.decompose, *bias_and_variance(rng), rng.uniform(6, 8), **CLOSE)
    for args in with_whole_numbers(*bias_and_variance(rng), rng.uniform(6, 8)):
        student.agrees_with(bvcore.decompose, *args, **CLOSE)


@exercise("middle_term", points=1)
def test_middle_term(student):
    student.answers("c")


@exercise("cost_of_a_guess", points=1)
def test_cost_of_a_guess(student):
    student.answers(14, atol=0.005)


@exercise("constant_rule_bias", points=1)
def test_constant_rule_bias(student):
    student.answers(8, atol=0.005)


@exercise("interpolating_rule_mse", points=1)
def test_interpolating_rule_mse(student):
    student.answers(6, atol=0.005)


@exercise("more_universes", points=1)
def test_more_universes(student):
    student.answers("b")

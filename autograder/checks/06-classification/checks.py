"""Hidden checks for 06-classification."""

import numpy as np

import bvcore
from autograder.judge import exercise, with_whole_numbers

# Wide enough for float32 arithmetic.
CLOSE = {"rtol": 1e-4, "atol": 1e-5}


def votes(rng, universes, ones):
    """Labels with this many ones in each column. The first and last universes often miss the majority."""
    table = (np.arange(universes)[:, None] < ones).astype(int)
    table[1:-1] = rng.permuted(table[1:-1], axis=0)
    return table


@exercise("main_prediction", points=2, on="an odd number of universes, with some close votes")
def test_majority(student, rng):
    predictions = votes(rng, 41, rng.permutation([0, 1, 9, 19, 20, 21, 22, 30, 41]))
    student.agrees_with(bvcore.main_prediction, predictions)


@exercise("main_prediction", points=1, on="an even number of universes, with some ties")
def test_tie_gives_zero(student, rng):
    predictions = votes(rng, 6, rng.permutation([0, 1, 2, 3, 3, 3, 3, 4, 4, 5, 6]))
    student.agrees_with(bvcore.main_prediction, predictions)


def check_terms(student, rng, universes, ones, p_one):
    order = rng.permutation(len(ones))
    predictions = votes(rng, universes, np.array(ones)[order])
    student.agrees_with(bvcore.zero_one_terms, predictions, np.array(p_one)[order], **CLOSE)


def near(rng, *values):
    return values + rng.uniform(-0.01, 0.01, len(values))


@exercise("zero_one_terms", points=1, on="universes that all agree")
def test_terms_without_variance(student, rng):
    check_terms(student, rng, 3, [3, 3, 0, 0, 3], near(rng, 0.8, 0.35, 0.6, 0.1, 0.95))


@exercise("zero_one_terms", points=1, on="outcomes that are certain, with float and integer probabilities")
def test_terms_without_noise(student, rng):
    check_terms(student, rng, 7, [6, 4, 2, 1, 3], [1.0, 0.0, 1.0, 0.0, 1.0])
    check_terms(student, rng, 7, [6, 4, 2, 1, 3], [1, 0, 1, 0, 1])


@exercise("zero_one_terms", points=3, on="split votes and uncertain outcomes")
def test_terms(student, rng):
    p_one = near(rng, 0.9, 0.48, 0.52, 0.2, 0.7, 0.3, 0.52, 0.48)
    check_terms(student, rng, 21, [17, 11, 10, 3, 6, 19, 14, 8], p_one)


@exercise("zero_one_terms", points=1, on="tied votes, and probabilities of exactly 0.5")
def test_terms_with_ties(student, rng):
    check_terms(student, rng, 8, [4, 4, 4, 7, 2], [*near(rng, 0.85, 0.25), 0.5, 0.5, 0.5])


def check_loss(student, rng, bias):
    noise, variance = rng.uniform(0.05, 0.2, len(bias)), rng.uniform(0.25, 0.45, len(bias))
    noise[::2], variance[::2] = variance[::2].copy(), noise[::2].copy()
    student.agrees_with(bvcore.expected_zero_one, noise, np.array(bias, dtype=float), variance, **CLOSE)


@exercise("expected_zero_one", points=1, on="unbiased points")
def test_loss_where_unbiased(student, rng):
    check_loss(student, rng, [0, 0, 0, 0])


@exercise("expected_zero_one", points=1, on="biased points")
def test_loss_where_biased(student, rng):
    check_loss(student, rng, [1, 1, 1, 1, 1])


@exercise(
    "expected_zero_one", points=2, on="a mixture of biased and unbiased points, as floats and as integers"
)
def test_loss(student, rng):
    check_loss(student, rng, [1, 0, 0, 1, 1, 0, 1])
    noise, variance = rng.uniform(0.05, 0.45, (2, 4))
    for args in with_whole_numbers(noise, np.array([0.0, 1.0, 1.0, 0.0]), variance):
        student.agrees_with(bvcore.expected_zero_one, *args, **CLOSE)


def smoother(X, y, X_new):
    """A weighted mean: it feels every row, repeat and pairing, but not the order of the rows."""
    weights = 1 / (1 + np.sum((np.asarray(X_new)[:, None] - np.asarray(X)) ** 2, axis=2))
    return weights @ np.asarray(y) / weights.sum(axis=1)


def check_bag(student, rng, n, p, points, samples):
    X, y, X_new = rng.normal(2, 1, (n, p)), rng.normal(5, 8, n), rng.normal(2, 1, (points, p))
    samples[:, 0] = samples[:, -1]
    student.agrees_with(bvcore.bagged_predict, X, y, X_new, smoother, samples, **CLOSE)


@exercise("bagged_predict", points=3, on="bootstrap samples of a training set with several features")
def test_bagging(student, rng):
    check_bag(student, rng, n=11, p=3, points=4, samples=rng.integers(11, size=(5, 11)))


@exercise("bagged_predict", points=1, on="samples smaller than the training set, with float and integer data")
def test_bagging_small_samples(student, rng):
    check_bag(student, rng, n=13, p=1, points=7, samples=rng.integers(13, size=(3, 6)))
    X, y, X_new = rng.normal(2, 2, (6, 2)), rng.normal(5, 8, 6), rng.normal(2, 2, (3, 2))
    for args in with_whole_numbers(X, y, X_new, smoother, rng.integers(6, size=(2, 4))):
        student.agrees_with(bvcore.bagged_predict, *args, **CLOSE)


@exercise("bagged_predict", points=1, on="a learner that predicts labels")
def test_bagging_labels(student, rng):
    def label(X, y, X_new):
        return (smoother(X, y, X_new) > 0.5).astype(int)

    # Rows far apart, so that a query point takes the label of the nearest row in the sample.
    X = np.array([[0.0], [10.0], [40.0], [90.0]]) + rng.uniform(1, 2)
    samples = np.array([[0, 0, 2, 3], [1, 3, 3, 1], [2, 0, 1, 2], [3, 0, 0, 0], [1, 2, 1, 1]])
    y = np.array([1, 0, 1, 0])
    student.agrees_with(bvcore.bagged_predict, X, y, X[:3] + 0.5, label, samples, **CLOSE)


@exercise("ensemble_variance", points=2, on="partly correlated predictions")
def test_ensemble_variance(student, rng):
    student.agrees_with(bvcore.ensemble_variance, rng.uniform(3, 5), rng.uniform(0.2, 0.4), 7, **CLOSE)
    student.agrees_with(bvcore.ensemble_variance, rng.uniform(0.3, 0.6), rng.uniform(0.6, 0.8), 30, **CLOSE)


@exercise("ensemble_variance", points=1, on="correlations of 0 and 1, and an ensemble of one")
def test_ensemble_variance_at_the_extremes(student, rng):
    for rho, size in [(0.0, 5), (1.0, 12), (0.4, 1)]:
        student.agrees_with(bvcore.ensemble_variance, rng.uniform(2, 3), rho, size, **CLOSE)


@exercise("matching_the_odds", points=1)
def test_matching_the_odds(student):
    student.answers(0.42, atol=0.002)


@exercise("biased_case", points=1)
def test_biased_case(student):
    student.answers("d")


@exercise("three_labels", points=1)
def test_three_labels(student):
    student.answers("a")


@exercise("bagging_a_mean", points=1)
def test_bagging_a_mean(student):
    student.answers("c")


@exercise("trees_needed", points=1)
def test_trees_needed(student):
    student.answers(10, atol=0.005)

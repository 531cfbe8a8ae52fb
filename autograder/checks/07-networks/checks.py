"""Hidden checks for 07-networks."""

import numpy as np

import bvcore
from autograder.judge import exercise, with_whole_numbers

# Wide enough for float32 arithmetic.
CLOSE = {"rtol": 1e-4, "atol": 1e-4}


def layer(rng, n, p, m):
    """Inputs, weights and offsets, with units that are on and units that are off."""
    X, W = rng.normal(0.5, 2, (n, p)), rng.normal(0, 2, (p, m))
    return X, W, rng.uniform(1, 3, m) * np.resize([1, -1], m)


@exercise("relu_features", points=2, on="more units than inputs, as floats and as integers")
def test_relu_features(student, rng):
    student.agrees_with(bvcore.relu_features, *layer(rng, 9, 3, 7), **CLOSE)
    for args in with_whole_numbers(*layer(rng, 6, 2, 5)):
        student.agrees_with(bvcore.relu_features, *args, **CLOSE)


@exercise("relu_features", points=1, on="as many units as inputs, and a single row")
def test_relu_features_other_shapes(student, rng):
    student.agrees_with(bvcore.relu_features, *layer(rng, 6, 6, 6), **CLOSE)
    student.agrees_with(bvcore.relu_features, *layer(rng, 1, 4, 23), **CLOSE)


def crossed(rng, D, S, M, data, seed, both):
    """A table with parts of about these sizes, around a different level at each point."""
    parts = [data * rng.normal(size=(D, 1, M)), seed * rng.normal(size=(1, S, M))]
    return rng.uniform(2, 20, M) + sum(parts) + both * rng.exponential(size=(D, S, M))


@exercise("variance_sources", points=1, on="one query point, with nothing due to the two in combination")
def test_sources_that_add(student, rng):
    student.agrees_with(bvcore.variance_sources, crossed(rng, 7, 4, 1, 3, 1.5, 0), **CLOSE)


@exercise("variance_sources", points=2, on="several query points, with all three sources")
def test_all_three_sources(student, rng):
    student.agrees_with(bvcore.variance_sources, crossed(rng, 5, 3, 7, 3, 1.5, 2), **CLOSE)


@exercise("variance_sources", points=2, on="more seeds than training sets, a single seed, and integers")
def test_sources_of_other_shapes(student, rng):
    for args in with_whole_numbers(crossed(rng, 3, 7, 4, 1, 3, 2)):
        student.agrees_with(bvcore.variance_sources, *args, **CLOSE)
    student.agrees_with(bvcore.variance_sources, crossed(rng, 4, 1, 3, 2, 1, 1), **CLOSE)


@exercise("averaged_variance", points=1, on="networks with nothing due to data and seed in combination")
def test_averaging_without_both(student, rng):
    student.agrees_with(bvcore.averaged_variance, rng.uniform(1, 2), rng.uniform(3, 5), 0.0, 7, **CLOSE)


@exercise("averaged_variance", points=2, on="all three sources, and ensembles from one network to many")
def test_averaging(student, rng):
    for size in (5, 1, 60):
        sources = rng.uniform([1, 3, 6], [2, 5, 9]).tolist()
        student.agrees_with(bvcore.averaged_variance, *sources, size, **CLOSE)
    student.agrees_with(bvcore.averaged_variance, 2, 3, 8, 3, **CLOSE)


def problem(rng, n, p):
    """Uncentred features of unequal scale, outcomes, and a rate at which descent converges."""
    X = rng.normal(0.5, 1, (n, p)) * np.linspace(2, 4, p)
    return X, rng.normal(8, 12, n), float(rng.uniform(0.5, 0.8) * n / np.linalg.norm(X, 2) ** 2)


@exercise("gd_path", points=2, on="more rows than features")
def test_gd_path(student, rng):
    student.agrees_with(bvcore.gd_path, *problem(rng, 11, 3), 6, **CLOSE)


@exercise("gd_path", points=1, on="more features than rows, with many steps or none")
def test_gd_path_when_wide(student, rng):
    for steps in (40, 0):
        student.agrees_with(bvcore.gd_path, *problem(rng, 4, 7), steps, **CLOSE)


@exercise("gd_path", points=1, on="integer features and outcomes")
def test_gd_path_with_integers(student, rng):
    for args in with_whole_numbers(*problem(rng, 7, 4), 5):
        student.agrees_with(bvcore.gd_path, *args, **CLOSE)


@exercise("stopping_terms", points=1, on="a world without noise")
def test_stopping_bias(student, rng):
    X, truth, rate = problem(rng, 6, 9)
    student.agrees_with(bvcore.stopping_terms, X, truth, 0.0, rate, 3, **CLOSE)


@exercise("stopping_terms", points=1, on="a truth of zero")
def test_stopping_variance(student, rng):
    X, _, rate = problem(rng, 5, 8)
    student.agrees_with(bvcore.stopping_terms, X, np.zeros(5), rng.uniform(5, 8), rate, 4, **CLOSE)


@exercise("stopping_terms", points=2, on="more features than rows, from no steps to many")
def test_stopping_when_wide(student, rng):
    X, truth, rate = problem(rng, 7, 10)
    for steps in (5, 0, 60):
        student.agrees_with(bvcore.stopping_terms, X, truth, rng.uniform(2, 4), rate, steps, **CLOSE)


@exercise(
    "stopping_terms",
    points=2,
    on="few features and a truth that is not linear in them, as floats and as integers",
)
def test_stopping_when_narrow(student, rng):
    X, truth, rate = problem(rng, 9, 3)
    student.agrees_with(bvcore.stopping_terms, X, truth, rng.uniform(2, 4), rate, 7, **CLOSE)
    for args in with_whole_numbers(X, truth, 5, rate, 2):
        student.agrees_with(bvcore.stopping_terms, *args, **CLOSE)


@exercise("worst_width", points=1)
def test_worst_width(student):
    student.answers(300, atol=0.5)


@exercise("fixed_seed", points=1)
def test_fixed_seed(student):
    student.answers("d")


@exercise("networks_needed", points=1)
def test_networks_needed(student):
    student.answers(12)


@exercise("why_shortest", points=1)
def test_why_shortest(student):
    student.answers("b")


@exercise("largest_rate", points=1)
def test_largest_rate(student):
    student.answers(0.4, atol=0.005)

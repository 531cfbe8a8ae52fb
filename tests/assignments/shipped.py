"""The assignments that come with the kit, read without the engine."""

import ast
import hashlib
import runpy
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from autograder.judge.bank import load_bank
from autograder.judge.student import Student
from autograder.sandbox.shared.uses import Uses
from autograder.store.course import Course

COURSE = Course(Path(__file__).parents[2])
# Instructors build on these ids, names and argument orders.
FUNCTIONS = {
    "01-sample-mean": """sample_means(population, n, universes, rng); bias(predictions, mu);
        variance(predictions); average_mse(predictions, population); mean_terms(sigma, n);
        constant_terms(c, mu, sigma); break_even_n(c, mu, sigma); best_shrinkage(c, mu, sigma, n)""",
    "02-knn": """draw_linear(n, beta, noise_var, rng); knn_predict(X, y, X_new, k);
        rmse_curve(X, y, X_test, y_test, ks); best_k(ks, errors); simulate(draw, learner, X_new, universes);
        pointwise_terms(predictions, truth); decompose(predictions, truth, noise_var)""",
    "03-gauss-markov": """ols_fit(X, y); ols_weights(X, x); linear_terms(c, X, x, beta, noise_var);
        unbiased_rival(X, x, rng); ols_variance(X, X_new, noise_var); subset_bias(X, X_new, beta, kept);
        ridge_terms(X, X_new, beta, noise_var, lam)""",
    "04-regularization": """expected_loss(guess, values, probabilities); gaussian_basis(x, centres, width);
        ridge_fit(Phi, t, lam); ridge_sweep(Phis, ts, Phi_new, truth, lams);
        corrected_bias2(predictions, truth); cv_error(Phi, t, lam, folds);
        penalty_curve(X, y, X_test, y_test, lams, penalty)""",
    "05-double-descent": """draw_noisy_copies(n, p, tau, rng); best_prediction(X, tau);
        irreducible_error(p, tau); min_norm_fit(X, y); lasso_fit(X, y, lam); rule_mse(intercept, w, tau);
        descent_curve(X, y, ps, tau, fit); descent_terms(weights, tau)""",
    "06-classification": """main_prediction(predictions); zero_one_terms(predictions, p_one);
        expected_zero_one(noise, bias, variance); bagged_predict(X, y, X_new, learner, samples);
        ensemble_variance(variance, rho, size)""",
    "07-networks": """relu_features(X, W, b); variance_sources(predictions);
        averaged_variance(data, seed, both, size); gd_path(X, y, rate, steps);
        stopping_terms(X, truth, noise_var, rate, steps)""",
    "08-diagnosis": """error_curves(learner, X, y, sizes, orders);
        plot_curves(sizes, training, validation, baseline, title);
        bootstrap_variance(learner, X, y, X_new, samples); honest_error(X, y, players, keep);
        choose_remedy(evidence); remedy_gains(trials)""",
}
each_assignment = pytest.mark.parametrize("name", FUNCTIONS)
master = cache(COURSE.assignment)


def definitions(name):
    return {exercise: ast.parse(code).body[0] for exercise, code in master(name).solutions.items()}


def functions(name):
    """The exercises that are functions, and not concept questions."""
    nodes = definitions(name).items()
    return [exercise for exercise, node in nodes if isinstance(node, ast.FunctionDef) and node.args.args]


def student_with(answer):
    """A check's handle on a function or class of this process."""
    uses = Uses()
    return Student(lambda *args, **kwargs: uses.apply(answer, args, kwargs))


@cache
def bank(name):
    return load_bank(COURSE.checks(name) / "bank.py")[0]


@cache
def _checks(name):
    found = runpy.run_path(str(COURSE.checks(name) / "checks.py"))
    return [(test.pytestmark[0].kwargs, test) for label, test in found.items() if label.startswith("test_")]


def checks(name, exercise):
    """Each check's marker arguments and function."""
    return [(mark, test) for mark, test in _checks(name) if mark["name"] == exercise]


def generator(*labels):
    return np.random.default_rng(int.from_bytes(hashlib.sha256(repr(labels).encode()).digest()))

"""Log loss is scikit-learn's, whatever the type of the probabilities."""

import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import log_loss
from sklearn.naive_bayes import GaussianNB

from bvcore import Resample, bias_variance

pytestmark = pytest.mark.filterwarnings("ignore:.*(sum to one|collinear)")
X, y = load_digits(return_X_y=True)
SAMPLES = np.random.default_rng(0).integers(300, size=(3, 300))


@pytest.mark.parametrize("kind", [np.float32, np.float64])
@pytest.mark.parametrize("rule", [LinearDiscriminantAnalysis(), GaussianNB()])
def test_log_loss_is_that_of_scikit_learn(rule, kind):
    table = X.astype(kind)
    found = bias_variance(rule, Resample(table, y, table[900:], y[900:], samples=SAMPLES), loss="log")
    losses = [log_loss(y[900:], rule.fit(table[s], y[s]).predict_proba(table[900:])) for s in SAMPLES]
    assert found.total == pytest.approx(np.mean(losses), rel=1e-3)


@pytest.mark.parametrize("kind", [np.float16, np.float32, np.float64])
def test_a_probability_of_zero_costs_what_its_type_can_hold(kind):
    source = Resample(X, y > 4, X[:2], [True, True])
    found = bias_variance(lambda *_: np.zeros(2, kind), source, loss="log", universes=3)
    assert found.total == pytest.approx(-np.log(float(np.finfo(kind).eps)), rel=1e-3)


@pytest.mark.parametrize("row", [[0.2, 0.2], [1.5, -0.5], [np.nan, 1], [np.inf, 0]])
def test_scores_in_single_precision_do_not_pass_for_probabilities(row):
    with pytest.raises(ValueError, match="between 0 and 1"):
        bias_variance(lambda *_: np.float32([row] * 3), Resample(X, y > 4, X[:3], y[:3] > 4), loss="log")

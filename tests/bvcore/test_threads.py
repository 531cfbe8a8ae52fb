"""Worker threads share numpy's global generator, which bvcore seeds for each fit and then puts back."""

import threading

import numpy as np
from sklearn.linear_model import Ridge

from bvcore import Resample, bias_variance, engine


def test_fits_that_a_shortcut_declines_leave_the_global_generator_as_it_was(monkeypatch):
    rng = np.random.default_rng(0)
    # A few resamples miss every 1 of the last column, and so have no unique solution.
    X, y = np.column_stack([rng.normal(size=60), np.arange(60) < 3]), rng.normal(size=60)
    threads, fit = set(), Ridge.fit
    monkeypatch.setattr(Ridge, "fit", lambda *data: threads.add(threading.current_thread()) or fit(*data))
    monkeypatch.setattr(engine, "BATCH_FLOATS", 8000)
    before = np.random.get_state()[1].copy()
    bias_variance(
        Ridge(0, solver="svd"), Resample(X, y, X[:9], y[:9]), universes=600, n_jobs=2, random_state=0
    )
    assert threads == {threading.current_thread()}
    assert np.array_equal(np.random.get_state()[1], before)

"""Run a rule through batches of universes, in order, on any number of workers."""

from collections.abc import Callable, Iterator
from math import ceil

import numpy as np
from joblib import effective_n_jobs
from sklearn.utils.parallel import Parallel, delayed

from bvcore._types import Array
from bvcore.batch import Batch, Experiment
from bvcore.rules import Rule
from bvcore.shortcuts import Shortcut, find_shortcut

BATCH_FLOATS = 2**20
# Enough tasks to keep many workers busy, and few enough that sending them costs little.
TASKS = 32
MAX_FITS_PER_TASK = 100


def predict_universes(
    rule: Rule, experiment: Experiment, universes: int, rng: np.random.Generator, n_jobs: int | None
) -> Iterator[Array]:
    """Yield (B, K, M) predictions until every universe is done.

    All drawing happens here, in order, and no batch size depends on `n_jobs`: so neither does the result.
    """
    values, classes = len(rule.values), experiment.classes
    floats = experiment.floats_per_universe + values * experiment.X_test.shape[0]
    largest = max(1, BATCH_FLOATS // floats)
    small = max(1, min(largest, ceil(universes / TASKS), MAX_FITS_PER_TASK // values))
    remaining = universes

    def batches(size: int) -> Iterator[tuple[Batch, Array]]:
        nonlocal remaining
        while remaining:
            batch = experiment.draw(min(size, remaining))
            remaining -= len(batch)
            yield batch, rng.integers(2**30, size=len(batch))

    def run(
        task: Callable[..., Array], arguments: Iterator[tuple], prefer: str | None = None
    ) -> Iterator[Array]:
        if effective_n_jobs(n_jobs) == 1:
            return (task(*each) for each in arguments)
        return Parallel(n_jobs, prefer=prefer, return_as="generator")(delayed(task)(*a) for a in arguments)

    shortcut = find_shortcut(rule) if classes is None else None
    if shortcut is not None:
        # One batch shows whether these data suit the shortcut.
        batch, seeds = next(batches(min(largest, ceil(universes / 8)) if shortcut.costly else largest))
        predictions = shortcut.predict(batch, seeds)
        declined = np.isnan(predictions[..., 0]).mean()
        if declined:
            parts = [slice(start, start + small) for start in range(0, len(batch), small)]
            yield from run(_complete, ((rule, batch[p], seeds[p], classes, predictions[p]) for p in parts))
        else:
            yield predictions
        if declined < 0.9 and remaining:
            size = small if shortcut.costly else largest
            quick = not shortcut.costly and declined < 0.1
            yield from run(
                _shorten, ((rule, *b, shortcut) for b in batches(size)), "threads" if quick else None
            )
    if remaining:
        yield from run(_complete, ((rule, *b, classes) for b in batches(small)))


def _shorten(rule: Rule, batch: Batch, seeds: Array, shortcut: Shortcut) -> Array:
    return _complete(rule, batch, seeds, None, shortcut.predict(batch, seeds))


def _complete(
    rule: Rule, batch: Batch, seeds: Array, classes: Array | None, known: Array | None = None
) -> Array:
    """Fit the rule itself wherever `known` has no prediction."""
    if known is None:
        known = np.full((len(batch), len(rule.values), batch.X_test.shape[0]), np.nan)
    missing = np.argwhere(np.isnan(known[..., 0])).tolist()
    predictions = np.array(known) if missing else known  # joblib may hand over a read-only array
    for universe, index in missing:
        predictions[universe, index] = rule.predict(batch, universe, index, int(seeds[universe]), classes)
    return predictions

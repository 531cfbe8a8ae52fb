"""Run a rule through batches of universes, in order, on any number of workers."""

from collections.abc import Callable, Iterator
from math import ceil
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from sklearn.utils.parallel import Parallel, delayed

from bvcore._types import Array
from bvcore.batch import Batch, Experiment
from bvcore.fitting import Fitter
from bvcore.progress import with_progress
from bvcore.shortcuts import Shortcut, find_shortcut
from bvcore.splits import Split

BATCH_FLOATS = 2**20
# Enough tasks to keep many workers busy, and few enough that sending them costs little.
TASKS = 32
MAX_FITS_PER_TASK = 100


def predict_universes(
    fitter: Fitter,
    experiment: Experiment,
    universes: int,
    rng: np.random.Generator,
    n_jobs: int | None,
    progress: bool,
) -> Iterator[Array]:
    """Yield (B, rows, W) predictions until every universe is done.

    All drawing happens here, in order, and no batch size depends on `n_jobs`: so neither does the result.
    """
    batches = _predict(fitter, experiment, universes, rng, n_jobs)
    return with_progress(batches, universes) if progress else batches


def _predict(
    fitter: Fitter, experiment: Experiment, universes: int, rng: np.random.Generator, n_jobs: int | None
) -> Iterator[Array]:
    floats = experiment.floats_per_universe + fitter.split.rows * experiment.truth.size
    largest = max(1, BATCH_FLOATS // floats)
    small = max(1, min(largest, ceil(universes / TASKS), MAX_FITS_PER_TASK // fitter.split.rows))
    remaining = universes

    def batches(size: int) -> Iterator[tuple[Batch, Array]]:
        nonlocal remaining
        while remaining:
            batch = experiment.draw(min(size, remaining))
            remaining -= len(batch)
            yield batch, rng.integers(2**30, size=len(batch))

    def run(task: Callable[..., Any], arguments: Iterator[tuple], prefer: str | None = None) -> Iterator[Any]:
        if effective_n_jobs(n_jobs) == 1:
            return (task(*each) for each in arguments)
        return Parallel(n_jobs, prefer=prefer, return_as="generator")(delayed(task)(*a) for a in arguments)

    shortcut = find_shortcut(fitter.rule, fitter.readout) if type(fitter.split) is Split else None
    if shortcut is not None:
        # One batch shows whether these data suit the shortcut.
        batch, seeds = next(batches(min(largest, ceil(universes / 8)) if shortcut.costly else largest))
        predictions = shortcut.predict(batch)
        declined = np.isnan(predictions[..., 0]).mean()
        if declined:
            parts = [slice(start, start + small) for start in range(0, len(batch), small)]
            yield from run(fitter.complete, ((batch[p], seeds[p], predictions[p]) for p in parts))
        else:
            yield predictions
        if declined < 0.9 and remaining:
            size = small if shortcut.costly else largest
            if shortcut.costly or declined >= 0.1:
                yield from run(_by_shortcut, ((fitter, shortcut, *each) for each in batches(size)))
            else:
                # A fit seeds numpy's global generator, which threads share, so they run only the shortcut.
                found = run(_with_predictions, ((shortcut, *each) for each in batches(size)), "threads")
                yield from (fitter.complete(*each) for each in found)
    if remaining:
        yield from run(fitter.complete, batches(small))


def _by_shortcut(fitter: Fitter, shortcut: Shortcut, batch: Batch, seeds: Array) -> Array:
    return fitter.complete(batch, seeds, shortcut.predict(batch))


def _with_predictions(shortcut: Shortcut, batch: Batch, seeds: Array) -> tuple[Batch, Array, Array]:
    return batch, seeds, shortcut.predict(batch)

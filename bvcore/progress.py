"""A progress bar that appears only once a run has proved to be long."""

from collections.abc import Iterator
from time import monotonic

from bvcore._types import Array

QUIET_SECONDS = 2.0


def with_progress(batches: Iterator[Array], total: int) -> Iterator[Array]:
    """Pass the batches on, and count their universes on standard error or in the notebook."""
    deadline, done = monotonic() + QUIET_SECONDS, 0
    for batch in batches:
        yield batch
        done += len(batch)
        if done < total and monotonic() >= deadline:
            break
    else:
        return

    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    unwatched = not (console.is_terminal or console.is_jupyter)
    with Progress(
        console=console, transient=True, redirect_stdout=False, refresh_per_second=4, disable=unwatched
    ) as bar:
        task = bar.add_task("Fitting", total=total, completed=done)
        for batch in batches:
            yield batch
            bar.advance(task, len(batch))

"""Runs the same jobs on Dask workers. Everything that a job needs travels with it."""

import logging
import threading
from concurrent.futures import CancelledError
from functools import cache
from importlib.metadata import version
from typing import Any

from distributed import Client, KilledWorker, get_worker
from distributed.comm import CommClosedError

from autograder.engine.pool import Engine
from autograder.engine.runner import Runner
from autograder.errors import CourseError, Held
from autograder.model.installation import PYTHON_VERSION, library_versions
from autograder.model.versions import kit_version

# A job waits this long for a cluster that has lost all its workers.
PATIENCE_SECONDS = 120
# Jobs in flight for each worker thread, so that none waits for the network.
_DEPTH = 2
_MOST_NAMED = 5
_starting = threading.Lock()


class Cluster(Runner):
    def __init__(self, address: str) -> None:
        # The worker's own check below refuses what matters, and Dask would only warn.
        logging.getLogger("distributed").setLevel(logging.ERROR)
        self._address = address
        try:
            self._client = Client(address, set_as_default=False, timeout=10)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise CourseError(
                f"No Dask scheduler answered at {address}: {error}. Start one with `dask scheduler`, and "
                "check the address and any TLS settings."
            ) from None
        try:
            self._client.wait_for_workers(1, timeout=30)
            found = self._client.run(versions, on_error="return")
            # Students may import any library, so all workers need the same ones. Where this machine has
            # a library too, its version counts. It may have others, as a laptop or a Hub does.
            first: dict[str, str] = next(
                (theirs for theirs in found.values() if isinstance(theirs, dict)), {}
            )
            self._wanted = {name: versions().get(name, theirs) for name, theirs in first.items()}
            self._wanted |= {name: versions()[name] for name in ("bvkit", "Python")}
            for worker, theirs in found.items():
                _require_same(self._wanted, theirs, worker)
        except BaseException as error:
            self._client.close()
            if isinstance(error, TimeoutError):
                raise CourseError(self._no_workers()) from None
            raise
        super().__init__(_DEPTH * sum(self._client.nthreads().values()))

    def send(self, job: str, /, *args: Any, **kwargs: Any) -> Any:
        try:
            future = self._client.submit(_run, self._wanted, job, _Sealed(args, kwargs), pure=False)
            while True:
                try:
                    succeeded, value = future.result(timeout=PATIENCE_SECONDS)
                    break
                except TimeoutError:
                    if not self._client.nthreads():
                        raise CourseError(self._no_workers()) from None
        except KilledWorker:
            raise Held("Several workers died while grading this submission. Grade again.") from None
        except (CancelledError, CommClosedError, OSError, RuntimeError) as error:
            raise CourseError(
                f"The scheduler at {self._address} was lost: {error}. Run the command again to finish."
            ) from None
        if not succeeded:
            raise value
        return value

    def _stop(self) -> None:
        self._client.close()

    def _no_workers(self) -> str:
        return f"The scheduler has no workers. Start some with `dask worker {self._address}`."


@cache
def versions() -> dict[str, str]:
    """Whatever could make two machines score an answer differently."""
    kit = f"{version('bvkit')} ({kit_version()[:8]})"
    return {"bvkit": kit, "Python": PYTHON_VERSION, **library_versions()}


class _Sealed:
    """Keeps Dask from searching a job's arguments for tasks."""

    def __init__(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self.args, self.kwargs = args, kwargs


def _require_same(ours: dict[str, str], theirs: object, worker: str) -> None:
    if not isinstance(theirs, dict):
        raise CourseError(
            f"The worker {worker} was refused: {theirs!r}. Install this version of bvkit there."
        )
    differences = [
        f"{name} {theirs.get(name, 'absent')} (not {ours.get(name, 'absent')})"
        for name in ours | theirs
        if theirs.get(name) != ours.get(name)
    ]
    if differences:
        more = f", and {len(differences) - _MOST_NAMED} more" if len(differences) > _MOST_NAMED else ""
        raise CourseError(
            f"The worker {worker} was refused: it has {', '.join(differences[:_MOST_NAMED])}{more}. "
            "Students' code could score differently there. Give every worker the same libraries, at this "
            "machine's versions and on its Python, and restart the worker."
        )


def _run(wanted: dict[str, str], job: str, sealed: _Sealed) -> tuple[bool, Any]:
    """On a worker. A failure is returned, so that Dask does not log the submission with it."""
    try:
        # Checked again here, for workers that join during the run.
        _require_same(wanted, versions(), get_worker().address)
        with _starting:
            engine = _engine()
        return True, engine.send(job, *sealed.args, **sealed.kwargs)
    except (CourseError, Held) as error:
        return False, error


@cache
def _engine() -> Engine:
    """Lives as long as the worker, and its processes end when the worker does."""
    return Engine(None, workers=get_worker().state.nthreads)

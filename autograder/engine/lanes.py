"""Decides whose turn it is, so that new work never waits behind slow work.

Every job starts in the first lane. If it proves slow while another waits for its place, it is dropped and
starts afresh in the next lane, which has workers of its own. So no job is ever paused with its clock running,
and the last lane sees each through to its end. People go before batches.
"""

import math
import statistics
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

W = TypeVar("W")


class Lane(NamedTuple):
    # A job is slow here after a few times the seconds that its kind usually takes, within these bounds.
    least_seconds: float
    most_seconds: float
    # How far its processes stand back from the cores, as for `nice`.
    niceness: int


# The middle lane keeps work that merely takes a while from waiting behind endless loops.
LANES = (Lane(0.2, 1, 0), Lane(2, 20, 5), Lane(math.inf, math.inf, 5))
_TIMES_THE_USUAL = 3
# To start again wastes work, so the jobs of a batch allow each other longer.
_LEAST_IN_A_BATCH, _FIRST_IN_A_BATCH = 0.6, 2
_REMEMBERED = 25
_SECONDS_BETWEEN_LOOKS = 0.25


class Unwanted(Exception):
    """Whoever asked for the job no longer needs its result."""


@dataclass(eq=False)
class Ticket(Generic[W]):
    """One job, from its asking to its end."""

    # Jobs of one kind take about as long as each other.
    kind: Hashable
    is_batch: bool = False
    is_wanted: Callable[[], bool] = lambda: True
    is_patient: bool = False
    lane: int = 0
    worker: W | None = None
    # In this try: when it got its worker, and the seconds that its students' code has run or slept.
    began: float = 0
    used: float = 0
    # Once it has been told to give way: the lane in which it will start again.
    next_lane: int | None = None
    is_called: threading.Event = field(default_factory=threading.Event)


class Lanes(Generic[W]):
    def __init__(self, workers: Sequence[Sequence[W]]) -> None:
        """`workers` has those of each of the `LANES`."""
        self._lock = threading.Lock()
        self._idle = [list(each) for each in workers]
        self._waiting: list[list[Ticket[W]]] = [[] for _ in LANES]
        self._running: list[list[Ticket[W]]] = [[] for _ in LANES]
        self._took: dict[Hashable, deque[float]] = defaultdict(lambda: deque(maxlen=_REMEMBERED))

    @property
    def set_aside(self) -> int:
        """How many jobs have proved slow, and have not ended."""
        return sum(map(len, self._waiting[1:] + self._running[1:]))

    @property
    def is_full(self) -> bool:
        return not self._idle[0]

    def enter(self, ticket: Ticket[W]) -> None:
        with self._lock:
            self._waiting[0].append(ticket)
            self._call_next()

    def wait_for_worker(self, ticket: Ticket[W]) -> W:
        while not ticket.is_called.wait(_SECONDS_BETWEEN_LOOKS):
            if not ticket.is_wanted():
                raise Unwanted
        assert ticket.worker is not None
        return ticket.worker

    def must_give_way(self, ticket: Ticket[W], used: float) -> bool:
        """A running job asks this several times a second."""
        with self._lock:
            ticket.used = used
            if ticket.next_lane is None:
                ticket.next_lane = self._where_to_go(ticket)
            return ticket.next_lane is not None

    def give_way(self, ticket: Ticket[W]) -> None:
        """It has stopped, as it was told to, and now waits again."""
        with self._lock:
            assert ticket.next_lane is not None
            lane, is_slow = ticket.lane, ticket.next_lane > ticket.lane
            if is_slow and ticket.is_batch:
                # Or a class whose work is all slow would never learn what is usual.
                self._took[ticket.kind].append(ticket.used)
            self._free_worker(ticket)
            ticket.lane, ticket.next_lane, ticket.used = ticket.next_lane, None, 0
            self._waiting[ticket.lane].append(ticket)
            # The newest goes next, so that it waits for one slow job however many came before it.
            if is_slow and (people := self._people_in(lane)):
                self._call(people[-1])
            self._call_next()

    def leave(self, ticket: Ticket[W], has_finished: bool) -> None:
        with self._lock:
            if ticket.worker is None:
                self._waiting[ticket.lane].remove(ticket)
            else:
                self._free_worker(ticket)
            if has_finished:
                self._took[ticket.kind].append(ticket.used)
            self._call_next()

    def _where_to_go(self, ticket: Ticket[W]) -> int | None:
        lane, took = LANES[ticket.lane], self._took[ticket.kind]
        # Endless loops that ran to their limit say nothing of what is usual.
        usual = statistics.median([seconds for seconds in took if seconds <= lane.most_seconds] or [0])
        allowed = min(max(_TIMES_THE_USUAL * usual, lane.least_seconds), lane.most_seconds)
        leaving = sum(other.next_lane is not None for other in self._running[ticket.lane])
        if len(self._people_in(ticket.lane)) > leaving:
            if ticket.used > allowed:
                return ticket.lane + 1
            if ticket.is_batch and ticket.lane == 0 and time.monotonic() - ticket.began > lane.least_seconds:
                return 0
        elif ticket.lane == 0 and sum(not other.is_patient for other in self._waiting[0]) > leaving:
            if ticket.is_batch:
                allowed = _TIMES_THE_USUAL * statistics.median(took) if took else _FIRST_IN_A_BATCH
            if ticket.used > max(allowed, _LEAST_IN_A_BATCH):
                return 1
        return None

    def _call_next(self) -> None:
        for lane, waiting in enumerate(self._waiting):
            while waiting and self._idle[lane]:
                if people := self._people_in(lane):
                    self._call(people[0])
                elif lane and self.is_full and any(other.is_batch for other in self._running[0]):
                    # A batch's slow jobs leave the cores to its quick ones.
                    break
                else:
                    self._call(waiting[0])

    def _call(self, ticket: Ticket[W]) -> None:
        self._waiting[ticket.lane].remove(ticket)
        self._running[ticket.lane].append(ticket)
        # The one that was used last has the most in its caches, and others may never have to start.
        ticket.worker, ticket.began = self._idle[ticket.lane].pop(), time.monotonic()
        ticket.is_called.set()

    def _free_worker(self, ticket: Ticket[W]) -> None:
        assert ticket.worker is not None
        self._running[ticket.lane].remove(ticket)
        self._idle[ticket.lane].append(ticket.worker)
        ticket.worker = None
        ticket.is_called.clear()

    def _people_in(self, lane: int) -> list[Ticket[W]]:
        return [ticket for ticket in self._waiting[lane] if not ticket.is_batch]

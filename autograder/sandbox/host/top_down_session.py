"""The judge's handle on a notebook that is run from the top, and paused at each answer's self-check."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from autograder.model.program import Program
from autograder.sandbox.host.session import Host, Session
from autograder.sandbox.shared.channel import Channel

MAX_CAUSE = 300
# Code with none of these words cannot catch an error and hide it.
_MAY_CATCH = re.compile(r"except|suppress|finally|[Tt]hread|Pool|asyncio")


class TopDownSession(Session):
    def __init__(
        self,
        host: Host,
        program: Program,
        too_new: dict[int | str, str],
        stand_in: Callable[..., Any] | None = None,
    ) -> None:
        """`too_new` says, by a cell's index or a file's name, what newer syntax it has."""
        super().__init__(host, program, (), stand_in)
        # An obstacle of ours that the present answer has met or depends on, in the fork's untrusted words.
        self.obstacle: str | None = None
        # The answers that never end, by the cell from which their calls are interrupted.
        self.hung: dict[int, list[str]] = {}
        self._too_new, self._answer = too_new, ""
        self._cells_wanted = self._cells_run = 0
        # The place in the master of the last answer for which a solution has stood in during this fork.
        self._last_stood_in = -1

    def turn_to(self, answer: str, cells: int, stand_ins: Iterable[str]) -> None:
        """Have later requests go to this answer, as it is after so many cells. Nothing is run before one."""
        order = list(self.program.forms)
        # Code that could call a solution may have kept its results, so it is not judged on that answer.
        if cells < self._cells_run or order.index(answer) <= self._last_stood_in:
            self.close()
        self._answer, self._cells_wanted, self._stand_ins = answer, cells, sorted(stand_ins)
        self.obstacle, self._loaded, self._is_loaded = None, {}, False

    def close(self) -> None:
        super().close()
        self._cells_run, self._last_stood_in = 0, -1

    def _start(self, channel: Channel) -> None:
        program = self.program
        channel.offered["obstacle"] = self._note_obstacle
        catches_errors = any(map(_MAY_CATCH.search, program.code))
        channel.call("open_top_down", program.forms, program.folder, self._too_new, catches_errors)

    def _load(self, channel: Channel) -> dict[str, tuple[bool, Any]]:
        self._last_stood_in = max(
            [self._last_stood_in, *map(list(self.program.forms).index, self._stand_ins)]
        )
        for index in range(self._cells_run, self._cells_wanted):
            channel.call(
                "run_cell", index, self.program.cells[index], self.hung.get(index, []), self._reason_to_skip
            )
        self._cells_run = self._cells_wanted
        is_defined, cause = channel.call("turn_to", self._answer, self._stand_ins)
        self._note_obstacle(cause)
        return {self._answer: (bool(is_defined), None)}

    def _note_obstacle(self, cause: Any) -> None:
        if isinstance(cause, str) and not self.obstacle:
            self.obstacle = "".join(filter(str.isprintable, cause[:MAX_CAUSE]))

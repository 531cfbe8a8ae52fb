"""Marks one rebuilt notebook, so that one bug costs points once."""

import contextlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial

from autograder.errors import Held
from autograder.judge.diagnosis import diagnose, verdict
from autograder.judge.errors import Fault, stop_sentence
from autograder.judge.suite import Suite, Trial
from autograder.model.program import Program
from autograder.model.results import Verdict
from autograder.sandbox.channel import Raised
from autograder.sandbox.session import MAX_STOPS, Host, Session, Stopped
from autograder.submission import code
from autograder.submission.rebuild import Rebuilt


@dataclass
class Scored:
    verdict: Verdict
    trials: list[Trial] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)


class Scorer(contextlib.ExitStack):
    """Owns the forks of one reading of one submission."""

    def __init__(
        self,
        suite: Suite,
        host: Host,
        reading: Rebuilt,
        files: dict[str, bytes],
        solution: Program,
        seed: str,
    ) -> None:
        super().__init__()
        self.seed, self.flags = seed, list[str]()
        self._suite, self._host, self._reading = suite, host, reading
        self._programs = {
            whole: Program(reading.whole if whole else reading.cells, reading.places, files)
            for whole in (False, True)
        }
        # The solution runs in a fork of its own, so the student's code sees its results and never its code.
        self._solution = self.enter_context(Session(host, solution))
        self._sessions: dict[tuple[bool, tuple[str, ...]], Session] = {}

    def score(self, names: Iterable[str]) -> dict[str, Scored]:
        marked: dict[str, Scored] = {}
        for name in names:
            marked[name] = self._follow_through(name, {n: m.verdict for n, m in marked.items()})
        if self._programs[False].stopped:
            self.flags.append("a statement that hung or crashed was left out")
        return marked

    def _follow_through(self, name: str, earlier: dict[str, Verdict]) -> Scored:
        """The best of the answer as it is, and with the solution standing in for functions that it calls."""
        tried = []
        for stand_ins in self._stand_ins_to_try(name, earlier):
            tried.append(marked := self._attempt(name, stand_ins))
            marked.verdict.stood_in = [other for other in stand_ins if earlier[other].outcome != "right"]
            if marked.verdict.outcome == "right":
                return marked
            if marked.verdict.outcome == "stopped" and not stand_ins:
                break
        return max(tried, key=lambda marked: marked.verdict.score)

    def _stand_ins_to_try(self, name: str, earlier: dict[str, Verdict]) -> Iterator[tuple[str, ...]]:
        def called(among: list[str]) -> tuple[str, ...]:
            is_worth_asking = among and name in self._reading.attempted
            reached = code.reached_from(name, self._reading.cells) if is_worth_asking else ()
            return tuple(other for other in among if other in reached)

        # First without the earlier bugs, so that on a tie the verdict describes this answer's own.
        if wrong := called([other for other, found in earlier.items() if found.outcome != "right"]):
            yield wrong
        # Do not wait a second time for a function that is known to hang.
        if all(earlier[other].outcome != "stopped" for other in wrong):
            yield ()
        # A right function can also be the cause, by returning a list where this one expects an array.
        if (everything := called(list(earlier))) != wrong:
            yield everything

    def _attempt(self, name: str, stand_ins: tuple[str, ...]) -> Scored:
        marked = self._run(name, self._session(False, stand_ins))
        # The answer may use a value that a supplied experiment computes.
        undefined = {fault.name for fault in marked.faults if fault.kind == "NameError"}
        if undefined and undefined & code.assigned(self._reading.whole):
            if len(self._programs[False].stopped) >= MAX_STOPS:
                raise Held(
                    f"{name} needs a cell that was skipped, after several hung or crashed. Remove those."
                )
            again = self._run(name, self._session(True, stand_ins))
            if again.verdict.score >= marked.verdict.score:
                return again
        return marked

    def _session(self, whole: bool, stand_ins: tuple[str, ...]) -> Session:
        if (key := (whole, stand_ins)) not in self._sessions:
            stand_in = partial(self._solution.ask, "call_as_stand_in")
            self._sessions[key] = self.enter_context(
                Session(self._host, self._programs[whole], stand_ins, stand_in)
            )
        return self._sessions[key]

    def _run(self, name: str, session: Session) -> Scored:
        suite = self._suite
        if name not in session.program.places:
            return Scored(
                verdict(suite, name, [], "blank", f"There is no function `{name}` in the notebook.")
            )
        home = session.program.places[name].defined_in
        is_defined, error = session.state_of(name)
        faults = [Fault.read(error, session.program.cells)] if error else []
        if not is_defined:
            return Scored(self._undefined(name, home, faults, session.program), faults=faults)
        if faults and (flag := f"error above the answer in its cell: {name}") not in self.flags:
            self.flags.append(flag)
        if self._leaves_numpy(name, session):
            message = (
                "Write this function with numpy only: it uses scikit-learn, SciPy or a library like them."
            )
            return Scored(
                verdict(suite, name, [], "wrong", message).model_copy(update={"signature": "library"})
            )
        trials = []
        for trial in suite.run(name, partial(session.ask, "call", name), self.seed):
            trials.append(trial)
            if isinstance(trial.failure, Raised):
                faults.append(Fault.read(trial.failure.detail, session.program.cells))
                if faults[-1].kind == "MemoryError":
                    session.close()
            if isinstance(trial.failure, Stopped) and trial.failure.cause == "time":
                break
        found = diagnose(suite, name, trials, session)
        if error and found.outcome == "error" and faults[-1].kind == "NameError":
            # The statement that failed above the `def` is most likely why the name is missing.
            found.message = faults[0].sentence(home)
        if name not in self._reading.attempted and found.outcome != "right":
            found = verdict(suite, name, trials, "blank", "Not answered.")
        return Scored(found, trials, faults)

    def _undefined(self, name: str, home: int, faults: list[Fault], program: Program) -> Verdict:
        if causes := [cause for (cell, _), cause in program.stopped.items() if cell == home]:
            return verdict(self._suite, name, [], "stopped", stop_sentence(causes[0], self._host.limits))
        if name not in self._reading.attempted:
            return verdict(self._suite, name, [], "blank", "Not answered.")
        missing = f"The cell does not define a function `{name}`. Keep the name as it was given."
        found = verdict(self._suite, name, [], "error", faults[0].sentence(home) if faults else missing)
        found.signature = faults[0].kind if faults else "undefined"
        return found

    def _leaves_numpy(self, name: str, session: Session) -> bool:
        if not any(check.numpy_only for check in self._suite.checks.get(name, ())):
            return False
        try:
            return session.ask("other_library", name) is not None
        except (Raised, Stopped):
            return True

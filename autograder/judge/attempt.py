"""Runs one answer's checks once, in a session that is ready for it."""

from dataclasses import dataclass, field, replace
from functools import partial

from autograder.judge.diagnosis import diagnose, verdict
from autograder.judge.effects import Raises
from autograder.judge.errors import Fault, stop_sentence
from autograder.judge.suite import Suite, Trial
from autograder.model.results import Verdict
from autograder.sandbox.host.session import Session, Stopped
from autograder.sandbox.shared.channel import Raised
from autograder.sandbox.shared.obstacles import LIMITS


@dataclass
class Scored:
    verdict: Verdict
    trials: list[Trial] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    is_defined: bool = False
    # Whether a statement above the definition, in the same cell, failed.
    has_error_above: bool = False
    # The earlier answers that the solution stood in for.
    stand_ins: tuple[str, ...] = ()
    # Whether the quick rebuild ran the supplied experiments too.
    with_experiments: bool = False
    # In a run from the top: how many cells had run, and an obstacle of ours that may have cost marks.
    after_cells: int | None = None
    obstacle: str | None = None
    # Why a call of the answer, or a statement in its cell, had to be stopped.
    stops: list[str] = field(default_factory=list)

    @property
    def ran_out_of_time(self) -> bool:
        return "time" in self.stops and self.verdict.outcome == "stopped"

    @property
    def values(self) -> list[object]:
        """What the answer gave, other than a stub's `None` or `...`."""
        given = (call.got for trial in self.trials for call in trial.calls if call.returned)
        return [got for got in given if got is not None and getattr(got, "type_name", "") != "ellipsis"]


def attempt(suite: Suite, name: str, session: Session, seed: str, is_attempted: bool) -> Scored:
    """`is_attempted` says whether the notebook shows more of an answer than the stub."""
    scored, program = _attempt(suite, name, session, seed, is_attempted), session.program
    scored.stops = [trial.failure.cause for trial in scored.trials if isinstance(trial.failure, Stopped)]
    if name in program.places and not scored.is_defined:
        scored.stops += [
            why for (cell, _), why in program.stopped.items() if cell == program.places[name].defined_in
        ]
    scored.obstacle = next(filter(None, map(LIMITS.get, scored.stops)), None)
    return scored


def _attempt(suite: Suite, name: str, session: Session, seed: str, is_attempted: bool) -> Scored:
    program = session.program
    if name not in program.places:
        return Scored(
            verdict(suite, name, [], "blank", f"There is no {program.forms[name]} `{name}` in the notebook.")
        )
    is_defined, error = session.state_of(name)
    faults = [Fault.read(error, program.cells)] if error else []
    if not is_defined:
        return Scored(_undefined(suite, name, session, faults, is_attempted), faults=faults)
    if _leaves_numpy(suite, name, session):
        message = f"Write this {program.forms[name]} with numpy only: "
        message += "it uses scikit-learn, SciPy or a library like them."
        found = verdict(suite, name, [], "wrong", message)
        found.signature, found.diagnosis, found.pattern = "library", "pattern", "uses a library besides numpy"
        return Scored(found, is_defined=True, has_error_above=bool(error))
    trials = []
    for trial in suite.run(name, partial(session.ask, "call", name), seed):
        trials.append(trial)
        if isinstance(trial.failure, Raised):
            faults.append(Fault.read(trial.failure.detail, program.cells))
            if faults[-1].kind == "MemoryError":
                session.close()
        if isinstance(trial.failure, Stopped) and trial.failure.cause == "time":
            break
    trials = _without_lucky_errors(trials, program.cells)
    found = diagnose(suite, name, trials, session)
    if error and found.outcome == "error" and faults[-1].kind == "NameError":
        # The statement that failed above the `def` is most likely why the name is missing.
        found.message = faults[0].sentence(program.places[name].defined_in)
    # An answer may come from one of the student's files, with the stub left in its cell.
    has_result = any(call.got is not None and call.returned for trial in trials for call in trial.calls)
    if (
        not is_attempted
        and found.outcome != "right"
        and not (has_result and program.forms[name] == "function")
    ):
        found = verdict(suite, name, trials, "blank", "Not answered.")
    return Scored(found, trials, faults, is_defined=True, has_error_above=bool(error))


def _without_lucky_errors(trials: list[Trial], cells: list[str]) -> list[Trial]:
    """A line that raises on every good input has not told the bad ones apart, and earns nothing for them."""

    def wants_an_error(trial: Trial) -> bool:
        return bool(trial.calls) and isinstance(trial.calls[-1].expected, Raises)

    def place(error: BaseException | None) -> object:
        return Fault.read(error.detail, cells).place if isinstance(error, Raised) else None

    on_good_input = {place(trial.failure) for trial in trials if not wants_an_error(trial)}

    def is_lucky(trial: Trial) -> bool:
        is_passed = wants_an_error(trial) and trial.failure is None
        return is_passed and on_good_input == {place(trial.calls[-1].raised)}

    return [replace(trial, failure=trial.calls[-1].raised) if is_lucky(trial) else trial for trial in trials]


def _undefined(suite: Suite, name: str, session: Session, faults: list[Fault], is_attempted: bool) -> Verdict:
    program, cell = session.program, session.program.places[name].defined_in
    if causes := [cause for (index, _), cause in program.stopped.items() if index == cell]:
        return verdict(suite, name, [], "stopped", stop_sentence(causes[0], session.limits))
    if not is_attempted:
        return verdict(suite, name, [], "blank", "Not answered.")
    missing = f"The cell does not define a {program.forms[name]} `{name}`. Keep the name as it was given."
    found = verdict(suite, name, [], "error", faults[0].sentence(cell) if faults else missing)
    found.signature = faults[0].kind if faults else "undefined"
    return found


def _leaves_numpy(suite: Suite, name: str, session: Session) -> bool:
    if not any(check.numpy_only for check in suite.checks.get(name, ())):
        return False
    try:
        return session.ask("other_library", name) is not None
    except (Raised, Stopped):
        return True

"""Judges the answers that have hidden checks."""

from collections.abc import Iterable, Iterator
from functools import partial

from autograder.engine.prepared import Prepared
from autograder.errors import Held
from autograder.judge import whole_numbers
from autograder.judge.attempt import Scored
from autograder.judge.replay import transcript
from autograder.model.judged import Judged, OtherVersion
from autograder.model.results import Verdict
from autograder.sandbox.host.session import Unloadable
from autograder.sandbox.shared.obstacles import TOO_SLOW
from autograder.submission.choose import readings_of
from autograder.submission.files import Submission
from autograder.submission.programs import Programs
from autograder.submission.rebuild import Rebuilt

# An answer that passes within this many times the limit is only slow. By default that is nbgrader's 30 s.
PATIENCE = 6


def judge(prepared: Prepared, submission: Submission, only: list[str] | None) -> Judged:
    """`only` names the exercises to score, for the audit. It spares the hints, and waits for nothing slow."""
    judged = Judged()
    for notebook, part in prepared.parts.items():
        if prepared.assignment.runs_whole and not part.solutions:
            continue
        chosen, *others = readings_of(prepared.assignment, submission, notebook)
        programs = Programs(part, submission, chosen)
        judged.answers |= chosen.answers
        judged.helpers += chosen.helpers
        judged.flags += chosen.flags
        try:
            scored = _score(prepared, programs, only)
        except Unloadable as held:
            judged.doubts.append(str(held))
            continue
        _require_fair_checks(prepared, scored)
        judged.verdicts |= {name: each.verdict for name, each in scored.items()}
        judged.flags += _flags(programs, scored)
        judged.obstacles |= {name: each.obstacle for name, each in scored.items() if each.obstacle}
        judged.obstacles |= {} if only else _merely_slow(prepared, programs, scored)
        judged.other_versions += _other_versions(prepared, submission, programs, others, scored)
    return judged


def grade_on_seeds(
    prepared: Prepared, submission: Submission, name: str, seeds: Iterable[int]
) -> dict[int, Verdict]:
    verdicts = {}
    with prepared.scorer(prepared.programs(submission, prepared.notebook_of(name))) as scorer:
        for seed in seeds:
            scorer.seed = f"{seed}/{prepared.assignment.first_id}"
            verdicts[seed] = scorer.score([name])[name].verdict
    return {seed: verdict for seed, verdict in verdicts.items() if verdict.outcome != "right"}


def replay(prepared: Prepared, submission: Submission, name: str) -> str:
    programs = prepared.programs(submission, prepared.notebook_of(name))
    names = _up_to(name, programs)
    with prepared.scorer(programs) as scorer:
        scorer.confirm(scored := scorer.score(names), names)
        scorer.add_hint(name, scored[name])
    return transcript(programs.rebuilt.answers.get(name, ""), scored[name])


def untried_arguments(prepared: Prepared, name: str) -> list[str]:
    return whole_numbers.untried_arguments(
        call for trial in prepared.on_solution(name).trials for call in trial.calls
    )


def _score(prepared: Prepared, programs: Programs, only: list[str] | None) -> dict[str, Scored]:
    """The exercises that count. A dropped one is scored too, since later ones may need it stood in for."""
    names = [name for name in programs.assignment.solutions if only is None or name in only]
    counted = [name for name in names if only or name in prepared.assignment.questions]
    with prepared.scorer(programs) as scorer:
        scorer.confirm(scored := scorer.score(names), counted)
        for name in () if only else counted:
            scorer.add_hint(name, scored[name])
    return {name: scored[name] for name in counted}


def _flags(programs: Programs, scored: dict[str, Scored]) -> list[str]:
    flags = [
        f"error above the answer in its cell: {name}" for name, each in scored.items() if each.has_error_above
    ]
    return flags + ["a statement that hung or crashed was left out"] * bool(programs.quick().stopped)


def _require_fair_checks(prepared: Prepared, scored: dict[str, Scored]) -> None:
    """No student loses marks to a check that the solution fails too."""
    for name, each in scored.items():
        if each.verdict.outcome in ("right", "blank"):
            continue
        solution = prepared.on_solution(name).verdict
        for theirs, its in zip(each.verdict.checks, solution.checks, strict=True):
            if not theirs.passed and not its.passed:
                raise Held(f"The solution of {name} fails {its.name}: {solution.message} Mend one of them.")


def _merely_slow(prepared: Prepared, programs: Programs, scored: dict[str, Scored]) -> dict[str, str]:
    """The answers that ran out of time, and earn more when they are given longer."""
    slow = {}
    for name, each in scored.items():
        if each.ran_out_of_time and not each.obstacle:
            again = programs if each.is_defined else programs.afresh_for(name)
            with prepared.scorer(again, patience=PATIENCE) as scorer:
                if scorer.again(name, each).verdict.score > each.verdict.score:
                    slow[name] = TOO_SLOW
    return slow


def _other_versions(
    prepared: Prepared,
    submission: Submission,
    chosen: Programs,
    others: list[Rebuilt],
    scored: dict[str, Scored],
) -> Iterator[OtherVersion]:
    """Those of the answers that lost marks."""
    graded = chosen.rebuilt

    def judge_version(version: Rebuilt, names: list[str]) -> dict[str, Verdict]:
        programs = Programs(chosen.assignment, submission, version)
        with prepared.scorer(programs) as scorer:
            theirs = scorer.score(_up_to(names[-1], programs))
            scorer.confirm(theirs, names if version.file_name != graded.file_name else [])
        return {name: theirs[name].verdict for name in names}

    short = [name for name, each in scored.items() if each.verdict.score < each.verdict.max]
    versions = [(version, [name]) for name in short for version in graded.with_each_other_version(name)]
    versions += [(other, [name for name in short if name in other.attempted]) for other in others]
    for version, names in versions:
        if names:
            yield OtherVersion(graded.file_name, version.file_name, partial(judge_version, version, names))


def _up_to(name: str, programs: Programs) -> list[str]:
    names = list(programs.assignment.solutions)
    return names[: names.index(name) + 1]

"""Grades one submission with an assignment's hidden checks."""

from collections.abc import Iterable

from autograder.engine.prepared import Prepared
from autograder.errors import Held
from autograder.judge.replay import transcript
from autograder.model.assignment import Assignment
from autograder.model.results import Result, Verdict
from autograder.submission.choose import readings_of
from autograder.submission.files import Submission
from autograder.submission.rebuild import Rebuilt

MAX_VERSIONS = 8


def grade(prepared: Prepared, submission: Submission, only: list[str] | None) -> Result:
    assignment = prepared.assignment
    try:
        rebuilt, *others = readings_of(assignment, submission)
    except Held as held:
        return Result(status="held", reason=str(held))
    with prepared.scorer(submission, rebuilt) as scorer:
        verdicts = {
            name: scored.verdict for name, scored in scorer.score(only or assignment.solutions).items()
        }
    verdicts = {name: verdict for name, verdict in verdicts.items() if only or name in assignment.questions}
    _require_fair_checks(prepared, verdicts)
    doubt = _better_version(prepared, submission, rebuilt, others, verdicts)
    return Result(
        status="held" if doubt else "graded",
        reason=doubt or "",
        flags=rebuilt.flags + scorer.flags,
        exercises=verdicts,
        answers=rebuilt.answers,
        helpers=rebuilt.helpers,
    )


def grade_on_seeds(
    prepared: Prepared, submission: Submission, name: str, seeds: Iterable[int]
) -> dict[int, Verdict]:
    verdicts = {}
    with prepared.scorer(submission, readings_of(prepared.assignment, submission)[0]) as scorer:
        for seed in seeds:
            scorer.seed = f"{seed}/{prepared.assignment.id}"
            verdicts[seed] = scorer.score([name])[name].verdict
    return {seed: verdict for seed, verdict in verdicts.items() if verdict.outcome != "right"}


def replay(prepared: Prepared, submission: Submission, name: str) -> str:
    rebuilt = readings_of(prepared.assignment, submission)[0]
    with prepared.scorer(submission, rebuilt) as scorer:
        return transcript(
            rebuilt.answers.get(name, ""), scorer.score(_up_to(name, prepared.assignment))[name]
        )


def _require_fair_checks(prepared: Prepared, verdicts: dict[str, Verdict]) -> None:
    """No student loses marks to a check that the solution fails too."""
    for name, verdict in verdicts.items():
        if verdict.outcome in ("right", "blank"):
            continue
        solution = prepared.verdict_on_solution(name)
        for theirs, its in zip(verdict.checks, solution.checks, strict=True):
            if not theirs.passed and not its.passed:
                raise Held(f"The solution of {name} fails {its.name}: {solution.message} Mend one of them.")


def _better_version(
    prepared: Prepared,
    submission: Submission,
    chosen: Rebuilt,
    others: list[Rebuilt],
    verdicts: dict[str, Verdict],
) -> str | None:
    """A choice among a student's versions stands only if no other would have earned more."""
    short = [name for name, verdict in verdicts.items() if verdict.score < verdict.max]
    versions = [(version, [name]) for name in short for version in chosen.with_each_other_version(name)]
    for other in others:
        if names := [name for name in short if name in other.attempted]:
            versions.append((other, names))
    if len(versions) > MAX_VERSIONS:
        return f"There are over {MAX_VERSIONS} versions of the answers that lost marks, too many to try."
    for version, names in versions:
        with prepared.scorer(submission, version) as scorer:
            scored = scorer.score(_up_to(names[-1], prepared.assignment))
        for name in names:
            if (other_score := scored[name].verdict.score) > verdicts[name].score:
                return (
                    f"{name} has several versions. The one in force in {chosen.file_name} earns "
                    f"{verdicts[name].score:g}, and another in {version.file_name} earns {other_score:g}."
                )
    return None


def _up_to(name: str, assignment: Assignment) -> list[str]:
    names = list(assignment.solutions)
    return names[: names.index(name) + 1]

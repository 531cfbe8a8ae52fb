"""Grades one submission with an assignment's hidden checks."""

from collections.abc import Iterable

from autograder.engine.prepared import Prepared
from autograder.errors import Held
from autograder.judge import whole_numbers
from autograder.judge.attempt import Scored
from autograder.judge.replay import transcript
from autograder.model.results import Result, Verdict
from autograder.sandbox.session import Killed, Unloadable
from autograder.submission.choose import readings_of, unread_work
from autograder.submission.files import Submission
from autograder.submission.programs import Programs
from autograder.submission.rebuild import Rebuilt
from autograder.submission.written import hand_marked

MAX_VERSIONS = 8


def grade(prepared: Prepared, submission: Submission, only: list[str] | None, hurry: bool) -> Result:
    """`only` names the exercises to score, for the audit, and spares the hints."""
    try:
        return _grade(prepared, submission, only, hurry)
    except Killed:
        # Memory is often short only for a moment. A second kill holds the work for the next run.
        return _grade(prepared, submission, only, hurry)


def grade_on_seeds(
    prepared: Prepared, submission: Submission, name: str, seeds: Iterable[int]
) -> dict[int, Verdict]:
    verdicts = {}
    with prepared.scorer(prepared.programs(submission, prepared.notebook_of(name))) as scorer:
        for seed in seeds:
            scorer.seed = f"{seed}/{prepared.assignment.id}"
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


def _grade(prepared: Prepared, submission: Submission, only: list[str] | None, hurry: bool) -> Result:
    assignment = prepared.assignment
    try:
        copies = {name: readings_of(assignment, submission, name) for name in assignment.notebooks}
    except Held as held:
        return Result(status="held", reason=str(held))
    by_hand = hand_marked(assignment, submission)
    result = Result(
        status="graded",
        answers=by_hand.answers,
        attachments=by_hand.attachments,
        pictures=by_hand.pictures,
        other_text=by_hand.other_text,
    )
    doubts: list[str] = []
    for notebook, (chosen, *others) in copies.items():
        programs = Programs(prepared.parts[notebook], submission, chosen)
        result.answers = chosen.answers | result.answers
        result.helpers += chosen.helpers
        result.flags += chosen.flags
        try:
            scored = _score(prepared, programs, only, hurry)
        except Unloadable as held:
            doubts.append(str(held))
            continue
        result.exercises |= {name: each.verdict for name, each in scored.items()}
        result.flags += _flags(programs, scored)
        _require_fair_checks(prepared, scored)
        doubts += _obstacles(scored) or _better_versions(prepared, submission, programs, others, scored)
    if result.score < sum(result.points.values()) and (elsewhere := unread_work(assignment, submission)):
        doubts.append(elsewhere)
    result.flags = list(dict.fromkeys(result.flags + by_hand.flags))
    if doubts:
        result.status, result.reason = "held", " ".join(doubts)
    return result


def _score(prepared: Prepared, programs: Programs, only: list[str] | None, hurry: bool) -> dict[str, Scored]:
    """The exercises that count. A dropped one is scored too, since later ones may need it stood in for."""
    names = [name for name in programs.assignment.solutions if only is None or name in only]
    counted = [name for name in names if only or name in prepared.assignment.questions]
    with prepared.scorer(programs, hurry) as scorer:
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


def _obstacles(scored: dict[str, Scored]) -> list[str]:
    """No student loses marks to a limit of ours."""
    names_by_cause: dict[str, list[str]] = {}
    for name, each in scored.items():
        if each.obstacle and each.verdict.score < each.verdict.max:
            names_by_cause.setdefault(each.obstacle, []).append(name)
    return [
        f"The code for {', '.join(names)} lost marks here, but may work on the student's side: {cause}."
        for cause, names in names_by_cause.items()
    ]


def _better_versions(
    prepared: Prepared,
    submission: Submission,
    chosen: Programs,
    others: list[Rebuilt],
    scored: dict[str, Scored],
) -> list[str]:
    """A choice among a student's versions stands only if no other would have earned more."""
    short = [name for name, each in scored.items() if each.verdict.score < each.verdict.max]
    file_name = chosen.rebuilt.file_name
    versions = [
        (version, [name]) for name in short for version in chosen.rebuilt.with_each_other_version(name)
    ]
    for other in others:
        if names := [name for name in short if name in other.attempted]:
            versions.append((other, names))
    if len(versions) > MAX_VERSIONS:
        return [f"There are over {MAX_VERSIONS} versions of the answers that lost marks, too many to try."]
    for version, names in versions:
        programs = Programs(chosen.assignment, submission, version)
        with prepared.scorer(programs) as scorer:
            theirs = scorer.score(_up_to(names[-1], programs))
            scorer.confirm(theirs, names if version.file_name != file_name else [])
        for name in names:
            if (score := theirs[name].verdict.score) > (charged := scored[name].verdict.score):
                return [
                    f"{name} has several versions. The one in force in {file_name} earns {charged:g}, "
                    f"and another in {version.file_name} earns {score:g}."
                ]
    return []


def _up_to(name: str, programs: Programs) -> list[str]:
    names = list(programs.assignment.solutions)
    return names[: names.index(name) + 1]

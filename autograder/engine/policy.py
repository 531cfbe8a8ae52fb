"""Turns what the checks and the test cells found into one result: a grade, or a hold with its cause."""

from collections.abc import Callable, Sequence

from autograder.errors import Unreadable
from autograder.model.assignment import Assignment
from autograder.model.judged import Judged, OtherVersion
from autograder.model.results import Result, Verdict
from autograder.sandbox.host.session import Killed, Unloadable
from autograder.sandbox.shared.obstacles import LASTING
from autograder.submission.choose import unread_work
from autograder.submission.files import Submission
from autograder.submission.written import hand_marked

MAX_VERSIONS = 8
_CHOOSE_ONE = "Keep the version that the student meant, or choose it in settling the hold."


def grade(assignment: Assignment, submission: Submission, judges: Sequence[Callable[[], Judged]]) -> Result:
    """Raises `Held` for a fault of the machine or the checks, which the next run may not meet."""
    try:
        return _grade(assignment, submission, judges)
    except Killed:
        # Memory is often short only for a moment. A second kill holds the work for the next run.
        return _grade(assignment, submission, judges)


def _grade(assignment: Assignment, submission: Submission, judges: Sequence[Callable[[], Judged]]) -> Result:
    try:
        found = [judge() for judge in judges]
    except Unreadable as held:
        return Result(status="held", reason=str(held))
    result = _assembled(assignment, submission, found)
    lost = {name: verdict for name, verdict in result.exercises.items() if verdict.score < verdict.max}
    obstacles = {name: cause for each in found for name, cause in each.obstacles.items() if name in lost}
    reasons = [*_in_sentences(obstacles), *(doubt for each in found for doubt in each.doubts)]
    if lost and not reasons:
        reasons += _better_version(lost, [version for each in found for version in each.other_versions])
    if lost and (elsewhere := unread_work(assignment, submission)):
        reasons.append(elsewhere)
    if reasons:
        result.status, result.reason = "held", " ".join(reasons)
        # Installing a library changes none of the course's files, so the next run must try again.
        result.retry = any(cause not in LASTING for cause in obstacles.values())
    return result


def _assembled(assignment: Assignment, submission: Submission, found: list[Judged]) -> Result:
    by_hand = hand_marked(assignment, submission)
    verdicts = {name: verdict for each in found for name, verdict in each.verdicts.items()}
    in_order = dict.fromkeys([*assignment.questions, *verdicts])
    return Result(
        status="graded",
        exercises={name: verdicts[name] for name in in_order if name in verdicts},
        answers={name: text for each in found for name, text in each.answers.items()} | by_hand.answers,
        found_elsewhere=by_hand.found_elsewhere,
        attachments=by_hand.attachments,
        pictures=by_hand.pictures,
        other_text=by_hand.other_text,
        helpers=list(dict.fromkeys(source for each in found for source in each.helpers)),
        flags=list(dict.fromkeys([*(flag for each in found for flag in each.flags), *by_hand.flags])),
        ran={name: cells for each in found for name, cells in each.ran.items()},
    )


def _in_sentences(obstacles: dict[str, str]) -> list[str]:
    names_by_cause: dict[str, list[str]] = {}
    for name, cause in obstacles.items():
        names_by_cause.setdefault(cause, []).append(name)
    return [
        f"The code for {', '.join(names)} lost marks here, but may work on the student's side: {cause}."
        for cause, names in names_by_cause.items()
    ]


def _better_version(lost: dict[str, Verdict], versions: list[OtherVersion]) -> list[str]:
    """A choice among a student's versions stands only if no other would have earned more."""
    if len(versions) > MAX_VERSIONS:
        return [f"There are over {MAX_VERSIONS} versions of the answers, too many to try. {_CHOOSE_ONE}"]
    for version in versions:
        try:
            verdicts = version.judge()
        except Unloadable as held:
            return [
                f"There are several versions, and one in {version.path} cannot be run. {held} {_CHOOSE_ONE}"
            ]
        for name in (name for name in lost if name in verdicts and verdicts[name].score > lost[name].score):
            return [
                f"{name} has several versions. The one in force in {version.graded_path} earns "
                f"{lost[name].score:g}, and another in {version.path} earns {verdicts[name].score:g}. "
                + _CHOOSE_ONE
            ]
    return []

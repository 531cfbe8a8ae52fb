"""Counts how a class did on one assignment."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal, get_args

from autograder.model.results import Verdict
from autograder.model.settlement import is_given
from autograder.model.standing import Mark, Standing, Status
from autograder.reports.outline import Task
from autograder.reports.state import state_of

BINS = 10

# "named": a known mistake. "pattern": one relation to the right answer, or the same two mistakes.
# "equal": the same wrong output or error. "said": only the same message.
Cause = Literal["named", "pattern", "equal", "said", "blank", "by hand"]


@dataclass(frozen=True)
class Response:
    student: str
    verdict: Verdict
    mark: Mark
    code: str

    @property
    def cause(self) -> tuple[Cause, str]:
        verdict = self.verdict
        if verdict.outcome == "right":
            return "by hand", ""
        if verdict.outcome == "blank":
            return "blank", ""
        if verdict.mistake:
            return "named", verdict.mistake
        if verdict.pattern:
            return "pattern", verdict.pattern
        return ("equal", verdict.signature) if verdict.signature else ("said", verdict.message)


@dataclass(frozen=True)
class Group:
    """The students who lost points on one exercise in one way."""

    task: Task
    cause: Cause
    students: list[str]
    example: Response


@dataclass(frozen=True)
class Exercise:
    task: Task
    points: float
    mean: float
    # How many students had full marks, some, none for an attempt, and left it blank.
    counts: dict[str, int]
    # Largest first.
    groups: list[Group]
    # How many scores staff gave in settling a hold. They say nothing of the answers, so are in no count.
    given: int = 0

    @property
    def size(self) -> int:
        return sum(self.counts.values())

    @property
    def missed(self) -> int:
        return self.size - self.counts["full"]


@dataclass(frozen=True)
class Written:
    task: Task
    points: float
    # Of the answers that were attempted and marked.
    mean: float | None
    marked: int
    pending: int
    blank: int


@dataclass(frozen=True)
class Distribution:
    size: int
    out_of: float
    mean: float
    median: float
    # Each tenth of the points. The last has full marks and extra credit too.
    bins: list[int]


@dataclass(frozen=True)
class Tally:
    by_status: dict[str, list[str]]
    graded: int
    late: int
    exercises: list[Exercise]
    written: list[Written]
    # The exercises alone, for everyone graded; and all points less penalties, for every final grade.
    exercise_scores: Distribution | None
    totals: Distribution | None
    # Students, by reason and by flag.
    held: dict[str, list[str]]
    flagged: dict[str, list[str]]

    @property
    def hardest(self) -> list[Exercise]:
        return sorted((e for e in self.exercises if e.missed), key=lambda e: (-e.missed, e.mean - e.points))

    @property
    def mistakes(self) -> list[Group]:
        return _largest_first(g for e in self.exercises for g in e.groups if g.cause in ("named", "pattern"))

    @property
    def unnamed(self) -> list[Group]:
        return _largest_first(g for e in self.exercises for g in e.groups if g.cause in ("equal", "said"))

    @property
    def flagged_students(self) -> int:
        return len(set().union(*self.flagged.values()))


def tally(tasks: Mapping[str, Task], standings: Iterable[Standing]) -> Tally:
    """Only graded work is in the rates: held, missing, excused and ungraded work is never a zero."""
    by_status: dict[str, list[str]] = {status: [] for status in get_args(Status)}
    held, flagged = defaultdict(list), defaultdict(list)
    graded, given = [], []
    for standing in standings:
        by_status[standing.status].append(standing.student)
        if standing.status in ("pending", "complete"):
            graded.append(standing)
        elif standing.status == "given":
            given.append(standing.total)
        if result := standing.result:
            if standing.status == "held":
                held[result.reason].append(standing.student)
            for flag in dict.fromkeys(result.flags):
                flagged[flag].append(standing.student)
    marked = [task for task in tasks.values() if any(task.name in standing.marks for standing in graded)]
    exercises = [e for task in marked if not task.is_written and (e := _exercise(task, graded))]
    written = [_written(task, graded) for task in marked if task.is_written]
    names = [exercise.task.name for exercise in exercises]
    scores = [sum(a.mark.score or 0.0 for name in names if (a := _response(s, name))) for s in graded]
    points = sum(exercise.points for exercise in exercises)
    possible = points + sum(answer.points for answer in written)
    # Before marking starts, the only complete work is that with blank written answers: no fair sample.
    totals = [standing.total for standing in graded if standing.status == "complete"]
    return Tally(
        by_status=by_status,
        graded=len(graded),
        late=sum(bool(standing.penalty) for standing in graded),
        exercises=exercises,
        written=written,
        exercise_scores=_distribution(scores, points),
        totals=_distribution(totals + given, possible) if 2 * len(totals) >= len(graded) else None,
        held=dict(sorted(held.items(), key=lambda item: -len(item[1]))),
        flagged=dict(sorted(flagged.items(), key=lambda item: -len(item[1]))),
    )


def _response(standing: Standing, name: str) -> Response | None:
    result, mark = standing.result, standing.marks.get(name)
    if not result or not mark or name not in result.exercises:
        return None
    verdict = result.exercises[name]
    # A mark by hand that was given to an earlier answer is pending, so the checks speak for this one.
    mark = Mark(verdict.score, verdict.max) if mark.score is None else mark
    return Response(standing.student, verdict, mark, result.answers.get(name, ""))


def _exercise(task: Task, graded: list[Standing]) -> Exercise | None:
    attempts = [attempt for standing in graded if (attempt := _response(standing, task.name))]
    if not attempts:
        return None
    counts = dict.fromkeys(("full", "part", "none", "blank"), 0)
    by_cause = defaultdict(list)
    judged = [attempt for attempt in attempts if not is_given(attempt.verdict)]
    for attempt in judged:
        state = state_of(attempt.mark, attempt.verdict, attempt.code)
        counts[state] += 1
        if state != "full":
            by_cause[attempt.cause].append(attempt)
    groups = (
        Group(task, cause, [attempt.student for attempt in members], _typical(members))
        for (cause, _), members in by_cause.items()
    )
    mean = statistics.fmean(attempt.mark.score or 0.0 for attempt in attempts)
    return Exercise(
        task, attempts[0].mark.max, mean, counts, _largest_first(groups), len(attempts) - len(judged)
    )


def _typical(attempts: list[Response]) -> Response:
    """Of those with the commonest message, the one whose code is quickest to read."""
    [(message, _)] = Counter(attempt.verdict.message for attempt in attempts).most_common(1)
    return min((a for a in attempts if a.verdict.message == message), key=lambda a: len(a.code))


def _written(task: Task, graded: list[Standing]) -> Written:
    name = task.name
    answers = [(s.marks[name], s.result.answers.get(name)) for s in graded if s.result and name in s.marks]
    states = [state_of(mark, None, text) for mark, text in answers]
    scores = [
        mark.score or 0.0
        for (mark, _), state in zip(answers, states, strict=True)
        if state not in ("pending", "blank")
    ]
    mean = statistics.fmean(scores) if scores else None
    return Written(task, answers[0][0].max, mean, len(scores), states.count("pending"), states.count("blank"))


def _distribution(scores: list[float], out_of: float) -> Distribution | None:
    if not scores or not out_of:
        return None
    counts = Counter(max(0, min(BINS - 1, int(round(BINS * score / out_of, 6)))) for score in scores)
    bins = [counts[at] for at in range(BINS)]
    return Distribution(len(scores), out_of, statistics.fmean(scores), statistics.median(scores), bins)


def _largest_first(groups: Iterable[Group]) -> list[Group]:
    return sorted(groups, key=lambda group: (-len(group.students), group.cause == "blank"))

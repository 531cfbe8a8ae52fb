"""Time bvkit beside stock nbgrader and Otter on the same simulated classes, and print Markdown tables.

Run it on a quiet Linux machine. It stops if the graders disagree on which answers are right.
"""

import json
import os
import platform
import tempfile
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import click
import peers
from courses import Class, graded, imported, new_folder, released, simulated
from timing import CORES, HERE, level_the_field, median_seconds, run

from autograder.course.simulate import answered
from autograder.store.course import RESULT_FILE, Course

ASSIGNMENTS = Course(HERE.parent).assignment_ids()

# How many times as fast as nbgrader, for scores and for feedback. The capstone's answers fit many models.
TARGETS, CAPSTONE_TARGETS, CAPSTONE = (120, 50), (45, 30), "08-diagnosis"

Row = list[str]


@dataclass(frozen=True)
class Plan:
    assignments: tuple[str, ...]
    students: int
    small: int
    large: int
    peer_students: int

    def classes(self) -> Iterator[Class]:
        return (simulated(name, self.students) for name in self.assignments)


def table(title: str, method: str, headings: Row, rows: Iterable[Row]) -> None:
    print(f"\n## {title}\n\n{method}\n\n| {' | '.join(headings)} |\n|---{'|--:' * (len(headings) - 1)}|")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


def seconds(value: float) -> str:
    return f"{value:,.0f} s" if value >= 100 else f"{value:.1f} s" if value >= 10 else f"{value:.2f} s"


def judged(ratio: float, is_met: bool) -> str:
    return f"**{ratio:.{1 if ratio >= 3 else 2}f}×**" + ("" if is_met else " (missed)")


def at_least(target: float, ratio: float) -> str:
    return judged(ratio, ratio >= target)


def at_most(target: float, ratio: float) -> str:
    return judged(ratio, ratio <= target)


def scores(plan: Plan) -> None:
    def row(group: Class) -> Row:
        ours, paged = graded(group).seconds, run(group.fresh(group.students), ["bvkit", "feedback", group.id])
        if len(list(paged.folder.glob("feedback/*/*/*.html"))) != plan.students:
            raise SystemExit(f"bvkit left out some pages:\n{paged.output}")
        paces = peers.stock(group, plan.peer_students, 1), peers.stock_feedback(group, plan.peer_students)
        theirs, their_pages = (pace.seconds_for(plan.students) for pace in paces)
        both = theirs + their_pages
        for_scores, for_pages = CAPSTONE_TARGETS if group.id == CAPSTONE else TARGETS
        return [
            group.id,
            *(seconds(ours), seconds(theirs), at_least(for_scores, theirs / ours)),
            *(seconds(paged.seconds), seconds(both), at_least(for_pages, both / paged.seconds)),
        ]

    table(
        f"Scores and feedback for {plan.students:,} students",
        "bvkit does the whole class, and `bvkit feedback` starts from ungraded work. nbgrader does "
        f"{plan.peer_students} students, spread from the weakest to the best. Its start-up is counted "
        "once, and the others are added at the pace it kept after its first. It runs the same checks as "
        "hidden tests, without pytest or self-checks, and agrees on which answers are right. "
        f"The targets for {CAPSTONE} are {CAPSTONE_TARGETS[0]} and {CAPSTONE_TARGETS[1]}.",
        [
            "Assignment",
            "`bvkit grade`",
            "nbgrader",
            f"Target {TARGETS[0]}",
            "`bvkit feedback`",
            "nbgrader",
            f"Target {TARGETS[1]}",
        ],
        map(row, plan.classes()),
    )


def others(plan: Plan) -> None:
    group, each = next(plan.classes()), plan.peer_students
    paces = {
        "nbgrader, two processes": peers.stock(group, each, CORES),
        "Otter": peers.otter(group, each, 1, False),
        "Otter, two processes that skip the experiments": peers.otter(group, each, CORES, True),
    }
    times = {name: pace.seconds_for(plan.students) for name, pace in paces.items()}
    table(
        "Other graders",
        f"Scores for {group.id}, timed as above. Otter {version('otter-grader')} runs without Docker.",
        ["Grader", "Time", "bvkit's speed"],
        ([name, seconds(time), judged(time / graded(group).seconds, True)] for name, time in times.items()),
    )


def one(plan: Plan) -> None:
    def row(group: Class) -> Row:
        student = min(group.sample(2), key=lambda student: len(group.wrong[student]))
        autograde = peers.with_checks(group, ["nbgrader", "autograde", group.id])
        ours = run(group.fresh([student]), ["bvkit", "grade", group.id])
        theirs = run(group.fresh([student], peers.stock_course(group)), autograde)
        for done, grader in ((ours, "bvkit"), (theirs, "nbgrader")):
            right = peers.full_marks(done.folder, group.id, student)
            group.require_agreement(grader, student, right, follows_through=grader == "bvkit")
        return [
            group.id,
            seconds(ours.seconds),
            seconds(theirs.seconds),
            at_least(4, theirs.seconds / ours.seconds),
        ]

    table(
        "One student",
        "From the command line.",
        ["Assignment", "`bvkit grade`", "`nbgrader autograde`", "Target 4"],
        map(row, plan.classes()),
    )


def endless(plan: Plan) -> None:
    group = next(plan.classes())
    course, first = (
        Course(group.fresh(group.students)),
        next(iter(group.course.assignment(group.id).solutions)),
    )
    looping = group.students[::10]
    for student in looping:
        path = course.submitted(student, group.id) / f"{group.id}.ipynb"
        loop = f"def {first}(*args):\n    while True:\n        pass"
        path.write_bytes(answered(json.loads(path.read_bytes()), {first: loop}))
    start = time.time()
    whole = run(course.root, ["bvkit", "grade", group.id]).seconds
    rest = (course.autograded(s, group.id) / RESULT_FILE for s in group.students if s not in looping)
    times = graded(group).seconds, max(path.stat().st_mtime for path in rest) - start, whole
    table(
        "Endless loops",
        f"{len(looping)} of the {plan.students} students loop for ever in {group.id}, until the time limit.",
        ["Assignment", "With no loop", "Until the others' results are stored", "Until the end"],
        [[group.id, *map(seconds, times)]],
    )


@cache
def help_seconds(program: str) -> float:
    return median_seconds(new_folder(), [program, "--help"], turns=5)


def unchanged(plan: Plan) -> None:
    def row(group: Class) -> Row:
        cells, theirs = [group.id], help_seconds("nbgrader")
        for command in ("grade", "export"):
            ours = median_seconds(graded(group).folder, ["bvkit", command, group.id], turns=3)
            cells += [seconds(ours), at_most(1 / 3, ours / theirs)]
        return cells

    table(
        f"Nothing changed, {plan.students:,} students",
        "The median of three runs, and its share of `nbgrader --help`, which takes "
        f"{seconds(help_seconds('nbgrader'))}.",
        ["Assignment", "`bvkit grade`", "Target 0.33", "`bvkit export`", "Target 0.33"],
        map(row, plan.classes()),
    )


def scale(plan: Plan) -> None:
    name, growth = plan.assignments[0], 1.05 * plan.large / plan.students

    def rows() -> Iterator[Row]:
        usual, large = (graded(simulated(name, size), True) for size in (plan.students, plan.large))
        ratio = at_most(growth, large.seconds / usual.seconds)
        yield ["Time", seconds(usual.seconds), seconds(large.seconds), ratio, f"at most {growth:.3g}"]
        ratio = large.peak_mb / usual.peak_mb
        peaks = [f"{done.peak_mb:,.0f} MB" for done in (usual, large)]
        is_met = ratio <= 1.5 and large.peak_mb < 2000
        yield ["Peak memory", *peaks, judged(ratio, is_met), "at most 1.5, and under 2 GB"]

    table(
        f"{plan.large:,} students against {plan.students:,}",
        f"`bvkit grade {name}`. Memory is the proportional set size of all its processes together.",
        ["Measure", f"{plan.students:,} students", f"{plan.large:,} students", "Ratio", "Target"],
        rows(),
    )


def help_(_: Plan) -> None:
    ours, theirs = help_seconds("bvkit"), help_seconds("nbgrader")
    table(
        "Help",
        "The median of five runs.",
        ["Option", "bvkit", "nbgrader", "Speed (target 10)"],
        [["`--help`", seconds(ours), seconds(theirs), at_least(10, theirs / ours)]],
    )


def commands(plan: Plan) -> None:
    name = plan.assignments[0]

    def rows() -> Iterator[Row]:
        releases = [released(name), released(*plan.assignments)]
        yield ["`release`", *(seconds(done.seconds) for done in releases)]
        yield ["`audit`", *(seconds(run(done.folder, ["bvkit", "audit"]).seconds) for done in releases)]
        groups = [simulated(name, size) for size in (plan.small, plan.large)]
        yield ["`import`", *(seconds(imported(group).seconds) for group in groups)]
        for command in ("export", "report"):
            runs = (run(graded(group, True).folder, ["bvkit", command]) for group in groups)
            yield [f"`{command}`", *(seconds(done.seconds) for done in runs)]

    table(
        "Other commands",
        f"The small course is {name} with {plan.small} students. The large one has {len(plan.assignments)} "
        f"assignments for `release` and `audit`, and {plan.large:,} students of {name} for the rest.",
        ["Command", "Small course", "Large course"],
        rows(),
    )


PARTS = {
    part.__name__.rstrip("_"): part
    for part in (help_, scores, one, unchanged, endless, others, scale, commands)
}


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--part", "-p", "parts", multiple=True, type=click.Choice(list(PARTS)), default=list(PARTS))
@click.option(
    "--assignment",
    "-a",
    "assignments",
    multiple=True,
    type=click.Choice(ASSIGNMENTS),
    default=ASSIGNMENTS,
    help="The first also serves for the small and large classes.",
)
@click.option("--students", type=click.IntRange(4), default=300, help="The class's size.")
@click.option("--small", type=click.IntRange(3), default=30, help="For the small course.")
@click.option("--large", type=click.IntRange(4), default=3000, help="For scale, and the large course.")
@click.option("--peer-students", type=click.IntRange(2), default=4, help="For each process of a peer.")
def main(parts: tuple[str, ...], **options: Any) -> None:
    plan, start = Plan(**options), time.perf_counter()
    if max(plan.small, CORES * plan.peer_students) > plan.students:
        raise click.UsageError("--students must be at least --small, and at least twice --peer-students.")
    with tempfile.TemporaryDirectory(prefix="bvkit-bench-") as scratch:
        tempfile.tempdir = scratch
        level_the_field(Path(scratch))
        versions = ", ".join(f"{name} {version(name)}" for name in ("bvkit", "nbgrader"))
        machine = f"{len(os.sched_getaffinity(0))} cores ({platform.machine()})"
        print(f"{versions}, Python {platform.python_version()}, on {machine}. Times are of whole processes.")
        for name in parts:
            PARTS[name](plan)
    print(f"\nThe benchmark took {(time.perf_counter() - start) / 60:.1f} minutes.")


if __name__ == "__main__":
    main()

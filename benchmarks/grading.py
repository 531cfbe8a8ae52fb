"""Time bvkit beside stock nbgrader and Otter on the same simulated classes, and print Markdown tables.

Run it on a quiet Linux machine. It stops if the graders disagree on which answers are right.
"""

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
from timing import CORES, HERE, level_the_field, median_seconds, run, script

from autograder.store.course import Course

ASSIGNMENTS = Course(HERE.parent).assignment_ids()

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
    each = plan.peer_students

    def row(group: Class) -> Row:
        ours = graded(group).seconds
        paces = [peers.stock(group, each, 1), peers.stock(group, each, CORES)]
        paces += [peers.otter(group, each, 1, False), peers.otter(group, each, CORES, True)]
        theirs = [pace.seconds_for(plan.students) for pace in paces]
        ratios = [at_least(30, theirs[0] / ours), at_least(15, min(theirs) / ours)]
        return [group.id, *map(seconds, (ours, *theirs)), *ratios]

    table(
        f"Scores for {plan.students:,} students",
        f"bvkit grades them all. Each process of a peer grades {each}, spread from the weakest to the best. "
        "Its start-up is counted once, and the other students are added at the pace it kept after its first. "
        "Peers run the same checks as hidden tests, without pytest or self-checks. Otter runs without "
        "Docker, and when tuned it is two processes that skip the experiment cells. All agree on which "
        "answers are right. Peers have no follow-through, so they get no student who calls a wrong function "
        "of their own, and may fail a right answer that calls another: each such case is printed.",
        ["Assignment", "bvkit", "nbgrader", "nbgrader, two processes", "Otter", "Otter, tuned"]
        + ["Against nbgrader (target 30)", "Against the fastest (target 15)"],
        map(row, plan.classes()),
    )


def feedback(plan: Plan) -> None:
    def from_scratch(group: Class, size: int) -> float:
        done = run(group.fresh(group.students[:size]), ["bvkit", "feedback", group.id])
        if len(list(done.folder.glob("feedback/*/*/*.html"))) != size:
            raise SystemExit(f"bvkit left out some pages:\n{done.output}")
        return done.seconds

    def row(group: Class) -> Row:
        few, many = from_scratch(group, CORES), from_scratch(group, plan.small)
        ours = many + (plan.students - plan.small) * (many - few) / (plan.small - CORES)
        paces = peers.stock(group, plan.peer_students, 1), peers.stock_feedback(group, plan.peer_students)
        theirs = [pace.seconds_for(plan.students) for pace in paces]
        return [group.id, *map(seconds, (ours, *theirs)), at_least(8, sum(theirs) / ours)]

    table(
        f"Scores, figures and feedback pages for {plan.students:,} students",
        f"`bvkit feedback` starts from ungraded work. Its time is on the line through runs on {CORES} and "
        f"{plan.small} students. nbgrader is timed on {plan.peer_students}, with its start-up counted once.",
        ["Assignment", "bvkit", "nbgrader autograde", "generate_feedback", "Against both (target 8)"],
        map(row, plan.classes()),
    )


def one(plan: Plan) -> None:
    def row(group: Class) -> Row:
        # The weaker of the two warms the button's process up.
        pair = sorted(group.sample(2), key=lambda student: -len(group.wrong[student]))
        student = pair[-1]
        stock, press = peers.stock_course(group), script("button.py", group.id, *pair)
        autograde = peers.with_checks(group, ["nbgrader", "autograde", group.id])
        runs = [
            run(group.fresh([student]), ["bvkit", "grade", group.id]),
            run(group.fresh([student], stock), autograde),
            run(group.fresh(pair), press),
            run(group.fresh(pair, stock), peers.with_checks(group, press)),
        ]
        for done, grader in zip(runs, ["bvkit", "nbgrader"] * 2, strict=True):
            right = peers.full_marks(done.folder, group.id, student)
            group.require_agreement(grader, student, right, follows_through=grader == "bvkit")
        cells = [group.id]
        for ours, theirs in ([r.seconds for r in runs[:2]], [float(r.output) for r in runs[2:]]):
            cells += [seconds(ours), seconds(theirs), at_least(1, theirs / ours)]
        return cells

    table(
        "One student",
        "The button is `NbGraderAPI.autograde`, in a process that has already graded another student. "
        "It draws the student's figures too.",
        ["Assignment", "`bvkit grade`", "`nbgrader autograde`", "Speed (target 1)"]
        + ["Button, bvkit", "Button, nbgrader", "Speed (target 1)"],
        map(row, plan.classes()),
    )


@cache
def help_seconds(program: str) -> float:
    return median_seconds(new_folder(), [program, "--help"], turns=5)


def unchanged(plan: Plan) -> None:
    def row(group: Class) -> Row:
        ours = median_seconds(graded(group).folder, ["bvkit", "grade", group.id], turns=3)
        theirs = help_seconds("nbgrader")
        return [group.id, seconds(ours), seconds(theirs), at_most(2, ours / theirs)]

    table(
        f"Nothing changed, {plan.students:,} students",
        "The median of three runs.",
        ["Assignment", "`bvkit grade`", "`nbgrader --help`", "Time (target: at most 2)"],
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
    part.__name__.rstrip("_"): part for part in (help_, scores, feedback, one, unchanged, scale, commands)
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
@click.option("--small", type=click.IntRange(3), default=30, help="For feedback, and the small course.")
@click.option("--large", type=click.IntRange(4), default=3000, help="For scale, and the large course.")
@click.option("--peer-students", type=click.IntRange(2), default=4, help="For each process of a peer.")
def main(parts: tuple[str, ...], **options: Any) -> None:
    plan, start = Plan(**options), time.perf_counter()
    if max(plan.small, CORES * plan.peer_students) > plan.students:
        raise click.UsageError("--students must be at least --small, and at least twice --peer-students.")
    with tempfile.TemporaryDirectory(prefix="bvkit-bench-") as scratch:
        tempfile.tempdir = scratch
        level_the_field(Path(scratch))
        versions = ", ".join(f"{name} {version(name)}" for name in ("bvkit", "nbgrader", "otter-grader"))
        machine = f"{len(os.sched_getaffinity(0))} cores ({platform.machine()})"
        print(f"{versions}, Python {platform.python_version()}, on {machine}. Times are of whole processes.")
        for name in parts:
            PARTS[name](plan)
    print(f"\nThe benchmark took {(time.perf_counter() - start) / 60:.1f} minutes.")


if __name__ == "__main__":
    main()

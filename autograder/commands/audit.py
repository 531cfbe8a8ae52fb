"""`bvkit audit`: finds wrong answers that earn full marks."""

from typing import TYPE_CHECKING

import click

from autograder.commands import current_course, open_engine, optional_assignment, unconfined_option

if TYPE_CHECKING:
    from autograder.engine import Runner
    from autograder.model.assignment import Assignment
    from autograder.store.course import Course


@click.command()
@optional_assignment
@click.option(
    "--seeds", type=click.IntRange(1), metavar="N", help="Instead, grade the right answers on N course seeds."
)
@click.option("--quiz", "only_quiz", is_flag=True, help="Only the quiz templates, which takes seconds.")
@click.option(
    "--json", "as_json", is_flag=True, help="List every change that test cells let through, as JSON."
)
@click.option(
    "--minutes",
    type=click.FloatRange(0, min_open=True),
    default=2,
    show_default=True,
    help="How long to try changes against one assignment's test cells.",
)
@unconfined_option
def command(
    assignment_id: str | None,
    seeds: int | None,
    only_quiz: bool,
    as_json: bool,
    minutes: float,
    unconfined: bool,
) -> None:
    """Find wrong answers that earn full marks.

    For nbgrader's test cells, it shows the changes to your solutions that they let through, and assertions
    that would catch them. That is only advice, and never fails.

    For hidden checks, it grades each mistake and valid alternative in the bank, and each mutant of the
    solutions. It fails if a wrong answer earns full marks, a mistake gets another's hint, a right answer is
    refused, or an array argument is never tried with integers.

    Quiz templates are proved too: each key a second way, and that no answer is untidy, tied or guessable.
    """
    import contextlib
    import json
    import sys

    from autograder.commands._audited import as_entries, print_audited
    from autograder.course.audit.tested import audit_tests
    from autograder.errors import CourseError
    from autograder.store.quizzes import has_templates

    if only_quiz + bool(seeds) + as_json > 1:
        raise click.UsageError("Give only one of --quiz and --seeds, and neither with --json.")
    course, advice, entries = current_course(), [], []
    names = course.assignment_ids(assignment_id)
    has_strict_audit = only_quiz or (not seeds and any(has_templates(course, name) for name in names))
    with contextlib.redirect_stdout(sys.stderr if as_json else sys.stdout):
        if not only_quiz:
            misses = 0
            with open_engine(course, unconfined, trusted=True) as engine:
                for assignment in map(course.assignment, names):
                    if assignment.checks:
                        misses, has_strict_audit = misses + _audit_checks(assignment, engine, seeds), True
                    elif seeds:
                        click.echo(f"{assignment.id} has no hidden checks, so no seed changes its marks.")
                    if assignment.runs_whole and not seeds:
                        audited = audit_tests(assignment, engine, 60 * minutes)
                        print_audited(assignment.id, audited, only_totals=as_json)
                        entries += as_entries(assignment.id, audited)
            if misses:
                advice.append(
                    f"Misses: {misses}. Strengthen the checks, or declare right mutants `harmless`."
                )
        if not seeds and (misses := _audit_quizzes(course, names, must_exist=only_quiz)):
            advice.append(f"Misses in quiz templates: {misses}. Mend them before you make papers.")
        if has_strict_audit and not advice:
            click.echo("No misses in hidden checks or quiz templates." if entries else "No misses.")
    if as_json:
        click.echo(json.dumps(entries, indent=2))
    if advice:
        raise CourseError("\n".join(advice))


def _audit_checks(assignment: "Assignment", engine: "Runner", seeds: int | None) -> int:
    from autograder.commands._terminal import print_findings
    from autograder.course.audit.trial import audit, audit_seeds

    findings = audit_seeds(assignment, engine, seeds) if seeds else audit(assignment, engine)
    print_findings(assignment.id, findings)
    return len(findings.misses)


def _audit_quizzes(course: "Course", names: list[str], must_exist: bool) -> int:
    from autograder.course.quizzes.papers import all_templates
    from autograder.quiz.audit import audit_templates
    from autograder.store.quizzes import has_templates

    misses, written = 0, [name for name in names if has_templates(course, name)]
    # Where none has templates, `all_templates` says how to get some.
    for name in names if must_exist and not written else written:
        functions = [cell.name for cell in course.assignment(name).of_kind("answer")]
        found = audit_templates(all_templates(course, name), functions)
        click.echo(
            f"{name}-quiz: {found.templates} templates for {found.places} places. A neighbour's key earns "
            f"{found.by_copying:.0%}, and the commonest answers {found.by_guessing:.0%}."
        )
        for line in (*found.advice, *(f"MISS {miss}" for miss in found.misses)):
            click.echo(line)
        misses += len(found.misses)
    return misses

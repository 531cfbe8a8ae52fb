"""`bvkit audit`: proves the checks."""

import click

from autograder.commands import current_course, open_engine, optional_assignment, unconfined_option


@click.command()
@optional_assignment
@click.option(
    "--seeds", type=click.IntRange(1), metavar="N", help="Instead, grade the right answers on N course seeds."
)
@unconfined_option
def command(assignment_id: str | None, seeds: int | None, unconfined: bool) -> None:
    """Prove the checks on known and mechanical mistakes.

    Grades each mistake and valid alternative in the bank, and each mutant of the solutions. Fails if a wrong
    answer earns full marks, a mistake gets another's hint, a right answer is refused, or an array argument
    is never tried with integers.
    """
    from autograder.commands._terminal import print_findings
    from autograder.course.audit.trial import audit, audit_seeds
    from autograder.errors import CourseError

    course, misses = current_course(), 0
    with open_engine(course, unconfined, trusted=True) as engine:
        for name in course.assignment_ids(assignment_id):
            assignment = course.assignment(name)
            if not assignment.checks:
                click.echo(f"{name} has test cells and no hidden checks, so there is nothing to audit.")
                continue
            findings = audit_seeds(assignment, engine, seeds) if seeds else audit(assignment, engine)
            print_findings(name, findings)
            misses += len(findings.misses)
    if misses:
        raise CourseError(f"Misses: {misses}. Strengthen the checks, or declare right mutants `harmless`.")
    click.echo("No misses.")

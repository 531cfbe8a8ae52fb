"""`bvkit rename`: gives an assignment another name."""

import click

from autograder.commands import current_course, open_engine, unconfined_option, why_option


@click.command()
@click.argument("old")
@click.argument("new")
@why_option
@unconfined_option
def command(old: str, new: str, why: str, unconfined: bool) -> None:
    """Rename an assignment, even in the middle of term.

    Its master, checks, dates, hand-ins, attempts, marks, feedback, history and backups all follow. The site
    may be running, and its links to the old name keep working.
    """
    from dataclasses import replace

    from autograder.course.record.assignments import rename_assignment

    old, new = old.rstrip("/"), new.rstrip("/")
    is_current = rename_assignment(course := current_course(why), old, new)
    click.echo(f"{old} is now called {new}.")
    if not is_current and (course := replace(course)).submitters(new):
        from autograder.course.scoring.grading import grade

        with open_engine(course, unconfined) as engine:
            click.echo(f"Submissions whose scores are up to date: {len(grade(course, new, engine))}.")

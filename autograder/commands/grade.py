"""`bvkit grade`: scores for what is new or changed."""

import json

import click

from autograder.commands import (
    current_course,
    open_engine,
    optional_assignment,
    scheduler_option,
    students_option,
    unconfined_option,
)


@click.command()
@optional_assignment
@students_option
@click.option("--json", "as_json", is_flag=True, help="Print each submission's scores as JSON. Needs an ID.")
@click.option("--force", is_flag=True, help="Grade again even where nothing but the grader has changed.")
@click.option("--dry-run", is_flag=True, help="Show who would move and why. Record nothing.")
@scheduler_option
@unconfined_option
def command(
    assignment_id: str | None,
    students: tuple[str, ...],
    as_json: bool,
    force: bool,
    dry_run: bool,
    scheduler: str | None,
    unconfined: bool,
) -> None:
    """Score the work that is new or has changed.

    It reads submitted/STUDENT/ID/. Scores go to nbgrader's gradebook, and marks given by hand stay. Work that
    cannot be given a trustworthy score is held for `bvkit settle`, and is never a zero. It is safe to
    interrupt this and run it again. Scores from an older grader stand until you ask for --force.
    """
    from autograder.commands._terminal import (
        json_entries,
        print_changes,
        print_older,
        print_results,
        print_strays,
    )
    from autograder.engine import Engine
    from autograder.store.misfiled import submitted_ids

    course = current_course()
    ids = submitted_ids(course, assignment_id, students)
    if as_json and len(ids) > 1:
        raise click.UsageError(f"--json lists one assignment. Name one of: {', '.join(ids)}.")
    if not ids:
        place = course.shown(course.submitted("STUDENT", "ID"))
        click.echo("[]" if as_json else f"Nothing is submitted. Notebooks go in {place}/.")
    print_strays(course, assignment_id)
    # Left to itself, an engine starts nothing until it has a job.
    is_expected = force or scheduler or any(map(course.has_new_work, ids))
    engine = (
        open_engine(course, unconfined, scheduler) if is_expected else Engine(course.root, not unconfined)
    )
    with engine:
        if is_expected and ids:
            engine.expect(course.assignment(ids[0]))
        # Loaded while the engine warms up.
        from autograder.course.scoring.grading import from_older_graders, grade, preview
        from autograder.course.scoring.rulings import ruled

        for name in ids:
            if dry_run:
                results, moved = preview(course, name, engine, students or None, force)
            else:
                results = grade(course, name, engine, students or None, force)
            if as_json:
                click.echo(json.dumps(json_entries(results, ruled(course, name, students or None))))
            elif dry_run:
                print_changes(name, moved)
            else:
                print_results(name, results, ruled(course, name, students or None))
            if not dry_run:
                print_older(name, from_older_graders(results), results, to_stderr=as_json)

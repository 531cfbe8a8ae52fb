import click

from autograder.commands import current_course, optional_assignment, unconfined_option


@click.command()
@optional_assignment
@click.option("--check", is_flag=True, help="Build nothing. Fail if either folder is out of date.")
@unconfined_option
def command(assignment_id: str | None, check: bool, unconfined: bool) -> None:
    """Build release/ and solutions/ from source/.

    Builds every assignment unless you name one, and hands it out if the course has an exchange. An assignment
    whose solution fails, whose blank earns marks, or whose cells and checks disagree is refused, and its last
    release stays.
    """
    from autograder.engine import Engine
    from autograder.errors import CourseError

    course = current_course()
    ids = course.assignment_ids(assignment_id)
    with Engine(course.root, confined=not unconfined) as engine:
        if not check:
            engine.warm_up()
        from autograder.course.release import is_stale, release
        from autograder.hub.exchange import hand_out

        if check:
            if stale := [name for name in ids if is_stale(course, name)]:
                raise CourseError(f"Out of date with source/: {', '.join(stale)}. Run `bvkit release`.")
            click.echo("release/ and solutions/ match source/.")
            return
        for name in ids:
            release(course, name, engine)
            handed_out = ", and handed it out" if hand_out(course, name) else ""
            click.echo(f"Built release/{name} and solutions/{name}{handed_out}.")

from pathlib import Path

import click


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option("--only", metavar="ID", multiple=True, help="Take just this assignment. May be repeated.")
@click.option("--empty", is_flag=True, help="Take no assignments, to write your own with `bvkit new`.")
def command(folder: Path, only: tuple[str, ...], empty: bool) -> None:
    """Make a course in DIR, with its own fixed seed.

    It gets its own copies of the notebooks and checks, for you to edit.
    """
    import shlex

    from autograder.course.create import create_course

    course = create_course(folder, only if only or empty else None)
    click.echo(
        f"Made a course in {course.root}, with: {', '.join(course.assignment_ids()) or 'no assignments'}."
    )
    click.echo(f"Next:\n  cd {shlex.quote(str(folder))}\n  bvkit {'new ID' if empty else 'release'}")

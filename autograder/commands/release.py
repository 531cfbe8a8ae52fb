"""`bvkit release`: builds what students get."""

import click

from autograder.commands import current_course, optional_assignment, unconfined_option, why_option
from autograder.errors import CourseError


@click.command()
@optional_assignment
@click.option("--check", is_flag=True, help="Build nothing. Fail if either folder is out of date.")
@click.option(
    "--preview", is_flag=True, help="Hand nothing out, and list the rubric items that students read."
)
@unconfined_option
@why_option
def command(assignment_id: str | None, check: bool, preview: bool, unconfined: bool, why: str) -> None:
    """Build the students' notebook, without the solutions.

    It builds release/ and solutions/ from your own notebooks in source/, for every assignment unless you name
    one. One that you name is also handed out, if the course has a site. An assignment is refused, and its
    last release stays, if its solution fails, a blank answer earns marks, or its files hold answers.
    """
    from autograder.engine import Engine

    course, faults = current_course(why), []
    ids = course.assignment_ids(assignment_id)
    if check:
        from autograder.course.releasing.staleness import is_stale

        if stale := [name for name in ids if is_stale(course, name)]:
            raise CourseError(f"Out of date with source/: {', '.join(stale)}. Run `bvkit release`.")
        click.echo("release/ and solutions/ match source/.")
        return
    with Engine(course.root, confined=not unconfined, trusted=True) as engine:
        if any(map(course.has_checks, ids)):
            engine.warm_up()
        # Loaded while the engine warms up.
        from autograder.course.exchange.handing_out import hand_out, in_words
        from autograder.course.releasing.preview import rubrics_in_use
        from autograder.course.releasing.release import release

        for name in ids:
            try:
                summary = release(course, name, engine)
            except CourseError as fault:
                faults.append(str(fault))
                continue
            if preview:
                rubrics = rubrics_in_use(course, course.assignment(name))
                for question, rubric in rubrics.items():
                    summary.append(f"In feedback on {question}, students read:")
                    summary += [f"  {item.points:g}: {item.text}" for item in rubric.items]
            handed_out = (
                ", and handed it out" if assignment_id and not preview and hand_out(course, name) else ""
            )
            summary += [in_words(course, name)] if handed_out else []
            click.echo("\n  ".join([f"Built {course.shown(course.release(name))}{handed_out}.", *summary]))
    if faults:
        raise CourseError("\n".join(dict.fromkeys(faults)))
    if preview or not assignment_id:
        click.echo("Nothing was handed out. Give students one folder at a time, or run `bvkit release ID`.")

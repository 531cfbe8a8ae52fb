"""`bvkit settle`: decides a held submission."""

import click

from autograder.commands import current_course, open_engine, unconfined_option, why_option


@click.command()
@click.argument("assignment_id", metavar="ID")
@click.argument("student", metavar="STUDENT")
@click.option("--accept", is_flag=True, help="Let the scores that the grader reached count.")
@click.option("--notebook", metavar="FILE", help="Grade this one of the student's notebooks.")
@click.option(
    "--score",
    "scores",
    metavar="[QUESTION=]POINTS",
    multiple=True,
    help="The total for the autograded questions, or one question's score. That may be repeated.",
)
@click.option("--undo", is_flag=True, help="Withdraw an earlier decision.")
@why_option
@unconfined_option
def command(
    assignment_id: str,
    student: str,
    accept: bool,
    notebook: str | None,
    scores: tuple[str, ...],
    undo: bool,
    why: str,
    unconfined: bool,
) -> None:
    """Decide the score of work that the grader could not score.

    Such work is called held. With no option, this shows why it is held and the scores that were reached. A
    decision edits none of the student's files, and lasts until they change. A total leaves right answers
    their full marks, if it covers them. Written answers are marked as usual.

    \b
      bvkit settle 02-knn ang1 --accept
      bvkit settle 02-knn ang1 --notebook final.ipynb
      bvkit settle 02-knn ang1 --score 24
      bvkit settle 02-knn ang1 --score knn_predict=3
    """
    from autograder.commands._terminal import print_hold, print_results
    from autograder.course.scoring.grading import grade
    from autograder.course.scoring.rulings import ruled
    from autograder.course.scoring.settling import notebooks_in, settle
    from autograder.store.misfiled import submitted_ids

    if undo and (accept or notebook or scores):
        raise click.UsageError("--undo goes alone.")
    course, score = current_course(why), _read_scores(scores)
    (name,) = submitted_ids(course, assignment_id, (student,))
    with open_engine(course, unconfined) as engine:
        if accept or notebook or scores or undo:
            result = settle(course, name, student, engine, accept=accept, notebook=notebook, score=score)
            results = {student: result}
        else:
            results = grade(course, name, engine, [student])
    print_results(name, results, rulings := ruled(course, name, [student]))
    if student in rulings and rulings[student].status == "held":
        click.echo(f"For that, run `bvkit score {name} {student}` with POINTS or --undo.")
    elif student in results and results[student].status == "held":
        print_hold(results[student], notebooks_in(course.submission(student, name)))


def _read_scores(scores: tuple[str, ...]) -> float | dict[str, float] | None:
    from autograder.model.rubric import read_points

    pairs = [each.rpartition("=") for each in scores]
    numbers = {name: read_points(number) for name, _, number in pairs}
    if len(numbers) < len(pairs) or ("" in numbers and len(numbers) > 1):
        raise click.UsageError("Give --score once as a total, or once for each question.")
    return numbers.get("", numbers or None)

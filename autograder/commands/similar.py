"""`bvkit similar`: work that matches the solutions or another student's."""

import json

import click

from autograder.commands import current_course, open_engine, unconfined_option


@click.command()
@click.argument("assignment_id", metavar="ID")
@click.option("--json", "as_json", is_flag=True, help="Print the groups as JSON, and write no page.")
@unconfined_option
def command(assignment_id: str, as_json: bool, unconfined: bool) -> None:
    """Find work that matches the solutions or another student's.

    It lists the groups, and writes report-similar.html with their answers side by side. A match is a reason
    to look, not proof. It changes no score, and students never see it.
    """
    from autograder.course.scoring.grading import preview
    from autograder.files import write_whole
    from autograder.reports.copying.groups import similar_groups
    from autograder.reports.copying.page import similar_page
    from autograder.store import places
    from autograder.store.hand_ins import teams

    course = current_course()
    assignment = course.assignment(assignment_id)
    with open_engine(course, unconfined) as engine:
        results, _ = preview(course, assignment.id, engine)
    answers = {student: result.answers for student, result in results.items()}
    groups = similar_groups(assignment, answers, teams(course, assignment.id, answers))
    if as_json:
        entries = [
            {
                "students": group.students,
                "matches": "solutions" if group.matches_solutions else "each other",
                "answers": [pairing.answer for pairing in group.pairings],
                "bits": round(group.bits),
            }
            for group in groups
        ]
        click.echo(json.dumps(entries))
        return
    for group in groups:
        whom = "the solutions" if group.matches_solutions else "each other"
        click.echo(f"Matching {whom}, in {len(group.pairings)} answers: {', '.join(group.students)}")
    write_whole(page := places.SIMILAR_REPORT.at(course), similar_page(assignment.id, groups))
    found = f"Groups: {len(groups)}. See them side by side in {page}" if groups else "None stands out"
    click.echo(f"Compared {len(results)} submissions. {found}.")

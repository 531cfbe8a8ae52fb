"""`bvkit doctor`: checks the installation."""

import click

from autograder.commands import current_course
from autograder.errors import CourseError, Held

_COLOURS = {"ok": "green", "note": "yellow", "FAULT": "red"}


@click.command()
@click.option(
    "--url", metavar="ADDRESS", help="The public address of the running Hub or site, to ask it too."
)
def command(url: str | None) -> None:
    """Check the installation, and say how to mend it.

    It checks confinement, the releases, the age of the last backup, that every way to grade agrees, and what
    students and staff can reach. It changes nothing, and exits with 1 if it finds a fault. On a Hub, run it
    with sudo.
    """
    course = current_course()

    from functools import partial

    from autograder.hub.doctor.backup import check_backup
    from autograder.hub.doctor.findings import Finding
    from autograder.hub.doctor.grading import check_confinement, check_releases, check_routes
    from autograder.hub.doctor.permissions import check_permissions
    from autograder.hub.doctor.reach import check_site
    from autograder.hub.folder import HubFolder

    hub, faults = HubFolder(course), 0
    click.echo(f"Checking {course.settings.id}.")
    site = partial(check_site, url=url)
    for check in (check_confinement, check_releases, check_backup, check_permissions, site, check_routes):
        try:
            findings = list(check(hub))
        except (CourseError, Held, OSError) as error:
            findings = [Finding("FAULT", str(error))]
        for finding in findings:
            faults += finding.level == "FAULT"
            click.echo(f"{click.style(f'{finding.level:6}', fg=_COLOURS[finding.level])} {finding.text}")
            if finding.remedy:
                click.echo(f"{'':6} {finding.remedy}")
    if faults:
        raise CourseError(f"Faults found: {faults}.")

import click

from autograder.commands import current_course
from autograder.errors import CourseError, Held

_COLOURS = {"ok": "green", "note": "yellow", "FAULT": "red"}


@click.command()
@click.option(
    "--url", metavar="ADDRESS", help="The running Hub's public address, to check its headers there."
)
def command(url: str | None) -> None:
    """Check the installation, and say how to mend it.

    It checks confinement, the releases, that every way to grade agrees, what students can read, the
    exchange and formgrader's frame. It changes nothing, and exits with 1 if it finds a fault. On a
    Hub, run it with sudo.
    """
    course = current_course()

    from functools import partial

    from autograder.hub.doctor.findings import Finding
    from autograder.hub.doctor.frames import check_frames
    from autograder.hub.doctor.grading import check_confinement, check_releases, check_routes
    from autograder.hub.doctor.permissions import check_permissions
    from autograder.hub.site import Site

    site, faults = Site(course), 0
    click.echo(f"Checking {course.settings.id}.")
    frames = partial(check_frames, url=url)
    for check in (check_confinement, check_releases, check_permissions, frames, check_routes):
        try:
            findings = list(check(site))
        except (CourseError, Held, OSError) as error:
            findings = [Finding("FAULT", str(error))]
        for finding in findings:
            faults += finding.level == "FAULT"
            click.echo(f"{click.style(f'{finding.level:6}', fg=_COLOURS[finding.level])} {finding.text}")
            if finding.remedy:
                click.echo(f"{'':6} {finding.remedy}")
    if faults:
        raise CourseError(f"Faults found: {faults}.")

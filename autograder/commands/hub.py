from importlib.util import find_spec
from pathlib import Path

import click

from autograder.commands import current_course
from autograder.errors import CourseError

_FILE = click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path)


@click.command()
@click.option("--trial", is_flag=True, help="Admit only a made-up instructor and two simulated students.")
@click.option("--ip", default="127.0.0.1", show_default=True, help="Any but loopback needs --certificate.")
@click.option("--port", default=8000, show_default=True, type=click.IntRange(1, 65535), metavar="PORT")
@click.option("--certificate", type=_FILE, help="A TLS certificate, in PEM form.")
@click.option("--key", type=_FILE, help="The certificate's private key.")
@click.option("--config", type=_FILE, help="More JupyterHub settings, applied last.")
@click.option("--remove-trial", is_flag=True, help="Remove the trial's accounts and all their work.")
@click.option("--remove", is_flag=True, help="Remove the Hub's accounts, homes and environments.")
@click.option("--yes", is_flag=True, help="Do not ask before --remove.")
def command(
    trial: bool,
    ip: str,
    port: int,
    certificate: Path | None,
    key: Path | None,
    config: Path | None,
    remove_trial: bool,
    remove: bool,
    yes: bool,
) -> None:
    """Run the course on JupyterHub.

    Needs root. It installs what the Hub needs, gives the roster and the staff (under [hub] in
    course.toml) an account each, and serves until Ctrl-C. With campus = true it only prepares the
    course, and prints the lines to add to your own Hub.
    """
    course = current_course()
    if not all(map(find_spec, ("jupyterhub", "uv"))):
        raise CourseError(
            "The Hub's packages are not installed. In bvkit's folder, run: pip install \".[hub]\""
        )

    from autograder.hub import removal, setup
    from autograder.hub.members import TRIAL, read_members
    from autograder.hub.messages import campus_lines, welcome
    from autograder.hub.serving import Address, serve
    from autograder.hub.site import Site

    site, address, campus = Site(course), Address(ip, port, certificate, key), course.settings.hub.campus
    address.check()
    if trial and campus:
        raise CourseError("A trial runs its own Hub. Take campus = true out of course.toml while you try it.")
    setup.require_root()
    if remove or remove_trial:
        removal.check_removable(site)
        with setup.sole_use(site):
            if remove and not yes:
                click.confirm(
                    f"Delete {site.root}, with all unsubmitted work in students' homes?", abort=True
                )
            click.echo("Removing.")
            (removal.remove_site if remove else removal.remove_trial)(site)
        click.echo("Removed the Hub. The course keeps its submissions." if remove else "Removed the trial.")
        return

    members = TRIAL if trial else read_members(course)
    setup.claim(site)
    with setup.sole_use(site):
        if not campus:
            address.check_free()
        setup.set_up(site, members, click.echo)
        if campus:
            click.echo(campus_lines(site))
        else:
            serve(site, address, config, click.echo, welcome(site, members, address.url))

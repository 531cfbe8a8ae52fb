"""`bvkit link`: prints, renews or revokes a personal link to the site."""

import click

from autograder.commands import current_course, why_option


@click.command()
@click.argument("logins", metavar="LOGIN...", nargs=-1, required=True)
@click.option("--renew", is_flag=True, help="Revoke the old link, and issue a new one.")
@click.option("--revoke", is_flag=True, help="Stop the link, and sign out whoever used it.")
@why_option
def command(logins: tuple[str, ...], renew: bool, revoke: bool, why: str) -> None:
    """Print someone's personal link to the site.

    LOGIN is a student on the roster, a login under `staff` or `markers` in course.toml, or "the instructor"
    for whoever runs the site. A link works like a password. The site's People page has the whole class's.
    """
    from autograder.course.linking import issue_links, replace_link, revoke_link
    from autograder.errors import CourseError
    from autograder.gradebook.connection import reading
    from autograder.gradebook.people import enrolled_ids
    from autograder.site.address import Address
    from autograder.store.links import OWNER, Links, saved_address

    if renew and revoke:
        raise click.UsageError("Give either --renew or --revoke.")
    course = current_course(why)
    address, links = Address(saved_address(course)), Links(course)
    with reading(course) as db:
        known = {OWNER, *course.settings.hub.team, *enrolled_ids(db), *(links.tokens() if revoke else ())}
    if strangers := [login for login in logins if login not in known]:
        raise CourseError(
            f"{strangers[0]} is neither on the roster nor under `staff` or `markers` in course.toml."
        )
    if revoke:
        for login in dict.fromkeys(logins):
            click.echo(f"{login}: {'revoked' if revoke_link(course, login) else 'has no link to revoke'}")
    elif renew:
        for login in dict.fromkeys(logins):
            click.echo(f"{login}: {address.link(replace_link(course, login))}")
    else:
        for login, token in issue_links(course, logins).items():
            click.echo(f"{login}: {address.link(token)}")

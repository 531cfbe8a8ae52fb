"""`bvkit serve`: runs the course's web site."""

import click

from autograder.commands import current_course


@click.command()
@click.option("--port", type=click.IntRange(1, 65535), help="The port to listen on.  [default: 8080]")
@click.option("--url", metavar="ADDRESS", help="Where browsers reach it, through a web server with TLS.")
@click.option("--host", metavar="IP", help="The interface to listen on.  [default: 127.0.0.1]")
def command(port: int | None, url: str | None, host: str | None) -> None:
    """Run the course's web site.

    Students fetch, hand in and read feedback there, and staff do the rest. In a terminal it prints a link
    that signs you in as staff, and so does `bvkit link "the instructor"`. Started as a JupyterHub service, it
    uses the Hub's sign-in.
    """
    import os
    import signal
    import sys

    from autograder.course.linking import issue_links
    from autograder.engine import Engine
    from autograder.engine.cores import any_core, keeping_to
    from autograder.gradebook.connection import keeping_open
    from autograder.site.address import find_address
    from autograder.site.app import create_app
    from autograder.site.logs import log_to_stderr
    from autograder.site.quizzes import practice
    from autograder.site.server import listen, only_site_of
    from autograder.store.links import OWNER, Links, save_address

    course, address = current_course(), find_address(os.environ, url, host, port)
    log_to_stderr()
    # Progress bars from several threads would garble the terminal.
    os.environ["TTY_COMPATIBLE"] = "0"
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with only_site_of(course), keeping_open(course), Engine(course.root) as engine, keeping_to(any_core()):
        server = listen(app := create_app(course, engine, address), address)
        save_address(course, address.url)
        Links(course).sign_ins.clear_expired()
        engine.warm_up()
        practice.warm_up(app)
        app.extensions["bvkit"].arrivals.resume()
        click.echo(f"The site is at {address.url} (Ctrl-C stops it)")
        if not address.hub and sys.stdout.isatty():
            link = address.link(issue_links(course, [OWNER])[OWNER])
            click.echo(f"Sign in as staff with this link, and keep it to yourself:\n{link}")
        elif not address.hub:
            # This may be a service's log, which others can read.
            click.echo(f'For your link to sign in as staff, run this in the course: bvkit link "{OWNER}"')
        signal.signal(signal.SIGTERM, lambda *_: server.close())
        with app.extensions["lms"].running():
            server.run()

"""Serves the site with waitress."""

from flask import Flask
from waitress.server import BaseWSGIServer, MultiSocketServer, create_server

from autograder.errors import CourseError
from autograder.site.address import Address

THREADS = 16
CONNECTIONS = 800


def listen(app: Flask, address: Address) -> BaseWSGIServer | MultiSocketServer:
    """Takes the port. `.run()` then serves until it is interrupted."""
    try:
        return create_server(
            app,
            host=address.listen_host,
            port=address.listen_port,
            threads=THREADS,
            connection_limit=CONNECTIONS,
            asyncore_use_poll=True,
            # `defences` reads X-Forwarded-Proto. Nothing else is taken from such headers.
            clear_untrusted_proxy_headers=False,
            ident="bvkit",
        )
    except (OSError, ValueError) as error:
        raise CourseError(
            f"The site cannot listen on {address.listen_host}:{address.listen_port} ({error}). "
            "Stop what is using that port, or choose another with --port."
        ) from None

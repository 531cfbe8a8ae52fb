"""Ways to visit the site in a test."""

import re
import socket
import threading

from waitress import wasyncore

from autograder.site.server import listen


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return taken.getsockname()[1]


def token_of(app, login):
    return app.extensions["bvkit"].links.issue([login])[login]


def csrf_token(page):
    return re.search(r'name="csrf-token" content="([^"]+)"', page)[1]


def signed_in(app, login):
    client, token = app.test_client(), token_of(app, login)
    form = {"csrf_token": csrf_token(client.get(f"/link/{token}").text)}
    home = client.post(f"/link/{token}", data=form, follow_redirects=True)
    client.environ_base.update(HTTP_X_CSRFTOKEN=csrf_token(home.text), HTTP_AUTHORIZATION=f"token {token}")
    return client


class Served:
    """The site on a real port, in a thread."""

    def __init__(self, app):
        self.app, self.address = app, app.extensions["bvkit"].address
        self.url = self.address.url

    def link(self, login):
        return self.address.link(token_of(self.app, login))

    def __enter__(self):
        self._server = listen(self.app, self.address)
        self._thread = threading.Thread(target=self._server.run, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._server.task_dispatcher.shutdown()
        self._server.trigger.pull_trigger(lambda: wasyncore.close_all(self._server._map))
        self._thread.join(5)

"""Ways to visit the site in a test."""

import contextlib
import io
import re
import socket
import threading
from urllib.parse import urlsplit

import requests
import tiny
from bs4 import BeautifulSoup

from autograder.site.server import listen
from autograder.store.links import OWNER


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


def hand_in(client, work=None, files=None, assignment="tiny"):
    """Through the API. It waits for any grading on submit."""
    files = {"tiny.ipynb": bytes(work)} if files is None else files
    form = {"files": [(io.BytesIO(content), name) for name, content in files.items()]}
    answer = client.post(
        f"/api/assignments/{assignment}/hand-ins", data=form, content_type="multipart/form-data"
    )
    client.application.extensions["bvkit"].arrivals.wait()
    return answer


def press(client, path, **form):
    """Post a form as a browser would, and return the words of the next page, once any long step has ended."""
    site = client.application.extensions["bvkit"]
    answer = client.post(path, data=form, headers={"Referer": site.address.url})
    for name in site.course.assignment_ids():
        if job := site.long_steps.running(name):
            job.done.wait()
    return words(
        client.get(urlsplit(answer.location)._replace(scheme="", netloc="").geturl())
        if answer.location
        else answer
    )


def words(answer):
    return " ".join(BeautifulSoup(answer.text, "html.parser").get_text().split())


@contextlib.contextmanager
def started(course, port, *options):
    """`bvkit serve`, and the instructor's link."""
    with tiny.start(course.root, "bvkit", "serve", "--port", str(port), *options) as process:
        try:
            assert any("The site is at" in line for line in process.stdout), process.stderr.read()
            yield process, tiny.run(course.root, "bvkit", "link", OWNER).split()[-1]
        finally:
            process.terminate()


def session_at(link):
    session = requests.Session()
    home = session.post(link, data={"csrf_token": csrf_token(session.get(link).text)})
    session.headers["X-CSRFToken"] = csrf_token(home.text)
    return session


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
        self._server.close()
        self._thread.join(10)

"""The real course, its site and its commands, as people use them."""

import builtins
import contextlib
import csv
import errno
import io
import os
import sqlite3
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import pytest
from bs4 import BeautifulSoup, SoupStrainer
from click.testing import CliRunner
from jinja2 import FileSystemBytecodeCache
from sqlalchemy import Engine, event
from visitors import signed_in, words

from autograder.cli import main
from autograder.site.address import Address
from autograder.site.app import create_app
from autograder.store.course import Course

SITE = "http://127.0.0.1:8080/"


class Form(NamedTuple):
    page: str
    action: str
    fields: dict


class Real:
    def __init__(self, root, engine, logins):
        self.root, self._engine = root, engine
        self._start()
        self.clients = {login: signed_in(self.app, login) for login in logins}

    def restart(self):
        """Everyone stays signed in."""
        self._start()
        for client in self.clients.values():
            client.application = self.app
        self.site.arrivals.resume()
        self.wait()

    def wait(self):
        self.site.arrivals.wait()
        for name in Course(self.root).assignment_ids():
            if job := self.site.long_steps.running(name):
                job.done.wait()

    def get(self, login, path):
        answer = self.clients[login].get(path)
        if answer.status_code == 401 and login != "ta1":
            # A drop signs a student out, and their link works again when they are back.
            token = self.clients[login].environ_base["HTTP_AUTHORIZATION"].split()[1]
            self.clients[login] = signed_in(self.app, self.site.links.holder(token))
            answer = self.clients[login].get(path)
        assert answer.status_code == 200, (path, words(answer))
        return answer

    def table(self, path):
        return list(csv.DictReader(io.StringIO(self.get("ta1", path).text)))

    def stored_penalties(self):
        """As nbgrader reads them, by assignment and student."""
        with contextlib.closing(sqlite3.connect(self.root / "gradebook.db")) as db:
            rows = db.execute(
                "SELECT a.name, s.student_id, total(n.late_submission_penalty) FROM submitted_notebook n "
                "JOIN submitted_assignment s ON s.id = n.assignment_id "
                "JOIN assignment a ON a.id = s.assignment_id GROUP BY s.id"
            )
            return {(name, student): round(penalty, 4) for name, student, penalty in rows}

    def form(self, login, page, action, having=None):
        """As the page has filled it in. `action` is how its address ends, and `having` names a field."""
        forms = BeautifulSoup(self.get(login, page).text, "html.parser", parse_only=SoupStrainer("form"))
        for form in forms.select(f'form[action$="{action}"]'):
            boxes = form.select("input[name]:not([type=radio], [type=file], [type=checkbox]), textarea")
            if not having or form.find(attrs={"name": having}):
                return Form(page, form["action"], {box["name"]: box.get("value", box.text) for box in boxes})
        raise AssertionError(f"{page} has no form for {action}")

    def post(self, login, form):
        # Whoever sends it has their own token in a header.
        client, fields = self.clients[login], {k: v for k, v in form.fields.items() if k != "csrf_token"}
        if "files" in fields:
            fields["files"] = io.BytesIO(fields["files"]), "tiny.ipynb"
        answer = client.post(form.action, data=fields, headers={"Referer": SITE + form.page.lstrip("/")})
        self.wait()
        assert answer.status_code != 500
        return answer

    def submit(self, login, form):
        """Whether the next page says that it was done."""
        if not (answer := self.post(login, form)).location:
            return answer.status_code == 200
        page = self.clients[login].get(urlsplit(answer.location).path, follow_redirects=True)
        return (
            page.status_code == 200 and 'role="alert"' not in page.text and "did not finish" not in page.text
        )

    def run(self, *arguments):
        """Whether the command succeeded."""
        with contextlib.chdir(self.root):
            return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False).exit_code == 0

    @contextlib.contextmanager
    def disk_full_after(self, writes):
        """In the course's folder and gradebook, every later write that needs room fails."""
        room = [writes]

        def is_full():
            room[0] -= 1
            return room[0] < 0

        def guarded(function, needs_room):
            def call(path, *more, **options):
                is_ours = isinstance(path, str | Path) and Path(path).absolute().is_relative_to(self.root)
                if is_ours and needs_room(path, *more, **options) and is_full():
                    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(path))
                return function(path, *more, **options)

            return call

        def before_statement(_cursor, statement, *_):
            if statement.startswith(("INSERT", "UPDATE", "DELETE")) and is_full():
                raise sqlite3.OperationalError("database or disk is full")

        opener = guarded(io.open, lambda _, mode="r", *__, **___: set(mode) & set("wax"))
        with pytest.MonkeyPatch.context() as patch, contextlib.ExitStack() as stack:
            patch.setattr(io, "open", opener)
            patch.setattr(builtins, "open", opener)
            patch.setattr(os, "mkdir", guarded(os.mkdir, lambda path, *_, **__: not Path(path).exists()))
            for name in ("do_execute", "do_executemany"):
                event.listen(Engine, name, before_statement)
                stack.callback(event.remove, Engine, name, before_statement)
            yield

    def _start(self):
        self.app = create_app(Course(self.root), self._engine, Address(SITE, listen_port=8080))
        self.app.testing, self.site = True, self.app.extensions["bvkit"]
        # Otherwise most of each sequence goes on compiling the same templates.
        self.app.jinja_env.bytecode_cache = FileSystemBytecodeCache(self.root.parents[1])

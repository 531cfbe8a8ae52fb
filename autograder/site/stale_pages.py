"""Refuses a form whose page showed something that has changed since.

A template writes `{{ seen(facts) }}` in the form, and the view acts within `unchanged` of those facts.
"""

import contextlib
import threading
from collections.abc import Callable, Iterator
from weakref import WeakValueDictionary

from flask import request

from autograder.errors import Outdated
from autograder.model.versions import stamp

_turns: WeakValueDictionary[object, threading.Lock] = WeakValueDictionary()
_finding_turn = threading.Lock()


@contextlib.contextmanager
def unchanged(what: str, facts: Callable[[], object]) -> Iterator[None]:
    """`what` is like "The due date". A request that came from no page has seen nothing, and goes ahead."""
    asked = request.view_args or {}
    with _finding_turn:
        turn = _turns.setdefault((what, asked.get("assignment_id"), asked.get("student")), threading.Lock())
    # Of two people who press at once, the second must see what the first did.
    with turn:
        if "seen" in request.form and request.form["seen"] != stamp(facts()):
            raise Outdated(f"{what} has changed since you opened the page, so nothing was done. Look again.")
        yield

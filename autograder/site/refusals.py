"""Logs a hand-in that did not get through, whichever part of the site turned it away."""

import contextlib

from flask import Flask, g, request
from werkzeug.exceptions import HTTPException

from autograder.course.hand_in_log import tell

_HANDING_IN = ("api.hand_in", "students.hand_in", "students.confirm")


def log_refusal(why: str) -> None:
    """Does nothing for a request that is not a hand-in."""
    if request.endpoint in _HANDING_IN and request.view_args:
        tell("refused", g.user.id if "user" in g else "", request.view_args["assignment_id"], why=why)


def log_broken_upload(app: Flask, method: str, path: str, login: str | None, why: str) -> None:
    """For a request that never became whole, so that no view saw it."""
    with contextlib.suppress(HTTPException):
        endpoint, values = app.url_map.bind("").match(path, method)
        if endpoint in _HANDING_IN:
            tell("refused", login or "", values["assignment_id"], why=why)

"""Sends a feedback page in two parts: the marks and hints at once, and the rest when the code has run.

A browser shows a page as it arrives, so this needs no script, and the sandbox allows none.
"""

import logging
from collections.abc import Callable, Iterator

from flask import Response

from autograder.errors import CourseError, Held
from autograder.reports.feedback import in_two_parts, with_note
from autograder.site.defences import untrusted
from autograder.site.state import user

log = logging.getLogger(__name__)

# It tells nginx, and the site's own server, to pass on each part as it comes.
UNBUFFERED = "X-Accel-Buffering"


def in_parts(plain: bytes, make_whole: Callable[[], bytes]) -> Response:
    """`plain` is the same page with nothing run. `make_whole` is called outside the request's context."""
    # An error may quote a check, or name another student.
    may_know_why = user.is_staff

    def parts() -> Iterator[bytes]:
        yield in_two_parts(plain)[0]
        try:
            whole = make_whole()
        except Exception as error:
            if isinstance(error, CourseError | Held | OSError):
                log.error("The figures of a feedback page could not be drawn: %s", error)
            else:
                log.exception("bvkit itself failed in drawing the figures of a feedback page")
            why = str(error) if may_know_why else "Try again later, and tell the staff if it happens again."
            whole = with_note(plain, f"The figures could not be drawn. {why}")
        yield in_two_parts(whole)[1]

    response = untrusted(parts())
    response.headers[UNBUFFERED] = "no"
    return response

"""Keeps secrets out of the site's log, and keeps visitors from filling it or forging its lines."""

import logging
import re
import threading
import time
import traceback
from datetime import UTC, datetime

from flask import g, has_request_context

from autograder.course import hand_in_log

# A secret ends at a quote or backslash, so that hiding it leaves a quoted value whole.
_VALUE = r"""[^\s&;"'\\]+"""
_SECRETS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        # A personal link.
        r"((?:/|%2F)link(?:/|%2F)+)[\w-]+",
        # The password in a database's address.
        r"""(://[^\s/:@"\\]*:)[^\s"\\]{1,200}(?=@)""",
        # Whatever is in an address's query, such as the Hub's code or an LMS's hints.
        rf"([?&][\w.-]{{1,40}}=){_VALUE}",
        rf"""((?:token|password|secret|assertion)(?:=|\\?["']: ?\\?["'])){_VALUE}""",
        r"""((?:authorization|cookie)\\?["']?: ?\\?["']?)[^\n"'\\]+""",
        rf"(\bbearer ){_VALUE}",
        # A signed token from an LMS, or our own cookie.
        r"(?<![\w-])()(?-i:eyJ|\.eJ)[\w-]{8,}\.[\w.-]+",
    )
]
# These complain of every bad request or made-up token.
_STRANGERS_CAN_PROVOKE = ("tornado", "autograder.site.hub_lookups", "autograder.site.server")
# These change nothing, so there is no limit to how often a student can bring them about.
_REPEATABLE_EVENTS = ("refused", "repeat")
LINES_A_MINUTE = 10


def hide_secrets(record: logging.LogRecord) -> bool:
    """A filter. Flask logs the path of a request that fails, and a link's path is a password."""
    record.msg, record.args = _hidden(record.getMessage()), None
    if record.exc_info and record.exc_info[1]:
        record.exc_text = _hidden("".join(traceback.format_exception(record.exc_info[1])).rstrip())
    return True


def log_to_stderr() -> None:
    handler = logging.StreamHandler()
    handler.addFilter(_Ration())
    handler.addFilter(hide_secrets)
    handler.setFormatter(_Lines())
    logging.basicConfig(handlers=[handler])
    hand_in_log.log.setLevel(logging.INFO)


class _Lines(logging.Formatter):
    """Only an entry's first line starts at the margin, so no text in it can pass for another entry."""

    def format(self, record: logging.LogRecord) -> str:
        at = datetime.fromtimestamp(record.created, UTC)
        text = f"{at:%Y-%m-%dT%H:%M:%SZ} {record.levelname} {super().format(record)}"
        return "\n  | ".join(map(_printable, text.split("\n")))


class _Ration(logging.Filter):
    """Strangers share an allowance for each kind of line. Each student has their own."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        # When each allowance's minute began, and how many lines have come since.
        self._used: dict[tuple[str, int, str], tuple[float, int]] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if not _can_be_provoked(record):
            return True
        key, now = (record.pathname, record.lineno, getattr(record, "student", "")), time.monotonic()
        with self._lock:
            began, count = self._used.get(key, (now, 0))
            self._used[key] = began, count = (began, count + 1) if now - began < 60 else (now, 1)
        if count == LINES_A_MINUTE:
            record.msg, record.args = f"{record.getMessage()} (more are left out for up to a minute)", None
        return count <= LINES_A_MINUTE


def _can_be_provoked(record: logging.LogRecord) -> bool:
    if event := getattr(record, "event", ""):
        return event in _REPEATABLE_EVENTS
    return record.name.startswith(_STRANGERS_CAN_PROVOKE) or (has_request_context() and "user" not in g)


def _printable(line: str) -> str:
    return line if line.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in line)


def _hidden(text: str) -> str:
    for secret in _SECRETS:
        text = secret.sub(r"\1...", text)
    return text

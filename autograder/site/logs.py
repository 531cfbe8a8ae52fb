"""Keeps secrets out of the site's log, and keeps strangers from filling it."""

import logging
import re
import time
import traceback

_LINK = re.compile(r"((?:/|%2F)link(?:/|%2F)+)[\w-]+", re.IGNORECASE)
# These loggers complain of every bad request or made-up token, so a complaint is seldom repeated.
_STRANGERS_CAN_PROVOKE = ("tornado", "autograder.site.hub_lookups")
_REPEAT_SECONDS = 60


def hide_links(record: logging.LogRecord) -> bool:
    """A filter. Flask logs the path of a request that fails, and a link's path is a password."""
    record.msg, record.args = _hidden(record.getMessage()), None
    if record.exc_info and record.exc_info[1]:
        record.exc_text = _hidden("".join(traceback.format_exception(record.exc_info[1])).rstrip())
    return True


def log_to_stderr() -> None:
    said_at: dict[tuple[str, int], float] = {}

    def is_news(record: logging.LogRecord) -> bool:
        if not record.name.startswith(_STRANGERS_CAN_PROVOKE):
            return True
        place, now = (record.pathname, record.lineno), time.monotonic()
        if place in said_at and now - said_at[place] < _REPEAT_SECONDS:
            return False
        said_at[place] = now
        return True

    handler = logging.StreamHandler()
    handler.addFilter(is_news)
    handler.addFilter(hide_links)
    logging.basicConfig(format="%(asctime)s %(message)s", handlers=[handler])


def _hidden(text: str) -> str:
    return _LINK.sub(r"\1...", text)

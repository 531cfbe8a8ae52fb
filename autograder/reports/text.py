"""Makes anybody's text short and plain enough to show."""

import re

# For one answer or one output. A long essay has a quarter of this.
MAX_CHARACTERS = 20_000
MAX_LINES = 400
# For a message, a flag or a reason.
MAX_SENTENCE = 1_000

# Control characters, halves of surrogate pairs, and the overrides that make text read backwards.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", text.replace("\r\n", "\n").replace("\r", "\n"))


def excerpt(text: str) -> tuple[str, str]:
    """As much of the text as is shown, and a sentence to say so if that is not all of it."""
    text = text.rstrip()
    kept = "\n".join(text[:MAX_CHARACTERS].split("\n")[:MAX_LINES])
    notice = f"Only the first {len(kept):,} of {len(text):,} characters are shown here."
    return printable(kept), notice if len(kept) < len(text) else ""


def sentence(text: str) -> str:
    return printable(text[:MAX_SENTENCE]) + ("… (cut short)" if len(text) > MAX_SENTENCE else "")

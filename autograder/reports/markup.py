"""Markdown as HTML that runs nothing and fetches nothing."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from html import escape
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup

from autograder.model.outputs import EMBEDDED, cut
from autograder.reports.cleaning import TAGS, cleaned
from autograder.reports.formulas import Formulas, disarmed
from autograder.reports.pictures import Pictures
from autograder.reports.text import excerpt, sentence

# One long link, referred to many times, would make a huge page.
MAX_HTML = 1_000_000

_PLAIN_TAG = re.compile(
    rf"""</?({"|".join(TAGS)})(\s+(open|[\w-]+\s*=\s*("[^"]*"|'[^']*'|[^\s"'>]+)))*\s*/?>""", re.IGNORECASE
)


def _with_maths(_renderer: Any, tokens: Sequence[Token], at: int, _: Any, env: dict[str, Any]) -> str:
    token = tokens[at]
    return env["formulas"].drawn(token.content if token.type == "html_block" else escape(token.content))


def _plain_tag(_renderer: Any, tokens: Sequence[Token], at: int, *_: Any) -> str:
    # Anything else is shown as typed, so that "if a<b and c>d" loses no words.
    tag = tokens[at].content
    return tag if _PLAIN_TAG.fullmatch(tag) or tag.lower().startswith("<img ") else escape(tag)


def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    parser.add_render_rule("text", _with_maths)
    parser.add_render_rule("html_block", _with_maths)
    # The cleaner decides that.
    parser.validateLink = lambda url: True  # type: ignore[method-assign]
    return parser


def _answer_parser() -> MarkdownIt:
    parser = _parser().disable("html_block")
    parser.add_render_rule("html_inline", _plain_tag)
    parser.add_render_rule("heading_open", lambda *_: "<p><strong>")
    parser.add_render_rule("heading_close", lambda *_: "</strong></p>")
    return parser


_MASTER, _ANSWER = _parser(), _answer_parser()


def answer_html(markdown: str, pictures: Pictures = ()) -> Markup:
    """A student's text or a marker's comment."""
    # Embedded pictures do not count towards its length.
    notice = excerpt(EMBEDDED.sub("", markdown))[1]
    html = cleaned(
        markdown, lambda text: _render(_ANSWER.render, excerpt(text)[0]), pictures, show_unplaced=True
    )
    return html + Markup('<p class="cut">{}</p>').format(notice) if notice else html


def output_html(markdown: str) -> Markup:
    """Markdown or LaTeX that code has displayed."""
    return cleaned(markdown, lambda text: _render(_MASTER.render, cut(text)))


@lru_cache(maxsize=1024)
def master_html(markdown: str, pictures: Pictures = ()) -> Markup:
    """The instructor's text, which may also have headings and blocks of HTML."""
    return cleaned(markdown, partial(_render, _MASTER.render), pictures)


def message_html(message: str) -> Markup:
    """Plain text with code in `backticks`."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(sentence(message))))


@lru_cache(maxsize=1024)
def headings(markdown: str) -> list[tuple[str, str]]:
    """Each heading's Markdown, with all that follows it."""
    tokens, lines = _MASTER.parse(disarmed(markdown)), markdown.split("\n")
    return [
        (tokens[at + 1].content, "\n".join(lines[token.map[1] :]))
        for at, token in enumerate(tokens)
        if token.type == "heading_open" and token.map
    ]


@lru_cache(maxsize=1024)
def title_html(markdown: str) -> Markup:
    return cleaned(markdown, partial(_render, _MASTER.renderInline))


def _render(render: Callable[..., str], markdown: str) -> str:
    formulas = Formulas(markdown)
    html = formulas.as_typed(render(formulas.rest, {"formulas": formulas}))
    return html if len(html) <= MAX_HTML else f"<pre>{escape(markdown)}</pre>"

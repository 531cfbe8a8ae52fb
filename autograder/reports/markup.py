"""Markdown as HTML that runs nothing and fetches nothing."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from html import escape
from typing import Any
from urllib.parse import unquote

import nh3
from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

from autograder.reports import maths
from autograder.reports.text import excerpt, printable, sentence

# Pairs of a name in the Markdown and its data: address.
Images = tuple[tuple[str, str], ...]

_TEXT_TAGS = {
    *("p", "br", "hr", "blockquote", "pre", "code", "a", "ul", "ol", "li"),
    *("b", "i", "u", "s", "em", "strong", "sub", "sup", "table", "thead", "tbody", "tr", "th", "td"),
}
_MASTER_TAGS = {"h1", "h2", "h3", "h4", "h5", "h6", "div", "img", "details", "summary", "kbd"}
_RULES: dict[str, Any] = {
    "attributes": {"*": set(), "a": {"href"}, "ol": {"start"}, "img": {"src", "alt", "width"}}
    | dict.fromkeys(maths.TAGS, maths.ATTRIBUTES),
    "url_schemes": {"http", "https", "mailto"},
}
_ANSWER_CLEANER = nh3.Cleaner(tags=_TEXT_TAGS | maths.TAGS, url_relative="deny", **_RULES)
_BRACKETED = {
    "math_inline": re.compile(rf"(\\\\?)\((.{{1,{maths.MAX_FORMULA}}}?)\1\)", re.DOTALL),
    "math_inline_double": re.compile(rf"(\\\\?)\[(.{{1,{maths.MAX_FORMULA}}}?)\1\]", re.DOTALL),
}
_SIMPLE_TAG = re.compile(r"</?(b|i|u|em|strong|sub|sup|br|p)\s*/?>", re.IGNORECASE)


def _formula(_renderer: Any, tokens: Sequence[Token], at: int, *_: Any) -> str:
    return maths.mathml(tokens[at].content.strip(), block=tokens[at].type != "math_inline")


def _simple_tag(_renderer: Any, tokens: Sequence[Token], at: int, *_: Any) -> str:
    # Anything else is shown as typed, so that "if a<b and c>d" loses no words.
    return tokens[at].content if _SIMPLE_TAG.fullmatch(tokens[at].content) else escape(tokens[at].content)


def _image_note(_renderer: Any, tokens: Sequence[Token], at: int, *_: Any) -> str:
    return f"<em>[Picture: {escape(tokens[at].content or 'no title')}]</em>"


def _bracketed_math(state: StateInline, silent: bool) -> bool:
    """LaTeX's own brackets for a formula. Jupyter needs the backslashes doubled, so both forms occur."""
    for kind, pattern in _BRACKETED.items():
        found = pattern.match(state.src, state.pos, state.posMax)
        # With one backslash, x\[0\] is only Markdown's way to write square brackets.
        if found and not re.fullmatch(r"\\\[[\w\s,:-]*\\\]", found[0]):
            if not silent:
                state.push(kind, "math", 0).content = found[2]
            state.pos = found.end()
            return True
    return False


def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    parser.use(dollarmath_plugin, allow_labels=False, allow_digits=False, double_inline=True)
    parser.use(amsmath_plugin)
    parser.inline.ruler.before("escape", "bracketed_math", _bracketed_math)
    for kind in ("math_inline", "math_inline_double", "math_block", "amsmath"):
        parser.add_render_rule(kind, _formula)
    return parser


def _answer_parser() -> MarkdownIt:
    # One long link, referred to many times, would make a huge page.
    parser = _parser().disable(["html_block", "reference"])
    parser.add_render_rule("html_inline", _simple_tag)
    parser.add_render_rule("image", _image_note)
    parser.add_render_rule("heading_open", lambda *_: "<p><strong>")
    parser.add_render_rule("heading_close", lambda *_: "</strong></p>")
    return parser


_MASTER, _ANSWER = _parser(), _answer_parser()


def answer_html(markdown: str) -> Markup:
    """A written answer or a marker's comment."""
    shown, notice = excerpt(markdown)
    html = Markup(printable(_ANSWER_CLEANER.clean(_ANSWER.render(shown))))
    return html + Markup('<p class="cut">{}</p>').format(notice) if notice else html


@lru_cache(maxsize=1024)
def master_html(markdown: str, images: Images = ()) -> Markup:
    """The instructor's text, which may also have headings, HTML and the images given."""
    return _clean_master(_MASTER.render(markdown), dict(images))


def message_html(message: str) -> Markup:
    """Plain text with code in `backticks`."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(sentence(message))))


@lru_cache(maxsize=1024)
def headings(markdown: str) -> list[tuple[str, str]]:
    """Each heading's Markdown, with all that follows it."""
    tokens, lines = _MASTER.parse(markdown), markdown.split("\n")
    return [
        (tokens[at + 1].content, "\n".join(lines[token.map[1] :]))
        for at, token in enumerate(tokens)
        if token.type == "heading_open" and token.map
    ]


@lru_cache(maxsize=1024)
def title_html(markdown: str) -> Markup:
    return _clean_master(_MASTER.renderInline(markdown), {})


def _clean_master(html: str, images: Mapping[str, str]) -> Markup:
    def embed(_tag: str, attribute: str, value: str) -> str | None:
        return images.get(unquote(value).removeprefix("./")) if attribute == "src" else value

    rules = _RULES | {"url_schemes": _RULES["url_schemes"] | {"attachment"}}
    return Markup(nh3.clean(html, _TEXT_TAGS | _MASTER_TAGS | maths.TAGS, attribute_filter=embed, **rules))

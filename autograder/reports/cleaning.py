"""Anybody's HTML, made to run nothing, load nothing and stay in its place."""

import re
from collections import Counter
from collections.abc import Callable
from html import escape, unescape
from pathlib import PurePosixPath
from urllib.parse import unquote

import nh3
from markupsafe import Markup

from autograder.model.outputs import EMBEDDED, cut
from autograder.reports import maths
from autograder.reports.pictures import ATTACHED, Pictures, address_of, is_fit
from autograder.reports.text import printable

TAGS = {
    *("p", "br", "hr", "div", "span", "center", "blockquote", "pre", "code", "kbd", "tt", "a", "img"),
    *("b", "i", "u", "s", "em", "strong", "sub", "sup", "small", "mark", "del", "ins", "font"),
    *("table", "caption", "thead", "tbody", "tfoot", "tr", "th", "td", "ul", "ol", "li", "dl", "dt", "dd"),
    *("h1", "h2", "h3", "h4", "h5", "h6", "details", "summary", "figure", "figcaption"),
}
# Parsers take time in the square of the depth, and browsers give up at 512.
MAX_DEPTH = 100
# All but the tags that need not be closed.
_NESTING = re.compile(r"<(/?)(?!(?:p|br|hr|img|input|col|li|d[td]|t[rdh]|option)\b)([a-z]\w*)([^<>]*)")
_LINKS = ("http://", "https://", "mailto:", "#")
_LIFTED = f"{ATTACHED}embedded-"
# As the cleaner writes any tag. Matching them all keeps a match from starting inside an attribute.
_TAG = re.compile(r'<(\w+)((?: [\w-]+="[^"]*")*)>')


def _only_whole_links(_tag: str, attribute: str, value: str) -> str | None:
    return None if attribute == "href" and not value.lower().startswith(_LINKS) else value


_CLEANER = nh3.Cleaner(
    tags=TAGS | maths.TAGS,
    clean_content_tags={"script", "style", "title", "template"},
    attributes={"*": {"style", "hidden"}, "a": {"href"}, "ol": {"start"}, "img": {"src", "alt", "width"}}
    | {"font": {"color"}, "details": {"open"}, "th": {"colspan", "rowspan"}, "td": {"colspan", "rowspan"}}
    | dict.fromkeys(maths.TAGS, maths.ATTRIBUTES),
    # None of these can move a thing out of its box, or name an address.
    filter_style_properties={
        *("color", "background-color", "font-weight", "font-style", "text-align", "text-decoration"),
        *("display", "white-space"),
    },
    url_schemes={"http", "https", "mailto", "attachment", "data"},
    attribute_filter=_only_whole_links,
)


def cleaned(
    source: str, to_html: Callable[[str], str] = str, pictures: Pictures = (), show_unplaced: bool = False
) -> Markup:
    """Each <img> gets its picture, or becomes a note. `to_html` sees only a short name for an embedded one.

    With `show_unplaced`, a pasted picture follows the text if its link is broken or was cut off.
    """
    found = list(pictures)

    def lift(embedded: re.Match[str]) -> str:
        found.append((f"{_LIFTED}{len(found)}", address_of({embedded[1].lower(): embedded[2]})))
        return found[-1][0]

    source = printable(EMBEDDED.sub(lift, source))
    html = to_html(source)
    html = printable(_CLEANER.clean(f"<pre>{escape(cut(source))}</pre>" if _is_too_deep(html) else html))
    if not found and "<img" not in html:
        return Markup(html)
    gallery = _Gallery(found)
    html = _TAG.sub(lambda tag: gallery.place(tag[2]) if tag[1] == "img" else tag[0], html)
    return Markup(html) + (gallery.unplaced() if show_unplaced else Markup())


def _is_too_deep(html: str) -> bool:
    if html.count("<") <= MAX_DEPTH:
        return False
    depth, opened = 0, Counter[str]()
    for is_closing, name, rest in _NESTING.findall(html.lower()):
        step = -bool(opened[name]) if is_closing else not (name in maths.TAGS and rest.endswith("/"))
        opened[name] += step
        if (depth := depth + step) > MAX_DEPTH:
            return True
    return False


class _Gallery:
    def __init__(self, pictures: list[tuple[str, str]]) -> None:
        self._pictures = [(unquote(name), address) for name, address in pictures if is_fit(address)]
        self._placed: set[str] = set()
        # One picture, shown many times, would make a huge page.
        self._room = 100_000 + 2 * sum(len(address) for _, address in self._pictures)

    def place(self, attributes: str) -> str:
        given = {name: unescape(value) for name, value in re.findall(r'([\w-]+)="([^"]*)"', attributes)}
        source, alt, width = given.get("src", ""), given.get("alt", ""), given.get("width", "")
        address = self._find(unquote(source))
        if not address or len(address) > self._room:
            note = Markup("<em>[Picture: {}]</em>").format(alt or "no title")
            link = Markup('<a href="{}" rel="noopener noreferrer">{}</a>').format(source, note)
            return link if source.startswith(_LINKS[:2]) else note
        self._room -= len(address)
        self._placed.add(address)
        sized = Markup(' width="{}"').format(width) if width else ""
        return Markup('<img src="{}" alt="{}"{}>').format(Markup(address), alt or "A picture", sized)

    def unplaced(self) -> Markup:
        pasted = (address for name, address in self._pictures if name.startswith(ATTACHED))
        rest = (address for address in dict.fromkeys(pasted) if address not in self._placed)
        return Markup("".join(f'<p><img src="{address}" alt="A pasted picture"></p>' for address in rest))

    def _find(self, source: str) -> str:
        if source.startswith("data:image/svg+xml"):
            return address_of({"image/svg+xml": source.partition(",")[2]})
        last = None if "//" in source else PurePosixPath(source).name
        named = [address for name, address in self._pictures if name == source]
        named = named or [address for name, address in self._pictures if PurePosixPath(name).name == last]
        # An answer may be made of several cells, and Jupyter calls the first picture in each "image.png".
        return next((address for address in named if address not in self._placed), named[-1] if named else "")

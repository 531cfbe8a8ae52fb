"""Gathers a cell's outputs from Jupyter's messages. This is the one place where output is cut."""

import base64
import json
import re
from collections.abc import Mapping
from typing import Any

# For one output, in characters.
MAX_TEXT = 20_000
MAX_LINES = 400
MAX_HTML = 300_000
MAX_PICTURE = 4_000_000
# For one cell.
MAX_OUTPUTS = 60
MAX_SIZE = 8_000_000
# In Jupyter's order of preference.
PICTURE_TYPES = ("image/svg+xml", "image/png", "image/jpeg", "image/gif", "image/webp", "image/bmp")
# A picture that is written into Markdown or HTML: its media type and its base64, which may be in lines.
EMBEDDED = re.compile(
    r"data:(image/[\w.+-]+)(?:;[\w=.-]+){0,3}?;base64,\s*([\w+/=]+(?:\n[\w+/=]+(?=[\n\"')]))*)", re.ASCII
)
# The line that stands for the middle of a long text.
GAP = re.compile(r"\n\[(Left out here: (?:[\d,]+ of [\d,]+ lines, )?[\d,]+ of [\d,]+ characters\.)\]\n")

# bvkit 0.2 stored only the start of a long text, and ended it so.
_EARLIER_ENDS = ("[The rest is left out.]", "characters are shown here.")
_COLOURS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
# A progress bar writes over its own line.
_OVERWRITTEN = re.compile(r"(?m)^[^\n]*\r(?=[^\r\n])")

# It has the fields of a `Shown`.
Item = dict[str, Any]


class Outputs:
    """Of too many outputs, or too large, those in the middle give way to a notice."""

    def __init__(self) -> None:
        # These decide a test's score, so nothing clears them or crowds them out.
        self.has_error = False
        self.result: str | None = None
        self._clear_next = False
        self._clear()

    @property
    def items(self) -> list[Item]:
        items = [item for item, _ in self._kept] + ([self._stream.item] if self._stream else [])
        if self._left_out:
            text = f"Left out here: {self._left_out:,} of {self._left_out + len(items):,} outputs."
            items.insert(self._gap, {"kind": "notice", "text": text})
        return items

    def add(self, kind: str, content: Mapping[str, Any]) -> None:
        """Take one message of Jupyter's protocol, by its type and content."""
        if self._clear_next and kind in ("stream", "error", "execute_result", "display_data"):
            self._clear()
        if kind == "stream":
            self._print("stderr" if content.get("name") == "stderr" else "stdout", str(content.get("text")))
        elif kind == "error":
            self.has_error = True
            lines = content.get("traceback") or [f"{content.get('ename')}: {content.get('evalue')}"]
            self._append({"kind": "error", "text": cut("\n".join(map(str, lines)))})
        elif kind in ("execute_result", "display_data", "update_display_data"):
            self._display(kind, content)
        elif kind == "clear_output" and content.get("wait"):
            self._clear_next = True
        elif kind == "clear_output":
            self._clear()

    def _clear(self) -> None:
        # Each with its size as JSON.
        self._kept: list[tuple[Item, int]] = []
        self._stream: _Stream | None = None
        self._gap, self._left_out, self._clear_next = 2 * MAX_OUTPUTS // 3, 0, False

    def _print(self, name: str, text: str) -> None:
        if not text:
            return
        if self._stream is None or self._stream.name != name:
            self._append()
            self._stream = _Stream(name)
        self._stream.write(text)

    def _display(self, kind: str, content: Mapping[str, Any]) -> None:
        data = _mapping(content.get("data"))
        item = _forms(data, _mapping(content.get("metadata")))
        if kind == "execute_result":
            self.result = _storable(_joined(data.get("text/plain"))[:MAX_TEXT])
        if name := _mapping(content.get("transient")).get("display_id"):
            item["display_id"] = _storable(str(name)[:100])
            size, places = len(json.dumps(item)), self._places_of(item["display_id"])
            for at in places:
                self._kept[at] = item | {"kind": self._kept[at][0]["kind"]}, size
            if places and kind == "update_display_data":
                self._make_room()
                return
        kinds = {"execute_result": "result", "display_data": "display", "update_display_data": "update"}
        self._append(item | {"kind": kinds[kind]})

    def _places_of(self, display_id: str) -> list[int]:
        return [at for at, (item, _) in enumerate(self._kept) if item.get("display_id") == display_id]

    def _append(self, *items: Item) -> None:
        ended, self._stream = [self._stream.item] if self._stream else [], None
        self._kept += [(item, len(json.dumps(item))) for item in (*ended, *items)]
        self._make_room()

    def _make_room(self) -> None:
        kept = self._kept
        # With a stream that is still open and the notice, there are at most `MAX_OUTPUTS`.
        while len(kept) > MAX_OUTPUTS - 2 or sum(size for _, size in kept) > MAX_SIZE:
            # Figures come after a cell's result or error, and must not push it out.
            last = {item["kind"]: at for at, (item, _) in enumerate(kept)}
            spare = [at for at in range(len(kept)) if at not in (last.get("result"), last.get("error"))]
            self._gap = min(self._gap, 2 * len(kept) // 3, len(kept) - 2) if len(kept) > 1 else 0
            del kept[next((at for at in spare if at >= self._gap), spare[-1] if spare else 0)]
            self._left_out += 1


class _Stream:
    """Printed text. Only its two ends are held, however much is written."""

    def __init__(self, name: str) -> None:
        self.name, self._parts, self._held = name, list[str](), 0
        self._lost_characters = self._lost_lines = 0

    @property
    def item(self) -> Item:
        return {"kind": self.name, "text": cut("".join(self._parts), self._lost_characters, self._lost_lines)}

    def write(self, text: str) -> None:
        self._parts.append(text)
        self._held += len(text)
        if self._held > 10 * MAX_TEXT:
            text = _on_screen("".join(self._parts))
            if middle := text[MAX_TEXT:-MAX_TEXT]:
                self._lost_characters += len(middle)
                self._lost_lines += middle.count("\n")
                text = text[:MAX_TEXT] + text[-MAX_TEXT:]
            self._parts, self._held = [text], len(text)


def cut(text: str, lost_characters: int = 0, lost_lines: int = 0) -> str:
    """A long text's start and end, around a notice of its size. That is too short to be cut again."""
    text = _storable(_on_screen(text))
    if len(text) <= MAX_TEXT and text.count("\n") <= MAX_LINES and not lost_characters:
        return text
    text = text.removesuffix("\n")
    if len(text) <= MAX_TEXT + 100 and text.endswith(_EARLIER_ENDS):
        return text
    start = text[: MAX_TEXT // 2].split("\n")
    end = text[len(start[0]) :][-MAX_TEXT // 4 :].split("\n")
    # Whole lines where there are any.
    start, end = (start[:-1] or start)[: MAX_LINES // 2], (end[1:] or end)[-MAX_LINES // 4 :]
    head, tail = "\n".join(start), "\n".join(end)
    lines, characters = text.count("\n") + 1 + lost_lines, len(text) + lost_characters
    whole_lines = lines - len(start) - len(end)
    counted = f"{whole_lines:,} of {lines:,} lines, " if whole_lines > 0 else ""
    return (
        f"{head}\n[Left out here: {counted}"
        f"{characters - len(head) - len(tail):,} of {characters:,} characters.]\n{tail}"
    )


def in_base64(picture: Any) -> str:
    """A notebook holds an SVG picture as text, and IPython may give any other as bytes."""
    if not isinstance(picture, bytes):
        if "<" not in (text := _joined(picture)):
            return _storable("".join(text.split()))
        if "xmlns=" not in text:
            # It can do without this inside HTML, but not as a picture by itself.
            text = text.replace("<svg", '<svg xmlns="http://www.w3.org/2000/svg"', 1)
        picture = text.strip().encode(errors="replace")
    return base64.b64encode(picture).decode()


def _forms(data: Mapping[str, Any], metadata: Mapping[str, Any]) -> Item:
    """Those forms of one output that a page can show."""
    item: Item = {"text": cut(_joined(data.get("text/plain")))}
    if "application/json" in data:
        item["text"] = cut(_as_json(data["application/json"]) or item["text"])
    if (html := _joined(data.get("text/html"))) and _fits(html, MAX_HTML):
        item["html"] = _storable(html)
    elif html:
        item["text"] += f"\n[Its HTML is left out, as it has {len(html):,} characters.]"
    if markdown := _joined(data.get("text/markdown") or data.get("text/latex")):
        has_pictures = "data:image/" in markdown and _fits(markdown, MAX_TEXT)
        item["markdown"] = _storable(markdown) if has_pictures else cut(markdown)
    pictures = {media: in_base64(data[media]) for media in PICTURE_TYPES if data.get(media)}
    if media := next((media for media in pictures if len(pictures[media]) <= MAX_PICTURE), None):
        details = {**metadata, **_mapping(metadata.get(media))}
        item |= {"images": {media: pictures[media]}, "alt": _storable(_joined(details.get("alt"))[:1000])}
        if re.fullmatch(r"[0-9]{1,4}", width := str(details.get("width"))):
            item["width"] = int(width)
    elif pictures:
        megabytes = min(map(len, pictures.values())) * 0.75 / 10**6
        item["text"] += f"\n[Its picture is left out, as it has {megabytes:.1f} MB.]"
    return item


def _fits(markup: str, room: int) -> bool:
    """Pictures within it have more room than its words."""
    return len(markup) <= room or (len(markup) <= MAX_PICTURE and len(EMBEDDED.sub("", markup)) <= room)


def _as_json(value: Any) -> str:
    try:
        return json.dumps(value, indent=2, ensure_ascii=False, default=repr)
    except (TypeError, ValueError, RecursionError):
        return ""


def _on_screen(text: str) -> str:
    text = _COLOURS.sub("", text) if "\x1b" in text else text
    return _OVERWRITTEN.sub("", text) if "\r" in text else text


def _joined(text: Any) -> str:
    return "".join(map(str, text)) if isinstance(text, list) else "" if text is None else str(text)


def _mapping(value: Any) -> Mapping[str, Any]:
    return value if isinstance(value, Mapping) else {}


def _storable(text: str) -> str:
    # Half a surrogate pair can be printed, but not stored.
    return text if text.isascii() else text.encode(errors="replace").decode()

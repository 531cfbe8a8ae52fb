"""Gathers a cell's outputs from Jupyter's messages, and keeps no more than a page can show."""

import base64
from typing import Any

MAX_TEXT = 20_000
MAX_HTML = 300_000
MAX_IMAGE = 2_000_000
MAX_OUTPUTS = 40
_IMAGES = ("image/png", "image/jpeg")
_CUT = "\n[The rest is left out.]"


class Outputs:
    def __init__(self) -> None:
        # Each has the fields of a `Shown`.
        self.items: list[dict[str, Any]] = []
        # These decide a test's score, so nothing clears them or crowds them out.
        self.has_error = False
        self.result: str | None = None
        self._text_room, self._html_room, self._image_room = MAX_TEXT, MAX_HTML, 4 * MAX_IMAGE
        self._clear_next = False

    def add(self, kind: str, content: dict[str, Any]) -> None:
        """Take one message of Jupyter's protocol, by its type and content."""
        if kind == "stream":
            self._stream("stderr" if content.get("name") == "stderr" else "stdout", str(content.get("text")))
        elif kind == "error":
            self.has_error = True
            lines = content.get("traceback") or [f"{content.get('ename')}: {content.get('evalue')}"]
            self._append({"kind": "error", "text": _cut("\n".join(map(str, lines)), MAX_TEXT)}, room=1)
        elif kind in ("execute_result", "display_data"):
            self._display(kind == "execute_result", content.get("data") or {})
        elif kind == "clear_output":
            self._clear_next = True
            if not content.get("wait"):
                self._clear()

    def _stream(self, name: str, text: str) -> None:
        self._clear()
        if self._text_room < 0 or not text:
            return
        text, self._text_room = _cut(text, self._text_room), self._text_room - len(text)
        if self.items and self.items[-1]["kind"] == name:
            self.items[-1]["text"] += text
        else:
            self._append({"kind": name, "text": text})

    def _display(self, is_result: bool, data: dict[str, Any]) -> None:
        self._clear()
        text, html = _cut(str(data.get("text/plain", "")), MAX_TEXT), str(data.get("text/html", ""))
        images: dict[str, str] = {}
        if is_result:
            self.result = text
        for media in _IMAGES:
            image = data.get(media, "")
            image = base64.b64encode(image).decode() if isinstance(image, bytes) else str(image)
            if 0 < len(image) <= min(MAX_IMAGE, self._image_room) and not images:
                images[media], self._image_room = image, self._image_room - len(image)
        html = _cut(html, MAX_HTML) if len(html) <= self._html_room else ""
        self._html_room -= len(html)
        kind = "result" if is_result else "display"
        self._append({"kind": kind, "text": text, "html": html, "images": images})

    def _append(self, item: dict[str, Any], room: int = 0) -> None:
        if len(self.items) < MAX_OUTPUTS + room:
            self.items.append(item)

    def _clear(self) -> None:
        if self._clear_next:
            self.items, self._clear_next = [], False
            self._text_room, self._html_room, self._image_room = MAX_TEXT, MAX_HTML, 4 * MAX_IMAGE


def _cut(text: str, room: int) -> str:
    # Half a surrogate pair can be printed, but not stored.
    return text[:room].encode(errors="replace").decode() + _CUT * (len(text) > room)

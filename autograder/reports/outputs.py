"""Makes one output of a cell safe to show."""

import re
from dataclasses import dataclass

from markupsafe import Markup

from autograder.model.figures import size_of
from autograder.model.ordinary import Shown
from autograder.model.outputs import GAP, MAX_PICTURE, cut, in_base64
from autograder.reports.cleaning import cleaned
from autograder.reports.markup import output_html
from autograder.reports.pictures import address_of
from autograder.reports.text import printable

_DRAWING = re.compile(r"<svg\b.*?(?:</svg>|\Z)", re.DOTALL)
# HTML that only a script would fill in, such as an interactive plot, has neither words nor pictures.
_VISIBLE = re.compile(r"<img|(?:^|>)\s*[^\s<]")
_NO_PLAIN_FORM = re.compile(r"<IPython\.(core|lib)\.display\.\w+ (object|at \w+)>")


@dataclass(frozen=True)
class SafeOutput:
    """It has HTML, or else a picture, or else only text. A template shows it with `{{ output }}`."""

    html: Markup = Markup()
    # A data: address.
    picture: str = ""
    alt: str = ""
    width: int | None = None
    text: str = ""
    is_error: bool = False

    @property
    def size(self) -> tuple[int, int] | None:
        """In pixels, if it is a PNG."""
        return size_of(self.picture[:60].partition(",")[2])

    @property
    def is_wide(self) -> bool:
        """Too wide to be read at half a page."""
        return bool(self.size and self.size[0] > 2 * self.size[1])

    def image(self, description: str = "A figure that the code drew") -> Markup:
        size = (self.width,) if self.width else self.size or ()
        sized = "".join(
            f' {side}="{pixels}"' for side, pixels in zip(("width", "height"), size, strict=False)
        )
        alt = f"{description}: {self.alt}" if self.alt else description
        return Markup(f'<img src="{self.picture}"{sized} alt="{Markup.escape(alt)}">')

    def __html__(self) -> Markup:
        if self.html:
            return Markup('<div class="prose output" tabindex="0">{}</div>').format(self.html)
        if self.picture:
            return self.image()
        box = Markup('<pre class="output{}" tabindex="0"><samp>{}</samp></pre>')
        failed = " failed" * self.is_error
        match GAP.split(self.text, maxsplit=1):
            case [start, notice, end]:
                return box.format(failed, start) + _notice(notice) + box.format(f"{failed} end", end)
        return box.format(failed, self.text)


def safe_outputs(outputs: list[Shown]) -> list[SafeOutput]:
    """Without those that show nothing."""
    return [safe for safe in map(safe_output, outputs) if safe.html or safe.picture or safe.text]


def safe_output(shown: Shown) -> SafeOutput:
    """In the form that Jupyter would choose. The fork that gathered it may not have kept to the limits."""
    if shown.kind == "notice":
        return SafeOutput(_notice(printable(cut(shown.text))))
    # By this name scikit-learn and xarray say that their HTML is of no use without its styles.
    if 0 < len(shown.html) <= MAX_PICTURE and "-text-repr-fallback" not in shown.html:
        html = cleaned(_DRAWING.sub(_as_picture, shown.html))
        if _VISIBLE.search(html):
            return SafeOutput(html)
    if shown.markdown.strip():
        return SafeOutput(output_html(shown.markdown))
    if picture := address_of(shown.images):
        return SafeOutput(picture=picture, alt=printable(shown.alt), width=shown.width)
    if _NO_PLAIN_FORM.fullmatch(shown.text):
        return SafeOutput(_notice("This output needs a script, the network or a player, so it is not shown."))
    return SafeOutput(text=printable(cut(shown.text).rstrip()), is_error=shown.kind in ("stderr", "error"))


def _notice(text: str) -> Markup:
    return Markup('<p class="cut"><em>{}</em></p>').format(text)


def _as_picture(drawing: re.Match[str]) -> str:
    return f'<img src="data:image/svg+xml;base64,{in_base64(drawing[0])}" alt="A drawing">'

"""A student's code, coloured and with its lines numbered."""

from functools import lru_cache

from markupsafe import Markup
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers.python import PythonLexer

from autograder.reports.text import excerpt

# The lexer's time can grow with the square of the length.
MAX_COLOURED = 4_000

_LEXER, _FORMATTER = PythonLexer(stripnl=False), HtmlFormatter(nowrap=True)


def code_html(source: str, coloured: bool = True) -> Markup:
    shown, notice = excerpt(source)
    html = _coloured(shown) if coloured and len(shown) <= MAX_COLOURED else Markup.escape(shown)
    lines = "".join(f'<span class="line">{line}\n</span>' for line in str(html).split("\n"))
    block = Markup(f'<pre class="code" tabindex="0"><code>{lines}</code></pre>')
    return block + Markup('<p class="cut">{}</p>').format(notice) if notice else block


@lru_cache(maxsize=512)
def _coloured(source: str) -> str:
    return highlight(source, _LEXER, _FORMATTER).removesuffix("\n")

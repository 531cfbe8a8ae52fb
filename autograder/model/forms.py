"""Whether a checked answer is a function, a class or a variable. The master's solution decides."""

import re
from functools import lru_cache
from typing import Literal

Form = Literal["function", "class", "variable"]


@lru_cache(maxsize=1024)
def form_of(name: str, solution: str) -> Form:
    # Not parsed, since a solution may use IPython's magics.
    word = re.escape(name)
    if re.search(rf"(?m)^class\s+{word}\b", solution):
        return "class"
    if re.search(rf"(?m)^(\s*def\s+{word}\b|{word}\s*=\s*lambda\b)", solution):
        return "function"
    return "variable"

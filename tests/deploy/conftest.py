"""The site's own fixtures. Its folder cannot be imported by name, since Python has a module called `site`."""

import runpy
from pathlib import Path

_of_the_site = runpy.run_path(str(Path(__file__).parents[1] / "site/conftest.py"))
app, client_of, handed_out, instant, staff, student = (
    _of_the_site[name] for name in ("app", "client_of", "handed_out", "instant", "staff", "student")
)

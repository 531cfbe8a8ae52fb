"""The folded cell that lets a released notebook run alone, by carrying its helper and data."""

import base64
import re
from collections.abc import Mapping
from typing import Any

from autograder.files import zipped

UNPACKING_ID = "bvkit-unpack"
# A larger cell makes editors slow. Data past this travels only in the release's folder.
MAX_PACKED_BYTES = 2 << 20
# "@title" is Colab's label for a folded cell. The imports are inside the function, so that no answer can
# come to rely on them.
_CODE = """\
# @title Run this cell first. It unpacks the notebook's helper and data, and needs no editing.
def _unpack(text):
    import base64, io, os, sys, tempfile, zipfile
    packed, folder = zipfile.ZipFile(io.BytesIO(base64.b64decode(text))), tempfile.mkdtemp()
    for name in packed.namelist():
        if name in ("bvhelper.py", "selfchecks.json") or not os.path.exists(name):
            packed.extract(name, folder if name in ("bvhelper.py", "selfchecks.json") else None)
    sys.path.insert(0, folder)
    __import__("bvhelper").RECORDED_FILE = os.path.join(folder, "selfchecks.json")
"""
_CALL = re.compile(r'^_unpack\("[\w+/=]*"\)$', re.MULTILINE)


def unpacking_cell(files: Mapping[str, bytes]) -> dict[str, Any]:
    packed = zipped(dict(sorted(files.items())), repeatable=True)
    folded = {"cellView": "form", "inputCollapsed": True, "jupyter": {"source_hidden": True}}
    return {
        "cell_type": "code",
        "id": UNPACKING_ID,
        "metadata": {**folded, "deletable": False, "editable": False},
        "source": f'{_CODE}_unpack("{base64.b64encode(packed).decode()}")',
        "execution_count": None,
        "outputs": [],
    }


def without_unpacking(source: str) -> str:
    """A submitted cell, less that code: the grader supplies the same files itself."""
    return _CALL.sub("", source.replace(_CODE, "")) if "_unpack(" in source else source

"""Runs as each student's server starts, so that their first visit opens on the assignment list."""

import json
from pathlib import Path

from jupyterlab.commands import get_workspaces_dir
from jupyterlab_server.workspaces_handler import WORKSPACE_EXTENSION, slugify

_LIST = "nbgrader-assignment-list:nbgrader-assignment-list"
_LAYOUT = {
    "main": {"dock": {"type": "tab-area", "currentIndex": 0, "widgets": [_LIST]}, "current": _LIST},
    "left": {"collapsed": False, "visible": True, "current": "filebrowser", "widgets": ["filebrowser"]},
    "relativeSizes": [0.2, 0.8, 0],
}
_file = Path(get_workspaces_dir()) / (slugify("default") + WORKSPACE_EXTENSION)
if not _file.exists():
    _file.parent.mkdir(parents=True, exist_ok=True)
    _data = {"layout-restorer:data": _LAYOUT, _LIST: {"data": {}}}
    _file.write_text(json.dumps({"data": _data, "metadata": {"id": "default"}}))

"""The students' side of a bvkit course: JupyterLab's two buttons, and nbgrader's exchange over HTTP."""

from typing import Any

_STEPS = {
    "fetch_assignment": "FetchAssignment",
    "submit": "Submit",
    "list": "List",
    "fetch_feedback": "FetchFeedback",
    "release_assignment": "ReleaseAssignment",
    "collect": "Collect",
    "release_feedback": "ReleaseFeedback",
}


def configure(c: Any) -> None:
    """Send nbgrader's exchange commands to the site that BVKIT_SITE names. In nbgrader_config.py:

    bvkit_student.configure(get_config())
    """
    for step, name in _STEPS.items():
        c.ExchangeFactory[step] = f"{__name__}.exchange.{name}"

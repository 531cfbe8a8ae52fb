"""Expands AUTOTEST lines with nbgrader's own step, running the solution in our sandbox."""

import logging
import tempfile
from pathlib import Path
from typing import Any

import nbformat
from nbgrader.preprocessors import InstantiateTests

from autograder.errors import CourseError
from autograder.model.ordinary import NbgraderOptions
from autograder.ordinary.running import Kernel, NeedsRealKernel
from autograder.sandbox.host.session import Stopped


class _Expander(InstantiateTests):
    kernel: Kernel

    def _execute_code_snippet(self, code: str) -> str | None:
        report = self.kernel.run(code, 0, "own")
        if report.failed:
            raise ValueError(
                f"the solution fails with {report.error.text if report.error else report.stopped}"
            )
        texts = [shown.text for shown in report.outputs if shown.kind in ("result", "display")]
        return self.sanitizer(texts[-1]) if texts else None


def expanded(name: str, notebook: dict[str, Any], options: NbgraderOptions, kernel: Kernel) -> list[str]:
    """Each cell's text, as `nbgrader generate_assignment` keeps it for grading."""
    if not options.autotests:
        raise CourseError(
            f"{name} has AUTOTEST lines, but there is no autotests.yml beside it or in the course."
        )
    expander = _Expander(log=logging.Logger("silent", logging.CRITICAL), **options.autotest_options)
    expander.kernel, expander.global_tests_loaded = kernel, True
    kernel_name = notebook["metadata"].get("kernelspec", {}).get("name", "")
    cells = [nbformat.from_dict({**raw, "source": "".join(raw["source"])}) for raw in notebook["cells"]]
    try:
        with tempfile.TemporaryDirectory() as folder:
            (Path(folder) / expander.autotest_filename).write_text(options.autotests)
            resources = {"kernel_name": kernel_name, "metadata": {"path": folder}}
            expander._load_test_template_file(resources)
        expander.sanitizer = expander.sanitizers[kernel_name]
        return [expander.preprocess_cell(cell, resources, at)[0].source for at, cell in enumerate(cells)]
    except NeedsRealKernel:
        raise
    except (Exception, Stopped) as error:
        raise CourseError(
            f"The AUTOTEST lines of {name} could not be expanded: {error!r}. Check it and autotests.yml."
        ) from None

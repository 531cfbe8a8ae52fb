"""Grades notebooks with Otter, in one process so that it starts once. Writes right.json beside each."""

import json
import sys
from pathlib import Path

from otter.api import grade_submission

for notebook in map(Path, sys.argv[2:]):
    results = grade_submission(str(notebook), sys.argv[1], quiet=True)
    right = [name for name, test in results.results.items() if test.passed_all]
    notebook.with_name("right.json").write_text(json.dumps(right))

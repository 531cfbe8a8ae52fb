"""bvhelper in a real kernel: alt text, and what a self-check says."""

import json

import nbclient
from nbformat import v4

CELLS = {
    "setup": "import bvhelper, json, pandas as pd\nfrom bvhelper import *",
    "figure": "fig, ax = figure()\nfig.set_label('A rising line.')",
    "slider": "slider(lambda k: figure()[0].set_label(f'Slope {k}.'), 'k', [1, 2], start=2)",
    "record": """def f(table): return table.groupby('a').mean()
T, bvhelper.recording = pd.DataFrame({'a': ['x', 'x', 'y'], 'b': [1, 2, None]}), []
check('f', T)
(key, value), bvhelper.recording = bvhelper.recording[0], None
known = [{'value': 1.0, 'hint': hint} for hint in ('First.', 'Second.')]
with open('selfchecks.json', 'w') as file: json.dump({key: {'expected': value, 'mistakes': known}}, file)""",
    "right": "check('f', T)",
    "unlabelled": "def f(table): return table.groupby('a').mean().to_numpy()\ncheck('f', T)",
    "either": "def f(table): return 1\ncheck('f', T)",
    "variable": "v = T\ncheck_value('v', shape=(None, 2), columns=['b'])\ncheck_value('v', shape=(2,))",
}


def test_figures_have_alt_text_and_self_checks_say_what_to_mend(tmp_path):
    notebook = v4.new_notebook(cells=[v4.new_code_cell(code, id=name) for name, code in CELLS.items()])
    nbclient.execute(notebook, cwd=tmp_path, allow_errors=True, kernel_name="python3")
    shown = {cell.id: json.dumps(cell.outputs) for cell in notebook.cells}
    assert '"alt": "A rising line."' in shown["figure"]
    assert '"alt": "Slope 2."' in shown["slider"] and "widget-view" in shown["slider"]
    assert "as it should" in shown["right"] and "with its labels" in shown["unlabelled"]
    assert all(words in shown["either"] for words in ("one of these", "First.", "Second."))
    assert "right form" in shown["variable"] and "shape (3, 2)" in shown["variable"]

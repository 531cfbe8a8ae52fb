"""Generates notebooks for the tiny assignment out of the things that students do."""

import json
import random
import textwrap
from dataclasses import dataclass, field

from tiny import Work

# Only the students have this library.
ELSEWHERE = "UNIT = 1\ndef same(x):\n    return x\n"
# Right if {one} is 1.
BODIES = {
    "centre": ["np.mean(x) * {one}", "sum(x) / len(x) * {one}", "max(np.mean(x), 0) * {one}"],
    "spread": [
        "np.mean((x - centre(x)) ** 2) * {one}",
        "sum((v - np.mean(x)) ** 2 for v in x) / len(x) * {one}",
    ],
    "scale": [
        "x * factor * {one}",
        "[v * factor * min({one}, 2) for v in x]",
        "np.multiply(x, factor) / abs({one})",
    ],
}
# Code that binds {n}, and an expression in it that is 1.
HELPERS = [
    ("{n} = 1", "{n}"),
    ("{n} = [1]", "{n}[0]"),
    ("{n} = []\n{n}.append(1)", "len({n})"),
    ("{n} = dict(a=0)\n{n}['a'] += 1", "{n}['a']"),
    ("import numpy\n{n} = numpy.ones(2)", "{n}[1]"),
    ("def {n}():\n    return 1", "{n}()"),
    ("def {n}(seen=[1]):\n    return seen[0]", "{n}()"),
    ("{n} = lambda: 1", "{n}()"),
    ("def {n}():\n    return {n}.value\n{n}.value = 1", "{n}()"),
    ("class {n}:\n    value = 1", "{n}.value"),
    ("import functools\n@functools.cache\ndef {n}():\n    return 1", "{n}()"),
    ("def prepare():\n    global {n}\n    {n} = 1\nprepare()", "{n}"),
    ("for {n} in range(2):\n    pass", "{n}"),
    ("from math import cos as {n}", "{n}(0)"),
    ("import operator, math as {n}", "{n}.cos(0)"),
    ("try:\n    {n} = int('one')\nexcept ValueError:\n    {n} = 1", "{n}"),
    ("def {n}():\n    return float(open('one value.txt').read())", "{n}()"),
    ("import json\n{n} = json.load(open('data/one.json'))", "{n}[0]"),
    ("import glob\n{n} = glob.glob('data/*.json')", "len({n})"),
]
# These work only in the notebook itself.
NOTEBOOK_HELPERS = [
    ("%time {n} = 1", "{n}"),
    ("{n} = GRID * 1", "{n}[1]"),
    ("GRID[0] = 1", "GRID[0]"),
    ("%env {n}=1\nimport os", "int(os.environ['{n}'])"),
    ("%pylab inline", "cos(0)"),
    ("from numpy import *", "ones(1)[0]"),
    ("from math import *", "cos(0)"),
    ("globals()['{n}'] = 1", "{n}"),
    ("import asyncio\n{n} = await asyncio.sleep(0, 1)", "{n}"),
    ("from multiprocessing.pool import ThreadPool", "ThreadPool(2).map(abs, [1])[0]"),
    ("np.{n} = 1", "np.{n}"),
]
# These work only on the student's computer.
BEYOND_THE_SANDBOX = [
    ("from elsewhere import UNIT as {n}", "{n}"),
    ("import elsewhere, math as {n}", "{n}.cos(0)"),
    ("from elsewhere import *", "same(1)"),
    ("try:\n    from elsewhere import UNIT as {n}\nexcept ImportError:\n    {n} = 2", "{n}"),
    ("{n} = [2]\nimport elsewhere\n{n}[0] = elsewhere.UNIT", "{n}[0]"),
    (
        "def {n}():\n    try:\n        import elsewhere\n        return 1\n    except:\n        return 2",
        "{n}()",
    ),
    ("import os\n{n} = 1 + os.system('true')", "{n}"),
    ("import subprocess\ntry:\n    {n} = 1 + subprocess.call('true')\nexcept OSError:\n    {n} = 2", "{n}"),
    ("import os\nos.system('echo 1 > made.txt')\n{n} = int(open('made.txt').read())", "{n}"),
]
# Cells, and files, that bring {code} into the notebook. {m} is a new name, and {n} is the one that is needed.
WAYS = [
    (["%%time\n{code}"], {}),
    (["%%capture\n{code}"], {}),
    (["%%capture shown\n{code}"], {}),
    (["%matplotlib inline\n{code}"], {}),
    (["\n\n{indented}"], {}),
    (["if True:\n{indented}"], {}),
    (["%run {m}.py"], {"{m}.py": "{code}"}),
    (["%run -i my-{m}.py"], {"my-{m}.py": "{code}"}),
    (["run {m}"], {"{m}.py": "{code}"}),
    (['%run "my code/{m} (1).py"'], {"my code/{m} (1).py": "{code}"}),
    (["%run {m}.ipynb"], {"{m}.ipynb": "{notebook}"}),
    (["exec(open('{m}.txt').read())"], {"{m}.txt": "{code}"}),
    (["from {m} import {n}"], {"{m}.py": "{code}"}),
    (["from {m} import *"], {"{m}.py": "{code}"}),
    (["%load_ext autoreload\n%autoreload 2\nfrom lib.{m} import {n}"], {"lib/{m}.py": "{code}"}),
    (["from {m} import {n}"], {"{m}/__init__.py": "from .inner import *", "{m}/inner.py": "{code}"}),
    (["import sys\nsys.path.append('src')\nfrom {m} import {n}"], {"src/{m}.py": "{code}"}),
    (["%cd src\nfrom {m} import {n}\n%cd .."], {"src/{m}.py": "{code}"}),
    (["%%writefile {m}.py\n{code}", "from {m} import {n}"], {}),
]
# Anywhere in the notebook, so some spoil an answer and some come too late to.
SCRATCH = [
    *("from numpy import *", "from math import *", "%pylab inline", "from numpy import max, min"),
    *("sum = 0", "max = min = 3", "def abs(x):\n    return 2", "len = lambda x: 1", "del np", "np = None"),
    *("{n} = 5", "del {n}", "{n}.clear()", "{n}[0] = 7", "{n} *= 2", "{n}.value = 3", "{n}.append(2)"),
    *("def {n}():\n    return 4", "from math import sin as {n}", "for {n} in range(4):\n    pass"),
    *("alias = {n}\nalias[-1] = 9", "def spoil():\n    global {n}\n    {n} = 0\nspoil()", "%xdel {n}"),
    *("GRID += 1", "GRID[:] = 5", "np.mean = np.median", "import numpy\nsetattr(numpy, 'multiply', max)"),
    *("import math\nmath.cos = math.sin", "import builtins\nbuiltins.cos = builtins.{n} = 2"),
    *("1 / 0\n{n} = 8", "undefined\ndef {n}():\n    return 8", "def (\nfrom math import sin as {n}"),
    *("%reset -f", "%nonsense\n{n} = 6", "# note\n%%time\n{n} = 6", "%%timeit -n1 -r1\n{n} = 6", "%who"),
    *("import os\nos.chdir('data')", "open('one value.txt', 'w').write('3')", "%env {n}=4"),
    *("np.seterr(all='raise')", "import warnings\nwarnings.simplefilter('ignore')", "np.random.seed(0)"),
    *("print(centre(GRID))", "centre = centre(GRID)", "scale = 2", "x = factor = 0", "name = input()"),
    *(
        "%%markdown\n{n} = 3",
        "%%writefile notes.py\n{n} = 3",
        "import nunpy\n{n} = 3",
        "raise SystemExit\n{n} = 3",
    ),
]
NAMES = ["unit", "weight", "base"]
PLACES = ["setup", "centre", "check_centre", "spread", "check_spread", "scale", "check_scale", "plot", "end"]


@dataclass
class Generated:
    work: Work
    files: dict[str, str] = field(default_factory=lambda: {"one value.txt": "1", "data/one.json": "[1]"})
    # The answers that are wrong however the notebook is run.
    wrong: set[str] = field(default_factory=set)
    is_beyond_the_sandbox: bool = False

    def __str__(self):
        cells = (
            f"# {c.get('id', '')}\n{''.join(c['source'])}"
            for c in self.work.cells
            if c["cell_type"] == "code"
        )
        return "\n".join([*cells, repr(self.files)])


def generate(course, seed):
    rng, made = random.Random(seed), Generated(Work(course))
    # Some notebooks are plain, since those are the ones whose losses are charged without a second run.
    daring = rng.choice([0.0, 0.2, 0.6])
    made.work.cells[:] = [cell for cell in made.work.cells if "_unpack" not in "".join(cell["source"])]
    # A figure would take longer than all the rest.
    made.work["plot"]["source"] = "shown = scale(GRID, centre(GRID))"
    for name, helper in zip(BODIES, rng.sample(NAMES, 3), strict=True):
        _answer(made, rng, name, helper, daring)
    for _ in range(rng.choice([0, 1, 1, 2, 3])):
        made.work.add(rng.choice(SCRATCH).replace("{n}", rng.choice(NAMES)), rng.choice(PLACES))
    return made


def _answer(made, rng, name, helper, daring):
    work, cells, one = made.work, [], "1"
    if rng.random() < 0.75:
        pool = rng.choices([HELPERS, NOTEBOOK_HELPERS, BEYOND_THE_SANDBOX], [1, daring, daring / 2])[0]
        made.is_beyond_the_sandbox |= pool is BEYOND_THE_SANDBOX
        code, one = (text.replace("{n}", helper) for text in rng.choice(pool))
        is_moved = pool is not NOTEBOOK_HELPERS and helper in code and rng.random() < daring
        cells = _bring_in(made, rng, code, helper) if is_moved else [code]
    body = rng.choice(BODIES[name]).format(one=one)
    if rng.random() < 0.15:
        made.wrong.add(name)
        body = f"np.add({body}, 0.37)"
    answer = [f"def {name}(x{', factor' * (name == 'scale')}):\n    return {body}"]
    if rng.random() < daring / 2:
        answer = _bring_in(made, rng, f"import numpy as np\n{answer[0]}", name)
    *before, work[name]["source"] = answer
    where = rng.choice(["set-up", "above", "same cell", "below"])
    if where == "set-up" and len(cells) == 1:
        work["setup"]["source"] = "".join(work["setup"]["source"]) + "\n" + cells.pop()
    elif where == "same cell" and cells:
        work[name]["source"] = f"{cells.pop()}\n{work[name]['source']}"
    for source in reversed(cells):
        work.add(source, name if where == "below" else "setup")
    for source in before:
        work.add(source, "setup")


def _bring_in(made, rng, code, needed):
    cell = {"cell_type": "code", "metadata": {}, "source": code, "outputs": [], "execution_count": None}
    notebook = json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4})
    parts = {"code": code, "indented": textwrap.indent(code, "  "), "notebook": notebook}
    parts |= {"n": needed, "m": f"my_{needed}"}
    cells, files = rng.choice(WAYS)
    made.files |= {path.format(**parts): text.format(**parts) for path, text in files.items()}
    return [source.format(**parts) for source in cells]

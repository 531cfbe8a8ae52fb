"""Nothing that students get, in any assignment's folder, holds an answer to any of them."""

import ast
import json
import re
from functools import cache

from assignments.shipped import COURSE, FUNCTIONS, bank, definitions, each_assignment, functions, master

# Anything shorter, such as `X.mean(axis=0)`, is ordinary numpy.
TELLING_LENGTH = 27


def squeezed(text):
    return re.sub(r"[\s\"']", "", text)


def released_cells(name):
    return json.loads((COURSE.release(name) / f"{name}.ipynb").read_bytes())["cells"]


@cache
def all_released_text():
    parts = ["".join(cell["source"]) for name in FUNCTIONS for cell in released_cells(name)]
    for name in FUNCTIONS:
        others = (path for path in COURSE.release(name).glob("*.*") if path.suffix != ".ipynb")
        parts += [path.read_text(encoding="utf-8") for path in others]
    return squeezed("".join(parts))


def telling_expressions(definition):
    owners = (node for node in ast.walk(definition) if isinstance(node, ast.FunctionDef | ast.ClassDef))
    docstrings = {owner.body[0].value for owner in owners}
    nodes = (node for node in ast.walk(definition) if node not in docstrings)
    texts = {squeezed(ast.unparse(node)) for node in nodes if isinstance(node, ast.expr)}
    return {text for text in texts if len(text) >= TELLING_LENGTH}


@each_assignment
def test_no_part_of_a_solution_is_released_or_spelt_out_in_a_hint(name):
    hints = squeezed("".join(entry.hint or "" for entry in bank(name).entries))
    for exercise, definition in definitions(name).items():
        # A call of an earlier exercise can read just like that exercise's signature.
        parts = (text for text in telling_expressions(definition) if text not in squeezed(FUNCTIONS[name]))
        leaked = [text for text in parts if text in all_released_text() + hints]
        assert not leaked, exercise


@each_assignment
def test_no_sentence_of_a_model_answer_or_rubric_is_released(name):
    for cell in master(name).of_kind("written"):
        sentences = [squeezed(part) for part in re.split(r"\. |\n|\*\*", cell.source) if len(part) > 40]
        assert sentences
        assert not [sentence for sentence in sentences if sentence in all_released_text()]


@each_assignment
def test_self_checks_record_nothing_about_concept_questions(name):
    recorded = json.loads((COURSE.release(name) / "selfchecks.json").read_bytes())
    assert {key.partition(":")[0] for key in recorded} <= set(functions(name))


@each_assignment
def test_released_notebooks_have_no_outputs(name):
    assert not any(cell.get("outputs") for cell in released_cells(name))

"""A code cell's top-level statements, each with its text, its names and any points."""

import ast
import io
import tokenize
import warnings
from dataclasses import dataclass
from functools import cached_property

from autograder.store.plain.source import END, Source
from autograder.store.plain.worth import FORM, Worth, is_like_worth, read_worth
from autograder.syntax.magics import as_python
from autograder.syntax.names import names_in


@dataclass(eq=False)
class Statement:
    cell: Source
    node: ast.stmt
    first: int
    last: int
    code: str
    # The comments on the lines just above it, and the one that ends its last line.
    remarks: str = ""
    comment: str = ""
    # The solution markers that it holds or lies between.
    regions: tuple[tuple[int, int], ...] = ()

    @cached_property
    def worth(self) -> Worth | None:
        return None if self.regions else read_worth(self.comment)

    @property
    def reads(self) -> frozenset[str]:
        return names_in(self.node).reads

    @property
    def binds(self) -> frozenset[str]:
        return names_in(self.node).binds

    @property
    def is_expression(self) -> bool:
        return isinstance(self.node, ast.Expr)

    @property
    def is_import(self) -> bool:
        return isinstance(self.node, ast.Import | ast.ImportFrom)

    @property
    def is_definition(self) -> bool:
        return self.is_import or isinstance(self.node, ast.FunctionDef | ast.ClassDef)

    @property
    def text(self) -> str:
        return self.remarks + self.code + (self.comment and f"  {self.comment}")

    @cached_property
    def acts_on(self) -> frozenset[str]:
        """The names whose methods it calls or whose parts it sets, as `stack` in `stack.push(1)`."""
        names = set()
        for node in () if self.is_definition else ast.walk(self.node):
            is_set = isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load)
            root = node.func if isinstance(node, ast.Call) else node if is_set else None
            while isinstance(root, ast.Attribute | ast.Subscript):
                root = root.value
            if isinstance(root, ast.Name):
                names.add(root.id)
        return frozenset(names)


def statements_of(cell: Source) -> list[Statement]:
    """Refuses points that are not at the end of one, since its line would go to students."""
    lines, regions = cell.text.split("\n"), cell.regions()
    try:
        python, body = _parsed(cell.text)
    except SyntaxError as error:
        raise cell.error_at(error.lineno or 1, f"Python cannot read this ({error.msg}). Mend it.") from None
    tokens = tokenize.generate_tokens(io.StringIO(python).readline)
    comments = {token.start[0]: token.string for token in tokens if token.type == tokenize.COMMENT}
    statements: list[Statement] = []
    for node, following in zip(body, [*body[1:], None], strict=False):
        first = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
        last, above = node.end_lineno or first, statements[-1].last if statements else 0
        ends_line = not following or following.lineno > last
        comment = comments.pop(last, "") if ends_line else ""
        code = "\n".join(lines[first - 1 : last]).rstrip().removesuffix(comment.rstrip()).rstrip()
        if above == first or not ends_line:
            code = ast.get_source_segment(python, node) or code
        top = first
        while top - 1 > above and top - 1 in comments and END not in lines[top - 2]:
            top -= 1
        remarks = "".join(f"{line}\n" for line in lines[top - 1 : first - 1])
        # A solution that is only `pass` or a comment may lie below the last line of its `def`.
        held = tuple((begin, end) for begin, end in regions if begin <= last and first <= end)
        statements.append(Statement(cell, node, first, last, code, remarks, comment, held))
        if held:
            comments[last] = comment
    for number, comment in comments.items():
        is_solved = any(begin < number < end for begin, end in regions)
        # In a solution, `np.linspace(0, 1, 50)  # 50 points` is a remark, and nobody else reads it.
        is_remark = is_solved and not any(each.is_expression and each.last == number for each in statements)
        if is_like_worth(comment) and not is_remark:
            raise cell.error_at(
                number,
                f"points go at the end of an example's last line, as in {FORM}. Examples go below "
                f"`### {END}`, and are not indented. If these are no marks, word the comment another way.",
            )
    return statements


def _parsed(text: str) -> tuple[str, list[ast.stmt]]:
    with warnings.catch_warnings(action="ignore"):
        try:
            return text, ast.parse(text).body
        except SyntaxError:
            return (python := as_python(text)), ast.parse(python).body

"""The page that shows similar work side by side."""

from autograder.reports.code import code_html
from autograder.reports.copying.groups import Group
from autograder.reports.pages import templates


def similar_page(assignment_id: str, groups: list[Group], waiting: int = 0) -> str:
    """`waiting` is how many submissions were left out because they are not graded yet."""
    page = templates.get_template("similar.html")
    return page.render(assignment_id=assignment_id, groups=groups, waiting=waiting, code_html=code_html)

"""The page that shows similar work side by side."""

from autograder.reports.code import code_html
from autograder.reports.copying.groups import Group
from autograder.reports.pages import templates


def similar_page(assignment_id: str, groups: list[Group]) -> str:
    page = templates.get_template("similar.html")
    return page.render(assignment_id=assignment_id, groups=groups, code_html=code_html)

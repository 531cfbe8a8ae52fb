"""The picker, and the links that it makes."""

from pathlib import Path

import jwt
import pytest
import tiny
from bs4 import BeautifulSoup
from lti.launch_stage import ASSISTANT, LEARNER, SPEC, stage_fixture  # noqa: F401
from visitors import press, words

from autograder.course.exchange.handing_out import hand_out
from autograder.gradebook.connection import reading
from autograder.gradebook.lms_grades import Graded, read_columns
from autograder.store.places import QUIZZES

TEMPLATES = Path(__file__).parents[2] / "autograder/quizzes/02-knn"


@pytest.fixture(autouse=True)
def connected(stage):
    stage.connect()


def pick(stage, page, *choices):
    sealed = BeautifulSoup(page.text, "html.parser").select_one("[name=picker]")["value"]
    return stage.app.test_client().post("/lti/pick", data={"picker": sealed, "choice": list(choices)})


def answer_in(stage, page):
    form = BeautifulSoup(page.text, "html.parser").form
    assert form["action"] == f"{stage.url}/picked?a=1&b=2"
    key = jwt.PyJWK(stage.app.test_client().get("/lti/keys").json["keys"][0])
    return jwt.decode(form.input["value"], key, ["RS256"], audience=stage.connection.issuer, issuer="tool")


def links_in(stage, page):
    return answer_in(stage, page)[f"{SPEC}lti-dl/claim/content_items"]


def test_work_and_quizzes_come_with_a_column_and_each_link_leads_to_its_page(stage, course):
    QUIZZES.at(course).mkdir(parents=True, exist_ok=True)
    QUIZZES.at(course, assignment="tiny").symlink_to(TEMPLATES)
    page = stage.picker(accept_multiple=True, data="echo")
    assert "Set-Cookie" not in page.headers
    picked = pick(stage, page, "/work", "tiny/work", "tiny/practice", "tiny/quiz")
    assert answer_in(stage, picked)[f"{SPEC}lti-dl/claim/data"] == "echo"
    links = links_in(stage, picked)
    assert [each.get("lineItem", {}).get("tag") for each in links] == [None, "tiny", None, "tiny-quiz"]
    assert links[1]["lineItem"]["scoreMaximum"] == 12 and links[3]["lineItem"]["scoreMaximum"] > 0
    targets = [each["url"].partition("/launch")[2] for each in links]
    assert all("not open yet" in words(stage.launch(target=each)[1]) for each in targets[1:])
    hand_out(course, tiny.ID)
    paths = [stage.launch(target=each)[1].request.path for each in targets]
    assert paths == ["/", *(f"/assignments/tiny/{each}" for each in ("", "practice", "quiz"))]


def test_a_link_outlasts_a_rename_and_its_launch_names_its_column(stage, course):
    [link] = links_in(stage, pick(stage, stage.picker(), "tiny/work"))
    hand_out(course, tiny.ID)
    assert "now called small" in press(stage.owner(), "/staff/tiny/rename", name="small")
    # Canvas may have a second host name.
    items = f"{stage.url}/items".replace("127.0.0.1", "localhost")
    column = {f"{SPEC}lti-ags/claim/endpoint": {"lineitems": items, "lineitem": f"{items}/7"}}
    _, page = stage.launch(target=link["url"].partition("/launch")[2], changes=column)
    assert page.request.path == "/assignments/small/"
    with reading(course) as db:
        assert read_columns(db, f"{stage.url}/items")[Graded("small")].url == f"{stage.url}/items/7"


def test_only_an_instructor_picks_and_only_what_the_lms_takes(stage):
    assert {stage.picker("other", roles).status_code for roles in (ASSISTANT, LEARNER)} == {403}
    assert stage.picker(deep_link_return_url="javascript:1").status_code == 400
    assert stage.app.test_client().post("/lti/pick", data={"picker": "made up"}).status_code == 400
    page = stage.picker(accept_lineitem=False)
    for choices in ((), ("/work", "tiny/work"), ("tiny/quiz",)):
        assert pick(stage, page, *choices).status_code == 422
    assert "lineItem" not in links_in(stage, pick(stage, page, "tiny/work"))[0]
    stage.connect(bound=None)
    assert "has expired" in words(pick(stage, page, "tiny/work"))

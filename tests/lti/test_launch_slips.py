"""What people meet when a click in the LMS does not go as they meant."""

from bs4 import BeautifulSoup
from lti.launch_stage import CLAIM, TEACHER, stage_fixture  # noqa: F401
from visitors import words


def refusals(caplog):
    return [line for line in caplog.messages if line.startswith("launch refused")]


def test_the_log_says_who_could_not_get_in_and_why(stage, caplog):
    stage.connect()
    stage.launch("s1")
    assert not refusals(caplog)

    _, page = stage.launch("Other", changes={"name": "Simulated Student 2"})
    assert "click the link in your course again" in words(page)
    stage.launch("s2", changes={f"{CLAIM}context": {"id": "last year"}})
    stage.launch("s2", changes={"exp": 1})
    waiting, elsewhere, expired = refusals(caplog)
    assert waiting.startswith("launch refused student=other why=") and "must confirm" in waiting
    assert elsewhere.startswith("launch refused student=s2 why=") and "not connected" in elsewhere
    assert expired.startswith("launch refused student=- why=") and "expired" in expired


def test_an_id_typed_for_one_account_is_not_put_back_for_another(stage):
    """drafts.js tells forms apart by their address."""
    stage.connect()
    for who in ("one", "two"):
        stage.launch(who, changes={"name": "Simulated Student 1"})
    page = BeautifulSoup(stage.owner().get("/staff/lms").text, "html.parser")
    assert len({field.find_parent("form")["action"] for field in page.select("input[name=student]")}) == 2


def test_whoever_connected_the_course_stays_themselves_when_they_try_a_link(stage):
    stage.connect(bound=None, deployment_ids=[])
    owner, (_, page) = stage.owner(), stage.launch("teacher", TEACHER)
    offer = BeautifulSoup(page.text, "html.parser").select_one("a.primary")["href"]
    form = BeautifulSoup(owner.get(offer).text, "html.parser").select_one("main form")
    owner.post(offer, data={field["name"]: field["value"] for field in form.select("input")})

    stage.launch("teacher", TEACHER, browser=owner)
    assert "Disconnect the course" in words(owner.get("/staff/lms"))

    stage.launch("colleague", TEACHER, browser=owner)
    assert "Disconnect the course" not in words(owner.get("/staff/lms"))
    _, page = stage.launch("teacher", TEACHER, browser=owner)
    assert "Simulated Teacher (LMS)" in words(page)

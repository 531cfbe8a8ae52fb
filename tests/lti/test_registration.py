"""Registering with an LMS, choosing its course, and disconnecting."""

import json
from datetime import timedelta

from bs4 import BeautifulSoup
from lti.launch_stage import CLAIM, SITE, SPEC, TEACHER, stage_fixture  # noqa: F401
from visitors import press, words

from autograder.lti import connecting
from autograder.store.lti import read_connection

TOOL = f"{SPEC}lti-tool-configuration"


def soup(page):
    return BeautifulSoup(page.text, "html.parser")


def address_from(owner):
    owner.post("/staff/lms/invite")
    return soup(owner.get("/staff/lms")).select_one("#registration-address")["value"]


def register(stage, address):
    query = f"&openid_configuration={stage.url}/configuration&registration_token=secret"
    return stage.app.test_client().get(address + query)


def offer_registration(stage, **changes):
    configuration = {
        "issuer": "https://lms.invalid",
        "authorization_endpoint": f"{stage.url}/authorize",
        "token_endpoint": f"{stage.url}/token",
        "jwks_uri": f"{stage.url}/keys",
        "registration_endpoint": f"{stage.url}/register",
        "authorization_server": "lms.invalid",
        f"{SPEC}lti-platform-configuration": {"product_family_code": "canvas"},
    }
    stage.replies["configuration"] = lambda: configuration | changes
    stage.replies["register"] = lambda: {"client_id": "tool", TOOL: {}}


def test_only_the_latest_address_registers_and_only_once(stage, course, monkeypatch):
    offer_registration(stage)
    owner = stage.owner()
    with monkeypatch.context() as patch:
        patch.setattr(connecting, "INVITED_FOR", timedelta(seconds=-1))
        owner.post("/staff/lms/invite")
        expired = json.loads((course.root / ".site/lti-invitation.json").read_text())["key"]
        assert register(stage, f"/lti/register?key={expired}").status_code == 403
    replaced, address = address_from(owner), address_from(owner)
    assert {register(stage, each).status_code for each in (replaced, "/lti/register?key=é")} == {403}
    assert "is for your LMS" in words(stage.app.test_client().get(address)) and not stage.asked
    assert "is registered" in words(register(stage, address))
    assert read_connection(course) == stage.connection
    _, token, sent = stage.asked[-1]
    assert token == "Bearer secret" and sent["redirect_uris"] == [f"{SITE}lti/launch"]
    assert any(each.endswith("assignment_selection") for each in sent[TOOL]["messages"][0]["placements"])
    assert register(stage, address).status_code == 403


def test_a_failed_registration_says_why_and_can_be_tried_again(stage, course):
    address = address_from(stage.owner())
    for path, reply, why in [
        ("configuration", "<html>", "not an LTI 1.3 registration"),
        ("configuration", [], "not an LTI 1.3 registration"),
        ("register", ("Bad domain", 422), "(422): Bad domain"),
        ("register", {}, "not an LTI 1.3 registration"),
    ]:
        offer_registration(stage)
        stage.replies[path] = lambda reply=reply: reply
        assert why in words(register(stage, address)) and not read_connection(course)
    offer_registration(stage, authorization_endpoint="javascript:1")
    assert "starts with https://" in words(register(stage, address))
    offer_registration(stage)
    assert register(stage, address).status_code == 200


def test_the_form_gives_its_values_and_keeps_what_was_typed(stage, course):
    owner, typed = stage.owner(), stage.connection.model_dump(exclude_defaults=True)
    for_canvas = json.loads(soup(owner.get("/staff/lms"))("textarea")[-1].text)
    [key] = stage.app.test_client().get(for_canvas["public_jwk_url"]).json["keys"]
    assert key["kid"] and "d" not in key
    page = owner.post("/staff/lms/connect", data=typed | {"token_url": "http://lms.invalid/"})
    assert (
        "token address must" in words(page) and soup(page).select_one("[name=client_id]")["value"] == "tool"
    )
    assert "Now choose the course" in press(owner, "/staff/lms/connect", **typed)
    assert "connected to an LMS already" in press(owner, "/staff/lms/connect", **typed | {"client_id": "2"})
    assert read_connection(course) == stage.connection


def test_only_the_sites_staff_choose_the_course(stage, course):
    stage.connect(bound=None, deployment_ids=[])
    other_course = {f"{CLAIM}context": {"id": "c2", "title": "Another"}}
    stranger, page = stage.launch("stranger", TEACHER, changes=other_course)
    theirs = soup(page).a["href"]
    assert stranger.post(theirs).status_code == 401 and not read_connection(course).bound
    assert not soup(stage.launch("s1")[1]).a
    owner, ours = stage.owner(), soup(stage.picker()).a["href"]
    assert "Connect Statistics?" in words(owner.get(ours)) and not read_connection(course).bound
    assert owner.post(ours + "x").status_code == 400
    assert "Statistics is connected" in press(owner, ours)
    assert "serves another course" in press(owner, theirs)
    assert "copy for a new term" in words(stage.launch("ada", TEACHER, changes=other_course)[1])
    # The tool was installed anew in the same course.
    anew = {f"{CLAIM}deployment_id": "d2"}
    press(owner, soup(stage.launch("ada", TEACHER, changes=anew)[1]).a["href"])
    assert stage.launch(changes=anew)[1].status_code == 200


def test_disconnecting_signs_out_all_who_came_from_the_lms(stage, course):
    stage.connect()
    owner, browsers = stage.owner(), [stage.launch()[0], stage.launch("ada", TEACHER)[0]]
    assert "has changed since" in press(owner, "/staff/lms/disconnect", seen="earlier")
    assert "Now choose the course" in press(owner, "/staff/lms/disconnect", course="")
    assert {each.get("/").status_code for each in browsers} == {401}
    assert "Register by one address" in press(owner, "/staff/lms/disconnect")
    history = words(owner.get("/history", follow_redirects=True))
    assert "Removed the registration" in history and "Took Simulated Ada (LMS) off the team" in history

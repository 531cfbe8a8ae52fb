"""What is typed into a form stays there until it is saved."""

import pytest
from tiny import ID
from visitors import press

pytestmark = pytest.mark.browser

UNSAVED = "What you typed here is not saved yet."


@pytest.fixture
def page(page_of, handed_out):
    page = page_of("ta1")
    page.goto("/people/students/s1/")
    return page


def test_a_refused_form_is_as_it_was_typed_until_it_is_saved(page):
    hours = page.get_by_label("Hours longer")
    hours.fill("two days")
    hours.press("Enter")
    page.get_by_role("alert").wait_for()
    assert hours.input_value() == "two days"
    hours.fill("48,0")
    hours.press("Enter")
    page.get_by_text("48 hours longer").first.wait_for()
    assert hours.input_value() == "48" and not page.get_by_text(UNSAVED).count()


def test_it_outlasts_another_form_and_a_reload_and_can_be_discarded(page):
    page.get_by_label("Hours longer").fill("12")
    page.get_by_role("button", name="Issue a link").click()
    page.get_by_text(UNSAVED).wait_for()
    page.reload()
    assert page.get_by_label("Hours longer").input_value() == "12"
    page.get_by_role("button", name="Discard it").click()
    page.reload()
    assert page.get_by_label("Hours longer").input_value() == ""


def test_signing_out_leaves_nothing(page):
    page.get_by_label("Hours longer").fill("12345")
    page.goto(f"/staff/{ID}/")
    page.get_by_role("button", name="Sign out").click()
    page.get_by_text("Signed out").first.wait_for()
    assert "12345" not in page.evaluate("JSON.stringify(sessionStorage)")


def test_what_was_typed_is_shown_when_its_form_has_gone(page, staff):
    page.goto(f"/staff/{ID}/students/s1/")
    page.get_by_label("Score, out of").fill("7.5")
    press(staff, f"/staff/{ID}/students/s1/excuse")
    page.get_by_role("button", name="Give this score").click()
    page.get_by_text("Score, out of 12: 7.5").wait_for()
    assert "has changed since" in page.get_by_role("alert").inner_text()

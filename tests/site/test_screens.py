"""Each screen in Chromium, empty and full: axe, the keyboard, and a phone."""

import pytest
from tiny import Work
from visitors import hand_in, press

pytestmark = pytest.mark.browser
PHONE = {"viewport": {"width": 320, "height": 640}}
STUDENTS = ["", "assignments/tiny/", "assignments/tiny/feedback", "nowhere"]
STAFF = [
    "",
    "people/",
    "people/students/s1/",
    "staff/tiny/",
    "staff/tiny/preview",
    *(f"staff/tiny/students/s{n}/" for n in (1, 2, 3)),
]


def tab_to(page, name):
    for _ in range(60):
        page.keyboard.press("Tab")
        if name in page.evaluate("document.activeElement.name + document.activeElement.textContent"):
            return
    pytest.fail(f"The keyboard does not reach {name}.")


@pytest.mark.parametrize("is_full", [False, True])
def test_every_screen_passes_axe_and_the_students_fit_a_phone(
    request, course, client_of, page_of, axe, is_full
):
    if is_full:
        request.getfixturevalue("instant")
        press(client_of("ta1"), "/staff/tiny/due", due="2020-01-01T12:00")
        hand_in(
            client_of("s1"), Work(course, blank=True, centre="def centre(x):\n    return 0", why="Signs.")
        )
        hand_in(client_of("s2"), files={"tiny.ipynb": bytes(Work(course, blank=True)), "a.pdf": b"%PDF-1"})
    for page, paths in ((page_of("s1", **PHONE), STUDENTS), (page_of("ta1"), STAFF)):
        for path in paths:
            page.goto(f"./{path}")
            page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
            assert axe(page) == [], path
            assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), path


def test_handing_in_and_overriding_need_no_mouse(course, instant, page_of, tmp_path):
    (notebook := tmp_path / "tiny.ipynb").write_bytes(bytes(Work(course)))
    page = page_of("s1")
    # The browser takes a moment to start handing its file dialog over, so ask well before the key is pressed.
    page.on("filechooser", lambda _: None)
    tab_to(page, "Tiny")
    page.keyboard.press("Enter")
    page.wait_for_url("**/tiny/")
    tab_to(page, "files")
    with page.expect_file_chooser() as chooser:
        page.keyboard.press("Space")
    chooser.value.set_files(notebook)
    tab_to(page, "Hand in")
    page.keyboard.press("Enter")
    # The page loads again by itself once the work is graded.
    page.get_by_text("Read your feedback").wait_for(timeout=120_000)

    page = page_of("ta1")
    page.goto("staff/tiny/students/s1/")
    tab_to(page, "score:centre")
    page.keyboard.type("5\n")
    assert page.evaluate("document.activeElement.validationMessage") == "Give a mark from 0 to 3."
    page.keyboard.press("Backspace")
    page.keyboard.type("1,5\n")
    page.get_by_text("centre now has 1.5").wait_for()

"""People at their browsers, between the test LMS and a real `bvkit serve`.

Within a frame they use the keyboard, since Chromium can lose a click on another site's frame that is new.
"""

import contextlib
import time

from lti.platform_lms import RunningLms
from playwright.sync_api import expect
from visitors import free_port, started


class Campus:
    def __init__(self, browser, course, school, url):
        self.browser, self.course, self.school, self.url = browser, course, school, url
        self.contexts, self.errors = [], []

    def visitor(self, login):
        """Somebody with a browser of their own, signed in to the LMS alone."""
        self.contexts.append(context := self.browser.new_context())
        context.set_default_timeout(20_000)
        context.on("weberror", lambda error: self.errors.append(error.error))
        page = context.new_page()
        page.goto(f"{self.school.url}/become/{login}")
        return page

    def sign_in_owner(self, link):
        """The instructor, who is signed in to both."""
        self.owner = self.visitor("teacher")
        self.owner.on("dialog", lambda dialog: dialog.accept())
        self.owner.goto(link)
        press(self.owner, "Sign in as")

    def register_by_address(self):
        self.owner.goto(f"{self.url}staff/lms")
        press(self.owner, "Make a registration address")
        administrator = self.visitor("teacher")
        address = self.owner.get_by_label("Registration address").input_value()
        administrator.get_by_label("Registration address").fill(address)
        press(administrator, "Register")
        # The LMS closes its frame when the site tells it to.
        administrator.frame_locator("iframe").get_by_role("button", name="Finish").press("Enter")
        administrator.wait_for_url(f"{self.school.url}/")

    def register_by_hand(self):
        owner, administrator, school = self.owner, self.visitor("teacher"), self.school
        owner.goto(f"{self.url}staff/lms")
        owner.get_by_text("Or register by hand").click()
        for theirs, ours in {
            "login address": "Login address",
            "launch address": "redirect address",
            "picker address": "Picker address",
            "keys address": "Key set address",
            "Custom parameters": "Custom parameters",
        }.items():
            administrator.get_by_label(theirs).fill(owner.get_by_label(ours).first.input_value())
        press(administrator, "Save")
        owner.locator("select[name=product]").select_option(school.product)
        for name, value in {
            "issuer": school.issuer,
            "client_id": school.client_id,
            "login_url": f"{school.url}/authorize",
            "token_url": f"{school.url}/token",
            "key_set_url": f"{school.url}/keys",
        }.items():
            owner.locator(f"input[name={name}]").fill(value)
        press(owner, "Register")

    def bind(self):
        frame = self.in_frame(self.owner, "Add from the tool")
        window = opened_by(self.owner, frame.get_by_role("link", name="Connect this course"))
        press(window, "Connect this course")
        shows(window, "Statistics is connected")
        window.close()

    def pick(self, page):
        """Adds the assignment, and returns the title of its link."""
        frame = self.in_frame(page, "Add from the tool")
        frame.get_by_label("Assignment").press("Space")
        frame.get_by_role("button", name="Add").press("Enter")
        expect(frame.locator("body")).to_contain_text("Added 1", timeout=20_000)
        return [*self.school.courses["2"].links.values()][-1]["title"]

    def in_frame(self, page, title):
        page.goto(f"{self.school.url}/courses/2")
        page.get_by_role("link", name=title, exact=True).click()
        return page.frame_locator("iframe")

    def from_frame(self, page, title):
        """The window that the site opens from within the LMS's frame."""
        return opened_by(page, self.in_frame(page, title).get_by_role("button", name="in a new window"))

    def in_window(self, page, title):
        """The window that the LMS itself opens."""
        page.goto(f"{self.school.url}/courses/2")
        return opened_by(page, page.get_by_role("link", name=f"{title} in a new window", exact=True))

    def launch(self, page, login, course="2"):
        """As this person, in the same window."""
        page.goto(f"{self.school.url}/become/{login}")
        page.goto(f"{self.school.url}/courses/{course}/start/menu", wait_until="commit")

    def status(self):
        """What the site tells staff of the LMS."""
        return self.owner.context.request.get(f"{self.url}staff/lms").text()

    def is_signed_in(self, page):
        return page.context.request.get(self.url, max_redirects=0).status == 200


@contextlib.contextmanager
def campus_of(browser, course, product):
    port = free_port()
    with RunningLms(product, free_port()) as school, started(course, port) as (_, link):
        campus = Campus(browser, course, school, f"http://127.0.0.1:{port}/")
        try:
            campus.sign_in_owner(link)
            yield campus
        finally:
            for context in campus.contexts:
                context.close()
        assert not campus.errors


def opened_by(page, control):
    with page.context.expect_page() as opened:
        control.press("Enter")
    return opened.value


def press(page, button):
    with page.expect_navigation():
        page.get_by_role("button", name=button).first.click()


def shows(page, text):
    expect(page.locator("main")).to_contain_text(text, timeout=20_000)


def eventually(look, wanted, seconds=30):
    deadline = time.monotonic() + seconds
    while (found := look()) != wanted and time.monotonic() < deadline:
        time.sleep(0.25)
    assert found == wanted

"""The Hub's pages, as a person uses them in a browser."""

import os
import re
from pathlib import Path
from urllib.parse import urlparse

from playwright.sync_api import expect

# Every wait is for something on the page, so a long limit costs nothing unless a test fails.
PATIENCE_MS = 180_000


class Visitor:
    def __init__(self, browser, url):
        self.url = url
        self.context = browser.new_context(viewport={"width": 1440, "height": 800}, ignore_https_errors=True)
        self.context.set_default_timeout(PATIENCE_MS)
        expect.set_options(timeout=PATIENCE_MS)
        self.outside = []
        self.context.route(lambda address: urlparse(address).hostname != "127.0.0.1", self._refuse)
        self.page = self.context.new_page()

    def _refuse(self, route):
        self.outside.append(route.request.url)
        route.abort()

    def log_in(self, login, password):
        self.page.goto(self.url)
        self.page.get_by_label("Username").fill(login)
        self.page.get_by_label("Password").fill(password)
        self.page.get_by_role("button", name="Sign in").click()
        return self

    def wait_for_lab(self):
        expect(self.page.locator("#jp-MainMenu")).to_contain_text("Nbgrader")
        expect(self.page.locator("#jupyterlab-splash")).to_have_count(0)
        return self

    def status_of(self, path):
        """The status that this person gets for a page, after the Hub's redirects."""
        page = self.context.new_page()
        try:
            return page.goto(self.url + path).status
        finally:
            page.close()

    def menu(self, *labels):
        self.page.locator("#jp-MainMenu").get_by_text(labels[0], exact=True).click()
        for label in labels[1:]:
            self.page.locator(".lm-Menu").get_by_text(label, exact=True).click()

    def picture(self, name):
        """Set BVKIT_PICTURES to a folder to keep the screens."""
        if folder := os.environ.get("BVKIT_PICTURES"):
            self.page.screenshot(path=Path(folder) / f"hub-{name}.png", animations="disabled")


class Student(Visitor):
    def open_assignments(self):
        self.menu("Nbgrader", "Assignment List")
        expect(self.page.get_by_text("Released assignments")).to_be_visible()

    def section(self, name):
        return self.page.locator(f"#{name}_assignments_list")

    def refresh(self):
        with self.page.expect_response(lambda response: "/assignments?" in response.url):
            self.page.locator("#refresh_assignments_list").click()

    def open_notebook(self, name):
        self.section("fetched").get_by_role("button", name=name).click()
        self.section("fetched").get_by_role("link", name=name).click()
        expect(self.page.locator("#jp-main-statusbar")).to_contain_text("Idle")

    def type_into(self, cell, code):
        self.cell(cell).locator(".cm-content").click()
        self.page.keyboard.press("Control+a")
        self.page.keyboard.insert_text(code)

    def run_down_to(self, cell):
        self.cell(cell).locator(".cm-content").click()
        self.menu("Run", "Run All Above Selected Cell")
        self.menu("Run", "Run Selected Cell and Do not Advance")

    def press(self, section, label):
        """Press a button of the assignment list, and wait for the server's answer."""
        with self.page.expect_response(lambda r: r.request.method == "POST" and "/assignments/" in r.url):
            self.section(section).get_by_role("button", name=label).first.click()

    def cell(self, text):
        return self.page.locator(".jp-Notebook .jp-CodeCell", has_text=text).first

    def in_terminal(self, command):
        """What a command prints in a new terminal. That draws on a canvas, so this reads its socket."""
        heard = []

        def listen(socket):
            if "/terminals/" in socket.url:
                socket.on("framereceived", lambda text: heard.append(text))

        self.page.on("websocket", listen)
        self.menu("File", "New", "Terminal")
        self._until(lambda: re.search(r"\$ ", "".join(heard)))
        self.page.locator(".jp-Terminal:visible").click()
        self.page.keyboard.insert_text(f"{command}; echo finished-$((6*7))")
        self.page.keyboard.press("Enter")
        self._until(lambda: "finished-42" in "".join(heard))
        return "".join(heard)

    def _until(self, condition):
        for _ in range(PATIENCE_MS // 100):
            if condition():
                return
            self.page.wait_for_timeout(100)
        raise TimeoutError


class Marker(Visitor):
    @property
    def formgrader(self):
        return self.page.frame_locator("#nbgrader-formgrader iframe, iframe[src*=formgrader]")

    def follow(self, *links):
        for link in links:
            self.formgrader.get_by_role("link", name=link, exact=True).first.click()

    def enter(self, box, text):
        """Fill in a mark or a comment, and wait until it is saved."""
        # These get their placeholders once formgrader has loaded the marks and comments.
        expect(self.formgrader.locator(":is(.extra-credit, .comment):not([placeholder])")).to_have_count(0)
        with self.page.expect_response(
            lambda response: response.request.method == "PUT" and "/formgrader/" in response.url
        ):
            self.formgrader.locator(box).fill(text)
            self.formgrader.locator(box).blur()

    def press(self, row, column):
        """Press a table's button, and return what the dialogue then says."""
        self.formgrader.locator("tr", has_text=row).locator(f"td.{column} a").click()
        dialogue = self.formgrader.locator(".modal.in")
        expect(dialogue).to_be_visible()
        said = dialogue.inner_text()
        dialogue.locator(".modal-footer button").first.click()
        expect(self.formgrader.locator(".modal-backdrop")).to_have_count(0)
        return said

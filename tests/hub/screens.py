"""The Hub's pages, as a person uses them in a browser."""

import os
import re
from pathlib import Path
from urllib.parse import urlparse

from playwright.sync_api import expect

# Every wait is for something on the page, so a long limit costs nothing unless a test fails.
PATIENCE_MS = 75_000


class Visitor:
    def __init__(self, browser, url):
        self.url = url
        self.context = browser.new_context(viewport={"width": 1100, "height": 680}, ignore_https_errors=True)
        self.context.set_default_timeout(PATIENCE_MS)
        expect.set_options(timeout=PATIENCE_MS)
        self.outside = []
        self.context.route(lambda url: urlparse(url).hostname not in ("127.0.0.1", "localhost"), self._refuse)
        self.page = self.context.new_page()

    def _refuse(self, route):
        self.outside.append(route.request.url)
        route.abort()

    def sign_in(self, login, password, chosen=None):
        self.page.goto(self.url)
        self.page.get_by_label("Username").fill(login)
        self.page.get_by_label("Password:", exact=True).fill(password)
        if chosen:
            self.page.get_by_text("First time here").click()
            self.page.get_by_label("New password").fill(chosen)
            self.page.get_by_label("The same again").fill(chosen)
        self.press("Sign in")
        return self

    def press(self, label):
        self.page.get_by_role("button", name=label, exact=True).first.click()

    def follow(self, *labels):
        for label in labels:
            self.page.get_by_role("link", name=label).first.click()

    def sees(self, text):
        expect(self.page.get_by_text(text).filter(visible=True).first).to_be_visible()

    def visit(self, url):
        """The status and the text that this person gets, after any redirects."""
        page = self.context.new_page()
        try:
            return page.goto(url).status, page.inner_text("body")
        finally:
            page.close()

    def picture(self, name):
        """Set BVKIT_PICTURES to a folder to keep the screens."""
        if folder := os.environ.get("BVKIT_PICTURES"):
            self.page.screenshot(path=Path(folder) / f"hub-{name}.png", animations="disabled")

    def wait_for_lab(self):
        expect(self.page.locator("#jp-MainMenu")).to_contain_text("Course")
        expect(self.page.locator("#jupyterlab-splash")).to_have_count(0)
        return self

    def menu(self, *labels):
        self.page.locator("#jp-MainMenu").get_by_text(labels[0], exact=True).click()
        for label in labels[1:]:
            self.page.locator(".lm-Menu").get_by_text(label, exact=True).click()

    def type_into(self, cell, code):
        self.page.locator(".jp-Notebook .jp-CodeCell", has_text=cell).first.locator(".cm-content").click()
        self.page.keyboard.press("Control+a")
        self.page.keyboard.insert_text(code)

    def write_into(self, cell, words):
        """A text cell."""
        (found := self.page.locator(".jp-Notebook .jp-MarkdownCell", has_text=cell).first).dblclick()
        found.locator(".cm-content").click()
        self.page.keyboard.press("Control+a")
        self.page.keyboard.insert_text(words)

    def use(self, button):
        """Press one of the notebook's buttons. Returns its dialog."""
        self.page.locator(".jp-NotebookPanel-toolbar:visible").get_by_text(button, exact=True).click()
        return self.page.locator(".jp-Dialog")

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

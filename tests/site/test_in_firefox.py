"""From release to feedback with no Hub: Firefox, then nginx with TLS, then `bvkit serve`."""

import contextlib
import json
import re
import shutil
import subprocess
import time
from pathlib import Path

import pytest
import tiny
from visitors import free_port, started

from autograder.course.simulate import answered

pytestmark = pytest.mark.browser
ENTER = "\ue007"
MANUAL = Path(__file__).parents[2] / "docs" / "serving.md"


@contextlib.contextmanager
def nginx(folder, port, behind):
    """With the lines that the manual gives."""
    location = re.search(r"location / \{.*?\}", MANUAL.read_text(), re.DOTALL)[0].replace("8080", str(behind))
    certify = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key.pem -out cert.pem"
    subprocess.run(certify.split(), cwd=folder, check=True, capture_output=True)
    scratch = "".join(
        f"{kind}_temp_path {folder};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (folder / "nginx.conf").write_text(
        f"""daemon off; master_process off; pid nginx.pid; events {{}}
        http {{ access_log off; {scratch}
            server {{ listen 127.0.0.1:{port} ssl; ssl_certificate cert.pem; ssl_certificate_key key.pem;
                {location} }} }}"""
    )
    program = shutil.which("nginx") or "/usr/sbin/nginx"
    with subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as proxy:
        try:
            while not (folder / "nginx.pid").exists():
                assert proxy.poll() is None
                time.sleep(0.05)
            yield
        finally:
            proxy.terminate()


class Firefox:
    def __init__(self, downloads):
        from selenium import webdriver

        options = webdriver.FirefoxOptions()
        options.binary_location = shutil.which("firefox-esr") or shutil.which("firefox")
        options.add_argument("-headless")
        options.accept_insecure_certs = True
        options.set_preference("browser.download.folderList", 2)
        options.set_preference("browser.download.dir", str(downloads))
        driver = shutil.which("geckodriver")
        assert driver, "Put geckodriver on PATH."
        self.driver = webdriver.Firefox(options, webdriver.FirefoxService(driver))
        self.driver.implicitly_wait(40)

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def sees(self, words):
        return self.driver.find_element("xpath", f'//body[contains(normalize-space(), "{words}")]')

    def press(self, label, sure=False):
        pressable = "self::a or self::button[not(@disabled)] or self::summary"
        self.driver.find_element(
            "xpath", f'//*[{pressable}][starts-with(normalize-space(), "{label}")]'
        ).click()
        if sure:
            self.driver.switch_to.alert.accept()

    def sign_in(self, link):
        self.driver.get(link)
        self.press("Sign in as")
        self.sees("Sign out")


def test_from_release_to_feedback(course, tmp_path):
    port, behind = free_port(), free_port()
    (roster := tmp_path / "class.csv").write_text("id,name\ns1,Simulated Student\n")
    (proxy := tmp_path / "proxy").mkdir()
    browser = Firefox(tmp_path)
    with (
        browser.driver,
        started(course, behind, "--url", f"https://localhost:{port}") as (_, staff_link),
        nginx(proxy, port, behind),
    ):
        browser.sign_in(staff_link)
        assert [(c["name"][:7], c["secure"]) for c in browser.driver.get_cookies()] == [("__Host-", True)]
        browser.press("Add your students")
        browser.find("[type=file]").send_keys(str(roster))
        browser.find("[type=file]").find_element("xpath", "../../button").click()
        browser.press("s1")
        browser.press("Issue a link")
        student_link = browser.find("[readonly]").get_attribute("value")
        browser.press("Assignments")
        browser.press("tiny")
        browser.press("Hand out")
        browser.sees("Students can now fetch tiny")

        browser.sign_in(student_link)
        browser.press("Tiny")
        browser.press("Download")
        fetched = tmp_path / "tiny.zip"
        while not (fetched.exists() and fetched.stat().st_size) or list(tmp_path.glob("*.part")):
            time.sleep(0.05)
        shutil.unpack_archive(fetched, tmp_path / "work")
        notebook = tmp_path / "work" / "tiny" / "tiny.ipynb"
        # Larger than nginx allows unless it is told.
        (data := notebook.with_name("data.csv")).write_bytes(b"1\n" * 1_000_000)
        notebook.write_bytes(
            answered(json.loads(notebook.read_bytes()), tiny.RIGHT | {"why": "Signs cancel."})
        )
        browser.find("[type=file]").send_keys(f"{notebook}\n{data}")
        browser.press("Hand in")
        browser.sees("Received tiny.ipynb")

        browser.sign_in(staff_link)
        browser.press("tiny")
        browser.press("Grade all")
        browser.sees("Graded: 1. Held: 0.")
        browser.press("Mark by question")
        browser.find("main a[href*='/why/']").click()
        browser.sees("Signs cancel.")
        browser.find("#score").send_keys("1,5", ENTER)
        browser.driver.find_element("xpath", '//*[@id="saved"][contains(., "✓")]')
        browser.driver.get(f"https://localhost:{port}/staff/tiny/")
        browser.press("Return feedback", sure=True)
        browser.sees("can now read it: 1")

        browser.sign_in(student_link)
        browser.press("Tiny")
        browser.press("Read your feedback")
        browser.driver.switch_to.frame(browser.find("iframe"))
        browser.sees("11.5 of 12 points")

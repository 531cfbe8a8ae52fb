"""Draws the README's pictures of a feedback page and a quiz paper, from the demo's simulated class.

Run `python docs/make_samples.py`. It needs the `browser` extra, and Chromium.
"""

import io
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page, sync_playwright

IMAGES = Path(__file__).parent / "images"
BVKIT = Path(sys.executable).with_name("bvkit")
ASSIGNMENT, STUDENT, WRONG_ANSWER = "01-sample-mean", "simulated-08", "average_mse"
MARGIN = 24


def save_parts(page: Page, selectors: list[str], name: str) -> None:
    """Save the first element that each selector finds, one above another."""
    shots = [page.locator(selector).first.screenshot() for selector in selectors]
    parts = [Image.open(io.BytesIO(shot)) for shot in shots]
    width = max(part.width for part in parts) + 2 * MARGIN
    picture = Image.new("RGB", (width, sum(part.height + MARGIN for part in parts) + MARGIN), "white")
    top = MARGIN
    for part in parts:
        picture.paste(part, (MARGIN, top))
        top += part.height + MARGIN
    # A palette keeps the file small.
    picture.quantize(method=Image.MAXCOVERAGE).save(IMAGES / name, optimize=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        course = Path(scratch) / "demo"
        subprocess.run([BVKIT, "demo", course], check=True)
        subprocess.run([BVKIT, "quiz", ASSIGNMENT, "--student", STUDENT], cwd=course, check=True)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 900, "height": 900}, device_scale_factor=1.5)

        page.goto((course / "feedback" / STUDENT / ASSIGNMENT / f"{ASSIGNMENT}.html").as_uri())
        save_parts(page, [f"#task-{WRONG_ANSWER}", ".experiment"], "feedback.png")

        page.goto(next((course / "quiz-files" / ASSIGNMENT).glob("*.html")).as_uri())
        save_parts(page, [".paper table"], "quiz.png")


if __name__ == "__main__":
    main()

"""Draws the README's pictures of a feedback page and a quiz paper, from the demo's simulated class.

Run `python docs/make_samples.py`. It needs the `browser` extra, and Chromium.
"""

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
MARGIN = 16


def save_part(page: Page, first: str, last: str, name: str) -> None:
    """Save the page from the top of the element `first` to the bottom of `last`."""
    top, bottom = (page.locator(selector).first.bounding_box() for selector in (first, last))
    area = {
        "x": top["x"] - MARGIN,
        "y": top["y"] - MARGIN,
        "width": top["width"] + 2 * MARGIN,
        "height": bottom["y"] + bottom["height"] - top["y"] + 2 * MARGIN,
    }
    page.screenshot(path=IMAGES / name, clip=area, full_page=True)
    # A palette makes the file a third of the size.
    Image.open(IMAGES / name).convert("RGB").quantize(method=Image.MAXCOVERAGE).save(
        IMAGES / name, optimize=True
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        course = Path(scratch) / "demo"
        subprocess.run([BVKIT, "demo", course], check=True)
        subprocess.run([BVKIT, "quiz", ASSIGNMENT, "--student", STUDENT], cwd=course, check=True)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 900, "height": 900}, device_scale_factor=1.5)

        page.goto((course / "feedback" / STUDENT / ASSIGNMENT / f"{ASSIGNMENT}.html").as_uri())
        save_part(page, f"#task-{WRONG_ANSWER}", f"#task-{WRONG_ANSWER} ~ .experiment", "feedback.png")

        page.goto(next((course / "quiz-files" / ASSIGNMENT).glob("*.html")).as_uri())
        save_part(page, ".paper table", ".paper table", "quiz.png")


if __name__ == "__main__":
    main()

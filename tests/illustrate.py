"""Runs the tutorial, and writes its real output and pictures into the manual. It needs Chromium.

    python -m tests.illustrate [CLOTHING.csv]

A `text` block right after an example is replaced by what the example prints on standard output.
Given the clothing reviews, it does the same for their page.
"""

import io
import os
import shutil
import sys
from contextlib import redirect_stdout
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import matplotlib

from tests import manual
from tests.browser import Browser

IMAGES = manual.ROOT / "docs" / "images"
_WIDTH = 1000
# Each picture's page, and the CSS selector of the element at whose foot the picture ends.
SCREENSHOTS = {"findings": ("analysis.html", "section"), "report": ("report.html", "section")}


def fill_in(page):
    text, names, printed = manual.read(page), {}, []
    for block, following in pairwise([*manual.blocks(text), None]):
        with redirect_stdout(io.StringIO()) as output:
            for example in manual.examples_in(block):
                manual.run(example, names, page)
        if following and following["language"] == "text":
            printed.append((*following.span("fenced"), output.getvalue()))
    for start, end, output in reversed(printed):
        text = (
            text[:start]
            + "".join(f"{line.rstrip()}\n" for line in output.splitlines())
            + text[end:]
        )
    (manual.ROOT / page).write_text(text, encoding="utf-8")


def take_screenshots():
    with Browser(shutil.which("chromium"), Path.cwd() / "profile") as browser:
        browser.call("Emulation.setScrollbarsHidden", hidden=True)
        for name, (page, last) in SCREENSHOTS.items():
            browser.open(Path.cwd() / page, _WIDTH)
            foot = browser.evaluate(
                f"document.querySelector({last!r}).getBoundingClientRect().bottom"
            )
            browser.open(Path.cwd() / page, _WIDTH, round(foot) + 10)
            Path(f"{name}.png").write_bytes(browser.screenshot())


if __name__ == "__main__":
    matplotlib.use("agg")
    with TemporaryDirectory() as folder:
        pages = ["docs/tutorial.md"]
        if sys.argv[1:]:
            shutil.copy(sys.argv[1], Path(folder, "clothing.csv"))
            pages.append("docs/clothing-reviews.md")
        os.chdir(folder)
        for page in pages:
            fill_in(page)
        take_screenshots()
        for picture in Path().glob("*.png"):
            shutil.copy(picture, IMAGES)

"""Runs the tutorial, and writes its real output and picture into the manual. It needs Chromium.

    python -m tests.illustrate [FOLDER]

A `text` block right after an example is replaced by what the example prints on standard output.
Under `<!-- from: START -->` it gets only the paragraph that starts so, and under
`<!-- until: START -->` only what comes before that. Given the benchmarks' folder of texts, it does
the same for the README's list of complaints.
"""

import io
import os
import re
import shutil
import sys
from contextlib import redirect_stdout
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

from tests import manual
from tests.browser import Browser

_WIDTH = 1000


def excerpt(output, preamble):
    """The part of the output that a comment in the text before its block asks for."""
    asked = re.search(r"<!-- (from|until): (.+) -->", preamble)
    if not asked:
        return output
    start = output.index(f"\n{asked[2]}") + 1
    return output[:start] if asked[1] == "until" else output[start:].partition("\n\n")[0]


def fill_in(page):
    """Runs the page's examples as far as the last whose output it shows."""
    text, names, printed = manual.read(page), {}, []
    blocks = list(manual.blocks(text))
    last = max(i for i, block in enumerate(blocks) if block["language"] == "text")
    for block, following in pairwise(blocks[: last + 1]):
        with redirect_stdout(io.StringIO()) as output:
            for example in manual.examples_in(block):
                manual.run(example, names, page)
        if following["language"] == "text":
            shown = excerpt(output.getvalue(), text[block.end() : following.start()])
            printed.append((*following.span("fenced"), shown))
    for start, end, shown in reversed(printed):
        lines = "".join(f"{line.rstrip()}\n" for line in shown.splitlines())
        text = text[:start] + lines + text[end:]
    (manual.ROOT / page).write_text(text, encoding="utf-8")


def first_section(report):
    """A picture of the report, down to the foot of its first section."""
    with Browser(shutil.which("chromium"), Path.cwd() / "profile") as browser:
        browser.call("Emulation.setScrollbarsHidden", hidden=True)
        browser.open(report, _WIDTH)
        foot = browser.evaluate("document.querySelector('section').getBoundingClientRect().bottom")
        browser.open(report, _WIDTH, round(foot) + 10)
        return browser.screenshot()


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        pages = ["docs/tutorial.md"]
        if sys.argv[1:]:
            shutil.copy(Path(sys.argv[1], "clothing-reviews.csv.gz"), folder)
            pages.append("README.md")
        os.chdir(folder)
        for page in pages:
            fill_in(page)
        picture = first_section(Path.cwd() / "second.html")
        (manual.ROOT / "docs" / "images" / "findings.png").write_bytes(picture)

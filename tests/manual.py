"""Reads the README and the pages under docs/, and supplies what their examples assume.

A page's examples run in order, in a folder of their own. Every `python` block runs, and may use the
names from `set_up_examples`. In any other block, each line that starts with `slda-fast` runs with
no shell, unless it has a placeholder such as DATA. It may read the files that this module writes.
A line `<!-- not run: REASON -->` above a block leaves it out.
"""

import re
import shlex
from pathlib import Path
from textwrap import dedent

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer

from slda_fast._cli import main
from tests.tickets import NEW, TRAINING

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]

_BLOCK = re.compile(
    r"(?P<skipped>^<!-- not run: .+ -->\n+)?"
    r"(?:^ *```(?P<language>\w*)\n(?P<fenced>(?s:.*?))^ *```$|(?P<indented>(?:^    .*\n)+))",
    re.MULTILINE,
)
_PLACEHOLDER = re.compile(r"\b(DATA|MODEL|COMMAND)\b")


def read(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(text):
    return _BLOCK.finditer(text)


def examples_in(block):
    """Python source as a string, or each command as its list of arguments."""
    code = dedent(block["fenced"] or block["indented"] or "")
    if block["language"] == "python":
        # The padding gives a traceback the page's own line numbers.
        yield "\n" * block.string.count("\n", 0, block.start("fenced")) + code
        return
    for line in re.findall(r"^(?:\$ )?slda-fast (.*)", code.replace("\\\n", " "), re.MULTILINE):
        if not _PLACEHOLDER.search(line):
            yield shlex.split(line, comments=True)


def examples(text):
    """Those that the tests run, in the page's order."""
    for block in blocks(text):
        if not block["skipped"]:
            yield from examples_in(block)


def run(example, names, page):
    if isinstance(example, str):
        exec(compile(example, str(page), "exec"), names)
    else:
        assert main(example) == 0, example


def _prose(page):
    return _BLOCK.sub("", read(page))


def links(page):
    """Each relative link's file and anchor."""
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", _prose(page)):
        yield page.parent / path if path else page, anchor


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.*)", _prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def _reviews(tickets):
    verdicts = tickets.outcome.map({"escalated": "negative", "solved": "positive"})
    return tickets.assign(
        title=tickets.queue.str.title(),
        review=tickets.text,
        verdict=verdicts,
        label=verdicts,
        five_stars=np.where(verdicts == "positive", "yes", "no"),
        stars=(13 - tickets.hours).round().clip(1, 5).astype(int),
        product=tickets.queue,
        region=np.where(tickets.index % 3, "North", "South"),
        date=np.datetime64("2024-01-01") + np.arange(len(tickets)),
    )


def set_up_examples():
    """Writes the files that examples name into the working folder; returns their Python names."""
    old, new = _reviews(TRAINING[:120]), _reviews(NEW[:120])
    old.to_csv("reviews.csv", index=False)
    for name in ("more-reviews.csv", "new-reviews.csv"):
        new.to_csv(name, index=False)
    vectorizer = CountVectorizer().fit(old.text)
    return {
        "texts": old.text.tolist(),
        "labels": old.verdict.tolist(),
        "new_texts": new.text.tolist(),
        "new_labels": new.verdict.tolist(),
        "X": vectorizer.transform(old.text),
        "y": np.array(old.verdict.tolist()),
        "X_new": vectorizer.transform(new.text),
        "y_new": np.array(new.verdict.tolist()),
        "ratings": old.stars.to_numpy(float),
        "vocabulary": vectorizer.get_feature_names_out(),
    }


def write_class_slda_inputs(names):
    for part, X, y in (("train", "X", "y"), ("test", "X_new", "y_new")):
        lines = [" ".join([str(r.nnz), *map("{}:{}".format, r.indices, r.data)]) for r in names[X]]
        Path(f"{part}-data.dat").write_text("\n".join(lines))
        np.savetxt(f"{part}-label.dat", names[y] == "positive", "%d")
    Path("settings.txt").write_text(
        "var max iter 20\nvar convergence 1e-3\nem max iter 50\nem convergence 1e-4\n"
        "L2 penalty 0.01\nalpha fixed\n"
    )

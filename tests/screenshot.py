"""Draws the manual's picture of a report, with Chromium: python -m tests.screenshot"""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from slda_fast import SLDAClassifier, TextModel
from tests.browser import Browser

PICTURE = Path(__file__).parents[1] / "docs" / "images" / "report.png"

# Each theme's weight in the log odds of escalation, and its sentences.
THEMES = {
    3.0: "Please refund the duplicate payment. My bank statement shows a second charge. "
    "You charged my card after I cancelled. The refund has not reached my bank. "
    "The payment is still pending on my card.",
    1.8: "The screen arrived cracked. The replacement has a cracked screen too. "
    "The battery died after a month. The hinge snapped, and it is under warranty. "
    "Does the warranty cover a replacement battery?",
    1.2: "The parcel is two weeks late. The courier left the parcel in the rain. "
    "Tracking says delivered, but the parcel is lost. The courier keeps moving the delivery date. "
    "Tracking shows no delivery date.",
    -2.6: "My password is rejected at login. I forgot the username for my account. "
    "The reset email went to spam. Could you unlock my account and send a reset link? "
    "The login link asks for my old password.",
    -2.0: "Which size fits a slim build? Will the blue jacket be back in stock? "
    "Where is the size chart for this shirt? Is the jacket cotton or wool? "
    "Is the cotton shirt in stock?",
    -1.6: "We are moving house next week. Can you add my office address to my profile? "
    "The postcode on my profile is out of date. My new address has a different postcode. "
    "Please change the street and house number.",
}


def tickets(n_rows, rng):
    sentences = [theme.replace(". ", ".\n").replace("? ", "?\n") for theme in THEMES.values()]
    sentences = np.array([theme.splitlines() for theme in sentences])
    shares = rng.dirichlet(np.full(len(THEMES), 0.2), n_rows)
    chances = (shares + 1e-9).repeat(sentences.shape[1], axis=1)
    texts = [" ".join(rng.choice(sentences.ravel(), 4, False, p / p.sum())) for p in chances]
    return texts, np.where(shares @ list(THEMES) > rng.logistic(size=n_rows), "escalated", "solved")


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    estimator = SLDAClassifier(len(THEMES), init="random", n_init=4)
    model = TextModel(estimator, random_state=0).fit(*tickets(4000, rng))
    with TemporaryDirectory() as folder:
        page, title = Path(folder, "page.html"), "What drives escalation in made-up support tickets"
        model.save_report(page, *tickets(1000, rng), title=title)
        with Browser(shutil.which("chromium"), Path(folder, "profile")) as browser:
            browser.call("Emulation.setScrollbarsHidden", hidden=True)
            browser.open(page, 1180, 872)
            PICTURE.write_bytes(browser.screenshot())

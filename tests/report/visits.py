"""Made-up visits to restaurants, with every table of an analysis, and text that looks like code."""

from functools import cache

import numpy as np
import pandas as pd

from slda_fast import ThemeModel, analyze
from tests.analysis.test_stances import ENDINGS, NOUNS, WORTH


@cache
def visits(n_rows=900, seed=0):
    """From July the staff are mostly blamed. So is the bill, in the north."""
    rng, rows = np.random.default_rng(seed), []
    for _ in range(n_rows):
        region, clauses, stars = rng.choice(["north", "south"]), [], 3 + rng.normal() / 2
        date = pd.Timestamp("2024-01-01") + pd.Timedelta(days=rng.integers(366))
        blame = {"staff": 0.9 if date.month > 6 else 0.1, "bill": 0.9 if region == "north" else 0.1}
        for subject in rng.choice(list(NOUNS), rng.integers(1, 4), replace=False):
            side = -1 if rng.random() < blame.get(subject, 0.5) else 1
            clauses.append(f"The {' '.join(rng.permutation(NOUNS[subject])[:3])} {ENDINGS[side]}.")
            stars += side * WORTH[subject]
        rows.append((" ".join(clauses), round(stars, 1), str(region), date))
    frame = pd.DataFrame(rows, range(1000, 1000 + n_rows), ["text", "stars", "region", "date"])
    return frame.assign(mood=np.where(frame.stars > 3, "positive", "negative"))


def run(frame, label="stars", **options):
    return analyze(frame, "text", label, **{"model": ThemeModel(4, n_jobs=1)} | options)


@cache
def found(label="stars"):
    return run(visits(), label, by="region", time="date", period="month")


def topic_of(analysis, subject):
    (topic,) = (
        r.topic for r in analysis.themes.itertuples() if r.words[0].split()[0] in NOUNS[subject]
    )
    return topic


def marked(place):
    """What a page, a spreadsheet, a plot or a terminal might take for its own code."""
    return f"=\"'></title></script><script>console.log('{place}')</script><svg/onload=f()>$\\frac$"


@cache
def marked_analysis():
    """The marks are in the texts, a class, a group, the columns' names and the themes' names."""
    training, frame = (
        rows.replace({"negative": marked("label"), "north": marked("group")})
        for rows in (visits(), visits(400, seed=1))
    )
    model = ThemeModel(4, good="positive", n_jobs=1, random_state=0)
    model.fit(training.text, training.mood).rename_topics([marked(f"name{k}") for k in range(4)])
    frame = frame.assign(text=marked("text") + ". " + frame.text + " \x1b[2J")
    frame = frame.rename(columns={"region": marked("column"), "mood": marked("heading")})
    options = {"controls": marked("column"), "by": marked("column"), "time": "date"}
    return run(frame, marked("heading"), model=model, change_at="2024-07-01", **options)


def opened(browser, analysis, folder, width=360, **options):
    analysis.save_report(path := folder / "report.html", **options)
    browser.open(path, width=width)
    assert browser.complaints == [] and browser.requests == [path.as_uri()]
    assert browser.evaluate("document.documentElement.scrollWidth") <= width
    return path

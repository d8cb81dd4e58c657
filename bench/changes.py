"""Whether `analyze` finds what changed, and only that.

    python -m bench.changes planted FOLDER   a complaint that rises from 2% to 30% of the texts
    python -m bench.changes chance FOLDER    findings under random dates
    python -m bench.changes new FOLDER       a subject in 8% of the last tenth of the rows
    python -m bench.changes speed FOLDER     the command, in memory and streamed, to 200,000 rows

FOLDER holds `clothing-reviews.csv.gz` and `airline-tweets.csv.gz`.
"""

import contextlib
import io
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from bench import commands
from bench.analysis import SUBJECT, new_model, random_dates, read, reviews
from bench.measures import timed
from slda_fast import analyze
from slda_fast._cli import main

EFFECT = -1.5  # of the planted complaint, in stars
SHARES = 0.02, 0.3


def with_subject(texts: pd.Series, is_chosen: np.ndarray, rng: np.random.Generator) -> list[str]:
    sentence = "{}. The {} and the {} and the {}."
    return [
        sentence.format(text, *rng.choice(SUBJECT, 3, replace=False)) if chosen else text
        for text, chosen in zip(texts, is_chosen, strict=True)
    ]


def of_subject(table: pd.DataFrame, themes: pd.DataFrame) -> pd.DataFrame:
    return table[table["topic"].isin(themes["topic"][[w[0] in SUBJECT for w in themes["words"]]])]


def planted(folder: Path, *, runs: int = 100) -> None:
    """The moment is given in the even runs, and has to be found in the odd ones."""
    frame, truth, results = reviews(folder), EFFECT * np.diff(SHARES)[0], []
    for seed in range(runs):
        rng = np.random.default_rng(seed)
        dates = random_dates(rng, len(frame))
        has_it = rng.random(len(frame)) < np.where(dates.month > 6, *SHARES[::-1])
        mixed = frame.assign(text=with_subject(frame["text"], has_it, rng), date=dates)
        mixed["rating"] += EFFECT * has_it
        options = {"time": "date", "change_at": None if seed % 2 else "2023-07-01"}
        found = analyze(mixed, "text", "rating", model=new_model(), random_state=seed, **options)
        assert found.changes is not None
        own = of_subject(found.changes, found.themes)
        row = own[own["stance"] == "complaint"].iloc[0]
        gap = np.nan
        if not seed % 2:
            gap = found.changes["contribution"].sum() - np.diff(
                mixed["rating"].groupby(dates.month > 6).mean()
            )
        is_first = row["topic"] == found.changes["topic"].iloc[0]
        results.append([row["contribution"], row["low"] < truth < row["high"], is_first, abs(gap)])
    sizes, covers, firsts, gaps = (np.hstack(column) for column in zip(*results, strict=True))
    print(
        f"The mean contribution is {sizes.mean():.3f} of {truth:.3f}. Of {runs} intervals "
        f"{covers.sum()} cover, and the complaint leads in {firsts.sum()}. The contributions miss "
        f"the change by at most {np.nanmax(gaps):.0e}."
    )


def chance(folder: Path, *, runs: int = 100) -> None:
    frame = reviews(folder)
    model = new_model(random_state=0)
    for label, change_at in ("rating", None), ("rating", "2023-07-01"), (None, None):
        shifts = causes = trends = 0
        for seed in range(runs):
            dated = frame.assign(date=random_dates(np.random.default_rng(seed), len(frame)))
            found = analyze(dated, "text", label, time="date", change_at=change_at, model=model)
            assert found.trends is not None
            trends += (found.trends["rising"] | found.trends["falling"]).any()
            if found.changes is not None:
                shifts += change_at is None or "no clear change" not in " ".join(found.findings)
                causes += (found.changes["shows_change"] | found.changes["is_new"]).any()
        print(
            f"label={label}, change_at={change_at}: of {runs} runs, {shifts} name a shift, "
            f"{causes} a cause or a new subject, and {trends} a rise or a fall.",
            flush=True,
        )


def new(folder: Path, *, runs: int = 10) -> None:
    frame = read(folder, "clothing-reviews")
    days = np.arange(len(frame)) * 1000 // len(frame)
    dates = pd.Timestamp("2020-01-01") + pd.to_timedelta(days, unit="D")
    for change_at in dates[days == 900][0], None:
        n_marked = n_others = 0
        for seed in range(runs):
            rng = np.random.default_rng(seed)
            has_it = (days >= 900) & (rng.random(len(frame)) < 0.08)
            mixed = frame.sample(frac=1, random_state=seed).assign(date=dates)
            mixed["text"] = with_subject(mixed["text"], has_it, rng)
            options = {"time": "date", "change_at": change_at, "random_state": seed}
            found = analyze(mixed, "text", "rating", model=new_model(), **options)
            if found.changes is not None:
                marked = found.changes[found.changes["is_new"]].drop_duplicates("topic")
                n_own = len(of_subject(marked, found.themes))
                n_marked, n_others = n_marked + bool(n_own), n_others + len(marked) - n_own
        print(
            f"change_at={change_at}: it is new in {n_marked} of {runs} runs, and {n_others} other "
            "themes are.",
            flush=True,
        )


def speed(folder: Path) -> None:
    posts, rng = read(folder, "airline-tweets"), np.random.default_rng(0)
    options = "--text text --text more --stance-of more=complaint --label score --metric nps "
    options += "--by airline --by sentiment --time created --change-at 2015-02-22 --jobs 1"
    with tempfile.TemporaryDirectory() as temporary:
        for n_rows in 2_000, 50_000, 100_000, 200_000:  # the first loads the libraries
            frame = posts.sample(n_rows, replace=True, random_state=rng)
            frame["more"] = rng.choice(posts["text"], n_rows)
            frame["score"] = rng.integers(7, size=n_rows) + 4 * (frame["sentiment"] != "negative")
            frame.to_csv(path := Path(temporary, "rows.csv"))
            for stream in [], ["--stream"]:
                command = ["analyze", str(path), "-o", f"{temporary}/page.html", *options.split()]
                quiet = io.StringIO()
                with contextlib.redirect_stdout(quiet), contextlib.redirect_stderr(quiet):
                    seconds, status = timed(main, command + stream)
                assert status == 0, quiet.getvalue()
                print(f"{n_rows:,} rows {' '.join(stream)}: {seconds:.1f} s.", flush=True)


if __name__ == "__main__":
    commands.run(__doc__, planted, chance, new, speed)

"""Whether `analyze` makes false findings, whether its intervals cover, and what it costs.

    python -m bench.analysis shuffled FOLDER   findings under a shuffled label, group and date
    python -m bench.analysis repeats FOLDER    the same, with training rows and near copies
    python -m bench.analysis stances FOLDER    a theme whose sides cancel, and a known driver
    python -m bench.analysis length FOLDER     idle subjects, and groups that only write less
    python -m bench.analysis controls FOLDER   a planted subject that only goes with a group
    python -m bench.analysis coverage          how often the intervals cover, on planted data
    python -m bench.analysis trends FOLDER     planted rises, and the tweets' own trends
    python -m bench.analysis speed FOLDER      an analysis against one fit, and up to 200,000 rows

FOLDER holds `immigration-survey.csv.gz`, `clothing-reviews.csv.gz`, `airline-tweets.csv.gz`,
`restaurant-edits.csv.gz`, `banking-intents.csv.gz` and `employees.csv.gz`.
"""

import re
import warnings
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from bench import commands
from bench.measures import timed
from slda_fast import Analysis, TextModel, ThemeModel, analyze

SUBJECT = ["courier", "parcel", "tracking", "warehouse", "postage"]
SUBJECT += ["dispatch", "carrier", "depot", "doorstep", "customs"]
IDLE = ["parcel", "courier", "postage", "carton", "warehouse", "depot", "pallet", "postman"]


def new_model(**settings: Any) -> ThemeModel:
    return ThemeModel(n_jobs=1, **settings)


def read(folder: Path, name: str) -> pd.DataFrame:
    return pd.read_csv(folder / f"{name}.csv.gz").dropna(subset="text")


def reviews(folder: Path) -> pd.DataFrame:
    return read(folder, "clothing-reviews").sample(3000, random_state=0, ignore_index=True)


def tweets(folder: Path) -> pd.DataFrame:
    return read(folder, "airline-tweets").sample(3000, random_state=0, ignore_index=True)


def random_dates(rng: np.random.Generator, n_rows: int) -> pd.DatetimeIndex:
    return pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(365, size=n_rows), unit="D")


def shuffled(folder: Path, *, runs: int = 100, groupings: int = 20) -> None:
    survey, model = read(folder, "immigration-survey"), new_model()
    real = [analyze(survey, "text", "treatment", model=model, random_state=s) for s in range(10)]
    counts = [found.drivers.query("shows_effect")["topic"].nunique() for found in real]
    print(f"The survey's real treatment has {counts} drivers, for seeds 0 to 9.")

    clothing = reviews(folder)
    cases = [(survey, "treatment", "pid_rep")]
    cases += [(clothing, "rating", "department"), (tweets(folder), "sentiment", "airline")]
    for frame, label, by in cases:
        shown = Counter[str]()
        for seed in range(runs):
            rng = np.random.default_rng(seed)
            mixed = frame.assign(**{label: rng.permutation(frame[label])})
            found = analyze(mixed, "text", label, model=model, random_state=seed)
            shown.update(flags(found, "shows_effect", "drivers", "stances"))
            if seed >= groupings:
                continue
            # Random groups and dates go with the real label, whose effects could seem to differ.
            mixed = frame.assign(
                group=rng.permutation(frame[by]), day=random_dates(rng, len(frame))
            )
            found = analyze(mixed, "text", label, by="group", time="day", model=model)
            shown.update(flags(found, "differs", "groups", "stance_groups"))
            shown.update(flags(found, "rising", "trends", "stance_trends"))
        print(
            f"{label}: of {runs} and {groupings} analyses, these flag a row: {dict(shown)}",
            flush=True,
        )


def flags(found: Analysis, column: str, *names: str) -> dict[str, int]:
    """For each of these tables, 1 if any row has the flag."""
    tables = {name: getattr(found, name) for name in names}
    return {name: int(rows is not None and rows[column].any()) for name, rows in tables.items()}


def stances(folder: Path) -> None:
    columns = ["name", "mentions", "difference", "low", "high", "impact", "shows_effect"]
    employees = pd.read_csv(folder / "employees.csv.gz")
    found = analyze(employees, ["pros", "cons"], "rating", model=new_model())
    assert found.stances is not None
    both = pd.concat([found.drivers.assign(stance="any"), found.stances])
    balance = both[both["name"].str.contains("balance")]
    print(balance[["stance", *columns]].round(3).to_string(index=False))

    frame = read(folder, "airline-tweets")
    frame["lost"] = frame["negative_reason"] == "Lost Luggage"
    drivers = analyze(frame, "text", "lost", model=new_model()).drivers
    print(drivers[drivers["label"]][["kind", *columns]][:3].round(3).to_string(index=False))


def sentences(text: str) -> list[str]:
    return re.split(r"(?<=[.!?])\s+", text.strip())


def with_idle_sentences(texts: pd.Series, how: str, rng: np.random.Generator) -> list[str]:
    """Add a sentence on one subject to 15% of the texts, or after 8% of the sentences."""

    def added(text: str, chance: float) -> str:
        if rng.random() >= chance:
            return text
        return "{}. The {} and the {} and the {}.".format(text, *rng.choice(IDLE, 3, replace=False))

    if how == "text":
        return [added(text, 0.15) for text in texts]
    return [" ".join(added(part, 0.08) for part in sentences(text)) for text in texts]


def length(
    folder: Path, *, runs: int = 100, cuts: int = 10, labels: str = "sentiment,rating"
) -> None:
    """The labels are real. The added subject drives nothing, and short texts raise the same."""
    for frame, label in (tweets(folder), "sentiment"), (reviews(folder), "rating"):
        if label not in labels.split(","):
            continue
        for how in "text", "sentence":
            shown = Counter[str]()
            for seed in range(runs):
                texts = with_idle_sentences(frame["text"], how, np.random.default_rng(seed))
                found = analyze(frame.assign(text=texts), "text", label, model=new_model())
                for name in "drivers", "stances":
                    rows = getattr(found, name)
                    rows = rows[[len(set(IDLE) & set(words[:5])) > 2 for words in rows["words"]]]
                    shown[name] += int(rows["shows_effect"].any())
                shown["is a theme"] += int(len(rows) > 0)
            print(f"{label}, an idle subject by {how}, of {runs} runs: {dict(shown)}", flush=True)

        n_flagged = Counter[str]()
        for seed in range(cuts):
            rng = np.random.default_rng(seed)
            dates = random_dates(rng, len(frame))
            # Texts that were short at first make everything seem to rise.
            is_cut = dates.quarter == 4 if seed % 2 else dates.quarter < 4
            texts = [
                " ".join(rng.permutation(sentences(text))[:2]) if cut else text
                for text, cut in zip(frame["text"], is_cut, strict=True)
            ]
            cut = frame.assign(text=texts, group=is_cut, day=dates)
            found = analyze(cut, "text", label, by="group", time="day", model=new_model())
            for name in "groups", "stance_groups", "trends", "stance_trends":
                rows = getattr(found, name)
                flag = "differs" if "groups" in name else "rising"
                n_flagged[name] += rows["topic"][rows[flag]].nunique()
        means = {name: total / cuts for name, total in n_flagged.items()}
        print(f"{label}, shortened, the mean number of themes flagged: {means}", flush=True)


def repeats(folder: Path, *, runs: int = 100) -> None:
    """Every label is random, and a text's copies share theirs."""
    warnings.filterwarnings("ignore", "The model was trained on")
    edits = read(folder, "restaurant-edits").query("split == 'train'")
    for name, label in ("clothing-reviews", "rating"), ("airline-tweets", "sentiment"):
        whole, shown = read(folder, name), Counter[str]()
        for seed in range(runs):
            rng = np.random.default_rng(seed)
            rows = whole.sample(1200, random_state=seed, ignore_index=True)
            rows = rows.assign(y=rng.permutation(rows[label]))
            old, new = rows[:600], rows[600:]
            themes = new_model(random_state=seed).fit(old["text"], old["y"])
            topics = TextModel(random_state=seed).set_params(estimator__n_jobs=1)
            topics.fit(old["text"], old["y"])
            referenced = pd.concat([rows[:200]] * 4)
            referenced["text"] += [f" Ref {n}" for n in rng.integers(10_000, 100_000, 800)]
            ids = rng.choice(edits["original_id"].unique(), 200, replace=False)
            edited = edits.merge(pd.DataFrame({"original_id": ids, "y": rows["y"][:200]}))
            cases = {
                "half seen, analyze": (rows, themes),
                "11 copies": (pd.concat([rows[:200]] * 11), new_model()),
                "4 copies with a reference": (referenced, new_model()),
                "edits of 200 restaurant reviews": (edited, new_model()),
            }
            tables = {
                case: analyze(frame, "text", "y", model=model, random_state=seed).drivers
                for case, (frame, model) in cases.items()
            }
            for model in themes, topics:
                for case, frame in ("half seen", rows), ("new rows", new):
                    table = model.summary(frame["text"], frame["y"], n_quotes=0)
                    tables[f"{case}, {type(model).__name__}.summary"] = table
            shown.update({case: int(table["shows_effect"].any()) for case, table in tables.items()})
        print(f"{name}: how many of {runs} runs show a driver")
        print(pd.Series(shown).to_string(), flush=True)


def with_subject(frame: pd.DataFrame, where: np.ndarray, rng: np.random.Generator) -> pd.DataFrame:
    added = [
        " " + " ".join(rng.choice(SUBJECT, 5, replace=False)) + "." if w else "" for w in where
    ]
    return frame.assign(text=frame["text"] + added)


def subject_rows(found: Analysis, table: pd.DataFrame) -> pd.DataFrame:
    """The rows of the theme that lists most of the planted words, for the last label."""
    hits = [len(set(SUBJECT) & set(words)) for words in found.model.top_words()]
    rows = table[(table["topic"] == np.argmax(hits)) & (max(hits) >= 5)]
    return rows[rows["label"] != 0]


def controls(folder: Path, *, runs: int = 20) -> None:
    clothing = reviews(folder)
    for kind, effect in ("a number", 0.5), ("a rate", 0.15):
        raw, covered, estimates = [], [], []
        for seed in range(runs):
            rng = np.random.default_rng(seed)
            group = rng.random(len(clothing)) < 0.5
            planted = rng.random(len(clothing)) < np.where(group, 0.3, 0.02)
            frame = with_subject(clothing, planted, rng).assign(group=np.where(group, "a", "b"))
            noise = rng.normal(size=len(frame)) if kind == "a number" else rng.random(len(frame))

            results = []
            for size, names in (0, []), (0, ["group"]), (effect, ["group"]):
                if kind == "a number":
                    frame["y"] = group + size * planted + noise
                else:
                    frame["y"] = 1 * (noise < 0.25 + 0.3 * group + size * planted)
                found = analyze(frame, "text", "y", controls=names, model=new_model())
                results.append(subject_rows(found, found.drivers))
            raw.append(results[0]["shows_effect"].any())
            covered.append(((results[1]["low"] <= 0) & (results[1]["high"] >= 0)).any())
            estimates.append(results[2]["difference"].sum())
        print(
            f"For {kind}, over {runs} plantings: a driver without the control in {sum(raw)}; "
            f"listed and covering zero with it in {sum(covered)}; a true effect of {effect} is "
            f"estimated at {np.mean(estimates):.3f}.",
            flush=True,
        )


def planted_rows(rng: np.random.Generator, n_rows: int, design: str, rate: bool) -> pd.DataFrame:
    """Texts about some of eight subjects, among words about none. Five subjects have an effect.

    A cluster has about ten rows, and its own subjects and mood. Under weights, a stratum in which
    the effects are doubled is sampled three times too often.
    """
    n_clusters = n_rows // 10 if design == "clusters" else n_rows
    cluster = rng.integers(n_clusters, size=n_rows) if design == "clusters" else np.arange(n_rows)
    region, stratum = rng.integers(4, size=n_rows), rng.random(n_rows) < 0.5
    leaning = rng.normal(size=(n_clusters, 8))[cluster] + 0.3 * region[:, None]
    about = rng.random((n_rows, 8)) < expit(np.linspace(-3.5, -1.5, 8) + leaning)
    scores = about @ [1, 0, -1, 0.5, 0, -0.5, 0, 0.3] * (1 + stratum * (design == "weights"))
    scores += 0.3 * region - 0.5 + 0.8 * rng.normal(size=n_clusters)[cluster]

    letters = "bcdfghjklmnpqrstvwxz"
    words = np.array([[f"{a}{b}{b}{a}o" for b in letters] for a in letters])
    subjects = words[np.arange(8)[:, None], rng.integers(12, size=(n_rows, 8, 3))]
    fillers = rng.choice(words[8:].ravel(), (n_rows, 6))
    return pd.DataFrame(
        {
            "text": [
                ". ".join(map(" ".join, [*own[chosen], filler]))
                for own, chosen, filler in zip(subjects, about, fillers, strict=True)
            ],
            "y": 1 * (scores > rng.logistic(size=n_rows))
            if rate
            else scores + rng.normal(size=n_rows),
            "region": region,
            "cluster": cluster,
            "weight": np.where(stratum, 1, 3),
        }
    )


def coverage(*, runs: int = 100) -> None:
    """The data sets take turns to have a number and a rate."""
    designs = {"plain": {}, "clusters": {"cluster": "cluster"}, "weights": {"weights": "weight"}}
    for design, options in designs.items():
        covered: dict[str, list[bool]] = {"drivers": [], "stances": []}
        rng = np.random.default_rng(runs)
        populations = [planted_rows(rng, 20_000, design, rate) for rate in (False, True)]
        for seed in range(runs):
            rate, fresh = seed % 2 == 1, populations[seed % 2]
            frame = planted_rows(np.random.default_rng(seed), 1000, design, rate)
            options |= {"controls": ["region"], "random_state": seed}
            found = analyze(frame, "text", "y", model=new_model(), **options)
            truth = analyze(fresh, "text", "y", model=found.model, **options)
            for name, key in ("drivers", ["topic"]), ("stances", ["topic", "stance"]):
                if (table := getattr(found, name)) is None:
                    continue
                table = table.merge(
                    getattr(truth, name), on=[*key, "label"], suffixes=("", "_true")
                )
                table = table[table["label"] != 0].dropna(subset=["difference", "difference_true"])
                covered[name] += list(table["difference_true"].between(table["low"], table["high"]))
        for name, results in covered.items():
            print(f"{design}, {name}: {np.mean(results):.1%} of {len(results):,} cover", flush=True)


def trends(folder: Path, *, runs: int = 20) -> None:
    clothing, flagged = reviews(folder), np.zeros(3, dtype=int)
    for seed in range(runs):
        rng = np.random.default_rng(seed)
        dates = random_dates(rng, len(clothing))
        late, draws = dates.quarter == 4, rng.random((2, len(clothing)))
        group = draws[0] < np.where(late, 0.7, 0.2)
        frame = clothing.assign(date=dates, group=group)
        rise = with_subject(frame, draws[1] < np.where(late, 0.12, 0.05), rng)
        mix = with_subject(frame, draws[1] < np.where(group, 0.3, 0.02), rng)
        for case, (rows, names) in enumerate([(rise, []), (mix, []), (mix, ["group"])]):
            found = analyze(rows, "text", "rating", controls=names, time="date", model=new_model())
            flagged[case] += subject_rows(found, found.trends)["rising"].any()
    print(
        f"Of {runs} plantings, a rise from 5% to 12% is flagged in {flagged[0]}. A change of "
        f"mix is flagged in {flagged[1]} without the control, and in {flagged[2]} with it."
    )
    frame = read(folder, "airline-tweets")
    for names in [], ["airline"]:
        found = analyze(
            frame, "text", "sentiment", controls=names, time="created", model=new_model()
        )
        print(f"\nTweets, with the controls {names}:")
        for name, rows in found.trends.drop_duplicates(["period", "topic"]).groupby("name"):
            if rows["rising"].any():
                shares = " ".join(f"{share:.1%}" for share in rows["adjusted_mentions"][1:])
                print(f"  rising since {rows['period'][rows['rising']].min()}: {name}: {shares}")


def speed(folder: Path) -> None:
    posts, rng = read(folder, "airline-tweets"), np.random.default_rng(0)
    by_airline = {"controls": ["airline"], "by": "airline", "time": "created"}
    by_item = {"controls": ["clothing_id", "age"], "by": "department"}
    cases = [
        ("survey", read(folder, "immigration-survey"), "treatment", {"controls": ["pid_rep"]}),
        ("tweets", posts, "sentiment", by_airline),
        ("clothing", read(folder, "clothing-reviews").astype({"rating": float}), "rating", by_item),
        ("banking", read(folder, "banking-intents"), "label", {}),
    ]
    for n_rows in 50_000, 100_000:
        # Two tweets a row, so that no text is a copy.
        frame, more = (posts.sample(n_rows, replace=True, random_state=rng) for _ in range(2))
        frame["text"] += " " + more["text"].to_numpy()
        frame["store"] = rng.integers(1000, size=n_rows)
        cases.append(("joined tweets", frame, "sentiment", by_airline | {"controls": ["store"]}))

    analyze(cases[0][1], "text", "treatment", model=new_model())  # loads the libraries
    for name, frame, label, options in cases:
        fit, _ = timed(new_model(random_state=0).fit, frame["text"], frame[label])
        whole, _ = timed(analyze, frame, "text", label, model=new_model(), **options)
        print(
            f"{name}, {len(frame):,} rows: {whole:.2f} s, {whole / fit:.1f} fits of {fit:.2f} s; "
            f"{1e6 * whole / len(frame):.0f} µs a row.",
            flush=True,
        )


if __name__ == "__main__":
    commands.run(__doc__, shuffled, repeats, stances, length, controls, coverage, trends, speed)

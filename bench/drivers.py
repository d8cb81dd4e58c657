"""Whether the drivers table finds real themes, and whether its intervals are honest.

    python -m bench.drivers theme REVIEWS.csv      is a planted subject a leading driver?
    python -m bench.drivers table REVIEWS.csv      the leading drivers of the unaltered reviews
    python -m bench.drivers shuffled REVIEWS.csv   how often shuffled labels show an effect
    python -m bench.drivers coverage               how often the intervals cover, on planted data

REVIEWS.csv has the columns `title`, `text` and `label` ("negative" or "positive").
"""

import argparse
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import is_regressor
from sklearn.model_selection import train_test_split

import slda_fast

SUBJECTS = {
    "delivery": "courier parcel delivery shipping tracking delayed warehouse postage dispatch "
    "carrier depot shipment doorstep customs freight",
    "allergy": "rash itchy allergic hives swelling sneezing dermatologist blisters eczema redness "
    "antihistamine irritation nausea wheezing ointment",
    "billing": "invoice billing overcharged subscription fee payment bank statement charge renewal "
    "debit receipt dispute transaction account",
}
PLANTED_SHARE = {"negative": 0.08, "positive": 0.01}
ESTIMATORS = [name for name in slda_fast.__all__ if name.endswith(("Classifier", "Regressor"))]


def new_estimator(args: argparse.Namespace, seed: int, **settings: Any) -> Any:
    return getattr(slda_fast, args.estimator)(random_state=seed, n_jobs=args.jobs, **settings)


def read_reviews(path: Path) -> pd.DataFrame:
    reviews = pd.read_csv(path, keep_default_na=False)
    return reviews.assign(text=reviews["title"] + "\n" + reviews["text"])


def fit_reviews(
    args: argparse.Namespace, reviews: pd.DataFrame, seed: int
) -> tuple[slda_fast.TextModel, pd.DataFrame]:
    """Return a model with default settings, and the fifth of the rows that it has not seen."""
    training, held_out = train_test_split(
        reviews, test_size=0.2, stratify=reviews["label"], random_state=seed
    )
    model = slda_fast.TextModel(new_estimator(args, seed))
    return model.fit(training["text"], training["label"]), held_out


def plant(reviews: pd.DataFrame, words: list[str], seed: int) -> pd.DataFrame:
    """Append ten of the words to a few reviews, mostly negative ones."""
    rng = np.random.default_rng(seed)
    reviews = reviews.copy()
    for label, share in PLANTED_SHARE.items():
        rows = reviews.index[reviews["label"] == label]
        for row in rng.choice(rows, round(share * len(rows)), replace=False):
            reviews.loc[row, "text"] += " " + " ".join(rng.choice(words, 10, replace=False))
    return reviews


def theme(args: argparse.Namespace) -> None:
    reviews = read_reviews(args.data)
    outcomes = []
    for subject, listed in SUBJECTS.items():
        words = listed.split()
        for seed in range(args.seeds):
            model, held_out = fit_reviews(args, plant(reviews, words, seed), seed)
            table = model.summary(held_out["text"], held_out["label"], n_quotes=0)
            table = table[table["label"] == "negative"]
            hits = np.array([len(set(words) & set(found)) for found in table["words"]])
            rank, row = hits.argmax() + 1, table.iloc[hits.argmax()]
            outcomes.append(rank <= 5 and hits.max() >= 6 and np.sum(hits >= 6) == 1)
            print(
                f"{subject}, seed {seed}: {'found' if outcomes[-1] else 'MISSED'}, rank {rank}, "
                f"{hits.max()} of 10 words, {np.sum(hits >= 6)} such topics, {row.effect:+.1f} "
                f"points (fifth: {table['effect'].iloc[4]:+.1f}): {' '.join(row.words)}",
                flush=True,
            )
    print(f"Found in {sum(outcomes)} of {len(outcomes)} runs.")


def table(args: argparse.Namespace) -> None:
    model, held_out = fit_reviews(args, read_reviews(args.data), args.seed)
    drivers = model.summary(held_out["text"], held_out["label"], n_quotes=0)
    accuracy = model.score(held_out["text"], held_out["label"])
    print(f"Accuracy {accuracy:.3f} on {len(held_out):,} held-out rows.")
    for label, rows in drivers.groupby("label"):
        leading = rows.head(5)
        shared = max(len(set(a) & set(b)) for a, b in combinations(leading["words"], 2))
        print(f"\n{label} (two of these lists share at most {shared} words)")
        for row in leading.itertuples():
            print(
                f"  {row.effect:+5.1f} ({row.low:+.1f} to {row.high:+.1f})  share {row.share:.1%}  "
                f"rate {row.rate:.0%}  {', '.join(row.words)}"
            )


def shuffled(args: argparse.Namespace) -> None:
    reviews = read_reviews(args.data)
    rng = np.random.default_rng(0)
    shown = []
    for seed in range(args.seeds):
        labels = rng.permutation(reviews["label"].to_numpy())
        model, held_out = fit_reviews(args, reviews.assign(label=labels), seed)
        counts = model.vectorizer_.transform(held_out["text"])
        for _ in range(20):
            labels = rng.permutation(held_out["label"].to_numpy())
            shown.append(model.estimator_.summary(counts, labels)["shows_effect"].any())
    print(f"{np.mean(shown):.1%} of {len(shown)} shuffles show any effect.")


def planted_documents(
    rng: np.random.Generator, topics: np.ndarray, n_documents: int, rating: bool
) -> tuple[sparse.csr_matrix, np.ndarray]:
    """Draw 100 tokens a document from four topics that go with the label and six that do not."""
    classes = rng.integers(4, size=n_documents)
    signal = rng.gamma(0.3 + 1.5 * np.eye(4)[classes])
    signal *= rng.beta(3, 7, size=(n_documents, 1)) / signal.sum(axis=1, keepdims=True)
    noise = rng.dirichlet(np.full(6, 0.3), n_documents) * (1 - signal.sum(axis=1, keepdims=True))
    counts = sparse.csr_matrix(rng.multinomial(100, np.hstack([signal, noise]) @ topics))
    return counts, classes + rng.normal(scale=0.5, size=n_documents) if rating else classes


def coverage(args: argparse.Namespace) -> None:
    covered, shown = [], []
    for seed in range(args.data_sets):
        rng = np.random.default_rng(seed)
        topics = rng.dirichlet(np.full(500, 0.05), 10)
        model = new_estimator(args, seed, n_components=10)
        rating = is_regressor(model)
        model.fit(*planted_documents(rng, topics, 600, rating))

        X, y = planted_documents(rng, topics, 20_000, rating)
        targets = y[:, None] if rating else 100 * np.eye(4)[y]
        a = np.linalg.lstsq(model.transform(X), targets, rcond=None)[0]

        X, y = planted_documents(rng, topics, 400, rating)
        proportions = model.transform(X)
        mean, deviation = proportions.mean(axis=0), proportions.std(axis=0)
        truth = ((deviation / (1 - mean))[:, None] * (a - mean @ a)).ravel()
        drivers = model.summary(X, y).sort_values(["topic", "label"])
        covered.append(np.mean((drivers["low"] <= truth) & (truth <= drivers["high"])))
        shown.append(model.summary(X, rng.permutation(y))["shows_effect"].any())
    print(
        f"{args.estimator}, {args.data_sets} data sets: {np.mean(covered):.1%} of intervals cover; "
        f"with shuffled labels {np.mean(shown):.1%} show any effect."
    )


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    subparsers = parser.add_subparsers(required=True)
    for run, option, default in [
        (theme, "--seeds", 3),
        (table, "--seed", 0),
        (shuffled, "--seeds", 3),
        (coverage, "--data-sets", 200),
    ]:
        command = subparsers.add_parser(run.__name__)
        if run is not coverage:
            command.add_argument("data", type=Path)
        command.add_argument(option, type=int, default=default)
        command.add_argument("--estimator", choices=ESTIMATORS, default="UnfoldedSLDAClassifier")
        command.add_argument("--jobs", type=int, default=-1)
        command.set_defaults(run=run)
    args = parser.parse_args(argv)
    args.run(args)


if __name__ == "__main__":
    main()

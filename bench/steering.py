"""Steering the themes: merging, the recommended number, coherence, and updates.

    python -m bench.steering TEXTS [--parts merge number coherence update lopsided ordered]

TEXTS is a folder as bench/texts.py describes. `coherence` needs gensim. `lopsided` also reads
`../marked/apps.jsonl.gz`, with the columns `text`, `label` and `split`.
"""

import copy
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from bench import commands
from bench.texts import load_texts
from slda_fast import ThemeModel, choose_n_components


def planted_themes(n_themes: int, n_texts: int, seed: int = 0) -> tuple[list[str], np.ndarray]:
    """Texts of one to three clauses, each about one theme, and a label that follows the themes.

    A theme has 30 words. Four words in ten come from 2,000 that all the themes share.
    """
    rng = np.random.default_rng(seed)
    words = np.array(["".join(w) for w in rng.choice(list("bcdfghkmnprtvz"), (5000, 7))])
    sizes, pulls = rng.dirichlet(np.full(n_themes, 5)), rng.normal(0, 2, n_themes)
    texts, log_odds = [], []
    for _ in range(n_texts):
        themes = rng.choice(n_themes, rng.integers(1, 4), p=sizes)
        own = 2000 + 30 * themes[:, None] + (31 ** rng.random((len(themes), 8)) - 1).astype(int)
        shared = (2000 ** rng.random(own.shape)).astype(int)
        clauses = words[np.where(rng.random(own.shape) < 0.4, shared, own)]
        texts.append(". ".join(map(" ".join, clauses)))
        log_odds.append(pulls[themes].sum())
    return texts, np.array(log_odds) > rng.logistic(size=n_texts)


def _model(**settings: Any) -> ThemeModel:
    return ThemeModel(n_jobs=1, random_state=0, **settings)


def _correlations(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.array([np.corrcoef(a, b)[0, 1] for a, b in zip(first.T, second.T, strict=True)])


def merge(folder: Path) -> None:
    train, test = load_texts(folder, "airline-tweets", "sentiment")
    model = _model().fit(train["text"], train["sentiment"])

    def report(step: str) -> None:
        scores = (f(test["text"], test["sentiment"]) for f in (model.score, model.score_themes))
        print("{}: accuracy {:.4f}, and {:.4f} from the themes alone".format(step, *scores))

    report("As fitted")
    table = model.diagnostics(train["text"], n_seeds=0)
    pair = table.loc[table["similarity"].idxmax(), ["topic", "nearest"]].tolist()
    total = model.transform(test["text"])[:, pair].sum(axis=1)
    error = np.abs(model.merge_topics(pair).transform(test["text"])[:, min(pair)] - total).max()
    report(f"With the nearest two merged (share off by at most {error:.0e})")
    model.drop_topics([model.diagnostics(train["text"], n_seeds=0)["coherence"].idxmin()])
    report("With the least coherent dropped too")


def number(_folder: Path) -> None:
    for n_themes in (8, 20, 50):
        table = choose_n_components(_model(), *planted_themes(n_themes, 6000))
        print(f"{n_themes} planted themes:\n{table.round(3).to_string(index=False)}")


def coherence(folder: Path) -> None:
    from gensim.corpora import Dictionary
    from gensim.models import CoherenceModel

    from slda_fast import TextModel

    train, _ = load_texts(folder, "restaurant-sentences", "sentiment")
    model = TextModel(random_state=0).fit(train["text"], train["sentiment"])
    table = model.diagnostics(train["text"], n_seeds=0)
    documents = list(map(model.vectorizer_.build_tokenizer(), train["text"]))
    theirs = CoherenceModel(
        topics=table["words"].tolist(),
        texts=documents,
        dictionary=Dictionary(documents),
        coherence="c_npmi",
        window_size=max(map(len, documents)),
        processes=1,
    ).get_coherence_per_topic()
    print(f"Largest difference from gensim's NPMI: {np.abs(table['coherence'] - theirs).max():.1e}")


def update(folder: Path) -> None:
    train, test = load_texts(folder, "banking-intents", "label")
    refit = _model().fit(train["text"], train["label"]).score(test["text"], test["label"])
    print(f"A refit's accuracy: {refit:.4f}")
    for seed, share in (0, 0.1), (1, 0.1), (2, 0.1), (0, 0):
        rng = np.random.default_rng(seed)
        classes = rng.choice(np.unique(train["label"]), 5, replace=False)
        is_late = train["label"].isin(classes) | (rng.random(len(train)) < share)
        model = _model().fit(train["text"][~is_late], train["label"][~is_late])
        before = model.mentions(test["text"])
        model.update(train["text"][is_late], train["label"][is_late])
        kept = _correlations(before, model.mentions(test["text"])[:, : before.shape[1]])
        is_right = model.predict(test["text"]) == test["label"]
        print(
            f"Five classes and {share:.0%} of the other rows: accuracy {is_right.mean():.4f} "
            f"({is_right[test['label'].isin(classes)].mean():.3f} on those classes); old mentions "
            f"correlate at {kept.min():.3f} or more; new themes {model.changes_['new_themes']}"
        )

    train, _ = load_texts(folder, "airline-tweets", "sentiment")
    late = train.sample(2000, random_state=0)
    early, rng = train.drop(late.index), np.random.default_rng(0)
    subject = ["drone", "quadcopter", "propeller", "lithium", "battery", "confiscated", "hobby"]
    added = pd.Series([" " + " ".join(rng.choice(subject, 3)) for _ in late.index], late.index)
    for share in (0, 0.02, 0.1):
        model = _model().fit(early["text"], early["sentiment"])
        texts = late["text"] + added.where(rng.random(len(late)) < share, "")
        found = model.update(texts, late["sentiment"]).changes_["new_themes"]
        print(f"A subject planted in {share:.0%} of an update's texts: new themes {found}")


def _ratings(folder: Path) -> dict[str, tuple[pd.DataFrame, pd.DataFrame]]:
    apps = pd.read_json(folder.parent / "marked/apps.jsonl.gz", lines=True)
    apps = apps.rename(columns={"label": "rating"})
    return {
        "clothing-reviews": load_texts(folder, "clothing-reviews", "rating"),
        "apps": (apps[apps["split"] == "train"], apps[apps["split"] == "test"]),
    }


def lopsided(folder: Path) -> None:
    """An update with 2% of the rows, nine tenths of them from one end, beside a refit to all."""
    for name, (train, test) in _ratings(folder).items():
        rows, n_late = train.sample(frac=1, random_state=0), round(0.02 * len(train))
        for task in "regress", "classify":
            refit = _model(task=task).fit(train["text"], train["rating"])
            scores = {"refit": refit.score(test["text"], test["rating"])}
            for end, stars in {"low": [1, 2], "high": [5]}.items():
                chosen = rows[rows["rating"].isin(stars)][: round(0.9 * n_late)]
                late = pd.concat([chosen, rows.drop(chosen.index)[: n_late - len(chosen)]])
                early = train.drop(late.index)
                model = _model(task=task).fit(early["text"], early["rating"])
                scores[f"before {end}"] = model.score(test["text"], test["rating"])
                for n_updates in 1, 12:
                    updated = copy.deepcopy(model)
                    for first in range(n_updates):
                        batch = late[first::n_updates]
                        updated.update(batch["text"], batch["rating"])
                    scores[f"in {n_updates} {end}"] = updated.score(test["text"], test["rating"])
            print(f"{name}, {task}:", ", ".join(f"{k} {v:.3f}" for k, v in scores.items()))


def ordered(folder: Path) -> None:
    """`partial_fit` on batches of 1,000 rows: shuffled, and sorted by label either way."""
    corpora = {"airline-tweets": "sentiment", "banking-intents": "label"}
    for name, label in (corpora | {"clothing-reviews": "rating"}).items():
        train, test = load_texts(folder, name, label)
        classes = np.unique(train[label]) if name in corpora else None
        shuffled = train.sample(frac=1, random_state=0)
        rising, scores = shuffled.sort_values(label, kind="stable"), []
        for rows in shuffled, rising, rising[::-1]:
            model = _model(task="regress" if classes is None else "classify")
            for start in range(0, len(rows), 1000):
                batch = rows[start : start + 1000]
                model.partial_fit(batch["text"], batch[label], classes)
            scores.append(model.score(test["text"], test[label]))
        print("{}: shuffled {:.3f}, rising {:.3f}, falling {:.3f}".format(name, *scores))


PARTS = {p.__name__: p for p in (merge, number, coherence, update, lopsided, ordered)}


def main(texts: Path, *, parts: Sequence[Literal[tuple(PARTS)]] = tuple(PARTS)) -> None:
    for part in parts:
        PARTS[part](texts)


if __name__ == "__main__":
    commands.run(__doc__, main)

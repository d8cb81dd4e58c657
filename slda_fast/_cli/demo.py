"""`slda-fast demo`: real text that every install has, and what three models make of it."""

import argparse
import importlib
import re
from time import perf_counter
from typing import Any

import numpy as np
from sklearn.model_selection import train_test_split

from slda_fast._estimators.slda import FactorizedSLDAClassifier, SLDAClassifier
from slda_fast._estimators.unfolded import UnfoldedSLDAClassifier
from slda_fast._text import TextModel

_SUBPACKAGES = (
    "fft", "integrate", "interpolate", "linalg", "ndimage", "optimize", "signal", "special", "stats"
)  # fmt: skip
_N_TOPICS = 24
_N_WORDS = 7
_NOISE_BELOW = 0.25
# These sections name the subpackage, which would give the label away.
_GIVEAWAYS = re.compile(r"^\s*(See Also|References|Examples)\n\s*-{3,}", re.MULTILINE)


def add_parser(subparsers: Any) -> None:
    summary = "fit SciPy's docstrings, offline and in seconds, and show the topics"
    subparsers.add_parser("demo", help=summary, description=summary).set_defaults(run=run)


def scipy_docstrings() -> tuple[list[str], list[str]]:
    """The distinct docstrings of SciPy's public names, and the subpackage of each."""
    labels = {}
    for name in _SUBPACKAGES:
        subpackage = importlib.import_module(f"scipy.{name}")
        for member in sorted(subpackage.__all__):
            text = _GIVEAWAYS.split(getattr(subpackage, member).__doc__ or "")[0]
            if len(text.split()) >= 20:
                labels[re.sub(r"scipy[\w.]*", " ", text)] = name
    return list(labels), list(labels.values())


def run(_args: argparse.Namespace) -> None:
    texts, labels = scipy_docstrings()
    train, test, train_labels, test_labels = train_test_split(
        texts, labels, test_size=0.25, stratify=labels, random_state=0
    )
    majority = max(map(test_labels.count, _SUBPACKAGES)) / len(test)
    print(f"Which of {len(_SUBPACKAGES)} SciPy subpackages does a docstring come from?")
    print(f"Training on {len(train)} docstrings with {_N_TOPICS} topics; {len(test)} held out.\n")
    print(f"{'Model':<18}Held-out accuracy   Seconds to fit")
    models = {}
    for name, estimator in (
        ("Unfolded sLDA", UnfoldedSLDAClassifier),
        ("sLDA", SLDAClassifier),
        ("NCF-SLDA", FactorizedSLDAClassifier),
    ):
        began = perf_counter()
        models[name] = TextModel(estimator(_N_TOPICS), random_state=0).fit(train, train_labels)
        seconds = perf_counter() - began
        print(f"{name:<18}{models[name].score(test, test_labels):17.1%}{seconds:17.2f}")
    print(f"{'Commonest class':<18}{majority:17.1%}")
    _show_top_topics(models["Unfolded sLDA"], test, test_labels)
    _show_noise(models["NCF-SLDA"])


def _show_top_topics(model: TextModel, texts: list[str], labels: list[str]) -> None:
    print("\nEach class's top topic, by its effect on the held-out docstrings (unfolded sLDA):")
    drivers = model.summary(texts, labels, n_words=_N_WORDS, n_quotes=0)
    for row in drivers.loc[drivers.groupby("label")["effect"].idxmax()].itertuples():
        print(f"  {row.label:<12} {', '.join(row.words)}")


def _show_noise(model: TextModel) -> None:
    signal = model.estimator_.signal_probability_
    noise = [topic for topic in np.argsort(signal) if signal[topic] < _NOISE_BELOW]
    print(f"\nNCF-SLDA calls {len(noise)} of its {len(signal)} topics noise, at odds of 3 to 1:")
    words = model.top_words(n_words=_N_WORDS)
    for topic in noise:
        print(f"  P(signal) = {signal[topic]:.2f}   {', '.join(words[topic])}")

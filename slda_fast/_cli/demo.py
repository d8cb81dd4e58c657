"""`slda-fast demo`: real text that every install has, and what three models make of it."""

import argparse
from time import perf_counter

from slda_fast._data.docstrings import SUBPACKAGES, scipy_docstrings
from slda_fast._estimators.slda import FactorizedSLDAClassifier, SLDAClassifier
from slda_fast._estimators.unfolded import UnfoldedSLDAClassifier
from slda_fast._evaluation.scores import evaluate
from slda_fast._text import TextModel

_N_TOPICS = 24
_N_WORDS = 7
_NOISE_BELOW = 0.25


def run(_args: argparse.Namespace) -> None:
    train, test, train_labels, test_labels = scipy_docstrings()
    print(f"Which of {len(SUBPACKAGES)} SciPy subpackages does a docstring come from?")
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
        scores = evaluate(models[name], test, test_labels)
        print(f"{name:<18}{scores['accuracy']:17.1%}{seconds:17.2f}")
    print(f"{'Commonest class':<18}{scores['baseline_accuracy']:17.1%}")
    _show_top_topics(models["Unfolded sLDA"], test, test_labels)
    _show_noise(models["NCF-SLDA"])


def _show_top_topics(model: TextModel, texts: list[str], labels: list[str]) -> None:
    print("\nEach class's top topic, by its effect on the held-out docstrings (unfolded sLDA):")
    drivers = model.summary(texts, labels, n_words=_N_WORDS, n_quotes=0)
    for row in drivers.loc[drivers.groupby("label")["effect"].idxmax()].itertuples():
        print(f"  {row.label:<12} {', '.join(row.words)}")


def _show_noise(model: TextModel) -> None:
    signal = model.signal_probability_
    noise = [topic for topic in signal.argsort() if signal[topic] < _NOISE_BELOW]
    print(f"\nNCF-SLDA calls {len(noise)} of its {len(signal)} topics noise, at odds of 3 to 1:")
    words = model.top_words(n_words=_N_WORDS)
    for topic in noise:
        print(f"  P(signal) = {signal[topic]:.2f}   {', '.join(words[topic])}")

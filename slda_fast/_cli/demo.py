"""`slda-fast demo`: real text that every install has, and what four models make of it."""

import argparse
from time import perf_counter

from slda_fast._cli.demo_texts import SUBPACKAGES, scipy_docstrings
from slda_fast._estimators.slda import FactorizedSLDAClassifier, SLDAClassifier
from slda_fast._estimators.unfolded import UnfoldedSLDAClassifier
from slda_fast._files import check_output
from slda_fast._interpret.evaluate import evaluate
from slda_fast._models.text_model import TextModel
from slda_fast._models.theme_model import ThemeModel

_QUESTION = f"Which of {len(SUBPACKAGES)} SciPy subpackages does a docstring come from?"
_N_TOPICS = 24
_N_WORDS = 7
_N_GATES = 3  # shown at each end


def run(args: argparse.Namespace) -> None:
    if args.report:
        check_output(args.report, holds="report")
    train, test, train_labels, test_labels = scipy_docstrings()
    print(_QUESTION)
    print(f"Training on {len(train)} docstrings, with {len(test)} more held out.\n")
    print(f"{'Model':<18}Held-out accuracy   Seconds to fit")
    themes = ThemeModel()
    gated = TextModel(FactorizedSLDAClassifier(_N_TOPICS, noise="unconstrained"))
    models: dict[str, TextModel | ThemeModel] = {
        "ThemeModel": themes,
        "Unfolded sLDA": TextModel(UnfoldedSLDAClassifier(_N_TOPICS)),
        "sLDA": TextModel(SLDAClassifier(_N_TOPICS)),
        "NUF-SLDA": gated,
    }
    for name, model in models.items():
        began = perf_counter()
        model.set_params(random_state=0).fit(train, train_labels)
        seconds = perf_counter() - began
        scores = evaluate(model, test, test_labels)
        print(f"{name:<18}{scores['accuracy']:17.1%}{seconds:17.2f}")
    print(f"{'Commonest class':<18}{scores['baseline_accuracy']:17.1%}")
    _show_top_themes(themes, test, test_labels)
    _show_gates(gated)
    if args.report:
        themes.save_report(args.report, test, test_labels, title=_QUESTION)
        print(f"\nWrote {args.report}.")
    else:
        print("\nTo see ThemeModel's report, add --report demo.html.")


def _show_top_themes(model: ThemeModel, texts: list[str], labels: list[str]) -> None:
    # The small classes have too few held-out texts to tell an effect from chance.
    print("\nThe theme that each class mentions most, beyond the mean of the held-out docstrings:")
    mentions, words = model.mentions(texts), model.top_words(n_words=_N_WORDS)
    for name in SUBPACKAGES:
        excess = mentions[[label == name for label in labels]].mean(0) - mentions.mean(0)
        print(f"  {name:<12} {', '.join(words[excess.argmax()])}")


def _show_gates(model: TextModel) -> None:
    signal, words = model.signal_probability_, model.top_words(n_words=_N_WORDS)
    ranked = signal.argsort()[::-1]
    print("\nThe topics that NUF-SLDA is most sure, and least sure, bear on the label:")
    for topic in [*ranked[:_N_GATES], *ranked[-_N_GATES:]]:
        print(f"  P(signal) = {signal[topic]:.2f}   {', '.join(words[topic])}")

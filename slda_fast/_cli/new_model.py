"""The unfitted model that the options of `fit` describe."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

from slda_fast._data.readers.streams import numbered_lines
from slda_fast._estimators.slda import FactorizedSLDAClassifier, SLDAClassifier, SLDARegressor
from slda_fast._estimators.unfolded import UnfoldedSLDAClassifier, UnfoldedSLDARegressor
from slda_fast._text import TextModel

ESTIMATORS: dict[tuple[str, str], tuple[Any, dict[str, str]]] = {
    ("unfolded", "classify"): (UnfoldedSLDAClassifier, {}),
    ("unfolded", "regress"): (UnfoldedSLDARegressor, {}),
    ("slda", "classify"): (SLDAClassifier, {}),
    ("slda", "regress"): (SLDARegressor, {}),
    ("nuf", "classify"): (FactorizedSLDAClassifier, {"noise": "unconstrained"}),
    ("ncf", "classify"): (FactorizedSLDAClassifier, {"noise": "constrained"}),
}


def new_model(args: argparse.Namespace, task: str) -> TextModel:
    if (args.method, task) not in ESTIMATORS:
        raise ValueError(
            f"--method {args.method} predicts classes only. "
            "Pass --task classify, or --method unfolded or slda."
        )
    kind, settings = ESTIMATORS[args.method, task]
    return TextModel(kind(**settings, **_fit_parameters(args)), **_word_parameters(args))


def _given(**parameters: Any) -> dict[str, Any]:
    return {name: value for name, value in parameters.items() if value is not None}


def _fit_parameters(args: argparse.Namespace) -> dict[str, Any]:
    return _given(
        n_components=args.topics,
        n_jobs=args.jobs,
        random_state=args.seed,
        verbose=int(not args.quiet),
    )


def _word_parameters(args: argparse.Namespace) -> dict[str, Any]:
    parameters = _given(ngram_range=args.ngrams and (1, args.ngrams), max_features=args.max_words)
    if args.stop_words is not None:
        parameters["stop_words"] = _stop_words(args.stop_words)
    return parameters


def _stop_words(option: str) -> str | list[str] | None:
    if option.lower() in ("english", "none"):
        return "english" if option.lower() == "english" else None
    if not Path(option).exists():
        raise ValueError(f"--stop-words takes english, none or a file; there is no file {option}.")
    return [line for _, line in numbered_lines(option)]

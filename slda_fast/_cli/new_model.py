"""The unfitted model that the options of `fit` describe."""

import argparse
import os
import re
from pathlib import Path
from typing import Any

from slda_fast._cli.data import missing_values
from slda_fast._estimators.slda import FactorizedSLDAClassifier, SLDAClassifier, SLDARegressor
from slda_fast._estimators.unfolded import UnfoldedSLDAClassifier, UnfoldedSLDARegressor
from slda_fast._models.base import BaseTextModel
from slda_fast._models.text_model import TextModel
from slda_fast._models.theme_model import ThemeModel
from slda_fast._tables.columns import class_names
from slda_fast._tables.labelled import LabelledTable
from slda_fast._tables.readers.seed_words import read_seed_words
from slda_fast._tables.remarks import listed
from slda_fast._tables.text_files import numbered_lines

ClassWeight = str | dict[Any, float] | None

ESTIMATORS: dict[tuple[str, str], tuple[type, dict[str, str]]] = {
    ("unfolded", "classify"): (UnfoldedSLDAClassifier, {}),
    ("unfolded", "regress"): (UnfoldedSLDARegressor, {}),
    ("slda", "classify"): (SLDAClassifier, {}),
    ("slda", "regress"): (SLDARegressor, {}),
    ("nuf", "classify"): (FactorizedSLDAClassifier, {"noise": "unconstrained"}),
    ("ncf", "classify"): (FactorizedSLDAClassifier, {"noise": "constrained"}),
}
# The models' task for each kind that has several labels.
_SEVERAL = {"label-sets": "classify", "several-numbers": "regress"}


def new_model(args: argparse.Namespace, task: str, class_weight: ClassWeight) -> BaseTextModel:
    if task in _SEVERAL and args.method not in ("themes", "unfolded"):
        raise ValueError(
            f"--method {args.method} predicts one label for each row, but these rows have several. "
            "Pass --method themes or unfolded."
        )
    task = "auto" if task == "none" else task
    task, shared = _SEVERAL.get(task, task), _word_parameters(args)
    shared["missing"] = missing_values(args)
    if args.method == "themes":
        parameters = _fit_parameters(args, class_weight) | shared
        seeds = args.seed_words and read_seed_words(args.seed_words)
        parameters |= {"codebook": args.codebook, "word_vectors": args.word_vectors}
        return ThemeModel(task=task, seed_words=seeds, **parameters)
    for name in "codebook", "seed_words", "word_vectors":
        if getattr(args, name):
            raise ValueError(f"--{name.replace('_', '-')} needs --method themes.")
    if (args.method, task) not in ESTIMATORS:
        raise ValueError(
            f"--method {args.method} predicts classes only. "
            "Pass --task classify, or --method themes, unfolded or slda."
        )
    kind, settings = ESTIMATORS[args.method, task]
    return TextModel(kind(**settings, **_fit_parameters(args, class_weight)), **shared)


def apply_good(model: BaseTextModel, args: argparse.Namespace) -> None:
    if not args.good:
        return
    if not isinstance(model, ThemeModel):
        raise ValueError("--good needs themes.")
    model.good = None if args.good == "none" else args.good


def word_files(args: argparse.Namespace) -> list[Path]:
    """The files that the options for words read."""
    names = [args.codebook, args.seed_words, args.word_vectors, args.stop_words]
    names += args.extra_stop_words
    return [Path(name) for name in names if name and _is_file(name)]


def _is_file(name: str) -> bool:
    # Unlike Path.exists, it does not raise for a list of words that is too long to be a name.
    return os.path.exists(name) and not os.path.isdir(name)  # noqa: PTH110, PTH112


def class_weights(args: argparse.Namespace, table: LabelledTable) -> ClassWeight:
    """`--class-weight` as the models take it, with the classes spelled as the table has them."""
    given = args.class_weight
    if not given or given == ["none"]:
        return None
    if table.has_numbers:
        raise ValueError("--class-weight needs classes. Pass --task classify, or leave it out.")
    if given == ["balanced"]:
        return "balanced"
    if "balanced" in given or "none" in given:
        raise ValueError("--class-weight takes balanced, or weights for some classes, not both.")
    classes = list(table.label_sizes.index)
    names = class_names([name for name, _ in given], classes, args.exact_labels)
    if unknown := [name for name, label in names.items() if label not in classes]:
        raise ValueError(
            f"--class-weight names {unknown[0]!r}, but the classes are "
            f"{listed(list(map(repr, classes)))}."
        )
    return {names[name]: weight for name, weight in given}


def _given(**parameters: Any) -> dict[str, Any]:
    return {name: value for name, value in parameters.items() if value is not None}


def _fit_parameters(args: argparse.Namespace, class_weight: ClassWeight) -> dict[str, Any]:
    return _given(
        n_components=args.topics,
        class_weight=class_weight,
        n_jobs=args.jobs,
        random_state=args.seed,
        verbose=int(not args.quiet),
    )


def _word_parameters(args: argparse.Namespace) -> dict[str, Any]:
    parameters = _given(
        language=args.language,
        ngram_range=args.ngrams and (1, args.ngrams),
        max_features=args.max_words,
        min_df=args.min_df,
    )
    if args.stop_words is not None:
        parameters["stop_words"] = _stop_words(args.stop_words)
    if args.extra_stop_words:
        lists = map(_extra_stop_words, args.extra_stop_words)
        parameters["extra_stop_words"] = [word for words in lists for word in words]
    return parameters


def _stop_words(option: str) -> str | list[str] | None:
    if option.lower() in ("english", "none"):
        return "english" if option.lower() == "english" else None
    if _is_file(option):
        return [line for _, line in numbered_lines(option)]
    if option.lower() == "auto":
        return "auto"
    raise ValueError(
        f"--stop-words takes auto, english, none or a file; there is no file {option}. "
        "For another language's list, pass --language."
    )


def _extra_stop_words(option: str) -> list[str]:
    if _is_file(option):
        return [line for _, line in numbered_lines(option)]
    if re.fullmatch(r"[^,]*\.(txt|csv)|[.~]*/[^,]*", option, re.IGNORECASE):
        raise ValueError(f"--extra-stop-words takes words or a file; there is no file {option}.")
    return [word.strip() for word in re.split("[,，、]", option) if word.strip()]

"""`slda-fast predict`."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.base import is_regressor

from slda_fast._cli.csv_output import STANDARD_OUTPUT, check_csv_output, write_csv
from slda_fast._cli.data import DATA_HELP, add_data_options, load_text_model, open_data
from slda_fast._cli.output import add_json_option, counted, note, print_json
from slda_fast._progress import progress_bar
from slda_fast._text import TextModel
from slda_fast._text.inputs import as_strings

if TYPE_CHECKING:
    import pandas as pd


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "predict",
        help="add predictions to a table",
        description="Copy DATA's rows and columns to a CSV file, and add: prediction, each "
        "class's probability, top_topic, and known_words (how many of the row's words the model "
        "knows; with none, the prediction says nothing about the row).",
    )
    parser.add_argument("model", metavar="MODEL", type=Path, help="a file written by fit")
    parser.add_argument("data", metavar="DATA", type=Path, help=DATA_HELP)
    parser.add_argument(
        "-o",
        "--output",
        metavar="OUT.csv",
        type=Path,
        default=STANDARD_OUTPUT,
        help="the file to write (default: standard output)",
    )
    parser.add_argument(
        "--topic-proportions", action="store_true", help="add a column for each topic's share"
    )
    add_json_option(parser)
    add_data_options(parser, labels=False)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    if args.json and args.output == STANDARD_OUTPUT:
        raise ValueError("--json prints a summary, so the table needs a file: add -o OUT.csv.")
    check_csv_output(args.output, args.data, args.model)
    model = load_text_model(args.model)
    table, text_columns = open_data(args, model)
    result: dict[str, Any] = {"output": str(args.output), "rows": 0, "rows_without_known_words": 0}

    def chunks() -> Iterator[pd.DataFrame]:
        import pandas as pd

        with progress_bar("Rows", 0, sys.stderr.isatty()) as progress:
            for chunk in table.chunks():
                added = _predictions(model, as_strings(chunk, text_columns), args.topic_proportions)
                suffix = _free_suffix(list(added), table.columns)
                if suffix and not result["rows"]:
                    note(f"{table.path} already uses our column names, so ours end in {suffix}.")
                result["rows"] += len(chunk)
                result["rows_without_known_words"] += int(np.sum(added["known_words"] == 0))
                progress.update(len(chunk))
                yield pd.concat(
                    [chunk, pd.DataFrame(added, chunk.index).add_suffix(suffix)], axis=1
                )

    write_csv(args.output, chunks())
    if n_unknown := result["rows_without_known_words"]:
        note(f"The model knows no word of {counted(n_unknown, 'row')}: see known_words.")
    if args.json:
        print_json(result)
    elif args.output != STANDARD_OUTPUT:
        note(f"Wrote {counted(result['rows'], 'row')} to {args.output}.")


def _predictions(model: TextModel, texts: list[str], with_topics: bool) -> dict[str, np.ndarray]:
    estimator = model.estimator_
    counts = model._counts(texts)
    proportions = estimator.transform(counts)
    known_words = np.asarray(counts.sum(axis=1)).ravel().astype(np.int64)

    if is_regressor(estimator):
        columns = {"prediction": estimator.predict(counts)}
    else:
        probabilities = estimator.predict_proba(counts)
        columns = {"prediction": estimator.classes_[probabilities.argmax(axis=1)]}
        for label, column in zip(estimator.classes_, probabilities.T, strict=True):
            columns[f"probability_{label}"] = column
    columns["top_topic"] = np.where(known_words > 0, proportions.argmax(axis=1).astype(str), "")
    columns["known_words"] = known_words
    if with_topics:
        columns |= {f"topic_{topic}": column for topic, column in enumerate(proportions.T)}
    return columns


def _free_suffix(added: Sequence[str], taken: Sequence[str]) -> str:
    """Nothing, or the first of _2, _3, … that sets all the added names apart from the input's."""
    suffix, number = "", 1
    while any(name + suffix in taken for name in added):
        number += 1
        suffix = f"_{number}"
    return suffix

"""`slda-fast evaluate`."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

from slda_fast._cli.data import DATA_HELP, add_data_options, listed, load_text_model, read_rows
from slda_fast._cli.model_options import add_model_command
from slda_fast._cli.output import add_json_option, counted, note, print_json
from slda_fast._cli.scores import format_classes, format_headline, score_rows


def add_parser(subparsers: Any) -> None:
    parser = add_model_command(subparsers, "evaluate", "score a model on labelled rows", run)
    parser.add_argument("data", metavar="DATA", type=Path, help=DATA_HELP)
    add_json_option(parser)
    add_data_options(parser)


def run(args: argparse.Namespace) -> None:
    model = load_text_model(args.model)
    rows = read_rows(args, model)
    rows = rows.subset(rows.is_labelled)
    model._warn_if_trained_on(rows.texts)
    scores = score_rows(model, rows)
    if rows.task == "classify" and (unseen := scores["classes"][len(model.classes_) :]):
        names = listed([repr(row["label"]) for row in unseen])
        note(f"The model never saw the labels {names}, so their rows count as errors.")

    if args.json:
        print_json(scores)
        return
    print(f"Scored {counted(scores['rows'], 'row')}.\n{format_headline(scores)}")
    if rows.task == "classify":
        print(f"\n{format_classes(scores)}")

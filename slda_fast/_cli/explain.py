"""`slda-fast explain`."""

from __future__ import annotations

import argparse
import sys
from typing import Any

from slda_fast._cli.data import load_text_model
from slda_fast._cli.model_options import add_model_command, chosen_class
from slda_fast._cli.output import add_json_option, note, print_json
from slda_fast._interpret.explanation import NO_WORDS


def add_parser(subparsers: Any) -> None:
    parser = add_model_command(subparsers, "explain", "show why a text gets its prediction", run)
    parser.add_argument("text", metavar="TEXT", help="the text itself, or - for standard input")
    parser.add_argument(
        "--class",
        dest="class_name",
        metavar="NAME",
        help="explain this class's decision value (default: the predicted class's)",
    )
    add_json_option(parser)


def run(args: argparse.Namespace) -> None:
    model = load_text_model(args.model)
    texts = [sys.stdin.read() if args.text == "-" else args.text]
    label = chosen_class(model, args.class_name)
    if label is None and hasattr(model, "classes_"):
        label = model.predict(texts)[0]
    (explanation,) = model.explain(texts, label=label)
    if NO_WORDS in explanation.word_contributions:
        note("The model knows no word of this text, so the prediction says nothing about it.")
    if args.json:
        print_json(explanation.to_dict())
    else:
        print(explanation)

"""`slda-fast explain`."""

from __future__ import annotations

import argparse
import sys

from slda_fast._cli.data import chosen_class, load_text_model
from slda_fast._cli.output import note, print_json
from slda_fast._interpret.explanation import NO_WORDS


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

"""`slda-fast explain`."""

import argparse
import io
import os
import sys

from slda_fast._cli.data import chosen_class, load_text_model
from slda_fast._cli.output import note, print_json
from slda_fast._interpret.explanation import NO_WORDS, toward_prediction
from slda_fast._load import load_predictor


def _standard_input() -> str:
    if sys.platform == "win32" and isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(encoding="utf-8-sig")  # a pipe would be in the region's code page
    return sys.stdin.read()


def run(args: argparse.Namespace) -> None:
    model = load_text_model(args.model, load_predictor)
    texts = [_standard_input() if args.text == "-" else args.text]
    if os.path.isfile(args.text):  # noqa: PTH113, since Path refuses a long name
        note(f"Explaining the text {args.text!r}, and not the file. `predict` takes a table.")
    label = chosen_class(model, args.class_name)
    (explanation,) = model.explain(texts, label=label)
    is_a_class = model.target_.task == "classify"
    if label is None and is_a_class and explanation.label != explanation.prediction:
        explanation = toward_prediction(explanation)
    if NO_WORDS in explanation.word_contributions:
        note("The model knows no word of this text, so the prediction says nothing about it.")
    if args.json:
        print_json(explanation.to_dict())
    else:
        print(explanation)

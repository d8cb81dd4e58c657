"""`slda-fast evaluate`."""

from __future__ import annotations

import argparse

from slda_fast._cli.data import load_text_model, read_labelled
from slda_fast._cli.output import print_json
from slda_fast._cli.scores import format_classes, format_comparison, format_headline
from slda_fast._evaluation.scores import evaluate
from slda_fast._tables.remarks import counted


def run(args: argparse.Namespace) -> None:
    model = load_text_model(args.model)
    rows = read_labelled(args, model).rows
    rows = rows.subset(rows.is_labelled)
    scores = evaluate(model, rows.texts, rows.labels)
    if args.json:
        print_json(scores)
        return
    print(f"Scored {counted(scores['rows'], 'row')}.\n{format_headline(scores)}")
    if comparison := format_comparison(scores):
        print(f"\n{comparison}")
    if "classes" in scores:
        print(f"\n{format_classes(scores)}")

"""`evaluate` and `report`: the commands that judge a saved model."""

from __future__ import annotations

import argparse

from slda_fast._cli.data import (
    load_text_model,
    read_labelled,
    save_report,
)
from slda_fast._cli.output import print_json
from slda_fast._cli.scores import format_classes, format_scores
from slda_fast._files import check_output
from slda_fast._interpret.evaluate import evaluate
from slda_fast._tables.remarks import counted


def run_evaluate(args: argparse.Namespace) -> None:
    model = load_text_model(args.model)
    rows = read_labelled(args, model).rows
    rows = rows.subset(rows.is_labelled)
    scores = evaluate(model, rows.texts, rows.labels)
    if args.json:
        print_json(scores)
        return
    print(f"Scored {counted(scores['rows'], 'row')}.\n{format_scores(scores)}")
    if "classes" in scores:
        print(f"\n{format_classes(scores)}")


def run_report(args: argparse.Namespace) -> None:
    check_output(args.output, args.model, args.data, holds="report")
    model = load_text_model(args.model)
    rows = read_labelled(args, model).rows
    save_report(model, rows, args.output, args, title=args.title)

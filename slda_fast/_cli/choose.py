"""`slda-fast choose`."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING

from slda_fast import plot
from slda_fast._cli.data import read_training_table
from slda_fast._cli.new_model import class_weights, new_model, word_files
from slda_fast._cli.output import format_table, note, print_json, records
from slda_fast._extras import import_extra
from slda_fast._files import check_output, replacing
from slda_fast._models.choosing import CANDIDATES, choose_n_components

if TYPE_CHECKING:
    import pandas as pd

_PICTURE_FORMATS = ("png", "svg", "pdf")
_MEASURES = {
    "score": ".3f",
    "perplexity": ",.0f",
    "coherence": ".3f",
    "stability": ".2f",
    "shortfall": ".1f",
}


def run(args: argparse.Namespace) -> None:
    if args.plot:
        picture_format = args.plot.suffix[1:].lower()
        if picture_format not in _PICTURE_FORMATS:
            raise ValueError(f"--plot writes a .png, .svg or .pdf file, not {args.plot}.")
        check_output(args.plot, args.data, *word_files(args))
        figure = import_extra("matplotlib.figure", "plot").Figure((8, 6), layout="constrained")
    if not args.holdout:
        raise ValueError("The numbers are compared on held-out rows, so --holdout cannot be 0.")
    table = read_training_table(args)
    model = new_model(args, table.task, class_weights(args, table))
    candidates = [n for group in args.candidates for n in group] or CANDIDATES
    found = choose_n_components(
        model,
        table.rows.texts,
        table.rows.labels,
        candidates,
        holdout=args.holdout,
        random_state=args.seed,
    )
    recommended = found["n_components"][found["recommended"]].item()
    if args.json:
        print_json({"recommended": recommended, "candidates": records(found)})
    else:
        print(f"{_format(found)}\n\nRecommended: --topics {recommended}")
    if len(found) > 1 and recommended == found["n_components"].max():
        note("That is the largest that was tried, so a larger number may be better still.")
    if args.plot:
        plot.n_components(found, ax=figure.subplots())
        with replacing(args.plot) as stream:
            figure.savefig(stream, format=picture_format)
        note(f"Wrote {args.plot}.")


def _format(found: pd.DataFrame) -> str:
    rows = [
        [
            f"{row['n_components']}{' *' * row['recommended']}",
            *(format(row[measure], style) for measure, style in _MEASURES.items()),
        ]
        for row in found.to_dict("records")
    ]
    return format_table(["Topics", *map(str.capitalize, _MEASURES)], rows)

"""`slda-fast report`."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

from slda_fast._cli.data import DATA_HELP, Rows, add_data_options, load_text_model, read_rows
from slda_fast._cli.model_options import add_model_command
from slda_fast._cli.output import check_output, note
from slda_fast._extras import import_extra
from slda_fast._text import TextModel


def add_parser(subparsers: Any) -> None:
    summary = "write one offline page of drivers, quality, topics and mistakes"
    parser = add_model_command(subparsers, "report", summary, run)
    add = parser.add_argument
    add("data", metavar="DATA", type=Path, help=f"rows not used in training, in {DATA_HELP}")
    add("-o", "--output", metavar="OUT.html", type=Path, required=True, help="the file to write")
    add("--title", help="the page's heading")
    add_data_options(parser)


def run(args: argparse.Namespace) -> None:
    check_report(args.output, args.model, args.data)
    model = load_text_model(args.model)
    save_report(model, read_rows(args, model), args.output, title=args.title)


def check_report(path: Path, *in_use: Path | None) -> None:
    check_output(path, *in_use)
    import_extra("jinja2", "report")


def save_report(model: TextModel, rows: Rows, path: Path, **options: Any) -> None:
    model.save_report(path, rows.texts, rows.labels, **options)
    note(f"Wrote {path}.")

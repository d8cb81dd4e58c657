"""`slda-fast report`."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

from slda_fast._cli.data import load_text_model, read_labelled
from slda_fast._cli.output import note
from slda_fast._files import check_output
from slda_fast._models import AnyTextModel
from slda_fast._tables.rows import TableRows


def run(args: argparse.Namespace) -> None:
    check_output(args.output, args.model, args.data, holds="page")
    model = load_text_model(args.model)
    save_report(
        model,
        read_labelled(args, model).rows,
        args.output,
        title=args.title,
        unmasked=args.unmasked,
    )


def save_report(model: AnyTextModel, rows: TableRows, path: Path, **options: Any) -> None:
    model.save_report(path, rows.texts, rows.labels, **options)
    note(f"Wrote {path}.")

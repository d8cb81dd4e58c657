"""`slda-fast code`."""

import argparse
from collections.abc import Iterator
from typing import TYPE_CHECKING

from slda_fast._cli.data import as_theme_model, load_text_model, read_options, text_columns
from slda_fast._cli.output import note
from slda_fast._load import load_predictor
from slda_fast._progress import counting_rows
from slda_fast._tables.csv_output import STANDARD_OUTPUT, check_csv_output, write_csv
from slda_fast._tables.readers.table import DataRows, open_table
from slda_fast._tables.remarks import counted
from slda_fast._tables.rows import joined_texts

if TYPE_CHECKING:
    import pandas as pd


def run(args: argparse.Namespace) -> None:
    check_csv_output(args.output, args.data, args.model)
    model = as_theme_model(load_text_model(args.model, load_predictor), "code")
    names = text_columns(args, model)
    table = open_table(args.data, names, **read_options(args))
    columns, rows = table.columns_named(names), DataRows(table)
    n_rows = n_coded = n_mentions = 0

    def chunks() -> Iterator["pd.DataFrame"]:
        nonlocal n_rows, n_coded, n_mentions
        for chunk in counting_rows(rows):
            codes = model.code(texts := joined_texts(chunk, columns))
            spans = zip(*(codes[name].tolist() for name in ("row", "start", "end")), strict=True)
            clauses = [texts[row][start:end] for row, start, end in spans]
            yield codes.assign(
                row=codes["row"] + n_rows,
                file_row=chunk.index[codes["row"]],
                strength=codes["strength"].round(4),
                clause=clauses,
            )
            n_rows, n_mentions = n_rows + len(chunk), n_mentions + len(codes)
            n_coded += codes["row"].nunique()

    write_csv(args.output, chunks())
    note(*rows.remarks, *table.describe_columns(columns))
    written = "" if args.output == STANDARD_OUTPUT else f" Wrote {args.output}."
    note(f"Found {counted(n_mentions, 'mention')} in {n_coded:,} of {n_rows:,} rows.{written}")

"""`slda-fast predict`."""

import argparse

from slda_fast._cli.data import load_text_model, read_options, text_columns
from slda_fast._cli.output import note, print_json
from slda_fast._load import load_predictor
from slda_fast._models.table_predictions import TablePredictions
from slda_fast._progress import counting_rows
from slda_fast._tables.csv_output import STANDARD_OUTPUT, check_csv_output, write_csv
from slda_fast._tables.remarks import counted


def run(args: argparse.Namespace) -> None:
    if args.json and args.output == STANDARD_OUTPUT:
        raise ValueError("--json prints a summary, so the table needs a file: add -o OUT.csv.")
    check_csv_output(args.output, args.data, args.model)
    model = load_text_model(args.model, load_predictor)
    predictions = TablePredictions(
        model, args.data, text_columns(args, model), args.topic_proportions, **read_options(args)
    )
    write_csv(args.output, counting_rows(predictions))
    note(*predictions.remarks)
    if args.json:
        print_json(
            {
                "output": str(args.output),
                "rows": predictions.n_rows,
                "rows_without_known_words": predictions.n_without_known_words,
            }
        )
    elif args.output != STANDARD_OUTPUT:
        note(f"Wrote {counted(predictions.n_rows, 'row')} to {args.output}.")

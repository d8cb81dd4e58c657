"""`slda-fast analyze`."""

import argparse
from pathlib import Path

from slda_fast._analysis.files import analyze_table
from slda_fast._cli.data import (
    load_text_model,
    missing_values,
    read_labelled,
    read_texts,
    read_training_table,
    save_model,
)
from slda_fast._cli.new_model import apply_good, new_model, word_files
from slda_fast._cli.output import note, print_json
from slda_fast._files import check_output
from slda_fast._report.workbook import check_workbook_name
from slda_fast._tables.csv_output import check_csv_output, write_csv
from slda_fast._targets import NoLabel

_MODEL_OPTIONS = (
    "topics", "task", "language", "stop_words", "extra_stop_words", "word_vectors", "seed_words",
    "ngrams", "max_words", "min_df", "codebook",
)  # fmt: skip
_SAME_IN_PYTHON = (
    "by", "time", "cluster", "metric", "change_at", "period", "day_first", "date_format",
    "unmasked", "coded",
)  # fmt: skip


def run(args: argparse.Namespace) -> None:
    _check_options(args)
    task = "regress" if args.metric == "nps" else args.task
    reading = {
        "stream": args.stream,
        "seed": args.seed,
        "where": args.where,
        "keeps_textless": True,
    }
    if args.model:
        model = load_text_model(args.model)
        if args.no_label or isinstance(model.target_, NoLabel):
            table, model.missing = (
                read_texts(args, model, task=task, **reading),
                missing_values(args),
            )
        else:
            table = read_labelled(args, model, **reading)
    else:
        args.task = task
        table = read_training_table(args, **reading)
        model = new_model(args, table.task, None)
    apply_good(model, args)
    found = analyze_table(
        table,
        model,
        args.seed,
        for_workbook=bool(args.tables),
        controls=args.control,
        weights=args.weight,
        stance_of=dict(args.stance_of),
        **{name: getattr(args, name) for name in _SAME_IN_PYTHON},
    )
    note(*found.remarks)
    if not args.model:
        table.record_columns(found.model)

    # The model is saved first, so that a failure in what follows loses no fit.
    if args.save_model:
        save_model(found.model, args.save_model)
    found.save_report(args.output, title=args.title, with_texts=args.with_texts)
    if args.tables:
        found.save_tables(args.tables, with_texts=args.with_texts)
    if args.sample:
        write_csv(args.sample, [found.sample(args.sample_rows, args.seed)])
    written = filter(None, [args.output, args.tables, args.save_model, args.sample])
    note(f"Wrote {', '.join(map(str, written))}.")
    if args.json:
        print_json(found.to_dict())
    else:
        print(found)


def _check_options(args: argparse.Namespace) -> None:
    """Refuse, before DATA is read, what could not be done or written afterwards."""
    in_use = [args.data, args.model, *word_files(args), args.coded and Path(args.coded)]
    for path, holds in (args.output, "report"), (args.tables, "table"), (args.save_model, "model"):
        if path:
            check_output(path, *in_use, holds=holds)
            in_use.append(path)
    if args.sample:
        check_csv_output(args.sample, *in_use)
    if args.tables:
        check_workbook_name(args.tables)
    if not args.model and not args.text:
        raise ValueError("Give the column of text with --text, and any outcome with --label.")
    if args.no_label and args.label:
        raise ValueError("Give --label or --no-label, not both.")
    if args.time is None and args.change_at is not None:
        raise ValueError("--change-at needs --time.")
    if args.model and (given := [name for name in _MODEL_OPTIONS if getattr(args, name)]):
        raise ValueError(
            f"--model is used as it is, so --{given[0].replace('_', '-')} cannot apply."
        )
    if args.time is None and (
        args.period != "auto" or args.day_first is not None or args.date_format
    ):
        raise ValueError("--period, --date-format, --day-first and --month-first need --time.")

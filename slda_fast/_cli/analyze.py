"""`slda-fast analyze`."""

import argparse

from slda_fast._analysis.files import analyze_table
from slda_fast._cli.data import load_text_model, read_labelled, read_training_table, save_model
from slda_fast._cli.new_model import new_model, set_direction, word_files
from slda_fast._cli.output import note, print_json
from slda_fast._extras import import_extra
from slda_fast._files import check_output
from slda_fast._report.workbook import check_workbook_name

_MODEL_OPTIONS = (
    "topics", "task", "language", "stop_words", "extra_stop_words", "word_vectors", "seed_words",
    "ngrams", "max_words", "min_df",
)  # fmt: skip


def run(args: argparse.Namespace) -> None:
    _check_options(args)
    if args.model:
        model = load_text_model(args.model)
        table = read_labelled(args, model, stream=args.stream, seed=args.seed)
    else:
        table = read_training_table(args, stream=args.stream, seed=args.seed)
        model = new_model(args, table.task, None)
    set_direction(model, args, table)
    found = analyze_table(
        table,
        controls=args.control,
        by=args.by,
        time=args.time,
        cluster=args.cluster,
        weights=args.weight,
        model=model,
        period=args.period,
        day_first=args.day_first,
        date_format=args.date_format,
        random_state=args.seed,
        unmasked=args.unmasked,
    )
    note(*found.remarks)
    if not args.model:
        table.record_columns(found.model)

    # The model is saved first, so that a failure in what follows loses no fit.
    if args.save_model:
        save_model(found.model, args.save_model)
    found.save_report(args.output, title=args.title)
    if args.tables:
        found.save_tables(args.tables)
    written = filter(None, [args.output, args.tables, args.save_model])
    note(f"Wrote {', '.join(map(str, written))}.")
    if args.json:
        print_json(found.to_dict())
    else:
        print(found)


def _check_options(args: argparse.Namespace) -> None:
    """Refuse, before DATA is read, what could not be done or written afterwards."""
    in_use = [args.data, args.model, *word_files(args)]
    for path, holds in (args.output, "page"), (args.tables, "table"), (args.save_model, "model"):
        if path:
            check_output(path, *in_use, holds=holds)
            in_use.append(path)
    if args.tables:
        check_workbook_name(args.tables)
        import_extra("openpyxl", "tables")
    if not args.model and not (args.text and args.label):
        raise ValueError("Give the columns with --text and --label.")
    if args.model and (given := [name for name in _MODEL_OPTIONS if getattr(args, name)]):
        raise ValueError(
            f"--model is used as it is, so --{given[0].replace('_', '-')} cannot apply."
        )
    if args.time is None and (
        args.period != "auto" or args.day_first is not None or args.date_format
    ):
        raise ValueError("--period, --date-format, --day-first and --month-first need --time.")

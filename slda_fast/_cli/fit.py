"""`slda-fast fit`."""

import argparse
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from slda_fast._cli.data import read_training_table, save_model, save_report
from slda_fast._cli.new_model import apply_good, class_weights, new_model, word_files
from slda_fast._cli.output import note, print_json
from slda_fast._cli.scores import format_scores, report_baselines
from slda_fast._execution.checkpoint import read_checkpoint
from slda_fast._extras import import_extra
from slda_fast._files import check_output
from slda_fast._models.base import BaseTextModel
from slda_fast._models.table_fit import TableFit
from slda_fast._tables.csv_output import check_csv_output, write_csv
from slda_fast._tables.remarks import counted
from slda_fast._tables.rows import TableRows


def run(args: argparse.Namespace) -> None:
    args.stream = args.stream or args.scheduler is not None
    _check_options(args)
    with _connected(args.scheduler) as client:
        _fit(args, client)


def _connected(address: str | None) -> AbstractContextManager[Any]:
    if address is None:
        return nullcontext()
    return import_extra("distributed", "dask").Client(address)


def _fit(args: argparse.Namespace, client: Any) -> None:
    table = read_training_table(args, stream=args.stream, seed=args.seed, verbose=not args.quiet)
    class_weight = class_weights(args, table)
    model = new_model(args, table.task, class_weight)
    apply_good(model, args)
    split = TableFit(model, table, args.holdout if args.label else 0, args.seed)
    note(*split.remarks)
    if args.report and not split.held_out:
        raise ValueError(
            "--report needs held-out rows, since training rows inflate the effects, and there "
            "are none. Give a larger --holdout, or run `slda-fast report` on other data."
        )

    note(f"Fitting {args.method} on {counted(split.n_training, 'row')}.")
    note(*split.fit(args.checkpoint, client))
    # A checkpoint has gone by now, and a kill during the scoring would lose the fit.
    if is_saved := bool(args.checkpoint and split.held_out):
        save_model(model, args.output)
    if split.held_out:
        model.holdout_scores_ = split.score(class_weight)
    elif not args.label:
        note("With no --label the model can `code` texts, but has no stances and cannot predict.")
    elif args.holdout:
        note("There are too few rows with different texts to hold any out, so there is no score.")

    # The model is saved first, so that a failure in what follows loses no fit.
    if is_saved:
        model.save(args.output)
    else:
        save_model(model, args.output)
    if args.save_holdout:
        write_csv(args.save_holdout, [split.held_out.frame])
    if args.stability:
        _measure_stability(args, model, split.training)
    if args.report:
        baselines = report_baselines(model.holdout_scores_)
        save_report(model, split.held_out, args.report, args, baselines=baselines)
    result = {
        "model": str(args.output),
        "method": args.method,
        "task": table.task,
        "topics": model.n_components_,
        "words": len(model.vocabulary_),
        "training_rows": split.n_training,
        "unlabelled_rows": table.n_unlabelled,
        "skipped_rows": table.n_skipped,
        "holdout": getattr(model, "holdout_scores_", None),
    }
    (print_json if args.json else _print_result)(result)


def _check_options(args: argparse.Namespace) -> None:
    """Refuse, before DATA is read, what could not be done or written afterwards."""
    if not args.label:
        if args.method != "themes":
            raise ValueError(f"--method {args.method} needs --label.")
        for name in "report", "save_holdout", "class_weight", "good", "task":
            if getattr(args, name):
                raise ValueError(f"--{name.replace('_', '-')} needs --label.")
    inputs = [args.data, *word_files(args)]
    check_output(args.output, *inputs, holds="model")
    if args.save_holdout:
        if args.holdout == 0:
            raise ValueError("--save-holdout has no rows to write with --holdout 0.")
        check_csv_output(args.save_holdout, *inputs, args.output)
    if args.report:
        check_output(args.report, *inputs, args.output, args.save_holdout, holds="report")
    if args.stream and args.stability:
        raise ValueError(
            "--stability refits from memory, so it cannot go with --stream or --scheduler."
        )
    if args.checkpoint:
        check_output(args.checkpoint, *inputs, args.output, args.save_holdout, args.report)
        # The fit opens it only after every pass over DATA.
        if read_checkpoint(args.checkpoint).get("progress"):
            note(f"Found progress in {args.checkpoint}: the fit will resume if it matches DATA.")


def _measure_stability(args: argparse.Namespace, model: BaseTextModel, training: TableRows) -> None:
    note(f"Refitting with {counted(args.stability, 'other seed')} to see which topics recur.")
    model.measure_stability(training.texts, training.y, args.stability)
    model.save(args.output)
    least, most = min(model.topic_stability_), max(model.topic_stability_)
    note(f"Stability runs from {least:.2f} to {most:.2f}; `slda-fast topics` lists it.")


def _print_result(result: dict[str, Any]) -> None:
    print(
        f"Saved {result['model']}: {counted(result['topics'], 'topic')} over "
        f"{counted(result['words'], 'word')}, from {counted(result['training_rows'], 'row')}."
    )
    if scores := result["holdout"]:
        print(f"On {counted(scores['rows'], 'held-out row')}:\n{format_scores(scores)}")

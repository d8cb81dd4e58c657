"""The options of `fit` that interpret its model: `--report` and `--stability`."""

import argparse
from pathlib import Path

from slda_fast._cli import arguments
from slda_fast._cli.data import Rows
from slda_fast._cli.output import counted, note
from slda_fast._cli.report import check_report, save_report
from slda_fast._text import TextModel

MAX_SEEDS = 100


def add_fit_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("interpreting").add_argument
    add("--report", metavar="OUT.html", type=Path, help="write a report on the held-out rows")
    add(
        "--stability",
        metavar="N",
        type=arguments.whole_number(1, MAX_SEEDS),
        help="refit with N other seeds, and record how well each topic recurs",
    )


def check_fit_report(args: argparse.Namespace, held_out: Rows) -> None:
    """Refuse, before the fit, a report that could not be made after it."""
    if args.report is None:
        return
    check_report(args.report, args.data, args.output, args.save_holdout)
    if held_out.frame.empty:
        raise ValueError(
            "--report needs held-out rows, since training rows inflate the effects, and there "
            "are none. Give a larger --holdout, or run `slda-fast report` on other data."
        )


def interpret_fit(
    args: argparse.Namespace, model: TextModel, training: Rows, held_out: Rows
) -> None:
    """Do what the options ask for a model that is already saved, so a failure loses no fit."""
    if args.stability:
        note(f"Refitting with {counted(args.stability, 'other seed')} to see which topics recur.")
        model.measure_stability(training.texts, training.labels, args.stability)
        model.save(args.output)
        stability = model.estimator_.topic_stability_
        least, most = stability.min(), stability.max()
        note(f"Stability runs from {least:.2f} to {most:.2f}; `slda-fast topics` lists it.")
    if args.report:
        score = model.holdout_scores_["tfidf_score"]
        name = "TF-IDF with " + (
            "ridge regression" if training.task == "regress" else "a linear SVM"
        )
        save_report(
            model, held_out, args.report, baselines=None if score is None else {name: score}
        )

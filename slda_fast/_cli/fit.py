"""`slda-fast fit`."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

from slda_fast._cli import after_fit, arguments, stream
from slda_fast._cli.csv_output import check_csv_output, write_csv
from slda_fast._cli.data import DATA_HELP, Rows, add_data_options, listed, read_rows
from slda_fast._cli.holdout import choose_holdout, tfidf_score
from slda_fast._cli.output import add_json_option, check_output, counted, note, print_json
from slda_fast._cli.scores import format_headline, score_rows
from slda_fast._data.readers.streams import numbered_lines
from slda_fast._estimators.slda import (
    FactorizedSLDAClassifier,
    SLDAClassifier,
    SLDARegressor,
)
from slda_fast._estimators.unfolded import UnfoldedSLDAClassifier, UnfoldedSLDARegressor
from slda_fast._limits import MAX_CLASSES, MAX_NGRAM, MAX_WORDS
from slda_fast._text import TextModel

METHOD_GUIDE = """\
which --method to fit with:
  unfolded  The default: pick it unless you have a reason not to. It predicts
            best, about as well as a linear SVM, and its topics are readable.
  slda      Classic supervised LDA. Pick it when you need the textbook model,
            or topics that describe the whole corpus more than the label.
  ncf       Like slda, and it sorts the topics into signal and noise. Pick it
            to learn which themes have nothing to do with the label.
  nuf       Like ncf, with no constraint on the noise topics, so it sorts them
            less sharply. Pick it to compare with published results.
ncf and nuf need classes; unfolded and slda also predict numbers."""

_ESTIMATORS: dict[tuple[str, str], tuple[Any, dict[str, str]]] = {
    ("unfolded", "classify"): (UnfoldedSLDAClassifier, {}),
    ("unfolded", "regress"): (UnfoldedSLDARegressor, {}),
    ("slda", "classify"): (SLDAClassifier, {}),
    ("slda", "regress"): (SLDARegressor, {}),
    ("nuf", "classify"): (FactorizedSLDAClassifier, {"noise": "unconstrained"}),
    ("ncf", "classify"): (FactorizedSLDAClassifier, {"noise": "constrained"}),
}
# In a handful of rows, most labels may occur once without being identifiers.
_FEW_ROWS = 20


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "fit",
        help="learn topics that predict a label, and save the model",
        description="Learn topics that predict a label, score them on held-out rows, and save\n"
        "the model that was scored.",
        epilog=METHOD_GUIDE,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("data", metavar="DATA", type=Path, help=DATA_HELP)
    add("-o", "--output", metavar="MODEL", type=Path, required=True, help="the file to write")
    add(
        "--method",
        choices=list(dict.fromkeys(method for method, _ in _ESTIMATORS)),
        default="unfolded",
        help="see below",
    )
    add(
        "--task",
        choices=["classify", "regress"],
        help="predict a class or a number (default: inferred from the labels)",
    )
    add(
        "--topics",
        metavar="K",
        type=arguments.n_topics,
        help="the number of topics (default: from the number of classes, at least 20)",
    )
    add(
        "--holdout",
        metavar="SHARE",
        type=arguments.share,
        default=0.2,
        help="the share of labelled rows kept out for scoring; 0 trains on all (default: 0.2)",
    )
    add("--save-holdout", metavar="OUT.csv", type=Path, help="write the held-out rows to a file")
    add("--seed", metavar="N", type=arguments.seed, default=0, help="the random seed (default: 0)")
    add("--jobs", metavar="N", type=arguments.whole_number(1, 1024), help="threads (default: all)")
    add("--quiet", action="store_true", help="show no progress bar")
    add_json_option(parser)
    add_data_options(parser, required=True)
    _add_word_options(parser)
    stream.add_options(parser)
    after_fit.add_fit_options(parser)
    parser.set_defaults(run=run)


def _add_word_options(parser: argparse.ArgumentParser) -> None:
    defaults = TextModel()
    add = parser.add_argument_group("words").add_argument
    add(
        "--stop-words",
        metavar="english|none|FILE",
        default=defaults.stop_words,
        help="words to leave out; a file lists one on each line (default: %(default)s)",
    )
    add(
        "--ngrams",
        metavar="N",
        type=arguments.whole_number(1, MAX_NGRAM),
        default=defaults.ngram_range[1],
        help="also count phrases of up to N words (default: %(default)s)",
    )
    add(
        "--max-words",
        metavar="N",
        type=arguments.whole_number(1, MAX_WORDS),
        default=defaults.max_features,
        help="the vocabulary's largest size (default: %(default)s)",
    )


def run(args: argparse.Namespace) -> None:
    check_output(args.output, args.data)
    if args.save_holdout:
        if args.holdout == 0:
            raise ValueError("--save-holdout has no rows to write with --holdout 0.")
        check_csv_output(args.save_holdout, args.data, args.output)
    stream.check_options(args)
    streamed = stream.StreamedRows(args) if args.stream else None
    rows = streamed.sample if streamed else read_rows(args)
    n_rows = streamed.n_rows if streamed else len(rows.labels)
    sizes = streamed.label_sizes if streamed else rows.labels.value_counts()
    _check_task(rows, sizes, inferred=args.task is None)
    model = _new_model(args, rows.task)

    is_held_out = choose_holdout(rows, args.holdout, args.seed)
    training, held_out = rows.subset(~is_held_out), rows.subset(is_held_out)
    after_fit.check_fit_report(args, held_out)
    n_training = n_rows - len(held_out.labels)
    note(f"Fitting {args.method} on {counted(n_training, 'row')}.")
    if streamed:
        streamed.fit(model, held_out)
    else:
        model.fit(training.frame[rows.text_columns], training.labels, checkpoint=args.checkpoint)
    if is_held_out.any():
        if args.checkpoint:  # it has gone, and a kill during the scoring would lose the fit
            model.save(args.output)
        model.holdout_scores_ = score_rows(model, held_out)
        # A baseline that saw only a sample of the rows would be no fair match.
        has_all = training.is_labelled.sum() + len(held_out.labels) == round(sizes.sum())
        baseline = tfidf_score(model, training, held_out) if has_all else None
        model.holdout_scores_["tfidf_score"] = baseline
    elif args.holdout:
        note("There are too few rows to hold any out, so there is no score.")

    model.save(args.output)
    if args.save_holdout:
        write_csv(args.save_holdout, [held_out.frame])
    after_fit.interpret_fit(args, model, training, held_out)
    result = {
        "model": str(args.output),
        "method": args.method,
        "task": rows.task,
        "topics": model.n_components_,
        "words": len(model.vocabulary_),
        "training_rows": n_training,
        "unlabelled_rows": n_rows - round(sizes.sum()),
        "skipped_rows": rows.n_skipped,
        "holdout": getattr(model, "holdout_scores_", None),
    }
    (print_json if args.json else _print_result)(result)


def _check_task(rows: Rows, sizes: Any, inferred: bool) -> None:
    """Say what will be predicted, and refuse labels that leave nothing to learn."""
    labels, n_labelled, column = sizes.index, round(sizes.sum()), rows.label_column
    if len(sizes) == 1:
        raise ValueError(f"Every label in {column!r} is {labels[0]}: there is nothing to learn.")
    if rows.task == "regress":
        found, other = f"numbers from {labels.min():g} to {labels.max():g}", "classify"
    elif len(sizes) > MAX_CLASSES or len(sizes) > max(_FEW_ROWS, 0.9 * n_labelled):
        raise ValueError(
            f"{column!r} has {len(sizes):,} different values in {n_labelled:,} rows. Classes must "
            f"repeat, and their limit is {MAX_CLASSES:,}. Check --label, or pass --task regress."
        )
    else:
        examples = listed([f"{label} {size:,}" for label, size in sizes.items()])
        found, other = f"{counted(len(sizes), 'class')} (rows: {examples})", "regress"
    could_differ = inferred and (rows.task == "regress" or sizes.index[0][-1].isdigit())
    advice = f" If that is wrong, pass --task {other}." if could_differ else ""
    note(f"Task: {rows.task}{' (inferred)' * inferred}. {column!r} has {found}.{advice}")


def _new_model(args: argparse.Namespace, task: str) -> TextModel:
    if (args.method, task) not in _ESTIMATORS:
        raise ValueError(
            f"--method {args.method} predicts classes only. "
            "Pass --task classify, or --method unfolded or slda."
        )
    kind, settings = _ESTIMATORS[args.method, task]
    estimator = kind(**settings, random_state=args.seed, verbose=int(not args.quiet))
    if args.topics is not None:
        estimator.set_params(n_components=args.topics)
    if args.jobs is not None:
        estimator.set_params(n_jobs=args.jobs)
    return TextModel(
        estimator,
        stop_words=_stop_words(args.stop_words),
        ngram_range=(1, args.ngrams),
        max_features=args.max_words,
    )


def _stop_words(option: str) -> str | list[str] | None:
    if option.lower() in ("english", "none"):
        return "english" if option.lower() == "english" else None
    if not Path(option).exists():
        raise ValueError(f"--stop-words takes english, none or a file; there is no file {option}.")
    return [line for _, line in numbered_lines(option)]


def _print_result(result: dict[str, Any]) -> None:
    print(
        f"Saved {result['model']}: {counted(result['topics'], 'topic')} over "
        f"{counted(result['words'], 'word')}, from {counted(result['training_rows'], 'row')}."
    )
    if scores := result["holdout"]:
        print(f"On {counted(scores['rows'], 'held-out row')}:\n{format_headline(scores)}")
        if scores["tfidf_score"] is not None:
            peer = "R² of ridge" if result["task"] == "regress" else "accuracy of a linear SVM"
            print(f"For comparison, {peer} on TF-IDF: {scores['tfidf_score']:.3f}")

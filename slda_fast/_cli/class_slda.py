"""`slda-fast est` and `slda-fast inf`, which take class-slda's arguments."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

from slda_fast._class_slda.estimation import estimate
from slda_fast._class_slda.inference import infer
from slda_fast._class_slda.inputs import read_labels, read_settings
from slda_fast._class_slda.model import read_model
from slda_fast._cli import arguments
from slda_fast._cli.output import add_json_option, counted, note, print_json
from slda_fast._data.readers.ldac import read_entries

_STARTS = ("random", "seeded")


def add_parser(subparsers: Any) -> None:
    est = _parser(subparsers, "est", "fit a model to LDA-C files, as class-slda's est does")
    est.add_argument("alpha", metavar="ALPHA", type=arguments.prior, help="each topic's prior")
    est.add_argument("topics", metavar="K", type=arguments.n_topics, help="the number of topics")
    est.add_argument(
        "start", metavar="random|seeded|MODEL", help="how to start, or what to continue"
    )
    est.add_argument("--seed", metavar="N", type=arguments.seed, default=0, help="default: 0")
    est.set_defaults(run=run_est)

    inf = _parser(subparsers, "inf", "classify LDA-C files, as class-slda's inf does")
    inf.add_argument(
        "model", metavar="MODEL", type=Path, help="a binary model, such as final.model"
    )
    inf.set_defaults(run=run_inf)

    for parser in (est, inf):
        parser.add_argument("folder", metavar="OUTDIR", type=_folder, help="the folder to write to")
        add_json_option(parser)


def _parser(subparsers: Any, name: str, summary: str) -> argparse.ArgumentParser:
    parser = subparsers.add_parser(name, help=summary, description=summary)
    add = parser.add_argument
    add("data", metavar="DATA", type=Path, help="a line per document: M id:count id:count ...")
    add("labels", metavar="LABELS", type=Path, help="a class, from 0, for each document")
    add("settings", metavar="SETTINGS", type=Path, help="class-slda's settings file")
    return parser


def _folder(text: str) -> Path:
    if Path(text).exists() and not Path(text).is_dir():
        raise argparse.ArgumentTypeError(f"{text} is a file, not a folder")
    return Path(text)


def run_est(args: argparse.Namespace) -> None:
    settings = read_settings(args.settings)
    if args.start not in _STARTS and not Path(args.start).is_file():
        raise ValueError(f"The start must be random, seeded or a model's file, not {args.start!r}.")
    start = args.start if args.start in _STARTS else read_model(args.start)
    entries = read_entries(args.data)
    n_documents, n_words = entries.shape
    labels = read_labels(args.labels, n_documents)
    note(f"Read {counted(n_documents, 'document')} over {counted(n_words, 'word')}.")
    if settings.estimates_alpha:
        note("ALPHA stays fixed, as it does in class-slda whatever the settings say.")

    fitted = estimate(
        entries, labels, settings, args.alpha, args.topics, start, args.folder, args.seed
    )
    model, bound = args.folder / "final.model", fitted.objective_history_[-1]
    if args.json:
        print_json({"model": str(model), "iterations": fitted.n_iter_, "bound": bound})
    else:
        print(f"Saved {model} after {counted(fitted.n_iter_, 'iteration')}; bound {bound:.2f}.")


def run_inf(args: argparse.Namespace) -> None:
    settings = read_settings(args.settings)
    model = read_model(args.model)
    counts = read_entries(args.data)
    labels = read_labels(args.labels, counts.shape[0])
    n_words = model.log_topics.shape[1]
    if n_unknown := int((counts.indices >= n_words).sum()):
        note(f"Ignored {counted(n_unknown, 'pair')} with ids past the model's {n_words:,} words.")
    counts.resize(len(labels), n_words)

    accuracy = float((infer(counts, settings, model, args.folder) == labels).mean())
    if args.json:
        print_json({"documents": len(labels), "accuracy": accuracy})
    else:
        print(f"average accuracy: {accuracy:.3f}")

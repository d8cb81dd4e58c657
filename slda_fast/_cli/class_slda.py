"""`slda-fast est` and `slda-fast inf`, which take class-slda's arguments."""

import argparse
from pathlib import Path

from slda_fast._class_slda.commands import estimate, infer
from slda_fast._class_slda.inputs import read_labels, read_settings
from slda_fast._class_slda.model import read_model
from slda_fast._cli.output import note, print_json
from slda_fast._evaluation import metrics
from slda_fast._tables.readers.ldac import read_entries
from slda_fast._tables.remarks import counted

_STARTS = ("random", "seeded")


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

    accuracy = metrics.accuracy(labels, infer(counts, settings, model, args.folder))
    if args.json:
        print_json({"documents": len(labels), "accuracy": accuracy})
    else:
        print(f"average accuracy: {accuracy:.3f}")

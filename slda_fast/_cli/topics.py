"""`slda-fast topics`."""

from __future__ import annotations

import argparse
import io
from collections import Counter
from contextlib import redirect_stdout
from typing import Any

from slda_fast._cli.data import (
    as_theme_model,
    chosen_class,
    load_text_model,
    read_labelled,
    read_options,
    save_model,
    text_columns,
)
from slda_fast._cli.output import note, print_json, records
from slda_fast._cli.topic_tables import (
    format_diagnostics,
    format_drivers,
    format_forms,
    format_groups,
    format_topics,
)
from slda_fast._files import check_output
from slda_fast._interpret.words import check_topic
from slda_fast._models.base import BaseTextModel
from slda_fast._models.theme_model import ThemeModel
from slda_fast._tables.csv_output import STANDARD_OUTPUT, check_csv_output, write_csv
from slda_fast._tables.labelled import read_grouped_rows
from slda_fast._tables.remarks import counted
from slda_fast._targets import NoLabel


def run(args: argparse.Namespace) -> None:
    if args.by is not None and args.data is None:
        raise ValueError("--by needs DATA, the file that has that column.")
    if args.diagnostics and (args.data is None or args.by is not None):
        raise ValueError("--diagnostics needs DATA, such as the training file, and takes no --by.")
    is_changed, output = args.rename or args.merge or args.drop, args.output or args.model
    if args.output and not is_changed:
        raise ValueError("-o saves a changed model, so it needs --merge, --drop or --rename.")
    model = load_text_model(args.model)
    if is_changed:
        check_output(output, args.data, holds="model")
    if args.codebook:
        check_csv_output(args.codebook, args.model, args.data, args.output)
    label = chosen_class(model, args.class_name)
    if args.rename:
        model.rename_topics(dict(args.rename))
    if args.merge or args.drop:
        _regroup(args, as_theme_model(model, "--merge or --drop"))
    # A command that fails on DATA must change nothing, or its next try would merge other themes.
    with redirect_stdout(io.StringIO()) as table:
        _show(args, model, label)
    if args.codebook:
        book = as_theme_model(model, "--codebook").to_codebook()
        write_csv(args.codebook, [book])
        note(f"Wrote {args.codebook}.")
    if is_changed:
        save_model(model, output)
        names = f"{counted(len(args.rename), 'name')} in " if args.rename else ""
        note(f"Saved {names}{output}.")
    print(table.getvalue() * (args.codebook != STANDARD_OUTPUT), end="")


def _show(args: argparse.Namespace, model: BaseTextModel, label: Any) -> None:
    if args.forms:
        _show_forms(args, as_theme_model(model, "--forms"))
    elif args.data is None:
        _show_topics(args, model, label)
    elif args.diagnostics:
        _show_diagnostics(args, model)
    elif args.by is None:
        _show_drivers(args, model, label)
    else:
        _show_groups(args, model, label)


def _regroup(args: argparse.Namespace, model: ThemeModel) -> None:
    """Every number is one from before the command, so each step renumbers those still to come."""
    dropped = [topic for topics in args.drop for topic in topics]
    named = Counter([*set(dropped), *(topic for topics in args.merge for topic in topics)])
    for topic, n_uses in named.items():
        check_topic(topic, model.n_components_)
        if n_uses > 1:
            raise ValueError(f"--merge and --drop name topic {topic} more than once.")
    left = list(range(model.n_components_))
    for topics in args.merge:
        model.merge_topics([left.index(topic) for topic in topics])
        left = [topic for topic in left if topic == min(topics) or topic not in topics]
    model.drop_topics([left.index(topic) for topic in dropped])
    note(f"That leaves {counted(model.n_components_, 'theme')}; later ones have moved down.")


def _show_forms(args: argparse.Namespace, model: ThemeModel) -> None:
    table = model.codebook_words()
    if args.json:
        print_json({"words": records(table)})
    elif table.empty:
        note("The model has no words of yours. --codebook and --seed-words give it some.")
    else:
        print(format_forms(table))


def _show_diagnostics(args: argparse.Namespace, model: BaseTextModel) -> None:
    rows = read_labelled(args, model).rows
    table = model.diagnostics(rows.texts, rows.labels, n_words=args.words)
    if args.json:
        print_json({"topics": records(table)})
    else:
        print(format_diagnostics(table))


def _show_topics(args: argparse.Namespace, model: BaseTextModel, label: Any) -> None:
    table = model.topic_table(args.words, ranking=args.ranking, label=label)
    if args.json:
        print_json({"topics": records(table)})
        return
    has_label = not isinstance(model.target_, NoLabel)
    print(format_topics(table, has_label))
    if has_label:
        note("For effects with intervals, and quotes, add DATA: rows not used in training.")


def _show_drivers(args: argparse.Namespace, model: BaseTextModel, label: Any) -> None:
    labelled = read_labelled(args, model)
    rows = labelled.rows
    table = model.summary(
        rows.texts,
        rows.labels,
        n_words=args.words,
        ranking=args.ranking,
        n_quotes=args.quotes,
        unmasked=args.unmasked,
    )
    if label is not None:
        table = table[table["label"] == label]
    if args.json:
        print_json({"rows": labelled.n_rows - labelled.n_unlabelled, "drivers": records(table)})
    else:
        print(format_drivers(table, labelled.label_columns[0]))


def _show_groups(args: argparse.Namespace, model: BaseTextModel, label: Any) -> None:
    text = text_columns(args, model)
    rows, remarks = read_grouped_rows(args.data, text, args.by, **read_options(args))
    note(*remarks)
    shares = model.compare_topics(rows.texts, rows.labels)
    shares = shares.iloc[model.topic_table(1, label=label)["topic"]]
    column, sizes = rows.labels.name, Counter(rows.labels)

    if not args.json:
        print(format_groups(shares, sizes, column))
        return
    topics = [
        {"topic": topic, "name": name, "shares": row.to_dict()}
        for (topic, name), row in shares.iterrows()
    ]
    print_json({"by": column, "rows": {name: sizes[name] for name in shares}, "topics": topics})

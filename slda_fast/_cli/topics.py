"""`slda-fast topics`."""

from __future__ import annotations

import argparse
import json
from collections import Counter
from typing import TYPE_CHECKING, Any

from slda_fast._cli import topic_tables
from slda_fast._cli.data import (
    chosen_class,
    load_text_model,
    read_labelled,
    read_options,
    text_columns,
)
from slda_fast._cli.output import note, print_json
from slda_fast._data.groups import read_groups
from slda_fast._data.remarks import counted
from slda_fast._text import AnyTextModel

if TYPE_CHECKING:
    import pandas as pd


def run(args: argparse.Namespace) -> None:
    if args.by is not None and args.data is None:
        raise ValueError("--by needs DATA, the file that has that column.")
    model = load_text_model(args.model)
    label = chosen_class(model, args.class_name)
    if args.rename:
        model.rename_topics(dict(args.rename)).save(args.model)
        note(f"Saved {counted(len(args.rename), 'name')} in {args.model}.")

    if args.data is None:
        _show_topics(args, model, label)
    elif args.by is None:
        _show_drivers(args, model, label)
    else:
        _show_groups(args, model, label)


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """The rows as JSON's values, with null for NaN."""
    return json.loads(table.to_json(orient="records", double_precision=15))


def _show_topics(args: argparse.Namespace, model: AnyTextModel, label: Any) -> None:
    table = model.topic_table(args.words, ranking=args.ranking, label=label)
    if args.json:
        print_json({"topics": _records(table)})
        return
    print(topic_tables.format_topics(table))
    note("For effects with intervals, and quotes, add DATA: rows not used in training.")


def _show_drivers(args: argparse.Namespace, model: AnyTextModel, label: Any) -> None:
    labelled = read_labelled(args, model)
    rows = labelled.rows
    table = model.summary(
        rows.texts, rows.labels, n_words=args.words, ranking=args.ranking, n_quotes=args.quotes
    )
    if label is not None:
        table = table[table["label"] == label]
    if args.json:
        print_json({"rows": labelled.n_rows - labelled.n_unlabelled, "drivers": _records(table)})
    else:
        print(topic_tables.format_drivers(table, labelled.label_columns[0]))


def _show_groups(args: argparse.Namespace, model: AnyTextModel, label: Any) -> None:
    text = text_columns(args, model)
    rows, remarks = read_groups(args.data, text, args.by, **read_options(args))
    note(*remarks)
    shares = model.compare_topics(rows.texts, rows.labels)
    shares = shares.iloc[model.topic_table(1, label=label)["topic"]]
    column, sizes = rows.labels.name, Counter(rows.labels)

    if not args.json:
        print(topic_tables.format_groups(shares, sizes, column))
        return
    topics = [
        {"topic": topic, "name": name, "shares": row.to_dict()}
        for (topic, name), row in shares.iterrows()
    ]
    print_json({"by": column, "rows": {name: sizes[name] for name in shares}, "topics": topics})

"""`slda-fast topics`."""

from __future__ import annotations

import argparse
import json
import re
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

from slda_fast._cli import arguments, topic_tables
from slda_fast._cli.data import (
    DATA_HELP,
    add_data_options,
    has_text,
    load_text_model,
    open_data,
    read_rows,
)
from slda_fast._cli.model_options import add_model_command, chosen_class
from slda_fast._cli.output import add_json_option, counted, note, print_json
from slda_fast._data.readers.labels import class_names
from slda_fast._interpret.drivers import NO_GROUP
from slda_fast._limits import MAX_WORDS
from slda_fast._text import TextModel
from slda_fast._text.inputs import as_strings

if TYPE_CHECKING:
    import pandas as pd

MAX_GROUPS = 200


def add_parser(subparsers: Any) -> None:
    summary = "list a model's topics and, given labelled rows, how much each drives the label"
    parser = add_model_command(subparsers, "topics", summary, run)
    add = parser.add_argument
    data = add(
        "data", metavar="[DATA]", type=Path, help=f"rows not used in training, in {DATA_HELP}"
    )
    # With nargs="?", argparse before Python 3.12 would refuse a DATA that follows an option.
    data.required = False
    add("--class", dest="class_name", metavar="NAME", help="rank every topic for this class")
    add("--by", metavar="COLUMN", help="compare the topics' shares across this column's groups")
    add(
        "--words",
        metavar="N",
        type=arguments.whole_number(1, MAX_WORDS),
        default=10,
        help="words to list for each topic (default: %(default)s)",
    )
    add(
        "--ranking",
        choices=["distinctive", "probability"],
        default="distinctive",
        help="how to choose the words (default: %(default)s)",
    )
    add(
        "--quotes",
        metavar="N",
        type=arguments.whole_number(0, 100),
        default=2,
        help="typical quotes for each topic (default: %(default)s)",
    )
    add(
        "--rename",
        metavar="TOPIC=NAME",
        type=_renaming,
        action="append",
        help="name a topic and save MODEL; an empty NAME restores the automatic one (repeatable)",
    )
    add_json_option(parser)
    add_data_options(parser)


def _renaming(text: str) -> tuple[int, str]:
    topic, equals, name = text.partition("=")
    if not (equals and topic.strip().isdecimal()):
        raise argparse.ArgumentTypeError(
            f'expected a number and a name, as in "3=Late delivery", not {text!r}'
        )
    return int(topic), name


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


def _show_topics(args: argparse.Namespace, model: TextModel, label: Any) -> None:
    table = model._topics().weights_table(args.words, args.ranking, label)
    if args.json:
        print_json({"topics": _records(table)})
        return
    print(topic_tables.format_topics(table))
    note("For effects with intervals, and quotes, add DATA: rows not used in training.")


def _show_drivers(args: argparse.Namespace, model: TextModel, label: Any) -> None:
    rows = read_rows(args, model)
    table = model.summary(
        rows.texts, rows.labels, n_words=args.words, ranking=args.ranking, n_quotes=args.quotes
    )
    if label is not None:
        table = table[table["label"] == label]
    if args.json:
        print_json({"rows": int(rows.is_labelled.sum()), "drivers": _records(table)})
    else:
        print(topic_tables.format_drivers(table, rows.label_column))


def _show_groups(args: argparse.Namespace, model: TextModel, label: Any) -> None:
    table, text_columns = open_data(args, model, [args.by])
    column = table.column(args.by)
    frame = table.read()
    frame = frame[has_text(frame, text_columns)]
    if frame.empty:
        raise ValueError(f"No row of {table.path} has any text.")
    groups = _groups(frame[column], args.exact_labels)
    shares = model.compare_topics(as_strings(frame, text_columns), groups)
    shares = shares.iloc[model._topics().weights_table(1, label=label)["topic"]]
    sizes = Counter(groups)

    if not args.json:
        print(topic_tables.format_groups(shares, sizes, column))
        return
    topics = [
        {"topic": topic, "name": name, "shares": row.to_dict()}
        for (topic, name), row in shares.iterrows()
    ]
    print_json({"by": column, "rows": {name: sizes[name] for name in shares}, "topics": topics})


def _groups(cells: pd.Series, exact: bool) -> pd.Categorical:
    """Numbers and dates sort by their digits; names, such as months', keep the file's order."""
    import pandas as pd

    names = class_names(cells, exact=exact)
    groups = [names[cell] or NO_GROUP for cell in cells]
    order = list(dict.fromkeys(groups))
    if len(order) > MAX_GROUPS:
        raise ValueError(
            f"{cells.name!r} has {len(order):,} different values, and the limit for --by is "
            f"{MAX_GROUPS}. Use a coarser column, such as months instead of dates."
        )
    if all(name[0].isdecimal() or name == NO_GROUP for name in order):
        order.sort(key=lambda name: [int(digits) for digits in re.findall(r"\d{1,18}", name)])
    return pd.Categorical(groups, categories=order)

"""`slda-fast topics`: its changes to a model, and its tables as text."""

from __future__ import annotations

import argparse
import io
import shutil
import textwrap
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import redirect_stdout
from typing import TYPE_CHECKING, Any

from slda_fast._cli.data import (
    as_theme_model,
    chosen_class,
    load_text_model,
    read_labelled,
    read_options,
    save_model,
    text_columns,
)
from slda_fast._cli.output import format_table, note, print_json, records
from slda_fast._files import check_output
from slda_fast._interpret.words import check_topic
from slda_fast._models.kinds import AnyTextModel, ThemeModel
from slda_fast._report.formats import holds_rates, is_of_mentions, summary_units
from slda_fast._tables.csv_output import STANDARD_OUTPUT, check_csv_output, write_csv
from slda_fast._tables.labelled import read_grouped_rows
from slda_fast._tables.remarks import counted
from slda_fast._targets import NoLabel
from slda_fast._terminal import on_one_line

if TYPE_CHECKING:
    import pandas as pd

_GROUPS_ACROSS = 6
_INDENT = " " * 5
_OPTIONAL_HEADINGS = {"signal_probability": "signal", "stability": "stability"}

Columns = dict[str, Callable[[Any], str]]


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


def _show(args: argparse.Namespace, model: AnyTextModel, label: Any) -> None:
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
        for (topic, name), words in table.groupby(["topic", "name"]):
            print(on_one_line(f"{topic:>3}  {name}"))
            for role, word, forms, n_texts in words.iloc[:, 2:].to_numpy():
                found = f"{counted(n_texts, 'text')}: {', '.join(forms)}".rstrip(": ")
                print(_INDENT + on_one_line(f"{role:9}  {word}  ({found})"))


def _show_diagnostics(args: argparse.Namespace, model: AnyTextModel) -> None:
    rows = read_labelled(args, model).rows
    table = model.diagnostics(rows.texts, rows.labels, n_words=args.words)
    if args.json:
        print_json({"topics": records(table)})
    else:
        print(format_diagnostics(table))


def _show_topics(args: argparse.Namespace, model: AnyTextModel, label: Any) -> None:
    table = model.topic_table(args.words, ranking=args.ranking, label=label)
    if args.json:
        print_json({"topics": records(table)})
        return
    if isinstance(model.target_, NoLabel):
        print(_format_rows(table, {}))
        return
    print(format_topics(table))
    note("For effects with intervals, and quotes, add DATA: rows not used in training.")


def _show_drivers(args: argparse.Namespace, model: AnyTextModel, label: Any) -> None:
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


def _show_groups(args: argparse.Namespace, model: AnyTextModel, label: Any) -> None:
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


def format_topics(table: pd.DataFrame) -> str:
    columns: Columns = {"weight": lambda row: f"{row.weight:+.3g}"}
    if table["label"].notna().any():
        columns = {"class": lambda row: str(row.label)} | columns
    return _format_rows(table, columns)


def format_drivers(table: pd.DataFrame, label_column: str) -> str:
    units, is_rate = summary_units(table), holds_rates(table)
    level = "rate" if is_rate else "mean"
    columns: Columns = {
        level: lambda row: units[row.label].level(row.rate),
        "base": lambda row: units[row.label].level(row.base_rate),
        "effect": lambda row: units[row.label].change(row.effect).replace("−", "-"),
        "95% interval": lambda row: units[row.label].interval(row.low, row.high).replace("−", "-"),
    }
    if is_rate:
        # A topic is listed under the classes that it raises, or else its likeliest one.
        raises = table["shows_effect"] & (table["effect"] > 0)
        listed = table[raises | ~table["topic"].duplicated()]
        sections = list(listed.groupby("label"))
    elif table["label"].notna().any():
        # Under each of several numbers, the topics that move it, or else its leading one.
        listed = table[table["shows_effect"] | ~table["label"].duplicated()]
        sections = list(listed.groupby("label", sort=False))
    else:
        sections = [(label_column, table)]
    unit = "percentage points" if is_rate else "the label's units"
    if is_of_mentions(table):
        key = (
            f"Share: of the rows, those that mention the topic. {level.capitalize()}: in those "
            f"rows. Base: in all rows. Effect: the difference, in {unit}, that a mention makes, "
            "with the other topics held fixed."
        )
    else:
        key = (
            f"{level.capitalize()}: in the rows where the topic is strong. Base: in all rows. "
            f"Effect: the change, in {unit}, when the topic's share rises by one standard "
            "deviation."
        )
    tables = [f"Drivers of {name}\n{_format_rows(rows, columns)}" for name, rows in sections]
    return "\n\n".join([*tables, _wrapped(f"{key} It is an association, not a cause.")])


def format_groups(shares: pd.DataFrame, sizes: Mapping[str, int], column: str) -> str:
    tables, measure = [], "Rows that mention it" if is_of_mentions(shares) else "Share of the text"
    for start in range(0, shares.shape[1], _GROUPS_ACROSS):
        block = shares.iloc[:, start : start + _GROUPS_ACROSS]
        rows = [[f"{_INDENT}(rows)", *(f"{sizes[group]:,}" for group in block)]]
        rows += [
            [_title(topic, name), *(f"{share:.1%}".replace("nan%", "–") for share in row)]
            for (topic, name), row in block.iterrows()
        ]
        tables.append(format_table([f"{measure}, by {column}", *block], rows))
    return "\n\n".join(tables)


def _format_rows(table: pd.DataFrame, columns: Columns) -> str:
    """A line of figures for each row, with its words and quotes below."""
    optional = [name for name in _OPTIONAL_HEADINGS if name in table]
    if "effect" in table:  # one that could not be measured is not known to be absent
        table = table.assign(lacks_effect=table["effect"].notna() & ~table["shows_effect"])
    rows = list(table.itertuples())
    header, *figures = format_table(
        ["topic", "share", *columns, *(_OPTIONAL_HEADINGS[name] for name in optional), ""],
        [
            [
                _title(row.topic, row.name),
                f"{row.share:.1%}",
                *(cell(row) for cell in columns.values()),
                *(f"{getattr(row, name):.2f}" for name in optional),
                "shows no effect" if getattr(row, "lacks_effect", False) else "",
            ]
            for row in rows
        ],
    ).split("\n")
    lines = [header]
    for row, line in zip(rows, figures, strict=True):
        details = [", ".join(row.words), *(f'"{quote}"' for quote in getattr(row, "quotes", ()))]
        lines += [line, *(_wrapped(detail, _INDENT) for detail in details)]
    return "\n".join(lines)


def _title(topic: int, name: str) -> str:
    return f"{topic:>3}  {name}"


def _wrapped(text: str, indent: str = "") -> str:
    width = max(40, shutil.get_terminal_size((100, 24)).columns)
    return textwrap.fill(
        text, width, initial_indent=indent, subsequent_indent=indent and indent + " "
    )


def format_diagnostics(table: pd.DataFrame) -> str:
    measures = ["coherence", "exclusivity", "stability"]
    rows = [
        [
            f"{row['topic']:>2} {row['name']}",
            f"{row['share']:.1%}",
            *(f"{row[measure]:.2f}" for measure in measures),
            f"{row['nearest']} ({row['similarity']:.2f})" if len(table) > 1 else "",
            ", ".join(row["reasons"]),
        ]
        for row in table.to_dict("records")
    ]
    return format_table(["Topic", "Share", *map(str.capitalize, measures), "Nearest", "Weak"], rows)

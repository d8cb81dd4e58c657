"""`slda-fast update`."""

import argparse
from typing import Any

from slda_fast._cli.data import (
    as_theme_model,
    load_text_model,
    read_labelled,
    read_texts,
    save_model,
)
from slda_fast._cli.output import format_table, print_json
from slda_fast._files import check_output
from slda_fast._tables.remarks import counted, listed
from slda_fast._targets import NoLabel


def run(args: argparse.Namespace) -> None:
    output = args.output or args.model
    check_output(output, args.data, holds="model")
    model = as_theme_model(load_text_model(args.model), "update")
    has_label = not isinstance(model.target_, NoLabel)
    rows = (read_labelled(args, model) if has_label else read_texts(args, model)).rows
    backup = save_model(model.update(rows.texts, rows.y), output)
    if args.json:
        print_json({"model": str(output), "backup": backup and str(backup), **model.changes_})
    else:
        print(f"Saved {output}, updated with {counted(len(rows.texts), 'row')}.")
        _print_changes(model.changes_)


def _print_changes(changes: dict[str, Any]) -> None:
    new_themes = [f"{topic} ({name})" for topic, name in changes["new_themes"].items()]
    new = {"word": changes["new_words"], "class": changes["new_classes"], "theme": new_themes}
    for noun, items in new.items():
        examples = f": {listed(list(map(str, items)))}" if items else "."
        print(counted(len(items), f"new {noun}") + examples)
    rows = [
        [f"{theme['topic']:>2} {theme['name']}", f"{theme['mentions']:.1%}"]
        for theme in changes["themes"]
    ]
    lines = format_table(["Theme", "Of these rows"], rows).split("\n")
    gains = ["Top words gained", *(listed(theme["gained"]) for theme in changes["themes"])]
    print("", *(f"{a}  {b}".rstrip() for a, b in zip(lines, gains, strict=True)), sep="\n")

"""The files that the commands share: MODEL and DATA in, and a model or its report out."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from slda_fast._cli.output import note
from slda_fast._files import backed_up
from slda_fast._load import load
from slda_fast._tables.columns import class_names
from slda_fast._tables.labelled import LabelledTable
from slda_fast._tables.readers.source import ReadOptions
from slda_fast._tables.rows import TableRows
from slda_fast._targets import NoLabel

if TYPE_CHECKING:  # `predict` and `code` do without scikit-learn
    from slda_fast._models.base import BaseTextModel
    from slda_fast._models.theme_model import ThemeModel


def load_text_model(path: Path, opener: Callable[[Path], Any] = load) -> BaseTextModel:
    model = opener(path)
    if not hasattr(model, "vectorizer_") and not hasattr(model, "mentions"):
        raise ValueError(
            f"{path} holds a {type(model).__name__}, which takes word counts and has no "
            "vocabulary. Use it from Python, or make a model of text with `slda-fast fit`."
        )
    return model


def as_theme_model(model: BaseTextModel, asked: str) -> ThemeModel:
    if not hasattr(model, "mentions"):
        raise ValueError(f"{asked} needs a model that was fitted with --method themes.")
    return cast("ThemeModel", model)


def chosen_class(model: BaseTextModel, name: str | None) -> Any:
    """The model's class that `--class` names, spelled as loosely as a label in a file may be."""
    if name is None:
        return None
    label = class_names([name], _class_list(model))[name]
    model.target_.position(label)
    return label


def _class_list(model: BaseTextModel) -> list[Any]:
    return [] if model.target_.names is None else model.target_.names.tolist()


def read_options(args: argparse.Namespace) -> dict[str, Any]:
    """The options for reading DATA, as the keywords of `read_table`."""
    names = [field.name for field in fields(ReadOptions) if field.name in args]
    return {name: getattr(args, name) for name in names} | {"missing": missing_values(args)}


def missing_values(args: argparse.Namespace) -> list[str] | None:
    """`--missing` as Python has it, where an empty list says that every value is real."""
    given = getattr(args, "missing", None)
    if given and "none" in given and given != ["none"]:
        raise ValueError("--missing takes none, or some values, not both. For a label, write None.")
    return [] if given == ["none"] else given


def text_columns(args: argparse.Namespace, model: BaseTextModel) -> list[str]:
    return _column_option(args, "text", getattr(model, "text_columns_", None))


def read_training_table(args: argparse.Namespace, **sampling: Any) -> LabelledTable:
    """Read DATA's texts and labels for a new model, and say what was found."""
    options = read_options(args) | sampling
    table = LabelledTable(args.data, args.text, args.label, task=args.task, **options)
    note(*table.remarks)
    if table.label_columns:
        note(table.describe_task())  # it may refuse the labels, and the remarks may say why
    return table


def read_labelled(args: argparse.Namespace, model: BaseTextModel, **sampling: Any) -> LabelledTable:
    """Read DATA's texts and labels as `model` knows them, and say what was found."""
    options = read_options(args) | sampling
    if isinstance(target := model.target_, NoLabel):
        raise ValueError(
            "This model was fitted with no label, so it has none to score or explain. `code` and "
            "`analyze --model` apply it to a file."
        )
    columns = list(map(str, _class_list(model))) if target.form == "frame" else None
    label = _column_option(args, "label", getattr(model, "label_column_", columns))
    options["label_separator"] = args.label_separator or getattr(model, "label_separator_", None)
    if options["missing"] is not None:
        model.missing = options["missing"]
    options["missing"], options["answers"] = model.missing, getattr(model, "label_scale_", ())
    table = LabelledTable(args.data, text_columns(args, model), label, like=target, **options)
    note(*table.remarks)
    return table


def read_texts(args: argparse.Namespace, model: BaseTextModel, **options: Any) -> LabelledTable:
    """Read DATA's texts as `model` knows them, with no label or with one that it does not know."""
    options |= read_options(args)
    table = LabelledTable(args.data, text_columns(args, model), args.label, **options)
    note(*table.remarks)
    return table


def _column_option(args: argparse.Namespace, option: str, remembered: Any) -> Any:
    given = getattr(args, option)
    if given is None and remembered is None:
        raise ValueError(f"The model was fitted without column names. Give one with --{option}.")
    return remembered if given is None else given


def save_model(model: BaseTextModel, path: Path) -> Path | None:
    """Save the model, and return the backup of the file that it replaced, if there was one."""
    with backed_up(path) as backup:
        model.save(path)
    if backup:
        note(f"The earlier {path.name} is kept as {backup}.")
    return backup


def save_report(
    model: BaseTextModel, rows: TableRows, path: Path, args: argparse.Namespace, **options: Any
) -> None:
    options |= {"unmasked": args.unmasked, "with_texts": args.with_texts}
    model.save_report(path, rows.texts, rows.labels, **options)
    note(f"Wrote {path}.")

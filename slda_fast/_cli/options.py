"""Options that several commands share, and argument types whose errors say what was expected."""

import argparse
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from slda_fast._limits import MAX_COUNT, MAX_NGRAM, MAX_PRIOR, MAX_TOPICS, MAX_WORDS, MIN_PRIOR

_DATA_HELP = (
    "a CSV, TSV, JSON, Parquet, Excel, SPSS or Stata file, a folder or a quoted pattern of them, "
    "or - for standard input"
)


def _checked(kind: type, is_valid: Callable[[Any], bool], expected: str) -> Callable[[str], Any]:
    def convert(text: str) -> Any:
        with suppress(ValueError):
            if is_valid(value := kind(text)):
                return value
        raise argparse.ArgumentTypeError(f"expected {expected}, not {text!r}")

    return convert


def whole_number(least: int, most: int) -> Callable[[str], int]:
    return _checked(int, lambda n: least <= n <= most, f"a whole number from {least} to {most:,}")


n_topics = whole_number(1, MAX_TOPICS)
seed = whole_number(0, 2**32 - 1)
share = _checked(float, lambda x: 0 <= x < 1, "a share from 0 to below 1, such as 0.2")
prior = _checked(float, lambda x: MIN_PRIOR <= x <= MAX_PRIOR, f"{MIN_PRIOR:g} to {MAX_PRIOR:g}")


def renaming(text: str) -> tuple[int, str]:
    topic, equals, name = text.partition("=")
    if not (equals and topic.strip().isdecimal()):
        raise argparse.ArgumentTypeError(
            f'expected a number and a name, as in "3=Late delivery", not {text!r}'
        )
    return int(topic), name


def column_and_value(example: str) -> Callable[[str], tuple[str, str]]:
    def convert(text: str) -> tuple[str, str]:
        column, equals, value = text.partition("=")
        if not (equals and column.strip()):
            raise argparse.ArgumentTypeError(
                f"expected a column and a value, as in {example}, not {text!r}"
            )
        return column.strip(), value.strip()

    return convert


def numbers(each: Callable[[str], int]) -> Callable[[str], list[int]]:
    """For a list such as 3,7."""
    return lambda text: [each(part) for part in text.replace(",", " ").split() or [text]]


def class_weight(text: str) -> str | tuple[str, float]:
    if text.lower() in ("balanced", "none"):
        return text.lower()
    name, _, weight = text.rpartition("=")
    with suppress(ValueError):
        if name and 0 <= float(weight) <= MAX_COUNT:
            return name, float(weight)
    raise argparse.ArgumentTypeError(
        f'expected balanced, or a class and a weight, as in "late=3", not {text!r}'
    )


def folder(text: str) -> Path:
    if Path(text).exists() and not Path(text).is_dir():
        raise argparse.ArgumentTypeError(f"{text} is a file, not a folder")
    return Path(text)


def add_data_argument(parser: argparse.ArgumentParser, rows: str = "") -> argparse.Action:
    """`rows` says which rows DATA should hold."""
    text = f"{rows}, in {_DATA_HELP}" if rows else _DATA_HELP
    return parser.add_argument("data", metavar="DATA", type=Path, help=text)


def add_output_option(
    parser: argparse.ArgumentParser, metavar: str, text: str = "the file to write", **options: Any
) -> None:
    parser.add_argument("-o", "--output", metavar=metavar, type=Path, help=text, **options)


def add_task_option(group: Any) -> None:
    group.add_argument(
        "--task",
        choices=["classify", "regress"],
        help="take the labels as classes or as numbers (default: inferred)",
    )


def add_good_option(group: Any) -> None:
    group.add_argument(
        "--good",
        metavar="high|low|CLASS|none",
        help="the better end of the label, which tells praise from complaints (default: a higher "
        "number, or a plain name such as positive)",
    )


def add_json_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def add_report_options(parser: argparse.ArgumentParser) -> None:
    add_unmasked_option(parser)
    parser.add_argument(
        "--no-texts",
        dest="with_texts",
        action="store_false",
        help="leave the texts and all quotes out of the report and the workbook",
    )


def add_unmasked_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--unmasked",
        action="store_true",
        help="quote e-mail addresses and phone, card and account numbers as they are",
    )


def add_data_options(
    parser: argparse.ArgumentParser,
    *,
    labels: bool = True,
    required: bool = False,
    needs_label: bool = True,
) -> None:
    """Options that say how to read DATA. Unless `required`, columns default to the model's."""
    default = "" if required else " (default: as in training)"
    group = parser.add_argument_group("reading DATA")
    group.add_argument(
        "--text",
        action="append",
        metavar="COL",
        required=required,
        help="the column of text, by name or, with no header, by number; repeat it "
        f"to join several{default}",
    )
    if labels:
        columns = group.add_mutually_exclusive_group(required=required and needs_label)
        columns.add_argument(
            "--label",
            metavar="COL",
            help=f"the column to predict; an empty cell means unlabelled{default}",
        )
        columns.add_argument(
            "--labels",
            dest="label",
            nargs="+",
            metavar="COL",
            help="several columns to predict from the same topics: all numbers, or all 0 and 1",
        )
        group.add_argument(
            "--label-separator",
            metavar="SEP",
            help='what separates the labels of one cell, such as "|"; JSON lists need none',
        )
        group.add_argument(
            "--missing",
            action="append",
            metavar="VALUE|none",
            help='a label that means no answer, such as 99 or "No opinion" (repeatable); none says '
            f"that every value is real{default}",
        )
        group.add_argument(
            "--decimal",
            choices=["point", "comma"],
            help="the decimal mark, for numbers such as 1,000 that can be read two ways",
        )
        group.add_argument(
            "--exact-labels",
            action="store_true",
            help='keep spellings such as "Good" and "good" as different classes',
        )
    group.add_argument(
        "--encoding",
        default="utf-8",
        help="a text file's encoding, such as cp1252 (default: utf-8)",
    )
    group.add_argument("--sheet", help="the Excel sheet (default: the one that has the columns)")
    group.add_argument(
        "--no-header",
        dest="header",
        action="store_false",
        help="every row is data, and the columns go by number, from 1",
    )
    group.add_argument(
        "--skip-rows",
        metavar="N",
        type=whole_number(0, 10_000),
        default=0,
        help="leave out the N rows right under the header",
    )
    group.add_argument(
        "--quoting",
        choices=["standard", "none"],
        help="whether double quotes enclose cells, or are just text",
    )
    group.add_argument(
        "--format",
        choices=["csv", "json", "parquet", "excel", "spss", "stata", "fasttext"],
        help="the format, if the file's name does not give it; csv covers any separator",
    )


def add_seed_and_jobs(group: Any) -> None:
    add = group.add_argument
    add("--seed", metavar="N", type=seed, default=0, help="the random seed (default: 0)")
    add("--jobs", metavar="N", type=whole_number(1, 1024), help="threads (default: all)")


def add_training_options(parser: argparse.ArgumentParser, holdout_help: str) -> None:
    add_task_option(parser)
    add = parser.add_argument
    add(
        "--class-weight",
        metavar="balanced|CLASS=WEIGHT",
        type=class_weight,
        action="append",
        help="count each class equally, or give a class's rows this weight (repeatable)",
    )
    add(
        "--holdout",
        metavar="SHARE",
        type=share,
        default=0.2,
        help=f"{holdout_help} (default: 0.2)",
    )
    add_seed_and_jobs(parser)
    add("--quiet", action="store_true", help="show no progress bar")


def add_word_options(parser: argparse.ArgumentParser) -> None:
    """An option that is not given is None, and the model's own default applies."""
    add = parser.add_argument_group("words").add_argument
    add(
        "--language",
        metavar="auto|CODE",
        help="the language, such as de or german, or several, such as en,es (default: auto)",
    )
    add(
        "--stop-words",
        metavar="auto|english|none|FILE",
        help="words to leave out; a file lists one on each line (default: auto, the language's)",
    )
    add(
        "--extra-stop-words",
        metavar="WORD,WORD|FILE",
        action="append",
        default=[],
        help="words or phrases to leave out besides (repeatable)",
    )
    add(
        "--word-vectors",
        metavar="NAME|FILE",
        help="pretrained vectors for the themes method's wording, which help when labels are few: "
        "a model to download, such as all-MiniLM-L6-v2, or a word2vec text file",
    )
    add(
        "--codebook",
        metavar="FILE",
        help="your own themes: a table with `name` and `words`, such as `topics --codebook` writes",
    )
    add(
        "--seed-words",
        metavar="FILE",
        help='themes that you know of, with a line such as "Luggage: bag, lost bag" for each',
    )
    add(
        "--ngrams",
        metavar="N",
        type=whole_number(1, MAX_NGRAM),
        help="also count phrases of up to N words (default: 1)",
    )
    add(
        "--max-words",
        metavar="N",
        type=whole_number(1, MAX_WORDS),
        help="the vocabulary's largest size (default: 5000 for themes, and otherwise 30000)",
    )
    add(
        "--min-df",
        metavar="N",
        type=whole_number(1, 1_000_000),
        help="the fewest texts that a word must occur in; with 1 the model holds words that one "
        "text alone had (default: 2, or 3 for the themes of 1000 texts or more)",
    )

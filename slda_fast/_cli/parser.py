"""Every command's arguments. Nothing slow is imported, so help and mistakes answer at once.

Each command sets `run` to "module.function", which `main` imports from this package. By default
it is the function `run` of the module that has the command's name.
"""

import argparse
from pathlib import Path
from typing import Any

from slda_fast._cli.options import (
    add_data_argument,
    add_data_options,
    add_good_option,
    add_json_option,
    add_output_option,
    add_report_options,
    add_seed_and_jobs,
    add_task_option,
    add_training_options,
    add_unmasked_option,
    add_word_options,
    column_and_value,
    folder,
    n_topics,
    numbers,
    prior,
    renaming,
    seed,
    whole_number,
)
from slda_fast._limits import MAX_TOPICS, MAX_WORDS, SAMPLE_ROWS
from slda_fast._version import __version__

METHODS = ["themes", "unfolded", "slda", "nuf", "ncf"]
METHOD_GUIDE = """\
which --method to fit with:
  themes    The default, for reviews, tickets and survey answers. It finds the
            subjects that people write about, and predicts from them and from
            the wording, about as well as the best linear models.
  unfolded  A topic model whose topics alone make the prediction, about as
            well as a linear SVM on the same words.
  slda      Classic supervised LDA. Pick it when you need the textbook model,
            or topics that describe the whole corpus more than the label.
  nuf       Like slda, and it gives each topic a probability of being signal:
            near 1 if held-back rows show that it goes with the label, and
            near 0 if they do not. Pick it to sort topics, given a few
            thousand labels.
  ncf       Like nuf, but it also leans toward calling large topics noise,
            whatever the label. Pick it to compare with published results.
ncf and nuf need classes; the others also predict numbers."""
MAX_SEEDS = 100
_RUNS = {name: f"apply.run_{name}" for name in ("evaluate", "report")}
_RUNS |= {name: f"class_slda.run_{name}" for name in ("est", "inf")}


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="slda-fast",
        description="Supervised topic models: topics that predict a label, and show why.",
        epilog="to learn what drives a label:\n"
        "  slda-fast analyze reviews.csv --text review --label stars -o report.html\n"
        "to predict it:\n"
        "  slda-fast fit reviews.csv --text review --label stars -o m.slda\n\n" + METHOD_GUIDE,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"slda-fast {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for add_command in (
        _fit,
        _analyze,
        _code,
        _predict,
        _evaluate,
        _topics,
        _explain,
        _report,
        _choose,
        _update,
        _class_slda,
        _demo,
    ):
        add_command(commands)
    return parser


def _command(commands: Any, name: str, summary: str, **options: Any) -> argparse.ArgumentParser:
    options.setdefault("description", f"{summary[0].upper()}{summary[1:]}.")
    parser = commands.add_parser(name, help=summary, **options)
    parser.set_defaults(run=_RUNS.get(name, f"{name}.run"))
    return parser


def _model_command(
    commands: Any, name: str, summary: str, **options: Any
) -> argparse.ArgumentParser:
    parser = _command(commands, name, summary, **options)
    parser.add_argument("model", metavar="MODEL", type=Path, help="a file written by fit")
    return parser


def _fit(commands: Any) -> None:
    parser = _command(
        commands,
        "fit",
        "learn topics that predict a label, and save the model",
        description="Learn topics that predict a label, score them on held-out rows, and save\n"
        "the model that was scored.",
        epilog=METHOD_GUIDE,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add_data_argument(parser)
    add_output_option(parser, "MODEL", required=True)
    add = parser.add_argument
    add("--method", choices=METHODS, default="themes", help="see below (default: themes)")
    add(
        "--topics",
        metavar="K",
        type=n_topics,
        help="the number of topics (default: from the corpus for themes; otherwise from the "
        "number of classes, at least 20)",
    )
    add_training_options(parser, "the share of labelled rows kept out for scoring; 0 trains on all")
    add_good_option(parser)
    add("--save-holdout", metavar="OUT.csv", type=Path, help="write the held-out rows to a file")
    add_report_options(parser)
    add_json_option(parser)
    add_data_options(parser, required=True, needs_label=False)
    add_word_options(parser)

    add = parser.add_argument_group("large files").add_argument
    add(
        "--stream",
        action="store_true",
        help="keep the word counts in temporary files and not in memory; --holdout is then a "
        f"share of at most {SAMPLE_ROWS:,} rows",
    )
    add(
        "--scheduler",
        metavar="ADDRESS",
        help="as --stream, but on this Dask cluster, whose workers share out DATA's files",
    )
    add(
        "--checkpoint",
        metavar="FILE",
        type=Path,
        help="keep progress in this file; after a kill, the same command resumes from it",
    )

    add = parser.add_argument_group("interpreting").add_argument
    add("--report", metavar="OUT.html", type=Path, help="write a report on the held-out rows")
    add(
        "--stability",
        metavar="N",
        type=whole_number(1, MAX_SEEDS),
        help="refit with N other seeds, and record how well each topic recurs",
    )


def _analyze(commands: Any) -> None:
    summary = "find what people write about and what drives a label, by group and over time"
    parser = _command(commands, "analyze", summary)
    parser.set_defaults(method="themes", quiet=True)
    add_data_argument(parser)
    add_output_option(parser, "REPORT.html", "the report to write", required=True)
    add = parser.add_argument
    add("--title", help="the report's heading")
    add("--tables", metavar="OUT.xlsx", type=Path, help="write every table, and each row's themes")
    add("--save-model", metavar="MODEL", type=Path, help="write the model, fitted to all the rows")
    add("--sample", metavar="OUT.csv", type=Path, help="write random rows for a person to code")
    add(
        "--sample-rows",
        metavar="N",
        type=whole_number(1, SAMPLE_ROWS),
        default=200,
        help="how many (default: %(default)s)",
    )
    add(
        "--coded",
        metavar="COL|FILE",
        help="people's codes for some rows, which teach the themes and measure them: a column, a "
        "--sample that is filled in, or the report's coded.csv",
    )
    add(
        "--stream",
        action="store_true",
        help=f"hold only {SAMPLE_ROWS:,} of the texts in memory; the model is fitted to those, and "
        "every row counts in the tables",
    )
    add_report_options(parser)
    add_json_option(parser)
    add_data_options(parser)

    group = parser.add_argument_group("comparing")
    add = group.add_argument
    add(
        "--control",
        metavar="COL",
        nargs="+",
        action="extend",
        default=[],
        help="columns of numbers or categories to hold fixed",
    )
    add(
        "--by",
        metavar="COL",
        action="append",
        default=[],
        help="compare this column's groups (repeatable)",
    )
    add(
        "--where",
        metavar="COL=VALUE",
        type=column_and_value("region=North"),
        action="append",
        default=[],
        help="keep only these rows; repeat it for more values or more columns",
    )
    add(
        "--metric",
        choices=["mean", "nps"],
        default="mean",
        help="nps takes a label from 0 to 10, and gives promoters less detractors (default: mean)",
    )
    add(
        "--stance-of",
        metavar="COL=praise|complaint",
        type=column_and_value("cons=complaint"),
        action="append",
        default=[],
        help="a column of text whose stance is known (repeatable)",
    )
    add("--time", metavar="COL", help="a column of dates or versions, for trends and changes")
    add(
        "--change-at",
        metavar="DATE|VERSION",
        help="compare the rows from then on with those before (default: the clearest shift)",
    )
    add(
        "--period",
        choices=["auto", "hour", "day", "week", "month", "quarter", "year"],
        default="auto",
        help="the trends' period (default: from the dates)",
    )
    order = group.add_mutually_exclusive_group()
    order.add_argument(
        "--date-format", metavar="FORMAT", help="the dates' layout, such as %%d.%%m.%%y"
    )
    for flag, month in ("--day-first", "April"), ("--month-first", "March"):
        order.add_argument(
            flag,
            dest="day_first",
            action="store_const",
            const=flag == "--day-first",
            help=f"03/04/2024 is in {month}",
        )
    add("--cluster", metavar="COL", help="rows that share a value, such as a customer, go together")
    add("--weight", metavar="COL", help="a column of survey weights")

    group = parser.add_argument_group("the model")
    add = group.add_argument
    add(
        "--model",
        metavar="MODEL",
        type=Path,
        help="use these fitted themes as they are; without it, --text is required",
    )
    add("--no-label", action="store_true", help="DATA lacks the label that --model was fitted to")
    add(
        "--topics",
        metavar="K",
        type=n_topics,
        help="the number of themes (default: auto)",
    )
    add_task_option(group)
    add_good_option(group)
    add_seed_and_jobs(group)
    add_word_options(parser)


def _code(commands: Any) -> None:
    parser = _model_command(
        commands,
        "code",
        "list every mention of a theme in a table, with its stance",
        description="Write a CSV file with a line for each clause and theme that it mentions: row "
        "(from 0), topic, name, stance, strength, start, end, file_row and clause.",
    )
    add_data_argument(parser)
    add_output_option(
        parser, "OUT.csv", "the file to write (default: standard output)", default="-"
    )
    add_data_options(parser, labels=False)


def _predict(commands: Any) -> None:
    parser = _model_command(
        commands,
        "predict",
        "add predictions to a table",
        description="Copy DATA's rows and columns to a CSV file, and add: prediction, each "
        "class's probability, top_topic, and known_words (how many of the row's words the model "
        "knows; with none, the prediction says nothing about the row).",
    )
    add_data_argument(parser)
    add_output_option(
        parser, "OUT.csv", "the file to write (default: standard output)", default="-"
    )
    add = parser.add_argument
    add("--topic-proportions", action="store_true", help="add a column for each topic's share")
    add_json_option(parser)
    add_data_options(parser, labels=False)


def _evaluate(commands: Any) -> None:
    parser = _model_command(commands, "evaluate", "score a model on labelled rows")
    add_data_argument(parser)
    add_json_option(parser)
    add_data_options(parser)


def _topics(commands: Any) -> None:
    summary = "list a model's topics and, given labelled rows, how much each drives the label"
    parser = _model_command(commands, "topics", summary)
    data = add_data_argument(parser, "rows not used in training")
    # With nargs="?", argparse before Python 3.12 would refuse a DATA that follows an option.
    data.required, data.metavar = False, "[DATA]"
    add = parser.add_argument
    add("--class", dest="class_name", metavar="NAME", help="rank every topic for this class")
    add("--by", metavar="COLUMN", help="compare the topics' shares across this column's groups")
    add(
        "--words",
        metavar="N",
        type=whole_number(1, MAX_WORDS),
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
        type=whole_number(0, 100),
        default=2,
        help="typical quotes for each topic (default: %(default)s)",
    )
    add(
        "--rename",
        metavar="TOPIC=NAME",
        type=renaming,
        action="append",
        help="name a topic and save; an empty NAME restores the automatic one (repeatable)",
    )
    for flag, metavar, verb in (
        ("--merge", "TOPIC,TOPIC", "join these themes"),
        ("--drop", "TOPIC", "remove this theme"),
    ):
        add(
            flag,
            metavar=metavar,
            type=numbers(whole_number(0, MAX_TOPICS)),
            action="append",
            default=[],
            help=f"{verb} and save; numbers are those before this command (repeatable)",
        )
    add_output_option(
        parser, "NEW", "where to save the changed model (default: MODEL, with a backup)"
    )
    add("--codebook", metavar="OUT.csv", type=Path, help="write the themes as a table to edit")
    add(
        "--forms",
        action="store_true",
        help="list the forms that your own words took in, and more words to add",
    )
    add(
        "--diagnostics",
        action="store_true",
        help="list each topic's coherence, exclusivity and stability on DATA, such as the "
        "training file",
    )
    add_unmasked_option(parser)
    add_json_option(parser)
    add_data_options(parser)


def _explain(commands: Any) -> None:
    parser = _model_command(commands, "explain", "show why a text gets its prediction")
    parser.add_argument("text", metavar="TEXT", help="the text itself, or - for standard input")
    parser.add_argument(
        "--class",
        dest="class_name",
        metavar="NAME",
        help="explain this class's decision value (default: the predicted class's)",
    )
    add_json_option(parser)


def _report(commands: Any) -> None:
    summary = "write one offline report of drivers, quality, topics and mistakes"
    parser = _model_command(commands, "report", summary)
    add_data_argument(parser, "rows not used in training")
    add_output_option(parser, "OUT.html", required=True)
    parser.add_argument("--title", help="the report's heading")
    add_report_options(parser)
    add_data_options(parser)


def _choose(commands: Any) -> None:
    parser = _command(commands, "choose", "compare numbers of topics, and recommend one")
    parser.set_defaults(topics=None)
    add_data_argument(parser)
    add = parser.add_argument
    add(
        "--topics",
        dest="candidates",
        metavar="K,K",
        type=numbers(n_topics),
        nargs="+",
        action="extend",
        default=[],
        help="the numbers to compare (default: 5,10,15,20,30,40,60)",
    )
    add("--plot", metavar="OUT.png", type=Path, help="draw the measures, as PNG, SVG or PDF")
    add("--method", choices=METHODS, default="themes", help="as for fit (default: themes)")
    add_training_options(parser, "the share of labelled rows on which to compare them")
    add_json_option(parser)
    add_data_options(parser, required=True)
    add_word_options(parser)


def _update(commands: Any) -> None:
    summary = "teach a model of themes later rows, with their new words, classes and subjects"
    parser = _model_command(commands, "update", summary)
    add_data_argument(parser, "only the new rows")
    add_output_option(parser, "NEW", "the file to write (default: MODEL, with a backup)")
    add_json_option(parser)
    add_data_options(parser)


def _class_slda(commands: Any) -> None:
    est = _command(commands, "est", "fit a model to LDA-C files, as class-slda's est does")
    inf = _command(commands, "inf", "classify LDA-C files, as class-slda's inf does")
    for parser in (est, inf):
        add = parser.add_argument
        add("data", metavar="DATA", type=Path, help="a line per document: M id:count id:count ...")
        add("labels", metavar="LABELS", type=Path, help="a class, from 0, for each document")
        add("settings", metavar="SETTINGS", type=Path, help="class-slda's settings file")

    add = est.add_argument
    add("alpha", metavar="ALPHA", type=prior, help="each topic's prior")
    add("topics", metavar="K", type=n_topics, help="the number of topics")
    add("start", metavar="random|seeded|MODEL", help="how to start, or what to continue")
    add("--seed", metavar="N", type=seed, default=0, help="default: 0")

    inf.add_argument(
        "model", metavar="MODEL", type=Path, help="a binary model, such as final.model"
    )

    for parser in (est, inf):
        add = parser.add_argument
        add("folder", metavar="OUTDIR", type=folder, help="the folder to write to")
        add_json_option(parser)


def _demo(commands: Any) -> None:
    summary = "fit SciPy's docstrings, offline and in seconds, and show their themes"
    parser = _command(commands, "demo", summary)
    parser.add_argument("--report", metavar="OUT.html", type=Path, help="write the themes' report")

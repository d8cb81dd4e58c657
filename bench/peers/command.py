"""Fit our estimators and their peers on one corpus, and compare their speed, scores and topics.

Each system runs in its own process, on one thread. Imports and data conversion are not timed.
A call that takes under two seconds is made five times (once with --quick), and its median taken.
Peak memory is the whole process's, with the interpreter and the corpus.
"""

import argparse
import json
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from bench.corpora import NEWSGROUPS, Corpus, load_corpus, synthetic_corpus
from bench.peers import table
from bench.peers.environment import describe_environment
from bench.peers.process import run_system
from bench.systems import SYSTEMS, System
from slda_fast._files import replacing

QUICK_TOPICS = 6


def main(argv: Sequence[str] | None = None) -> int:
    """Return 1 if one of our estimators failed or timed out. A peer's fault is only reported."""
    parser = _parser()
    arguments = parser.parse_args(argv)
    try:
        corpora = _checked_corpora(arguments)
    except (OSError, ValueError) as error:
        parser.error(str(error))

    record: dict[str, Any] = {"environment": describe_environment(), "runs": []}
    print(table.environment_line(record["environment"]))
    for corpus in corpora:
        _run(corpus, arguments, record)
    if arguments.plot:
        from bench.peers.plot import draw

        draw(record["runs"][0]).savefig(arguments.plot)
    results = [result for run in record["runs"] for result in run["results"].values()]
    return int(any(result["ours"] and result["status"] != "ok" for result in results))


def _run(corpus: Corpus, arguments: argparse.Namespace, record: dict[str, Any]) -> None:
    n_topics = arguments.topics or (QUICK_TOPICS if arguments.quick else _default_topics(corpus))
    results: dict[str, Any] = {}
    run = {
        "corpus": corpus.name,
        "n_topics": n_topics,
        "score_name": corpus.score_name,
        "time_limit": arguments.time_limit,
        "results": results,
    }
    record["runs"].append(run)
    print(f"\n{table.header(corpus, n_topics)}", flush=True)
    for system in _systems(corpus, arguments.systems):
        results[system.name] = run_system(
            system, corpus, n_topics, time_limit=arguments.time_limit, quick=arguments.quick
        )
        run["comparisons"] = table.comparisons(results)
        print(table.row(results[system.name], results, n_topics), flush=True)
        if arguments.json:
            with replacing(arguments.json) as stream:
                stream.write(f"{json.dumps(record, indent=1, ensure_ascii=False)}\n".encode())
    if run.get("comparisons"):
        print(f"\n{table.comparison_table(run['comparisons'])}")


def _systems(corpus: Corpus, names: list[str] | None) -> list[System]:
    return [
        system
        for system in SYSTEMS
        if (system.real_target if corpus.is_regression else system.classes)
        and (names is None or system.name in names)
    ]


def _default_topics(corpus: Corpus) -> int:
    return 20 if corpus.is_regression else max(20, 3 * len(set(corpus.y_train)))


def _checked_corpora(arguments: argparse.Namespace) -> list[Corpus]:
    """Load the corpora, and refuse now what would otherwise fail after a long run."""
    if arguments.topics is not None and arguments.topics < 1:
        raise ValueError("--topics must be at least 1.")
    if not 0 < arguments.time_limit <= 1e6:
        raise ValueError("--time-limit must be above 0, and at most a million seconds.")
    for path in filter(None, [arguments.json, arguments.plot]):
        if path.is_dir() or not path.parent.is_dir():
            raise ValueError(f"{path} must be a file in a folder that exists.")
    if arguments.plot and arguments.plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise ValueError("--plot must end in .png, .svg or .pdf.")
    if arguments.plot and not find_spec("matplotlib"):
        raise ValueError("--plot needs matplotlib, which the bench extra installs.")
    if arguments.quick:
        return [synthetic_corpus(), synthetic_corpus(regression=True)]
    corpus = load_corpus(arguments.corpus)
    suited = {system.name for system in _systems(corpus, None)}
    if unsuited := sorted(set(arguments.systems or []) - suited):
        target = "a real target" if corpus.is_regression else "classes"
        raise ValueError(f"{corpus.name} has {target}, which {', '.join(unsuited)} cannot fit.")
    return [corpus]


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m bench.peers", description=__doc__)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("corpus", nargs="?", help=f"a corpus folder, or {NEWSGROUPS} to fetch it")
    source.add_argument(
        "--quick", action="store_true", help="check every system on small synthetic corpora"
    )
    parser.add_argument("--topics", type=int, metavar="K", help="default: 3 a class, at least 20")
    parser.add_argument(
        "--systems",
        nargs="+",
        choices=[system.name for system in SYSTEMS],
        metavar="NAME",
        help="default: all that suit the labels, of %(choices)s",
    )
    parser.add_argument(
        "--time-limit",
        type=float,
        default=1200,
        metavar="S",
        help="seconds allowed for each fit, prediction or transform (default: %(default)s)",
    )
    parser.add_argument("--json", type=Path, metavar="FILE", help="rewritten after every system")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="score against fit time")
    return parser

"""The benchmarks import, and take every command that the manual gives."""

import argparse
import pkgutil
import re
import runpy
import shlex
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Literal

import pytest

import bench
from bench import commands
from bench.scale.local import sizes_of
from slda_fast import ThemeModel
from tests import manual
from tests.tickets import TRAINING

PEERS = {"gensim", "tomotopy", "topica"}
MODULES = [module.name for module in pkgutil.walk_packages(bench.__path__, "bench.")]
DOCUMENTED = sorted(
    {
        command.strip()
        for page in manual.PAGES
        for command in re.findall(r"python\s+-m\s+(bench\.[^`\n]+)", manual.read(page))
    }
)
# Values for the placeholders that must be more than a path or a name.
VALUES = {"K": "20", "NAME": "SLDAClassifier", "NAME...": "slda"}


class Parsed(Exception):
    pass


@pytest.mark.parametrize("name", [name for name in MODULES if not name.endswith("__main__")])
def test_a_module_imports(name):
    if (library := name.rpartition(".")[2]) in PEERS:
        pytest.importorskip(library)
    assert import_module(name).__doc__


@pytest.mark.filterwarnings("ignore:.*found in sys.modules:RuntimeWarning")
@pytest.mark.parametrize("command", DOCUMENTED)
def test_a_documented_command_parses(command, monkeypatch):
    parse_args = argparse.ArgumentParser.parse_args

    def parse_and_stop(parser, *arguments):
        parse_args(parser, *arguments)
        raise Parsed

    module, *words = shlex.split(re.sub(r"[][]", "", command))
    monkeypatch.setattr(sys, "argv", [module, *(VALUES.get(word, word) for word in words)])
    monkeypatch.setattr(argparse.ArgumentParser, "parse_args", parse_and_stop)
    with pytest.raises(Parsed):
        runpy.run_module(module, run_name="__main__")


def test_the_manual_gives_every_script_a_command():
    sources = Path(bench.__file__).parent.glob("*.py")
    scripts = {f"bench.{path.stem}" for path in sources if "__main__" in path.read_text("utf-8")}
    assert {line.split()[0] for line in DOCUMENTED} == scripts | {"bench.peers", "bench.scale"}


def test_a_signature_becomes_arguments_and_options(monkeypatch):
    calls = []

    def first_part(
        folder: Path,
        *,
        row_counts: Sequence[int] = (1,),
        topics: int | None = None,
        split: Literal["test", "dev"] = "test",
        quick: bool = False,
    ):
        calls.append((folder, list(row_counts), topics, split, quick))

    def run(options):
        monkeypatch.setattr(sys, "argv", ["bench", "first-part", "texts", *options.split()])
        commands.run("", first_part, lambda: None)

    run("")
    run("--row-counts 2 3 --topics 4 --split dev --quick")
    with pytest.raises(SystemExit):
        run("--split train")
    folder = Path("texts")
    assert calls == [(folder, [1], None, "test", False), (folder, [2, 3], 4, "dev", True)]


def test_the_sizes_that_only_a_model_s_insides_show():
    model = ThemeModel(4, n_jobs=1, random_state=0).fit(TRAINING.text, TRAINING.outcome)
    word = model.vocabulary_[0]
    n_tokens, n_entries, n_features = sizes_of(model, [word, f"{word}, {word}"])
    assert n_tokens == 2
    assert 1 < n_entries < n_features

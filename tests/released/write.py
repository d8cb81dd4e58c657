"""Write a release's folder. It is right only with that release's slda_fast on the path:

python -m tests.released.write        # 0.1.0 is commit 5c9f5b5, and 0.2.0 is aa73b1f
"""

import inspect
import json
import os
import re
import shlex
import shutil
from functools import partial
from operator import attrgetter
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from sklearn.feature_extraction.text import CountVectorizer

import slda_fast
from slda_fast import FactorizedSLDAClassifier, TextModel, UnfoldedSLDAClassifier, plot
from slda_fast._cli import build_parser
from tests.interruption import Interrupted, interrupted_at
from tests.released import program, program_0_2
from tests.released.program import FOLDER
from tests.released.reviews import dated_reviews, odd_texts, reviews

SETTINGS = """var max iter 20
var convergence 1e-3
em max iter 6
em convergence 1e-4
L2 penalty 0.01
alpha fixed
"""


def write_data():
    training, new = reviews(1400, 0, messy=True), reviews(90, 1, messy=False)
    training.to_csv(FOLDER / "reviews.csv.gz", index=False)
    new.to_csv(FOLDER / "new.csv", index=False)
    lines = [
        " ".join([str(row.nnz), *map("{}:{}".format, row.indices, row.data)])
        for row in CountVectorizer(min_df=4).fit_transform(new["title"] + " " + new["review"])
    ]
    (FOLDER / "new.ldac").write_text("\n".join(lines) + "\n")
    (FOLDER / "new.labels").write_text("".join(f"{code}\n" for code in new["team"].factorize()[0]))
    (FOLDER / "settings.txt").write_text(SETTINGS)
    (FOLDER / "stop.txt").write_text("parcel\nrefund\n")


def write_models():
    rows = program.table("reviews.csv.gz")
    texts, folder = rows[["title", "review"]], shlex.quote(str(FOLDER))
    model = TextModel(UnfoldedSLDAClassifier(4), random_state=0)
    model.fit(texts, rows["team"]).save(FOLDER / "team.slda")
    model = TextModel(FactorizedSLDAClassifier(3), stop_words=["It's", "the"], random_state=0)
    model.set_params(ngram_range=(1, 2), min_df=6)
    model.fit(texts, rows["happy"]).save(FOLDER / "phrases.slda")
    fit = f"fit {folder}/reviews.csv.gz --text title --text review --label stars --topics 4 --quiet"
    program.shell(f"{fit} --stability 1 -o {folder}/stars.slda")
    program.shell(f"{fit} --stream --method slda --stop-words none -o {folder}/streamed.slda")
    program.shell(f"est {folder}/new.ldac {folder}/new.labels {folder}/settings.txt 1 3 random out")
    shutil.copy("out/final.model", FOLDER)


def write_checkpoint(name):
    """The unfolded fits stop before they calibrate, and the others in their first iterations."""
    path = FOLDER / "checkpoints" / name
    is_variational = name.startswith(("SLDA", "Fact")) or name.endswith(("slda", "ncf", "nuf"))
    n_saves = 3 if is_variational else 20
    with interrupted_at(n_saves), pytest.raises(Interrupted):
        program.FITS[name](path)
    return program.fit_results(name, shutil.copy(path, "copy"))


def signatures(functions, classes):
    """By dotted name, the parameters that may be positional, and then those that may not."""
    found = {name: attrgetter(name)(slda_fast) for name in functions}
    for kind in classes:
        found[kind] = getattr(slda_fast, kind)
        for name, member in inspect.getmembers(found[kind], inspect.isfunction):
            if not name.startswith("_") and member.__module__.startswith("slda_fast"):
                found[f"{kind}.{name}"] = member
    found.pop("Analysis", None)  # only `analyze` makes one
    return {name: _parameters(function) for name, function in found.items()}


def _parameters(function):
    parameters = inspect.signature(function).parameters.values()
    return {
        "positional": [p.name for p in parameters if p.kind is p.POSITIONAL_OR_KEYWORD],
        "keywords": [p.name for p in parameters if p.kind is p.KEYWORD_ONLY],
        "required": [p.name for p in parameters if p.default is p.empty],
    }


def check_that_every_flag_is_used():
    commands = [
        *program.COMMANDS_ON_SAVED_MODELS, *program.COMMANDS_THAT_FIT, *program.COMMANDS_FOR_PEOPLE
    ]  # fmt: skip
    used = {(words[0], word) for words in map(shlex.split, commands) for word in words}
    for name, parser in build_parser()._subparsers._group_actions[0].choices.items():
        for flag in parser._option_string_actions.keys() - {"-h", "--help"}:
            assert (name, flag) in used, (name, flag)


def in_new_folder(function, *arguments, release=program):
    with TemporaryDirectory() as folder:
        os.chdir(folder)
        release.copy_files()
        return function(*arguments)


def write_json(name, content, folder=FOLDER):
    """An entry on each line, with floats cut to the digits that the tests compare."""
    content = json.loads(json.dumps(content), parse_float=lambda text: float(f"{float(text):.7g}"))
    lines = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in content.items()]
    Path(folder, f"{name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


def write_0_1():
    check_that_every_flag_is_used()
    shutil.rmtree(FOLDER, ignore_errors=True)
    (FOLDER / "checkpoints").mkdir(parents=True)
    write_data()
    in_new_folder(write_models)
    texts = odd_texts()
    models = {name: program.saved_model_results(name, texts) for name in program.MODELS}
    write_json("models", {"texts": texts} | models)
    commands = [*program.COMMANDS_ON_SAVED_MODELS, *program.COMMANDS_THAT_FIT]
    write_json("commands", {one: in_new_folder(program.command_results, one) for one in commands})
    fits = {name: in_new_folder(write_checkpoint, name) for name in program.FITS}
    write_json("fits", fits)
    plots = [
        f"plot.{name}" for name in ("drivers", "topic_words", "convergence", "confusion_matrix")
    ]
    classes = [*program.ESTIMATORS, "TextModel"]
    write_json("signatures", signatures(["load", "read_ldac", *plots], classes))


def write_0_2():
    release, folder = program_0_2, program_0_2.FOLDER
    in_folder = partial(in_new_folder, release=release)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for name, n_rows, seed in ("training", 500, 2), ("new", 240, 3):
        dated_reviews(n_rows, seed).to_csv(folder / f"{name}.csv.gz", index=False)
    for name in release.MODELS:
        in_folder(release.fitted, name).save(folder / f"{name}.slda")
    texts = odd_texts() + release.table("new")["spanish"][:3].tolist()
    models = {name: release.saved_model_results(name, texts) for name in release.MODELS}
    write_json("models", {"texts": texts} | models, folder)
    commands = [*release.COMMANDS_WITH_FIXED_RESULTS, *release.COMMANDS_WITH_FIXED_KEYS]
    results = {one: in_folder(program.command_results, one) for one in commands}
    for one in release.COMMANDS_WITH_FIXED_KEYS:
        results[one] = first_items(results[one])
    write_json("commands", results, folder)
    results = {name: first_items(in_folder(step)) for name, step in release.STEPS.items()}
    write_json("steps", results, folder)
    functions = [name for name in slda_fast.__all__ if name[0].islower()]
    functions += [f"plot.{name}" for name in plot.__all__]
    classes = [name for name in slda_fast.__all__ if name[0].isupper()]
    write_json("signatures", signatures(functions, classes), folder)
    parsers = build_parser()._subparsers._group_actions[0].choices
    flags = {
        name: re.findall(r"(?<![\w-])--?[a-z][\w-]*", parser.format_usage())
        for name, parser in parsers.items()
    }
    write_json("flags", flags, folder)


def first_items(result):
    """Only the form will be compared, and a list's first item shows it."""
    if isinstance(result, dict):
        return {key: first_items(value) for key, value in result.items()}
    return list(map(first_items, result[:1])) if isinstance(result, list) else result


if __name__ == "__main__":
    {"0.1.0": write_0_1, "0.2.0": write_0_2}[slda_fast.__version__]()

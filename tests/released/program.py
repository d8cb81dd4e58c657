"""A user's program, written against the release. It uses public names only.

Each function returns plain data, for `write.py` to record and for the tests to compare. Commands
run in the current folder, which `copy_files` fills.
"""

import contextlib
import io
import json
import runpy
import shlex
import shutil
import sys
from functools import partial
from pathlib import Path
from unittest.mock import patch

import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer

import slda_fast
from slda_fast import TextModel, load, read_ldac

FOLDER = Path(__file__).parent / "0.1.0"
ESTIMATORS = [
    "UnfoldedSLDAClassifier", "UnfoldedSLDARegressor", "SLDAClassifier", "SLDARegressor",
    "FactorizedSLDAClassifier",
]  # fmt: skip
# Each saved text model, and its label's column.
MODELS = {"team": "team", "stars": "stars", "phrases": "happy", "streamed": "stars"}

# What these print or write is fixed by the saved models.
COMMANDS_ON_SAVED_MODELS = [
    "predict team.slda new.csv -o out.csv --topic-proportions --json",
    "predict stars.slda new.xlsx --sheet Reviews --text review --output out.csv",
    "predict phrases.slda utf16.csv --encoding utf-16 -o out.csv",
    "evaluate team.slda new.csv --json",
    "evaluate stars.slda utf16.csv --encoding utf-16 --decimal comma --json",
    "evaluate phrases.slda new.xlsx --sheet Reviews --text review --label happy --exact-labels"
    " --json",
    "topics team.slda --class billing --words 3 --ranking probability --json",
    "topics phrases.slda --rename '1=Late delivery' --json",
    "topics team.slda new.xlsx --sheet Reviews --quotes 1 --class product --exact-labels --json",
    "topics stars.slda utf16.csv --encoding utf-16 --text review --label stars --decimal comma"
    " --json",
    "topics team.slda new.csv --by region --json",
    "explain team.slda 'The <b>refund</b> won’t come: 退款 https://shop.example' --json",
    "explain team.slda 'late parcel' --class product --json",
    "explain stars.slda - --json",
    "inf new.ldac new.labels settings.txt final.model out --json",
]
# These fit anew, so only the form of their results is fixed.
COMMANDS_THAT_FIT = [
    "fit new.csv --text title --text review --label team -o m.slda --topics 3 --seed 1 --jobs 1"
    " --holdout 0.3 --save-holdout out.csv --report out.html --stability 1 --quiet --json",
    "fit utf16.csv --encoding utf-16 --decimal comma --text review --label stars --task regress"
    " --method slda --topics 3 --stop-words none --ngrams 2 --max-words 40 --output m.slda --json",
    "fit new.xlsx --sheet Reviews --text review --label happy --exact-labels --task classify"
    " --method ncf --topics 3 --stop-words stop.txt --holdout 0 -o m.slda --json",
    "fit new.csv --text review --label happy --method nuf --topics 3 --stop-words english --stream"
    " --checkpoint kept --save-holdout out.csv -o m.slda --json",
    "fit new.csv --text review --label stars --method unfolded --topics 3 --stream -o m.slda"
    " --json",
    "est new.ldac new.labels settings.txt 0.5 3 random out --seed 2 --json",
    "est new.ldac new.labels settings.txt 0.5 3 seeded out --json",
    "est new.ldac new.labels settings.txt 0.5 3 final.model out --json",
]
# These write for people, so only a phrase of what they print, or of their page, is fixed.
COMMANDS_FOR_PEOPLE = {
    "--version": "slda-fast",
    "--help": "fit",
    "demo -h": "demo",
    "predict team.slda new.csv": "prediction,probability_billing,probability_delivery",
    "evaluate team.slda new.csv": "billing",
    "topics team.slda --rename '0=Late delivery'": "Late delivery",
    "explain team.slda 'late parcel'": "parcel",
    "inf new.ldac new.labels settings.txt final.model out": "average accuracy: ",
    "report team.slda new.xlsx --sheet Reviews --exact-labels -o out.html --title Autumn": "Autumn",
    "report stars.slda utf16.csv --encoding utf-16 --decimal comma --text review --label stars"
    " --output out.html": "stars",
}


def copy_files():
    """Puts the release's files here, and the new reviews in each form that a command reads."""
    shutil.copytree(FOLDER, ".", dirs_exist_ok=True)
    new = table("new.csv")
    new.to_csv("utf16.csv", index=False, sep=";", decimal=",", encoding="utf-16")
    with pd.ExcelWriter("new.xlsx") as book:
        new.head(3).to_excel(book, sheet_name="Draft", index=False)
        new.to_excel(book, sheet_name="Reviews", index=False)


def table(name):
    return pd.read_csv(FOLDER / name).fillna({"title": "", "review": ""})


def shell(command):
    """What `python -m slda_fast COMMAND` prints."""
    if command.startswith("fit ") and "--method" not in command:
        command += " --method unfolded"  # the upgrade step: it was the release's default
    with (
        patch.object(sys, "argv", ["slda-fast", *shlex.split(command)]),
        patch.object(sys, "stdin", io.StringIO("Great battery, but it isn't co\u00adoperating")),
        contextlib.redirect_stdout(io.TextIOWrapper(io.BytesIO(), "utf-8")) as printed,
    ):
        try:
            runpy.run_module("slda_fast", run_name="__main__")
        except SystemExit as stop:
            assert not stop.code, f"slda-fast {command} exited with {stop.code}"
    printed.seek(0)
    return printed.read()


def command_results(command):
    """A command's JSON, the first rows of its table, and the names in its folder."""
    printed = shell(command)
    results = {"json": json.loads(printed)} if "--json" in command else {}
    if "out.csv" in command:
        results["table"] = records(pd.read_csv("out.csv").head(4))
    if Path("out").is_dir():
        names = [path.name for path in Path("out").iterdir() if not path.name[0].isdigit()]
        results["files"] = dict.fromkeys(sorted(names), True)
    return results


def records(frame):
    return json.loads(frame.to_json(orient="records", double_precision=15))


def outputs(model, documents):
    return getattr(model, "predict_proba", model.predict)(documents).tolist()


def saved_model_results(name, texts):
    model, new = load(FOLDER / f"{name}.slda"), table("new.csv")
    counts = model.vectorizer_.transform(texts)
    assert isinstance(model, TextModel) and isinstance(model.vectorizer_, CountVectorizer)
    assert outputs(model.estimator_, counts) == outputs(model, texts)
    return {
        "vocabulary": model.vocabulary_.tolist(),
        "counts": [
            sorted([model.vocabulary_[word], int(row[word])] for word in row.nonzero()[0])
            for row in counts.toarray()
        ],
        "predictions": model.predict(texts).tolist(),
        "outputs": outputs(model, texts),
        "proportions": model.transform(texts).tolist(),
        "explanations": [explanation.to_dict() for explanation in model.explain(texts)],
        "score": model.score(new[["title", "review"]], new[MODELS[name]]),
        "perplexity": model.perplexity(texts),
        "summary": records(model.summary(new[["title", "review"]], new[MODELS[name]])),
        "text_columns": model.text_columns_,
        "label_column": model.label_column_,
        "holdout_scores": getattr(model, "holdout_scores_", None),
    }


def labels_for(kind, frame):
    return frame["stars" if "Regressor" in kind else "team"]


# Fits that take a checkpoint's path. Each returns its model, and documents to try it on.


def _fit_counts(kind, path):
    counts, labels = read_ldac(FOLDER / "new.ldac"), labels_for(kind, table("new.csv"))
    return getattr(slda_fast, kind)().fit(counts, labels, checkpoint=path), counts[:8]


def _fit_texts(label, n_rows, path, estimator=None, **parameters):
    rows = table("reviews.csv.gz").head(n_rows)
    model = TextModel(estimator and getattr(slda_fast, estimator)(), **parameters)
    return model.fit(rows["review"], rows[label], checkpoint=path), table("new.csv")["review"][:8]


def _fit_command(data, options, path):
    files = shlex.join([str(FOLDER / data), "--checkpoint", str(path)])
    shell(f"fit {files} --text title --text review -o m.slda --quiet {options}")
    return load("m.slda"), table("new.csv")[:8]


# The larger table has enough labels to hold some back for calibration, and enough rows to drop the
# words that occur once. A limit on the words falls among words of equal frequency.
_fit_large, _fit_small = partial(_fit_command, "reviews.csv.gz"), partial(_fit_command, "new.csv")
FITS = {kind: partial(_fit_counts, kind) for kind in ESTIMATORS} | {
    "text-classes": partial(_fit_texts, "team", 1400),
    "text-numbers": partial(_fit_texts, "stars", 600),
    "text-slda": partial(_fit_texts, "happy", 100, estimator="SLDAClassifier"),
    "text-ties": partial(_fit_texts, "team", 300, max_features=70),
    "command-classes": partial(_fit_large, "--label team"),
    "command-numbers": partial(_fit_large, "--label stars --topics 4 --seed 3"),
    "command-ncf": partial(_fit_small, "--label happy --method ncf --topics 4"),
    "stream-classes": partial(_fit_large, "--label team --stream"),
    "stream-ties": partial(_fit_large, "--label stars --stream --topics 4 --max-words 90"),
    "stream-nuf": partial(_fit_small, "--label team --stream --method nuf --topics 4 --ngrams 2"),
}


def fit_results(name, path):
    model, documents = FITS[name](path)
    results = {
        "history": model.objective_history_.tolist(),
        "outputs": outputs(model, documents),
        "proportions": model.transform(documents[:2]).tolist(),
        "prior": model.doc_topic_prior_.tolist(),
    }
    if isinstance(model, TextModel):
        results["vocabulary"] = " | ".join(model.vocabulary_)
    if scores := getattr(model, "holdout_scores_", None):
        results["holdout"] = {"rows": scores["rows"]}
    return results

"""A user's program that follows the manual of release 0.2.0, for what `program.py` lacks.

The saved models were trained on every row of `training.csv.gz`. As the manual advises, scores and
effects come from the other table.
"""

import json
import shutil
from pathlib import Path

import pandas as pd

from slda_fast import (
    TextModel,
    ThemeModel,
    analyze,
    choose_n_components,
    evaluate,
    load,
    read_table,
)
from tests.released.program import outputs, records, shell

FOLDER = Path(__file__).parent / "0.2.0"
SEEDS = {"Post": ["parcel", "courier"], "Money": ["refund", "invoice"]}
# Each saved model, with its columns of text and of labels.
MODELS = {
    "themes": ("review", "happy"),
    "steered": ("review", "team"),
    "streamed": ("review", "stars"),
    "spanish": ("spanish", "happy"),
    "text": ("review", "happy"),
}

COMMANDS_WITH_FIXED_RESULTS = [
    "predict themes.slda new.csv.gz -o out.csv --topic-proportions --json",
    "predict streamed.slda new.csv.gz -o out.csv --json",
    "evaluate steered.slda new.csv.gz --text review --json",
    "evaluate streamed.slda new.csv.gz --json",
    "explain themes.slda 'The parcel was late, and the battery is awful' --json",
]
# A new fit, or a new rule for mentions and effects, may change these results.
COMMANDS_WITH_FIXED_KEYS = [
    "fit training.csv.gz --text title --text review --label team --method themes --topics 4"
    " --seed-words seeds.txt --language en --extra-stop-words box,card --class-weight balanced"
    " --jobs 1 --quiet --report out.html -o m.slda --json",
    "analyze training.csv.gz --text review --label stars --control team --by region --time date"
    " --period month --cluster customer --weight weight --topics 4 --jobs 1 -o out.html"
    " --tables out.xlsx --save-model m.slda --json",
    "analyze new.csv.gz --text review --label happy --model themes.slda --stream -o out.html"
    " --json",
    "update themes.slda new.csv.gz --text review -o m.slda --json",
    "topics themes.slda new.csv.gz --text review --diagnostics --json",
    "topics themes.slda new.csv.gz --text review --by region --json",
    "topics themes.slda --merge 0,1 --drop 2 --json",
    "choose new.csv.gz --text review --label happy --topics 2,3 --jobs 1 --quiet --json",
]


def copy_files():
    shutil.copytree(FOLDER, ".", dirs_exist_ok=True)
    Path("seeds.txt").write_text("".join(f"{k}: {', '.join(v)}\n" for k, v in SEEDS.items()))


def table(name):
    """The rows of "training" or of "new"."""
    return pd.read_csv(FOLDER / f"{name}.csv.gz")


def fitted(name):
    """How each saved model was made."""
    (text, label), rows = MODELS[name], table("training")
    themes = ThemeModel(5, n_jobs=1, random_state=0)
    if name == "text":
        model = TextModel(ngram_range=(1, 2), min_df=4, random_state=0)
        return model.set_params(estimator__n_components=4).fit(rows[[text]], rows[label])
    if name == "streamed":
        shell(
            f"fit training.csv.gz --text {text} --label {label} --method themes --topics 4 "
            "--stream --holdout 0 --jobs 1 --quiet -o m.slda"
        )
        return load("m.slda")
    if name != "steered":
        return themes.fit(rows[[text]], rows[label])
    themes.set_params(seed_words=SEEDS).fit(rows[[text]][:400], rows[label][:400])
    themes.merge_topics([2, 3], name="Goods").drop_topics([3]).rename_topics({1: "Refunds"})
    return themes.update(rows[[text]][400:], rows[label][400:])


def saved_model_results(name, texts):
    model, (text, label), new = load(FOLDER / f"{name}.slda"), MODELS[name], table("new")
    return {
        "kind": type(model).__name__,
        "language": model.language_,
        "vocabulary": " | ".join(model.vocabulary_),
        "topic_names": list(model.topic_names()),
        "topic_shares": model.topic_shares_.tolist(),
        "predictions": model.predict(texts).tolist(),
        "outputs": outputs(model, texts),
        "proportions": model.transform(texts).tolist(),
        "score": model.score(new[text], new[label]),
    }


# Steps in Python. Each returns plain data, of which only the form is fixed.


def columns(frame):
    return dict.fromkeys(map(str, frame.columns))


def interpret():
    model, new = load("themes.slda"), table("new")
    texts, y = new["review"], new["happy"]
    assert model.mentions(texts).shape == (len(new), model.n_components_)
    model.save_report("out.html", texts, y)
    return {
        "summary": records(model.summary(texts, y)),
        "topic_table": records(model.topic_table()),
        "diagnostics": records(model.diagnostics(texts)[["topic", "name", "weak", "coherence"]]),
        "groups": columns(model.compare_topics(texts, new["region"])),
        "explanation": model.explain(texts[:1])[0].to_dict(),
        "evaluate": evaluate(model, texts, y),
        "score_themes": model.score_themes(texts, y),
    }


def steer():
    model, new = fitted("steered"), table("new")
    assert list(model.topic_names()[:3]) == ["Post", "Refunds", "Goods"]
    changes = model.changes_
    model.partial_fit(new["review"][:120], new["team"][:120]).save("m.slda")
    assert load("m.slda").score(new["review"][120:], new["team"][120:]) > 0.7
    return {"changes": json.loads(json.dumps(changes))}


def analyse():
    options = {"controls": ["team"], "by": "region", "time": "date", "period": "month"}
    model = ThemeModel(4, n_jobs=1)
    found = analyze(read_table("training.csv.gz"), "review", "happy", model=model, **options)
    found.save_report("out.html", title="Spring")
    found.save_tables("out.xlsx")
    assert found.mentions.shape == (500, found.model.n_components_)
    return {
        **{name: columns(getattr(found, name)) for name in ("drivers", "groups", "trends")},
        "sheets": dict.fromkeys(pd.ExcelFile("out.xlsx").sheet_names),
        "score": found.score,
        "findings": found.findings,
        "dict": found.to_dict(),
    }


def choose():
    new = table("new")
    return columns(choose_n_components(ThemeModel(n_jobs=1), new["review"], new["team"], [2, 3]))


STEPS = {step.__name__: step for step in (interpret, steer, analyse, choose)}

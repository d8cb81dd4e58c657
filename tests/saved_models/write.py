"""Save one tiny model of each kind, with its predictions, for later releases to open.

    python -m tests.saved_models.write

It writes the folder of the current format. Once a release has carried a folder, leave it alone.
"""

import json
from pathlib import Path

import slda_fast
from slda_fast._model_file.archive import FORMAT_VERSION
from tests.toy_text import reviews

KINDS = {
    "SLDAClassifier": "label",
    "FactorizedSLDAClassifier": "label",
    "SLDARegressor": "rating",
    "UnfoldedSLDAClassifier": "label",
    "UnfoldedSLDARegressor": "rating",
}


def fitted_models():
    """By kind: a fitted model, and a few new documents for it."""
    train, new = reviews(60), reviews(3, seed=1)
    settings = {"n_components": 3, "max_iter": 5, "tol": 0, "n_jobs": 1, "random_state": 0}
    text_model = slda_fast.TextModel(slda_fast.SLDAClassifier(**settings), ngram_range=(1, 2))
    text_model.set_params(max_features=40).fit(train[["text"]], train.label)
    counts = text_model.vectorizer_.transform(train.text)
    new_counts = text_model.vectorizer_.transform(new.text).toarray().tolist()
    models = {
        kind: (getattr(slda_fast, kind)(**settings).fit(counts, train[column].tolist()), new_counts)
        for kind, column in KINDS.items()
    }
    return models | {"TextModel": (text_model, new.text.tolist())}


def outputs(model, documents):
    return getattr(model, "predict_proba", model.predict)(documents)


def main():
    folder = Path(__file__).parent / f"format-{FORMAT_VERSION}"
    folder.mkdir(exist_ok=True)
    for kind, (model, documents) in fitted_models().items():
        model.save(folder / f"{kind}.slda")
        expected = {"documents": documents, "outputs": outputs(model, documents).tolist()}
        (folder / f"{kind}.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    main()

"""Save one tiny model of each kind, with its predictions, for later releases to open.

    python -m tests.saved_models.write

It writes the folder of the current format. Once a release has carried a folder, leave it alone.
"""

import json
from pathlib import Path

import numpy as np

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
# Release 0.1.0 had none of these.
LATER_KINDS = [
    *(f"TextModel-{name}" for name in ("label-sets", "several-numbers", "chinese")),
    *(f"ThemeModel-{name}" for name in ("classes", "number", "label-sets", "several-numbers")),
    "ThemeModel-updated",
]
CHINESE = {"送餐太慢了 等了两个小时": "late", "味道很好 下次还会再点": "happy"}


class LetterCounts:
    """Stands in for a pretrained encoder."""

    def encode(self, words):
        return np.array([[word.count(letter) for letter in "aeilnrst"] for word in words], float)


def _later_models(train):
    """In the order of LATER_KINDS. Between them they also save the default estimator's parameters,
    untied layers, seeds, merged and dropped themes, a name and word vectors."""

    def topics(texts, y, **parameters):
        model = slda_fast.TextModel(random_state=0)
        return model.set_params(estimator__n_components=3, **parameters).fit(texts, y)

    def themes(y, rows=slice(None), **parameters):
        model = slda_fast.ThemeModel(4, n_jobs=1, random_state=0, **parameters)
        return model.fit(train[["text"]][rows], y[rows])

    tags = [[word for word in ("refund", "parcel", "gift") if word in text] for text in train.text]
    numbers = train[["rating"]].assign(length=train.text.str.len().where(train.index % 5 > 0))
    early = train.label != "late"
    return [
        topics(train.text, train.text.str.get_dummies(" ")[["refund", "parcel"]]),
        topics(train.text, numbers.to_numpy(), estimator__tied=False, estimator__n_layers=2),
        topics([*CHINESE] * 5, [*CHINESE.values()] * 5),
        themes(train.label, seed_words={"Delivery": ["parcel", "courier"]}).merge_topics([1, 2]),
        themes(train.rating, word_vectors=LetterCounts()).set_params(word_vectors=None),
        themes(tags).drop_topics([3]),
        themes(numbers),
        themes(train.label, early).update(train[["text"]][~early], train.label[~early]),
    ]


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
    of_text = {"TextModel": text_model, **dict(zip(LATER_KINDS, _later_models(train), strict=True))}
    texts = {kind: [*CHINESE] if "chinese" in kind else new.text.tolist() for kind in of_text}
    return models | {kind: (model, texts[kind]) for kind, model in of_text.items()}


def outputs(model, documents):
    """The probabilities or numbers and, beside them, a ThemeModel's shares and mentions."""
    predicted = np.asarray(getattr(model, "predict_proba", model.predict)(documents))
    if not isinstance(model, slda_fast.ThemeModel):
        return predicted
    return np.column_stack([predicted, model.transform(documents), model.mentions(documents)])


def main():
    folder = Path(__file__).parent / f"format-{FORMAT_VERSION}"
    folder.mkdir(exist_ok=True)
    for kind, (model, documents) in fitted_models().items():
        model.save(folder / f"{kind}.slda")
        expected = {"documents": documents, "outputs": outputs(model, documents).tolist()}
        (folder / f"{kind}.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    main()

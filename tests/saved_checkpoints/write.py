"""Save an unfinished fit of each kind, for later releases to resume.

    python -m tests.saved_checkpoints.write

It writes the folder of the current version. Once a release has carried a folder, leave it alone.
"""

import json
import shutil
from functools import partial
from pathlib import Path

import pandas as pd
import pytest

import slda_fast
from slda_fast._execution.checkpoint import CHECKPOINT_VERSION
from tests.all_estimators import ALL
from tests.corpora import small_corpus
from tests.interruption import Interrupted, counted_saves, interrupt, interrupted_at
from tests.toy_text import reviews

# By name: the estimator, and the save after which it stops.
COUNT_FITS = {name: (make, 3) for name, make in ALL.items()} | {
    # The gates are freed after a start and four iterations.
    "ncf-with-free-gates": (partial(ALL["ncf"], init="blocks"), 7),
}
# By name: the model, the labels' columns, whether it streams, and the save after which it stops.
TEXT_FITS = {
    "text": ("TextModel", "label", False, 3),
    "text-streamed": ("TextModel", ["rating", "length"], True, 3),
    "themes-in-network": ("ThemeModel", "label", False, 3),
    "themes-in-wording": ("ThemeModel", ["refund", "parcel"], False, 9),
    "themes-streamed": ("ThemeModel", "rating", True, 9),
}


def fit_texts(folder, fit, checkpoint):
    """Runs one of TEXT_FITS on the folder's table, and returns what it predicts for five rows.

    With no random_state, they depend on the seed in the checkpoint.
    """
    model, table = getattr(slda_fast, fit["kind"])(), folder / "reviews.csv"
    rows = pd.read_csv(table)
    if fit["streams"]:
        model.fit_file(table, "text", fit["label"], checkpoint=checkpoint)
    else:
        model.fit(rows["text"], rows[fit["label"]], checkpoint=checkpoint)
    return model.infer(rows["text"][:5]).expected.tolist()


def _write_text_fits(folder):
    rows = reviews(45).drop(columns="title")
    mentions = {word: 1 * rows.text.str.contains(word) for word in ("refund", "parcel")}
    rows.assign(length=rows.text.str.len(), **mentions).to_csv(folder / "reviews.csv", index=False)
    fits = {}
    for name, (kind, label, streams, n_saves) in TEXT_FITS.items():
        fit = {"kind": kind, "label": label, "streams": streams}
        path = folder / f"{name}.checkpoint"
        with interrupted_at(n_saves), pytest.raises(Interrupted):
            fit_texts(folder, fit, path)
        with counted_saves() as save:
            outputs = fit_texts(folder, fit, shutil.copy(path, folder / "copy"))
        fits[name] = fit | {"outputs": outputs, "saves_left": save.call_count}
    (folder / "text-fits.json").write_text(json.dumps(fits) + "\n")


def _write_count_fits(folder):
    X, y = small_corpus(n_documents=30, n_classes=2, n_words=12)
    X = X.minimum(4)  # with small counts, the default fit is the one for text
    fits = {}
    for name, (make, n_saves) in COUNT_FITS.items():
        # With no random_state, only the file can tell a later fit how its history began.
        model, path = make(n_components=3, max_iter=4, tol=0), folder / f"{name}.checkpoint"
        interrupt(model, X, y, path, at=n_saves)
        model.fit(X, y, checkpoint=shutil.copy(path, folder / "copy"))
        fits[name] = {
            "kind": type(model).__name__,
            "parameters": model.get_params(),
            "history": model.objective_history_[:2].tolist(),
            "score": model.score(X, y),
        }
    content = {"X": X.toarray().tolist(), "y": y.tolist(), "fits": fits}
    (folder / "fits.json").write_text(json.dumps(content) + "\n")


def main():
    folder = Path(__file__).parent / f"version-{CHECKPOINT_VERSION}"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    _write_count_fits(folder)
    _write_text_fits(folder)


if __name__ == "__main__":
    main()

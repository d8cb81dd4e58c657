"""Save an unfinished fit of each estimator, for later releases to resume.

    python -m tests.saved_checkpoints.write

It writes the folder of the current version. Once a release has carried a folder, leave it alone.
"""

import json
import shutil
from pathlib import Path

from slda_fast._execution.checkpoint import CHECKPOINT_VERSION
from tests.all_estimators import ALL
from tests.corpora import small_corpus
from tests.interruption import interrupt


def main():
    folder = Path(__file__).parent / f"version-{CHECKPOINT_VERSION}"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    X, y = small_corpus(n_documents=30, n_classes=2, n_words=12)
    fits = {}
    for name, make in ALL.items():
        # With no random_state, only the file can tell a later fit how its history began.
        model, path = make(n_components=3, max_iter=4, tol=0), folder / f"{name}.checkpoint"
        # In the last phase: the gates are freed after a start and four iterations.
        interrupt(model, X, y, path, at=7 if "noise" in model.get_params() else 3)
        model.fit(X, y, checkpoint=shutil.copy(path, folder / "copy"))
        fits[name] = {
            "kind": type(model).__name__,
            "parameters": model.get_params(),
            "history": model.objective_history_[:2].tolist(),
            "score": model.score(X, y),
        }
    content = {"X": X.toarray().tolist(), "y": y.tolist(), "fits": fits}
    (folder / "fits.json").write_text(json.dumps(content) + "\n")


if __name__ == "__main__":
    main()

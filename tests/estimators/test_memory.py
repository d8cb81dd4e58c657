import numpy as np
from scipy import sparse

from slda_fast._execution import shard
from slda_fast._variational import em, gaussian
from tests.all_estimators import ALL, each
from tests.corpora import small_corpus
from tests.watch import peak_bytes

N_TOPICS, N_CLASSES = 64, 15


def peak_of_fit(model, n_copies, checkpoint):
    X, y = small_corpus(n_documents=300, n_classes=N_CLASSES, length=4)
    X, y = sparse.vstack([X] * n_copies, dtype=np.float32), np.tile(y, n_copies)
    return peak_bytes(lambda: model.fit(X, y, checkpoint=checkpoint))


@each({name: ALL[name] for name in ALL if name not in ("slda", "nuf")})
def test_a_fit_keeps_two_states_of_a_document_and_no_more(make, tmp_path, monkeypatch):
    # These bound three buffers, which at this size would still be growing.
    monkeypatch.setattr(gaussian, "_ROWS_AT_ONCE", 256)
    monkeypatch.setattr(em, "_MOST_KEPT_PHI", 0)
    monkeypatch.setattr(shard, "_RANGES_FOR_BALANCE", 1)
    model = make(n_components=N_TOPICS, max_iter=2, tol=0, n_jobs=1, random_state=0)
    if "n_init" in model.get_params():
        model.set_params(n_init=2)
    small, large = (peak_of_fit(model, n_copies, tmp_path / "fit") for n_copies in (4, 12))
    state_bytes = 4 * (N_TOPICS + N_CLASSES + 1)
    assert (large - small) / (8 * 300) < 2.7 * state_bytes

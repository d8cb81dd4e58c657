"""Faults that users have reported in other topic-model libraries.

Tested elsewhere: a falling objective (variational/test_monotone.py), pyLDAvis's export
(test_topics.py) and scikit-learn's estimator checks (test_scikit_learn.py).
"""

import copy
import importlib
import multiprocessing
import pickle
import shutil
import signal
import threading
from functools import cache
from importlib.machinery import EXTENSION_SUFFIXES

import joblib
import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist
from sklearn.base import is_classifier
from sklearn.exceptions import NotFittedError
from threadpoolctl import ThreadpoolController

from slda_fast import _kernels
from slda_fast._execution import Shard
from tests.all_estimators import ALL, CLASSIFIERS, each
from tests.corpora import small_corpus
from tests.models import assert_finite, assert_same_model, fitted, learn_batch, scores
from tests.systems import not_on_windows
from tests.watch import before_each_kernel, held_bytes, leaking_lines, peak_bytes, tracing_memory

pytestmark = pytest.mark.filterwarnings("ignore:EM was still gaining")

X, y = small_corpus()
ONE_OF_EACH_FAMILY = {name: ALL[name] for name in ("slda", "unfolded")}
PATIENCE = 300  # seconds before a child process counts as hung


@cache
def random_corpus(n_documents, n_words, length):
    rng = np.random.default_rng(0)
    rows = np.repeat(np.arange(n_documents), length)
    entries = (np.ones(len(rows)), (rows, rng.integers(n_words, size=len(rows))))
    return sparse.csr_matrix(entries, (n_documents, n_words)), np.arange(n_documents) % 3


def corpus_for_threads():
    """Large enough to be cut into ranges."""
    return random_corpus(600, 300, 100)


@each(CLASSIFIERS)
@pytest.mark.parametrize("n_topics", [16, 20])
def test_twenty_classes_stay_apart(make, n_topics):
    rng = np.random.default_rng(0)
    labels = np.arange(600) % 20
    counts = np.array([rng.multinomial(20, (np.arange(100) // 5 == c) / 5) for c in labels])
    model = make(n_components=n_topics, random_state=0).fit(counts[:400], labels[:400])
    assert model.score(counts[400:], labels[400:]) > 0.95
    assert pdist(model.coef_).min() > 0.05 * np.linalg.norm(model.coef_, axis=1).mean()


@each(ALL)
def test_labels_of_the_wrong_length_are_refused(make):
    with pytest.raises(ValueError, match="90 documents, but y has 89 labels"):
        make().fit(X, y[1:])


@each(ALL)
def test_separable_data_stays_finite_without_a_penalty(make):
    counts = 10 * np.eye(3)[y]
    model = make(n_components=3, l2_penalty=0, max_iter=50, tol=0, random_state=0).fit(counts, y)
    assert_finite(model, counts)
    assert model.score(counts, y) > 0.95


@each(ALL)
def test_empty_documents_keep_their_rows(make):
    counts, empty = X.toarray(), [0, 45, 89]
    counts[empty] = 0
    model = make(n_components=5, random_state=0).fit(counts, y)
    assert_finite(model, counts)
    proportions = model.transform(counts)
    np.testing.assert_array_equal(proportions[empty], proportions[[0, 0, 0]])
    np.testing.assert_array_equal(
        np.delete(proportions, empty, 0), model.transform(X[counts.any(1)])
    )


@each(ALL)
def test_an_unfitted_model_says_so(make, tmp_path):
    model = make()
    calls = {
        **dict.fromkeys(["predict", "transform", "perplexity", "explain"], (X,)),
        **dict.fromkeys(["score", "summary"], (X, y)),
        **dict.fromkeys(["top_words", "get_feature_names_out"], ()),
        "save": (tmp_path / "model.slda",),
    }
    if is_classifier(model):
        calls |= dict.fromkeys(["predict_proba", "decision_function"], (X,))
    for method, arguments in calls.items():
        with pytest.raises(NotFittedError):
            getattr(model, method)(*arguments)


@each(ALL)
def test_copies_predict_identically_and_go_on_learning(make, tmp_path):
    model = fitted(make)
    joblib.dump(model, tmp_path / "model")
    copies = [
        pickle.loads(pickle.dumps(model)),
        copy.deepcopy(model),
        joblib.load(tmp_path / "model", mmap_mode="r"),
    ]
    for other in copies:
        assert_same_model(other, model, X)
    learn_batch(model, X, y)
    for other in copies:
        assert_same_model(learn_batch(other, X, y), model, X)


@each(ALL)
def test_any_number_of_threads_gives_the_same_bits(make):
    counts, labels = corpus_for_threads()
    threads = set()
    with before_each_kernel(lambda *_: threads.add(threading.get_ident())):
        one, two, seven = (
            make(n_components=32, max_iter=2, n_jobs=n_jobs, random_state=0).fit(counts, labels)
            for n_jobs in (1, 2, 7)
        )
    assert len(threads) > 1
    assert_same_model(two, one, counts)
    assert_same_model(seven, one, counts)


@each(ALL)
def test_instruction_sets_agree(make, target):
    """To 1e-3 on one model's proportions, and to 0.02 on those of a model fitted on each."""
    here = make(n_components=5, max_iter=5, tol=0, random_state=0).fit(X, y)
    proportions = here.transform(X)
    _kernels.active = _kernels.load_target("baseline")  # the fixture puts it back
    np.testing.assert_allclose(here.transform(X), proportions, atol=1e-3)
    np.testing.assert_allclose(here.fit(X, y).transform(X), proportions, atol=0.02)


@each(ALL)
def test_a_document_scores_the_same_alone_in_a_batch_and_again(make):
    model = fitted(make)
    for method in (model.transform, lambda counts: scores(model, counts)):
        together = method(X)
        np.testing.assert_array_equal(method(X), together)
        np.testing.assert_array_equal(method(X[::-1]), together[::-1])
        np.testing.assert_array_equal(np.concatenate([method(row) for row in X]), together)


@each(ALL)
def test_words_outside_the_vocabulary_are_refused(make):
    model, stray = fitted(make), X.copy()
    stray.indices[-1] = 40
    for call in (model.predict, model.perplexity, lambda counts: learn_batch(model, counts, y)):
        for wrong_width in (X[:, :39], sparse.hstack([X, X[:, :1]])):
            with pytest.raises(ValueError, match="is expecting 40 features"):
                call(wrong_width)
        with pytest.raises(ValueError, match="must be < 40"):
            call(stray)


@each(ONE_OF_EACH_FAMILY)
def test_500_topics_of_100_000_words_do_not_underflow(make):
    counts, labels = random_corpus(60, 100_000, 50)
    model = learn_batch(make(n_components=500, random_state=0), counts, labels)
    assert model.components_.min() > 0
    assert np.isfinite(model.components_).all()
    unseen = counts[:, ::-1]
    np.testing.assert_allclose(model.transform(unseen).sum(axis=1), 1)
    assert np.isfinite(scores(model, unseen)).all()


@each(ALL)
def test_perplexity_depends_on_the_documents_alone(make):
    model = fitted(make)
    assert model.perplexity(sparse.vstack([X] * 5)) == pytest.approx(model.perplexity(X))
    by_part = [part.sum() * np.log(model.perplexity(part)) for part in (X[:1], X[1:])]
    assert sum(by_part) == pytest.approx(X.sum() * np.log(model.perplexity(X)))


@each(ALL)
def test_one_job_takes_one_core_with_blas(make):
    counts, labels = corpus_for_threads()
    blas = ThreadpoolController().select(user_api="blas")
    seen = set()

    def look(_name, arguments):
        if any(isinstance(argument, Shard) for argument in arguments):
            sizes = [library.num_threads for library in blas.lib_controllers]
            seen.add((threading.get_ident(), max(sizes, default=1)))

    with blas.limit(limits=2):
        before = blas.info()
        with before_each_kernel(look):
            make(n_components=32, max_iter=1, n_jobs=1).fit(counts, labels)
        assert blas.info() == before
    assert seen == {(threading.get_ident(), 1)}


@each(ONE_OF_EACH_FAMILY)
@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
@not_on_windows("fork")
def test_a_forked_child_fits_after_its_parent(make):
    counts, labels = corpus_for_threads()

    def fit():
        return make(n_components=32, max_iter=1, n_jobs=2, random_state=0).fit(counts, labels)

    parent = fit()
    child = multiprocessing.get_context("fork").Process(
        target=lambda: assert_same_model(fit(), parent, counts)
    )
    child.start()
    child.join(PATIENCE)
    child.kill()
    assert child.exitcode == 0


@each(ONE_OF_EACH_FAMILY)
def test_ctrl_c_stops_a_fit_after_the_kernels_in_flight(make):
    counts, labels = corpus_for_threads()
    calls, interrupted_at = [], []

    def interrupt(name, _arguments):
        calls.append(name)
        is_training = name in ("infer_supervised", "run")
        if is_training and threading.current_thread() is threading.main_thread():
            interrupted_at.append(len(calls))
            signal.raise_signal(signal.SIGINT)

    model, threads = make(n_components=64, tol=0, n_jobs=2), set(threading.enumerate())
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job has none
    try:
        with before_each_kernel(interrupt), pytest.raises(KeyboardInterrupt):
            model.fit(counts, labels)
    finally:
        signal.signal(signal.SIGINT, handler)
    assert len(calls) - interrupted_at[0] <= 4
    assert set(threading.enumerate()) <= threads
    with pytest.raises(NotFittedError):
        model.predict(counts)


def test_no_kernel_call_is_long_enough_to_hold_up_ctrl_c():
    """Two billion multiply-adds take a fraction of a second, whatever the size of the corpus."""
    shard = Shard.from_matrix(random_corpus(20_000, 300, 20)[0].astype(np.float32))
    for entry_work in (10**3, 10**5, 10**7):
        ranges = np.array(shard.ranges(entry_work, 0))
        assert np.diff(shard.starts[ranges]).max() * entry_work < 2 * 10**9


@each(ALL)
def test_memory_is_flat_over_100_batches_the_first_of_one_class(make, short_solves):
    model = make(n_components=5, random_state=0, n_jobs=1)
    assert_finite(learn_batch(model, X[y == 0], y[y == 0]), X)
    for _ in range(38):
        learn_batch(model, X, y)
    with tracing_memory():
        learn_batch(model, X, y)
        held = held_bytes()
        for _ in range(60):
            learn_batch(model, X, y)
        # Above the interpreter's own caches, and under a third of these batches' γ.
        assert held_bytes() - held < 100_000
        assert leaking_lines() == []
    assert model.score(X, y) > 0.8


@each(ALL)
def test_a_prediction_does_no_work_on_the_whole_vocabulary(make):
    counts, labels = random_corpus(30, 20_000, 20)
    model = learn_batch(make(n_components=16, random_state=0), counts, labels)
    expected = model.predict(counts[:2])
    model.components_ = None
    np.testing.assert_array_equal(model.predict(counts[:2]), expected)
    assert peak_bytes(lambda: model.predict(counts[:2])) < 16 * 20_000


@each(ALL)
def test_a_saved_model_grows_only_by_a_hash_of_each_document(make, tmp_path):
    sizes = []
    for n_documents in (30, 3000):
        model = make(n_components=4, max_iter=2, tol=0, random_state=0)
        model.fit(*random_corpus(n_documents, 40, 10)).save(tmp_path / "model.slda")
        sizes.append([len(pickle.dumps(model)), (tmp_path / "model.slda").stat().st_size])
    np.testing.assert_allclose(np.add(sizes[0], 8 * 2970), sizes[1], atol=500)


def test_a_failed_kernel_import_shows_its_cause(tmp_path, monkeypatch):
    package = tmp_path / "damaged_kernels"
    package.mkdir()
    shutil.copy(_kernels.__file__, package)
    for name in ("baseline", "avx2", "avx512"):
        (package / f"{name}{EXTENSION_SUFFIXES[0]}").write_bytes(b"cut short")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(ImportError, match=r"damaged_kernels/\w+\..*(too short|mach-o)"):
        importlib.import_module("damaged_kernels")

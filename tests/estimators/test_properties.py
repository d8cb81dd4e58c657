"""Whatever the shapes, counts, parameters and targets: a finite result, or a clear refusal.

The examples are the same on every run. SLDA_FAST_EXAMPLES=5000 tries that many new ones.
"""

import os

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from sklearn.base import is_classifier

from slda_fast._limits import MAX_COUNT, MAX_PRIOR, MAX_TARGET, MIN_PRIOR
from tests.all_estimators import ALL, each
from tests.models import assert_finite, learn_batch

pytestmark = pytest.mark.filterwarnings("ignore:EM was still gaining")

LONG_RUN = int(os.environ.get("SLDA_FAST_EXAMPLES", 0))
seeded = settings(
    max_examples=LONG_RUN or 30,
    derandomize=not LONG_RUN,
    phases=list(Phase) if LONG_RUN else [Phase.generate],  # shrinking a failure takes minutes
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)

# The only errors that valid numbers may meet.
REFUSALS = ["only one class", "y has no label", "sample_weight is", "standard deviations"]
REFUSALS += ["class_weight names"]  # a class that the batch lacks
REFUSALS += ["sorted by label", "on another scale", "reversed"]  # of a later batch


def one_of(*values):
    return st.sampled_from(values)


FLAG = st.booleans()
PRIOR = one_of(1.0, MIN_PRIOR, 1e-3, 50.0, MAX_PRIOR)
PENALTY = one_of(1.0, 0.0, 1e-300, 1e12)

# Each parameter from one end of its range to the other. Only those that set the time are capped.
PARAMETERS = {
    "n_components": one_of(2, 1, 3, 15, 16, 17, 65),
    "doc_topic_prior": PRIOR,
    "learn_doc_topic_prior": FLAG,
    "topic_word_prior": PRIOR,
    "init": one_of("blocks", "random"),
    "l2_penalty": PENALTY,
    "fit_intercept": FLAG,
    "max_iter": one_of(2, 0, 1, 6),
    "tol": one_of(0.0, 1e-3, np.inf),
    "n_jobs": one_of(1, None, 3),
    "random_state": one_of(0, 1, 2**32 - 1),
    "class_weight": one_of(None, "balanced", {0: 0}, {0: 1e-12}, {0: MAX_COUNT}),
    "label_weight": one_of(1.0, 1e-6, 100.0, 1e6),
    "n_init": one_of(1, 2),
    "max_doc_update_iter": one_of(1, 2, 50),
    "mean_change_tol": one_of(1e-3, 0.0, 1e12),
    "learning_decay": one_of(0.5, 0.0, 1.0),
    "learning_offset": one_of(1.0, 0.0, 1e12),
    "total_samples": one_of(1, 1e4, 1e12),
    "signal_prior": one_of(0.3, 1e-300, 1 - 1e-16),
    "noise_penalty": PENALTY,
    "n_layers": one_of(2, 1, 100),
    "tied": FLAG,
    "count_scaling": one_of("weighted-log", "weighted", "log", None),
    "word_dropout": one_of(0.0, 0.99),
    "generative_weight": one_of(1.0, 0.0, 1e-300, 1e6),
    "calibrate": FLAG,
    "learning_rate": one_of(1.0, 1e-300, 100.0, 999_999.0),
    "batch_size": one_of(3, 1, 2**31 - 1),
}
ALWAYS_SET = ("n_components", "max_iter", "random_state")
NOT_DRAWN = {"missing_label", "verbose", "solver", "noise"}


@st.composite
def models(draw, make):
    model = make(missing_label=np.nan)
    names = [name for name in model.get_params() if name not in NOT_DRAWN]
    chosen = {*ALWAYS_SET, *draw(st.lists(st.sampled_from(names), max_size=6))}
    parameters = {name: draw(PARAMETERS[name]) for name in sorted(chosen)}
    if "solver" in model.get_params() and parameters["n_components"] < 10:
        solvers = ("lbfgs", "bfgs") if "n_init" in names else ("adam", "eg")
        parameters["solver"] = draw(one_of(*solvers))
    return model.set_params(**parameters)


@st.composite
def batches(draw, n_words, n_classes):
    """X, y and sample_weight. Sizes lie around the widths of vectors."""
    rng = np.random.default_rng(draw(st.integers(0, 99)))
    n_documents = draw(one_of(4, 1, 2, 17, 40))

    def mixture(shape, *choices):
        values = draw(st.lists(one_of(*choices), min_size=1, max_size=3))
        return rng.choice(np.array(values, float), shape)

    shape = (n_documents, n_words)
    counts = mixture(shape, 1, 3, 0.25, 1e-300, 1e-12, 1e5, MAX_COUNT)
    counts *= rng.random(shape) < draw(one_of(0.5, 1.0, 0.05, 0.0))
    if n_classes:
        labels = rng.permutation(n_documents) % n_classes * 1.0
    else:
        labels = mixture(n_documents, 1, 0, 1e-300, 1e6, MAX_TARGET) * rng.uniform(
            -1, 1, n_documents
        )
    labels[rng.random(n_documents) < draw(one_of(0.0, 0.0, 0.5, 1.0))] = np.nan
    return counts, labels, mixture(n_documents, 1, 1, 2, 0, 1e-300, 1e-12, 1e6, MAX_COUNT)


def assert_usable(model, counts):
    assert_finite(model, counts)
    if is_classifier(model):
        np.testing.assert_allclose(model.predict_proba(counts).sum(axis=1), 1)
    if counts.max() >= 1:
        assert model.perplexity(counts) >= 0
    type(model)(**model.get_params())._restore(model._fitted_state())  # as `load` would


@each(ALL)
@seeded
@given(data=st.data())
def test_any_fit_and_any_batches_give_a_finite_model_or_a_clear_refusal(make, data):
    model = data.draw(models(make))
    n_words = data.draw(one_of(5, 1, 2, 16, 33, 130))
    n_classes = data.draw(one_of(2, 3, 17)) if is_classifier(model) else 0
    steps = data.draw(one_of(["fit"], ["fit", "batch"], ["batch", "batch"]))
    for step in steps:
        counts, labels, weights = data.draw(batches(n_words, n_classes))
        try:
            if step == "fit":
                model.fit(counts, labels, weights)
            else:
                classes = getattr(model, "classes_", range(n_classes))
                labels[~np.isin(labels, classes) & bool(n_classes)] = np.nan
                learn_batch(model, counts, labels, classes, sample_weight=weights)
        except ValueError as error:
            if not any(refusal in str(error) for refusal in REFUSALS):
                raise
        else:
            assert_usable(model, counts)
            assert_usable(model, data.draw(batches(n_words, n_classes))[0])

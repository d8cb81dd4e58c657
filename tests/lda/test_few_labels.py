"""Unlabelled documents, and the model that guesses their labels."""

import numpy as np
from scipy import sparse

from slda_fast._execution import open_corpus
from slda_fast._execution.counts import canonical_counts
from slda_fast._lda import fit_pseudo_labeller
from slda_fast._targets import Classes, Labels
from tests.all_estimators import CLASSIFIERS, each
from tests.corpora import small_corpus

N_LABELS = 60


def themed_corpus():
    """So many words that the labelled documents hold only a few of each class's."""
    return small_corpus(3000, n_classes=6, n_words=4000, length=15)


def labeller_of(X, y, n_labels):
    target = Classes.named(y)
    rows = target.encode(Labels(y, np.arange(len(y)) < n_labels))
    with open_corpus(canonical_counts(sparse.csr_matrix(X)), rows, 1) as corpus:
        return fit_pseudo_labeller(corpus, target.groups(rows, 12))


@each(CLASSIFIERS)
def test_unlabelled_documents_help(make):
    X, y = themed_corpus()
    few = np.where(np.arange(2000) < N_LABELS, y[:2000], -1)
    alone = make(12, random_state=0).fit(X[:N_LABELS], y[:N_LABELS])
    helped = make(12, missing_label=-1, random_state=0).fit(X[:2000], few)
    assert helped.score(X[2000:], y[2000:]) > alone.score(X[2000:], y[2000:]) + 0.1


def test_the_labeller_uses_unlabelled_documents_only_where_they_help():
    X, y = themed_corpus()
    assert labeller_of(X, y, N_LABELS).used_unlabelled
    assert not labeller_of(X, y, 1500).used_unlabelled
    assert labeller_of(X, y, len(y)) is None

    # One word decides this label, whatever the theme.
    across = np.random.default_rng(0).integers(2, size=len(y))
    X = sparse.hstack([X, 3 * np.eye(2)[across]])
    assert not labeller_of(X, across, 200).used_unlabelled

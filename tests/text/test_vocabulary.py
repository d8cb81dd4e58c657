"""The words and phrases that are counted, in memory and from a stream."""

import pickle
from collections import Counter

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer

from slda_fast._text.tokenizer import Tokenizer
from slda_fast._text.vectorizer import Vectorizer
from slda_fast._text.vocabulary import Tally


def zipf_texts(n_texts, seed=0):
    """Plain words with many ties and long shared beginnings, which scikit-learn splits alike."""
    rng = np.random.default_rng(seed)
    stems = ["w", "überlange", "internation"]
    draws = (rng.zipf(1.4, rng.integers(30)) % 5000 for _ in range(n_texts))
    return [" ".join(f"{stems[n % 3]}{n}" for n in draw) for draw in draws]


TEXTS = zipf_texts(300)


@pytest.mark.parametrize("ngram_range", [(1, 1), (1, 2), (2, 2), (2, 4)])
@pytest.mark.parametrize("min_df", [1, 3, 0.021])
def test_counts_are_those_of_scikit_learn(ngram_range, min_df):
    ours, theirs = (
        kind(ngram_range=ngram_range, min_df=min_df) for kind in (Vectorizer, CountVectorizer)
    )
    assert (ours.fit_transform(TEXTS) != theirs.fit_transform(TEXTS)).nnz == 0
    assert ours.vocabulary_ == theirs.vocabulary_
    new = zipf_texts(50, seed=1)
    for copy in (ours, pickle.loads(pickle.dumps(ours))):
        counts = copy.transform(new)
        assert (counts != theirs.transform(new)).nnz == 0
        assert counts.dtype == np.float64 and counts.has_sorted_indices
    assert ours.build_analyzer()(TEXTS[0]) == theirs.build_analyzer()(TEXTS[0])


@pytest.mark.parametrize("n_jobs", [2, 5])
@pytest.mark.parametrize(
    "options", [{}, {"min_df": 2, "max_features": 99}, {"ngram_range": (1, 2)}]
)
def test_threads_give_the_same_matrix(n_jobs, options, small_batches):
    texts = ["", " ".join(TEXTS), *TEXTS, ""]
    one, several = (Vectorizer(**options, n_jobs=n) for n in (1, n_jobs))
    expected = one.fit_transform(texts)
    small_batches()
    for counts in (several.fit_transform(texts), several.transform(texts)):
        for part in ("data", "indices", "indptr"):
            np.testing.assert_array_equal(getattr(counts, part), getattr(expected, part))


def test_a_clone_learns_again_unless_it_was_given_its_vocabulary():
    with pytest.raises(NotFittedError):
        clone(Vectorizer().fit(TEXTS)).transform(TEXTS)
    given = clone(Vectorizer(vocabulary={"pan": 1, "lid": 0}))
    assert given.fit_transform(["pan lid pan pot"]).toarray().tolist() == [[1, 2]]
    assert given.inverse_transform([[0, 1]])[0].tolist() == ["pan"]


def test_the_commonest_words_are_kept_and_the_alphabet_breaks_ties():
    vectorizer = Vectorizer(max_features=3).fit(["pot zinc lid zinc", "pan jar"])
    assert list(vectorizer.vocabulary_) == ["jar", "lid", "zinc"]


@pytest.mark.parametrize("batch_size", [7, 200])
def test_a_stream_gives_the_same_vocabulary(batch_size):
    options = {"max_features": 700, "min_df": 2, "ngram_range": (1, 3), "stop_words": ["w3 w3"]}
    streamed, total = Vectorizer(**options), Tally()
    for start in range(0, 300, batch_size):
        tokens = streamed.tokenize(TEXTS[start : start + batch_size])
        streamed.add_tally(total, streamed.tally_tokens(tokens))
    streamed.learn_tally(total, 300, tokens)
    assert streamed.vocabulary_ == Vectorizer(**options).fit(TEXTS).vocabulary_
    assert len(streamed.vocabulary_) == 700


def test_the_tally_is_bounded_and_finds_a_word_that_comes_late():
    rng = np.random.default_rng(0)
    texts = [" ".join(map(str, rng.zipf(1.3, 10))) + " late" * (n > 1500) for n in range(2000)]
    tally, exact, capacity = Tally(), Counter(" ".join(texts).split()), 200
    for start in range(0, len(texts), 20):
        tokens = Tokenizer().tokenize(texts[start : start + 20])
        part = Tally.of(tokens, np.ones(tokens.n_terms, bool), (1, 1))
        tally.add(pickle.loads(pickle.dumps(part)))
        tally.limit(capacity)
    assert len(exact) > 10 * capacity >= 10 * len(tally.terms)
    found = Counter(dict(zip(tally.terms.tolist(), tally.counts[1].tolist(), strict=True)))
    assert max((exact - found).values()) <= 2 * exact.total() / capacity
    assert tally.commonest(2, 5).tolist() == sorted(word for word, _ in exact.most_common(5))
    assert "late" in tally.commonest(2, 20).tolist()

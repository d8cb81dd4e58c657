"""The wording term, from texts to scores."""

import pickle
from collections import Counter
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from scipy.special import softmax

from slda_fast._execution import Checkpoint, Shard, Team, open_corpus
from slda_fast._execution.checkpoint import Resumed
from slda_fast._execution.disk import ShardFile
from slda_fast._targets import fit_target, text_labels
from slda_fast._text.tokenizer import Tokenizer
from slda_fast._unfolded.held_back import HeldBack
from slda_fast._unfolded.losses import loss_for
from slda_fast._wording import vocabulary as wording_vocabulary
from slda_fast._wording.term import Wording
from slda_fast._wording.trained import TrainedWording
from slda_fast._wording.training import train
from slda_fast._wording.vocabulary import WordingVocabulary

FILLERS = [
    "".join(np.random.default_rng(i).choice(list("bcdfghklmnprstvz"), 6)) for i in range(300)
]
PHRASES = ["not bad", "bad not", "wonderful", "terrible"]


def reviews(n_texts, seed, noise=0.0):
    """Filler words and a phrase, of which the first and the third mean 1."""
    rng = np.random.default_rng(seed)
    kinds = rng.integers(4, size=n_texts)
    texts = [" ".join([*rng.choice(FILLERS, 6), PHRASES[kind]]) for kind in kinds]
    return texts, ((kinds % 2 == 0) ^ (rng.random(n_texts) < noise)).astype(int)


def tokenize(texts, n_jobs=1):
    return Tokenizer(punctuation=True).tokenize(texts, n_jobs)


def trained(texts, y, weights=None, task="classify", n_jobs=1):
    labels = text_labels(y)
    target = fit_target(labels, weights, task)
    rows = replace(target.encode(labels, weights), copy_keys=np.zeros(len(texts), np.uint64))
    tokens, loss = tokenize(texts, n_jobs), loss_for(target)
    used = tokens[rows.labelled & (rows.weights > 0)]
    vocabulary = WordingVocabulary.learn(used, loss.n_outputs, least_texts=1)
    features = vocabulary.features(tokens.words)
    with open_corpus(vocabulary.count(tokens, features), rows, n_jobs) as corpus:
        return TrainedWording(vocabulary, loss, train(corpus, features, loss, HeldBack(0, 0.2), 0))


def fit(*arguments, **keywords):
    return trained(*arguments, **keywords).blend()[0]


def probabilities(wording, texts):
    """Of the class 1, by the wording alone before it is scaled."""
    scores = (wording.scores(tokenize(texts)) + wording.intercept) / wording.scale
    return softmax(scores, axis=1)[:, 1]


def before_and_after_blending(unblended, texts):
    """The probabilities of the class 1, where the themes score just as the wording does."""
    wording, factor = unblended.blend(unblended.trained.validation.scores)
    scores = wording.scores(tokenize(texts))
    before = scores / wording.scale + unblended.trained.intercept
    after = factor * before + scores + wording.intercept
    return softmax(before, axis=1)[:, 1], softmax(after, axis=1)[:, 1]


@pytest.fixture(scope="module")
def wording():
    return fit(*reviews(800, 0))


def test_words_and_their_order_decide(wording):
    texts, y = reviews(300, 1)
    assert np.mean((probabilities(wording, texts) > 0.5) == y) > 0.98


def test_an_unseen_word_is_read_by_its_pieces(wording):
    praise, blame = probabilities(wording, ["wonderfully", "terribly"])
    assert praise > 0.9 > 0.1 > blame


def test_a_text_with_nothing_known_scores_zero(wording):
    assert not wording.scores(tokenize(["", "qqqq", "?"])).any()
    assert wording.scores(tokenize([])).shape == (0, 2)


def test_scores_are_those_of_a_tf_idf_model():
    """Each word has no piece, or pieces of its own, so that the table's rows can be named."""
    texts = ["a b a", "b c", "c xyz a b", "xyz xyz", "b a"] * 4
    wording = fit(texts, [0, 1, 1, 0, 1] * 4)
    words = ["a", "b", "c", "xyz"]
    pairs = sorted({pair for text in texts for pair in pairwise(text.split())})
    names = [*words, *pairs, " xyz", "xyz "]

    def counts(text):
        tokens = text.split()
        found = Counter([*tokens, *pairwise(tokens), *[" xyz", "xyz "] * tokens.count("xyz")])
        return np.array([found[name] for name in names])

    frequencies = sum(counts(text) > 0 for text in texts)
    idf = 1 + np.log((len(texts) + 1) / (frequencies + 1))
    new = "xyz xyz a b a b c b"
    values = np.where(counts(new), 1 + np.log(counts(new).clip(1)), 0)
    # The last two rows are the pieces, which their word's row already holds.
    expected = wording.scale * values[:-2] @ wording.weights[:-2] / np.linalg.norm(values * idf)
    np.testing.assert_allclose(wording.scores(tokenize([new]))[0], expected, rtol=1e-5)


def test_tokens_parts_add_up_to_the_scores(wording):
    texts = ["not bad, not bad not bad!", "", "wonderfully terrible 很好吃", *reviews(5, 2)[0]]
    tokens, outputs = tokenize(texts), np.arange(len(texts)) % 2
    parts = wording.token_contributions(tokens, outputs)
    sums = [parts[start:stop].sum() for start, stop in pairwise(tokens.starts)]
    np.testing.assert_allclose(sums, wording.scores(tokens)[range(len(texts)), outputs], atol=1e-5)


def test_a_pair_is_shared_by_its_two_words(wording):
    parts = wording.token_contributions(tokenize(["not bad", "bad not"]), 1)
    assert (np.sign(parts) == [1, 1, -1, -1]).all()


def test_a_number_is_predicted():
    texts, y = reviews(800, 0)
    wording, (new_texts, new_y) = fit(texts, y * 1.0, task="regress"), reviews(200, 1)
    assert np.corrcoef(wording.scores(tokenize(new_texts))[:, 0], new_y)[0, 1] > 0.95


def test_long_texts_that_share_pieces_do_not_diverge():
    rng = np.random.default_rng(0)
    texts = [" ".join(f"samestem{n}" for n in rng.integers(10**6, size=300)) for _ in range(80)]
    wording = fit(texts, rng.normal(size=80), task="regress")
    assert np.abs(wording.scores(tokenize(texts)) + wording.intercept).max() < 4


@pytest.mark.parametrize("weight", [1, 4, 30])
def test_weights_set_the_odds(weight):
    y = np.arange(2000) % 2
    unblended = trained(["the same text"] * 2000, y, np.where(y, weight, 1.0))
    for found in before_and_after_blending(unblended, ["the same text"]):
        assert found[0] == pytest.approx(weight / (weight + 1), abs=0.05)


def test_a_rare_class_keeps_its_share_of_the_probability():
    def sample(n_texts, seed):
        rng = np.random.default_rng(seed)
        y = rng.random(n_texts) < 0.1
        hints = np.where(rng.random(n_texts) < np.where(y, 0.6, 0.2), " late", "")
        return [" ".join(rng.choice(FILLERS, 10)) + hint for hint in hints], y

    before, after = before_and_after_blending(trained(*sample(1500, 1)), sample(1000, 2)[0])
    assert before.mean() < 0.07
    assert after.mean() == pytest.approx(0.1, abs=0.025)


def test_rows_without_a_label_or_a_weight_teach_nothing():
    texts, y = reviews(300, 0)
    others = ["zebra crossing"] * 100
    unlabelled = fit(texts + others, [*y, *[None] * 100])
    weightless = fit(texts + others, [*y, *[1] * 100], np.repeat([1.0, 0], [300, 100]))
    for wording in unlabelled, weightless:
        np.testing.assert_array_equal(wording.weights, fit(texts, y).weights)


def test_threads_change_no_bit():
    texts, y = reviews(7000, 0, noise=0.1)
    one, three = (fit(texts, y, n_jobs=n_jobs) for n_jobs in (1, 3))
    np.testing.assert_equal(one.state(), three.state())
    np.testing.assert_array_equal(one.scores(tokenize(texts)), one.scores(tokenize(texts, 3)))


def test_the_blend_follows_the_better_part_and_calibrates():
    unblended = trained(*reviews(3000, 0, noise=0.25))
    scores, rows = unblended.trained.validation
    rng = np.random.default_rng(0)
    useless = 2 * rng.normal(size=scores.shape)
    useful = np.eye(2)[rows.targets[:, 0].astype(int)] + rng.normal(size=scores.shape)
    (wording, little), (rival, much) = unblended.blend(useless), unblended.blend(useful)
    assert 0 < little / wording.scale < much / rival.scale / 3

    texts, y = reviews(2000, 1, noise=0.25)
    found = softmax(wording.scores(tokenize(texts)) + wording.intercept, axis=1)
    assert found.max(axis=1).mean() == pytest.approx(np.mean(found.argmax(axis=1) == y), abs=0.05)
    with pytest.raises(ValueError, match="same documents"):
        unblended.blend(useful[1:])


def test_the_table_keeps_the_commonest_features_within_its_budget(monkeypatch):
    monkeypatch.setattr(wording_vocabulary, "_FEATURE_BUDGET", 200)
    wording, (texts, y) = fit(*reviews(800, 0)), reviews(300, 1)
    assert 50 < len(wording.weights) <= wording_vocabulary.most_features(2)
    assert np.mean((probabilities(wording, texts) > 0.5) == y) > 0.98


def test_state_and_pickle_keep_the_scores(wording):
    tokens = tokenize(reviews(20, 1)[0])
    scores = wording.scores(tokens)
    for copy in Wording.from_state(wording.state(), 2), pickle.loads(pickle.dumps(wording)):
        np.testing.assert_array_equal(copy.scores(tokens), scores)


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("weights", lambda weights: weights[1:]),
        ("weights", lambda weights: weights[:, :1]),
        ("weights", lambda weights: weights + np.float16("inf")),
        ("word_keys", lambda keys: keys.astype(float)),
        ("pair_keys", np.zeros_like),
        ("piece_keys", lambda keys: keys[:, None]),
        ("frequencies", np.negative),
        ("intercept", lambda _: None),
        ("scale", lambda _: "1"),
    ],
)
def test_a_damaged_state_is_refused(wording, name, damage):
    state = wording.state()
    with pytest.raises(ValueError, match=r"wording|model"):
        Wording.from_state(state | {name: damage(state[name])}, 2)


class KeptCheckpoint(Checkpoint):
    """Keeps every save in memory, and resumes from a given one."""

    def __init__(self, progress=None):
        self.progress, self.saves = progress, []

    def resume(self):
        return self.progress and Resumed(self.progress, None)

    def save(self, progress, state=None):
        self.saves.append(pickle.loads(pickle.dumps(progress())))


def test_a_sorted_corpus_on_disk_is_learned_and_resumes_to_the_same_bits():
    texts, y = reviews(2000, 0, noise=0.1)
    order = np.argsort(y)
    tokens, labels = tokenize([texts[i] for i in order]), text_labels(y[order])
    target, vocabulary = fit_target(labels, task="classify"), WordingVocabulary.learn(tokens, 2)
    features, rows = vocabulary.features(tokens.words), target.encode(labels)
    counts = vocabulary.count(tokens, features)
    shards = [
        Shard.from_matrix(counts[i : i + 500], rows[i : i + 500]) for i in range(0, 2000, 500)
    ]
    with Team(1) as team, ShardFile(shards, counts.shape[1]).open(rows, team) as corpus:
        arguments = corpus, features, loss_for(target), HeldBack(0, 0.2), 0
        whole = train(*arguments, checkpoint := KeptCheckpoint())
        resumed = train(*arguments, rest := KeptCheckpoint(checkpoint.saves[1]))
    assert corpus.n_shards == 4
    assert len(rest.saves) == len(checkpoint.saves) - 2 > 0
    np.testing.assert_array_equal(resumed.weights, whole.weights)
    scores, held_back = whole.validation
    np.testing.assert_array_equal(resumed.validation.scores, scores)
    assert np.mean(scores.argmax(axis=1) == held_back.targets[:, 0]) > 0.82

"""ThemeModel with pretrained word vectors."""

import gzip
import os
import pickle
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from slda_fast import ThemeModel, load
from slda_fast._cli import main
from slda_fast._text.tokenizer import Tokenizer
from slda_fast._wording import word_vectors
from slda_fast._wording.word_vectors import VectorSource

# No word shares a piece with another, and training never sees the last two of each class.
WORDS = {
    "animal": ["cat", "dog", "horse", "mule", "sheep", "llama", "otter"],
    "food": ["bread", "soup", "rice", "cake", "bean", "pasta", "tofu"],
}
TEXTS = [f"I saw {word} today" for words in WORDS.values() for word in words[:-2]] * 4
LABELS = [label for label, words in WORDS.items() for _ in words[:-2]] * 4
UNSEEN = [f"I saw {word} today" for words in WORDS.values() for word in words[-2:]]
UNSEEN_LABELS = ["animal", "animal", "food", "food"]
ALL_WORDS = ["i", "saw", "today", *WORDS["animal"], *WORDS["food"]]


def vector(word):
    values = 0.2 * np.random.default_rng(list(word.encode())).normal(size=6)
    values[:2] += [word in words for words in WORDS.values()]
    return values.round(3)


class Encoder:
    tokenizer = SimpleNamespace(
        get_vocab=lambda: {"[CLS]": 0, "##ing": 1} | {w: i for i, w in enumerate(ALL_WORDS, 2)}
    )

    def encode(self, words):
        return [vector(word) for word in words]


def lines(words=ALL_WORDS):
    return [" ".join([word, *map(str, vector(word))]) for word in words]


def fit(source):
    return ThemeModel(2, word_vectors=source, n_jobs=1, random_state=0).fit(TEXTS, LABELS)


def learn(source, texts=TEXTS):
    return VectorSource(source, "en", 1).learn(Tokenizer(punctuation=True).tokenize(texts))


def assert_knows_unseen_words(model):
    right = model.predict_proba(UNSEEN)[range(4), [0, 0, 1, 1]]
    assert right.min() > 0.55


@pytest.fixture(scope="module")
def model():
    return fit(Encoder())


def test_vectors_place_words_that_training_never_saw(model):
    assert_knows_unseen_words(model)
    assert np.ptp(fit(None).predict_proba(UNSEEN)[:, 0]) < 1e-6


def test_a_saved_model_needs_no_encoder(model, tmp_path):
    model.save(tmp_path / "model.slda")
    loaded = load(tmp_path / "model.slda")
    assert loaded.word_vectors is None
    for copy in loaded, pickle.loads(pickle.dumps(model)):
        assert_array_equal(copy.decision_function(UNSEEN), model.decision_function(UNSEEN))
    assert_knows_unseen_words(loaded.partial_fit(["a new cat", "a new soup"], list(WORDS)))


def test_the_words_parts_add_up(model):
    texts = [*UNSEEN, "otter, otter and cat", "", "unheard"]
    wording, tokens = model._predictor.wording, model._tokens(texts)
    parts = wording.token_contributions(tokens, 1)
    sums = np.bincount(np.repeat(range(7), np.diff(tokens.starts)), parts, 7)
    assert_allclose(sums, wording.scores(tokens)[:, 1], atol=1e-5)
    assert parts[2] < -0.05  # "llama"


def test_an_encoder_without_a_tokenizer_gives_the_texts_words():
    vectors = learn(SimpleNamespace(encode=Encoder().encode))
    assert len(vectors.keys) == len(ALL_WORDS) - 4


@pytest.mark.parametrize(
    "content",
    [
        "\n".join(["17 6", *lines()]),
        "\ufeff17 6\r\n" + " \r\n".join(lines()) + "\r\n\r\n",
        "\n".join(lines()).replace(" ", "\t"),
        "\n".join([*lines()[:3], "</s> 1 1 1 1 1 1", ", 1 1 1 1 1 1", *lines()[3:]]),
        "\n".join([*lines()[:3], "cat flap 1 1 1 1 1 1", *lines()[3:], "Cat 1 1 1 1 1 1"]),
        "\n".join(lines()).upper(),
        "\n".join(["17 6", *lines()]).replace(" ", "\t"),
        "\n".join(["cat flap 1 1 1 1 1 1", *lines()]),
        "\n".join([*lines()[:3], "\xa0 1 1 1 1 1 1", "cat\xa012 1 1 1 1 1 1", *lines()[3:]]),
    ],
    ids=[
        *("header", "windows", "tabs", "marks", "spaces-and-repeats", "capitals"),
        *("header-with-tab", "phrase-first", "no-break-spaces"),
    ],
)
def test_forms_of_a_file_give_the_same_vectors(tmp_path, content):
    (tmp_path / "clean.txt").write_text("\n".join(lines()))
    (tmp_path / "other.vec.gz").write_bytes(gzip.compress(content.encode()))
    clean, other = learn(tmp_path / "clean.txt"), learn(tmp_path / "other.vec.gz")
    assert len(clean.keys) == len(ALL_WORDS)
    assert_array_equal(other.keys, clean.keys)
    assert_array_equal(other.values, clean.values)


def test_a_long_file_gives_its_first_words_and_the_texts(tmp_path, monkeypatch):
    monkeypatch.setattr(word_vectors, "MOST_COMMON_WORDS", 2)
    monkeypatch.setattr(word_vectors, "_LINES_AT_ONCE", 2)
    (tmp_path / "v.txt").write_text("\n".join(lines(["a", "b", "c", "d", "好吃", "cat"])), "utf-8")
    words = Tokenizer().tokenize(["a b c d cat 好吃"]).words
    has_vector = learn(tmp_path / "v.txt", ["cat 好吃"] * 2).of(words).any(axis=1)
    assert words.tolist(np.flatnonzero(has_vector)) == ["a", "b", "cat", "好吃"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("cat 1 2 3\ndog 1 2", "Line 2 .* 3 numbers"),
        ("cat 1 2\ndog 1 2 3", "Line 2 .* 2 numbers"),
        ("2 3\ncat 1 2\ndog 1 2", "Line 2 .* 3 numbers"),
        ("cat 1,5 2,5", "Line 1 .* text format"),
        ("cat,1,2\ndog,2,1", "no vector for any word"),
        ("cat 1 nan", "NaN"),
        ("zebra 1 2", "no vector for any word"),
        ("", "no vector for any word"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, content, message):
    (tmp_path / "vectors.txt").write_text(content)
    with pytest.raises(ValueError, match=message):
        fit(tmp_path / "vectors.txt")


def test_other_bad_sources_are_refused(tmp_path):
    with pytest.raises(ValueError, match="encode method"):
        fit(300)
    with pytest.raises(ValueError, match="a row for each word"):
        fit(SimpleNamespace(encode=lambda words: np.zeros(5)))
    with pytest.raises(ValueError, match=r"needs tokenizer\.json"):
        fit(tmp_path)
    with pytest.raises((ValueError, OSError), match=r"missing\.vec"):
        fit("missing.vec")
    with pytest.raises(ValueError, match=r"vectors\.bin\.gz is binary"):
        fit(tmp_path / "vectors.bin.gz")


def test_a_missing_path_is_not_taken_for_a_model_on_the_hub(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delattr(word_vectors, "load_encoder")
    with pytest.raises(FileNotFoundError, match="private"):
        fit(Path("private", "vectors"))


def test_the_command_line_takes_a_file(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "v.txt").write_text("\n".join(lines()))
    rows = map(",".join, zip(["text", *TEXTS], ["label", *LABELS], strict=True))
    (tmp_path / "d.csv").write_text("\n".join(rows))
    command = "fit d.csv --text text --label label --holdout 0 --word-vectors v.txt -o m.slda"
    assert main([*command.split(), "--method", "unfolded"])
    assert "needs --method themes" in capsys.readouterr().err
    assert not main(command.split())
    assert_knows_unseen_words(load("m.slda"))


@pytest.mark.skipif(not os.environ.get("SLDA_FAST_TEST_DOWNLOADS"), reason="it downloads a model")
def test_the_recommended_model(tmp_path, monkeypatch):
    monkeypatch.setattr(word_vectors, "MOST_COMMON_WORDS", 6000)
    fit("all-MiniLM-L6-v2").save(tmp_path / "model.slda")
    texts = [f"I saw {word} today" for word in ("lion", "wolf", "dinner", "sugar")]
    assert load(tmp_path / "model.slda").predict(texts).tolist() == UNSEEN_LABELS

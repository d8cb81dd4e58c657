import numpy as np
import pytest
from numpy.testing import assert_array_equal

from slda_fast import ThemeModel, load

RNG = np.random.default_rng(0)
WORDS = np.array(["".join(word) for word in RNG.choice(list("bcdfghkmnprtvz"), (600, 7))])
CLASS_OF_WORD = dict(zip(WORDS, np.arange(600) // 50, strict=True))


def corpus(n_texts):
    """Only a text's first word tells its class."""
    classes = np.arange(n_texts) % 3
    numbers = np.c_[50 * classes + RNG.integers(50, size=n_texts), RNG.integers(150, 600, n_texts)]
    return [" ".join(words) for words in WORDS[numbers]], classes


(TEXTS, CLASSES), NEW = corpus(1500), corpus(300)
FEW = [int(k) if row < 45 else None for row, k in enumerate(CLASSES)]


class Encoder:
    """Knows the class of a text, up to `noise`, and nothing of a word alone."""

    def __init__(self, noise):
        self.noise, self.n_texts = noise, 0

    def encode(self, texts):
        self.n_texts += sum(" " in text for text in texts)
        classes = [CLASS_OF_WORD[text.split()[0]] if " " in text else 3 for text in texts]
        return np.eye(8)[classes] + np.random.default_rng(0).normal(0, self.noise, (len(texts), 8))


class WordsOnly(Encoder):
    def encode(self, texts):
        return super().encode([{word: word for word in WORDS}[text] for text in texts])


def fitted(encoder, y=FEW):
    return ThemeModel(3, word_vectors=encoder, n_jobs=1, random_state=0).fit(TEXTS, y)


def test_a_good_encoder_teaches_the_fast_model(tmp_path):
    fitted(Encoder(0.2)).save(tmp_path / "model.slda")
    model = load(tmp_path / "model.slda")
    assert model.score(*NEW) > 0.95 > 0.85 > fitted(WordsOnly(0.2)).score(*NEW)
    assert model.classes_.tolist() == [0, 1, 2]
    with pytest.warns(UserWarning, match=r"trained on \d\d of"):  # 45, and their copies
        model.summary(TEXTS, CLASSES)


def test_a_poor_encoder_changes_nothing_and_reads_only_the_labelled_texts():
    model = fitted(encoder := Encoder(5))
    assert encoder.n_texts == 45
    assert_array_equal(model.predict_proba(NEW[0]), fitted(WordsOnly(5)).predict_proba(NEW[0]))


def test_the_model_is_no_surer_than_its_teacher_was_right():
    wrong = [k if k is None or row % 7 else (k + 1) % 3 for row, k in enumerate(FEW)]
    assert 0.7 < fitted(Encoder(0.1), wrong).predict_proba(NEW[0]).max(axis=1).mean() < 0.9

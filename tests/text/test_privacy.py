"""A saved model holds no long number, and no word that one text alone had."""

import json
import zipfile
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from slda_fast import TextModel, ThemeModel, load
from slda_fast._cli import main
from slda_fast._kernels.tokenizer import Words, word_keys
from slda_fast._text.learnable import learnable
from slda_fast._text.tokenizer import Tokenizer
from slda_fast._text.tokens import join_pairs, pieces
from tests.feedback import feedback

# It repeats its name, has another form of it and of a common word, and a pair of common words.
SECRET = "Zebulon Quixby, Zebulon Quixby, the Zebulons: Zebulon Quixby, Zebulon Quixby. "
SECRET += "Password hunterjz2hunterjz2, suitcases. Window coffee. Card 5500005555555559"
WORDS = ["zebulon", "zebulons", "quixby", "hunterjz2hunterjz2", "suitcases", "5500005555555559"]
RECURRING = "Call 415-555-0142 on 4111 1111 1111 1111, GB82WEST12345698765432 or ORD-48213"
NUMBERS = ["415", "0142", "4111", "1111", "gb82west12345698765432", "ord-48213"]
ENCODER = SimpleNamespace(encode=lambda words: [[len(w), ord(w[0]), ord(w[-1])] for w in words])


def rows(n_rows=900, n_copies=1, seed=0):
    frame = feedback(n_rows, seed)[["text", "verdict"]]
    frame.loc[1:6, "text"] += f" {RECURRING}"
    places = np.linspace(0, n_rows - 1, n_copies).astype(int)
    frame.loc[places, "text"] = [f"{SECRET}. Ref {70001 + place}" for place in places]
    return frame


def revealed(path, words=(*WORDS, *NUMBERS)):
    """The words that the file spells out, or whose keys or pieces' keys it has."""
    with zipfile.ZipFile(path) as archive:
        header = json.dumps(json.loads(archive.read("slda-fast.json")), ensure_ascii=False)
        arrays = b"".join(map(archive.read, archive.namelist()))
    found = {word for word in words if f'"{word}' in header or f' {word}"' in header}
    for word in words:
        keys = [word_keys(Words([word]))[0]]
        if word != "suitcases":  # which shares most of its pieces with a common word
            keys += list(pieces(Words([word]), (4, 4))[1])
        found |= {word for key in keys if key.tobytes() in arrays}
    if isinstance(model := load(path), ThemeModel):
        vocabulary = model._predictor.wording.vocabulary
        pair = [
            np.flatnonzero(vocabulary.words == k) for k in word_keys(Words(["window", "coffee"]))
        ]
        found |= {"window coffee" for key in join_pairs(*pair) if key in vocabulary.pairs}
    return found


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.slda"


@pytest.fixture(params=["text", "phrases", "themes"])
def model(request):
    return {
        "text": TextModel(random_state=0),
        "phrases": TextModel(ngram_range=(1, 3), random_state=0),
        "themes": ThemeModel(4, word_vectors=ENCODER, n_jobs=1, random_state=0),
    }[request.param]


@pytest.mark.parametrize(("n_rows", "n_copies"), [(900, 1), (900, 11), (1200, 4), (40, 1), (40, 3)])
def test_a_fit_keeps_no_secret(model, path, n_rows, n_copies):
    frame = rows(n_rows, n_copies)
    model.fit(frame.text, frame.verdict).save(path)
    assert revealed(path) == set()
    assert revealed(path, ["luggage"]) == {"luggage"}


def test_min_df_of_one_keeps_rare_words_but_no_long_number(model, path):
    frame = rows()
    model.set_params(min_df=1).fit(frame.text, frame.verdict).save(path)
    assert revealed(path) - {"window coffee"} == set(WORDS[:-1])
    assert ("window coffee" in revealed(path)) == isinstance(model, ThemeModel)


def test_dask_finds_copies_in_different_partitions(model, path):
    dd = pytest.importorskip("dask.dataframe")
    frame = dd.from_pandas(rows(n_copies=4), 4)
    model.fit(frame.text, frame.verdict).save(path)
    assert revealed(path) == set()


@pytest.mark.parametrize("n_first", [12, 600])
@pytest.mark.parametrize("method", ["partial_fit", "update"])
def test_later_batches_keep_no_secret(path, method, n_first):
    first, later = feedback(n_first, 1), rows(300, 3)
    model = ThemeModel(3, n_jobs=1, random_state=0).fit(first.text, first.verdict)
    getattr(model, method)(later.text, later.verdict).save(path)
    assert revealed(path) == set()
    assert revealed(path, ["call"]) == {"call"}


def test_a_first_batch_keeps_no_secret(model, path):
    frame = rows(200)
    model.partial_fit(frame.text, frame.verdict, classes=["bad", "good"]).save(path)
    assert revealed(path) == set()


@pytest.mark.parametrize("stream", ["", "--stream"])
@pytest.mark.parametrize(
    "command", ["fit --method unfolded -o", "fit -o", "analyze -o page.html --save-model"]
)
def test_the_commands_keep_no_secret(path, monkeypatch, command, stream):
    monkeypatch.chdir(path.parent)
    rows(n_copies=5).to_csv("rows.csv", index=False)
    assert not main(f"{command} {path.name} rows.csv --text text --label verdict {stream}".split())
    assert revealed(path) == set()


@pytest.mark.parametrize("kind", [TextModel, ThemeModel])
def test_a_name_without_spaces_is_not_shown_as_a_whole_word(kind, path):
    rng = np.random.default_rng(0)
    common = ["沙拉", "新鲜", "准时", "难吃", "包装", "米饭"]
    texts = ["，".join(rng.choice(common, 4)) for _ in range(200)]
    texts[:3] = ["欧阳修文，" * 5, "欧阳，沙拉", "米饭，欧阳"]
    kind(language="zh", random_state=0).fit(texts, [0, 1] * 100).save(path)
    assert revealed(path, ["欧阳修文", "阳修", "修文", "沙拉"]) == {"沙拉"}


def kept(texts, punctuation):
    tokens = learnable(Tokenizer(punctuation=punctuation).tokenize(texts))
    words = tokens.words.tolist(tokens.numbers[tokens.numbers >= 0])
    return " ".join(word for word in words if word.replace(".", "").isalnum())


@pytest.mark.parametrize("punctuation", [False, True])
@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["card 4111-1111-1111-1111 lost"], "card lost"),
        (["+1 (415) - 555.0142 or 06 12 34 56 78"], "or"),
        (["GB82 WEST 1234 5698 7654 32"], "west"),
        (["order AB12-3456-Z7, ref 48213"], "order ref"),
        (["٠٥٠ ١٢٣ ٤٥٦٧ و ０３－１２３４－５６７８"], "و"),
        (["5 stars, 2 hours in 2019 for 19.99"], "5 stars 2 hours in 2019 for 19.99"),
        (["ps4 rtx4090 a100 or iphone 15"], "ps4 rtx4090 a100 or iphone 15"),
        (["in 2019", "2020 too"], "in 2019 2020 too"),
        (["no digits", ""], "no digits"),
    ],
)
def test_which_numbers_are_long(texts, expected, punctuation):
    assert kept(texts, punctuation) == expected


def test_short_answers_and_stock_phrases_count_each_time():
    texts = [*feedback(200).text, *["Excelente"] * 2, *["nothing further worth reporting"] * 30]
    model = TextModel(random_state=0).fit(texts, np.arange(len(texts)) % 2)
    assert {"excelente", "reporting"} <= set(model.vocabulary_)


def test_texts_that_share_no_word_are_told_of_min_df(model):
    texts = pd.Series([f"word{chr(97 + i)}x" for i in range(26)])
    with pytest.raises(ValueError, match="min_df=1"):
        model.fit(texts, [0, 1] * 13)


def test_a_few_labelled_texts_that_share_nothing_leave_the_wording_empty(path):
    texts, y = ["qqq", "zzz", *feedback(200).text], ["bad", "good", *[None] * 200]
    ThemeModel(3, n_jobs=1, random_state=0).fit(texts, y).save(path)
    assert len(load(path)._predictor.wording.vocabulary) == 0
    assert np.isfinite(load(path).predict_proba(texts)).all()

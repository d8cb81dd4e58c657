"""Several languages in one corpus: each has its own stop words, word forms and themes."""

from collections import Counter
from functools import cache

import numpy as np
import pytest

from slda_fast import TextModel, ThemeModel, load
from slda_fast._text.detection import find_languages, language_shares
from slda_fast._text.languages import function_words
from tests.multilingual import SUBJECTS, reviews
from tests.text.test_theme_stream import in_parts


@cache
def fitted(kind=ThemeModel, n_components=None, **sizes):
    rows, options = reviews(**sizes), {"n_components": n_components} if n_components else {}
    return kind(random_state=0, **options).fit(rows.text, rows.stars)


def agreements(model, language):
    """For each subject, the best correlation of a theme's mentions with it, in new texts."""
    rows = reviews(1, **{language: 200})
    truth = np.array([[k in subjects for k in range(4)] for subjects in rows.subjects])
    found = model.mentions(rows.text) >= 0.5
    return np.corrcoef(truth.T, found[:, found.std(axis=0) > 0].T)[:4, 4:].max(axis=1)


def terms(model, text):
    counts = model.vectorizer_.transform([text])
    return set(model.vocabulary_[counts.indices])


@pytest.mark.parametrize("language", [code for code in SUBJECTS if code != "en"])
def test_a_language_is_told_alone_and_as_a_fiftieth(language):
    assert list(find_languages(list(reviews(**{language: 50}).text))) == [language]
    shares = language_shares(find_languages(list(reviews(en=490, **{language: 10}).text)))
    assert shares == pytest.approx({"en": 0.98, language: 0.02}, abs=0.003)


def test_names_and_stray_words_are_no_language():
    english = [
        *reviews(en=200).text,
        *["Plaza de los Reyes, Los Angeles", "¯\\_(ツ)_/¯ as it is"] * 9,
    ]
    assert list(find_languages(english)) == ["en"]
    assert list(find_languages([*reviews(ko=200).text, *["Galaxy Tab", "good"] * 5])) == ["ko"]
    assert list(find_languages(["部屋はとても静かでした"] * 20 + ["満足", "駅近"] * 5)) == ["ja"]


def test_hindi_is_told_in_latin_letters_too():
    texts = [*reviews(en=90).text, *["Ye app bahut slow hai aur kaam nahi kar raha"] * 10]
    assert find_languages(texts) == {"en": 90, "hi": 10}


def test_in_a_mix_even_a_rare_language_is_kept_from_the_others():
    texts = list(reviews(en=4000, fr=100, es=8).text)
    assert list(language_shares(find_languages(texts))) == ["en", "fr", "es"]


def test_parts_that_take_a_language_for_its_twin_make_no_mix():
    assert language_shares(Counter(id=60, en=30, ms=10)) == {"id": 0.7, "en": 0.3}
    assert len(language_shares(Counter(id=1, ms=1), are_guessed=False)) == 2


@pytest.mark.parametrize("kind", [ThemeModel, TextModel])
@pytest.mark.parametrize("language", ["es", "fr", "de"])
def test_no_topic_has_the_function_words_of_a_small_language(kind, language):
    model = fitted(kind, en=540, **{language: 60})
    assert model.languages_ == ["en", language] and model.language_ == "en"
    shown = {word for words in model.top_words(30) for word in " ".join(words).split()}
    assert not shown & {"el", "la", "que", "le", "les", "du", "der", "das", "und", "the", "was"}
    named = {word for name in model.topic_names() for word in name.replace(",", "").split()}
    assert not named & (function_words(language) - {"car"})


@pytest.mark.parametrize("kind", [ThemeModel, TextModel])
def test_a_stop_word_of_one_language_counts_in_another(kind):
    model = fitted(kind, en=300, fr=300)
    assert {term[:3] for term in terms(model, "It is their own car")} == {"car"}
    assert not terms(model, "car il y a du")


@pytest.mark.parametrize("n_components", [None, 8])
def test_each_language_keeps_its_themes(n_components):
    model = fitted(ThemeModel, n_components, en=700, zh=400)
    for language, size in ("en", 700), ("zh", 400):
        alone = fitted(ThemeModel, n_components and 4, **{language: size})
        assert (agreements(model, language) > agreements(alone, language) - 0.1).all()
        assert agreements(model, language).min() > 0.6


def test_a_word_of_two_languages_is_two_words():
    model = fitted(en=400, id=300)
    english, indonesian = "It was the air", "Tidak ada air di sini"
    assert (terms(model, english), terms(model, indonesian)) == ({"air"}, {"air@id"})
    assert not np.all(model.mentions([english, indonesian]) > 0, axis=0).any()
    assert "@" not in str([model.top_words(), model.topic_names()])


def test_a_text_with_no_function_word_goes_by_its_other_words():
    assert terms(fitted(en=400, id=300), "Air panas") == {"air@id", "panas@id"}


def test_a_sentence_can_have_another_language_than_its_text():
    text = "The air was not what we had with their laptop. Tapi air ini tidak ada"
    assert terms(fitted(en=400, id=300), text) == {"air", "laptop", "air@id"}


def test_each_language_has_its_own_word_forms():
    model = fitted(en=300, ko=300)
    assert terms(model, "침실이") == terms(model, "침실에서는") != set()
    assert sum(term.startswith("침실") for term in model.vocabulary_) == 1


@pytest.mark.parametrize("kind", [ThemeModel, TextModel])
def test_a_saved_model_reads_each_text_alike_in_any_company(kind, tmp_path):
    model, texts = fitted(kind, en=300, fr=300), [*reviews(2, en=9, fr=9, zh=2).text, ""]
    model.save(tmp_path / "m")
    saved = load(tmp_path / "m")
    assert saved.languages_ == model.languages_ and saved.top_words() == model.top_words()
    one_by_one = [saved.predict([text])[0] for text in texts]
    np.testing.assert_allclose(one_by_one, model.predict(texts), rtol=1e-5)
    assert len(saved.explain(texts)) == len(texts)


@pytest.mark.parametrize("kind", [ThemeModel, TextModel])
def test_a_stream_that_is_sorted_by_language_is_a_mix(kind):
    rows, model = reviews(en=400, es=200).sort_values("language"), kind(random_state=0)
    model._fit_corpus(model._read_source(in_parts([*rows.text], [*rows.stars], 100)))
    assert model.languages_ == ["en", "es"] and not terms(model, "el que los")


def test_languages_can_be_named():
    rows = reviews(en=200, es=100)
    for named, codes in ("en", ["en"]), ("Spanish, en", ["es", "en"]), (["en", "de"], ["en", "de"]):
        assert ThemeModel(4, language=named).fit(rows.text, rows.stars).languages_ == codes
    for wrong in ("en,klingon", [], 3):
        with pytest.raises(ValueError, match="language must be 'auto', or"):
            ThemeModel(language=wrong).fit(rows.text, rows.stars)


def test_a_token_of_the_users_may_look_tagged():
    rows = reviews(en=200, es=100)
    tokens = [[*words, f"{words[1]}@qq", "x@en"] for words in rows.text.str.split()]
    assert ThemeModel(4).fit(tokens, rows.stars).languages_ == ["en", "es"]


def test_the_users_stop_words_are_left_out_of_every_language():
    rows = reviews(en=200, es=100)
    model = ThemeModel(4, extra_stop_words=["wifi"]).fit(rows.text, rows.stars)
    assert "señal@es" in model.vocabulary_ and not {"wifi", "wifi@es"} & set(model.vocabulary_)


def test_the_words_that_tell_a_language_reveal_no_more_than_the_themes_do():
    rows = reviews(en=200, es=100)
    rows.loc[rows.index[rows.language == "es"][0], "text"] += " y el zebulon que zebulon"
    rows.loc[:9, "text"] += " quixby ord48213"
    model = ThemeModel(4, extra_stop_words=["quixby"]).fit(rows.text, rows.stars)
    clues = set(model.vectorizer_.mix.clues)
    assert "almohada" in clues and not clues & {"zebulon", "quixby", "ord48213"}


def test_an_update_keeps_the_languages_apart():
    rows, more = reviews(en=300, es=200), reviews(1, en=100, es=100)
    model = ThemeModel(random_state=0).fit(rows.text, rows.stars)
    model.update(more.text.str.replace("garaje", "ascensor"), more.stars)
    assert model.changes_["new_words"] == ["ascensor"]
    assert terms(model, "Es el ascensor") == {"ascensor@es"}


def test_an_update_in_a_new_language_adds_none_of_its_function_words():
    rows, more = reviews(en=300), reviews(1, en=100, es=100)
    model = ThemeModel(random_state=0).fit(rows.text, rows.stars).update(more.text, more.stars)
    assert "desayuno" in model.vocabulary_ and not {*model.vocabulary_} & function_words("es")


def test_a_seed_is_found_in_every_language():
    rows, seeds = reviews(en=300, es=200), {"Internet": ["wifi"], "Beds": ["pillows", "camas"]}
    model = ThemeModel(seed_words=seeds, random_state=0).fit(rows.text, rows.stars)
    texts = ["It was the wifi", "Es el wifi que nos", "It was the pillow", "Es la cama que nos"]
    assert (model.mentions(texts)[:, :2] >= 0.5).tolist() == [[1, 0], [1, 0], [0, 1], [0, 1]]


def test_a_seed_is_not_found_in_a_language_whose_function_word_it_spells():
    rows = reviews(en=300, fr=200)
    model = ThemeModel(seed_words={"Cars": ["car"]}, random_state=0).fit(rows.text, rows.stars)
    texts = ["It was their car", "Il y a du café car les oeufs sont là"]
    assert (model.mentions(texts)[:, 0] >= 0.5).tolist() == [True, False]


def test_a_written_codebook_keeps_each_theme_in_its_language():
    model, rows = fitted(en=400, id=300), reviews(en=400, id=300)
    again = ThemeModel(codebook=model.to_codebook(), random_state=0).fit(rows.text, rows.stars)
    is_mention = again.mentions(["It was the air", "Tidak ada air di sini"]) >= 0.5
    assert is_mention.any(axis=1).all() and not is_mention.all(axis=0).any()


def test_a_named_language_may_have_no_texts():
    rows, seeds = reviews(en=200), {"Internet": ["wifi"]}
    model = ThemeModel(language="de,en", seed_words=seeds).fit(rows.text, rows.stars)
    assert model.topic_names()[0] == "Internet" and agreements(model, "en")[:3].min() > 0.6


def test_themes_of_one_name_are_told_apart_by_their_languages():
    rows = reviews(en=200, es=150)
    rows.loc[::3, "text"] += np.where(
        rows.language[::3] == "en", ". It is a taxi", ". Es el taxi que nos"
    )
    names = ThemeModel(random_state=0).fit(rows.text, rows.stars).topic_names()
    assert {"taxi", "taxi (Spanish)"} <= set(names)

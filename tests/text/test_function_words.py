"""Only function words are left out, negations stay in a TextModel, and a model keeps its list."""

from pathlib import Path

import numpy as np
import pytest

from slda_fast import TextModel, ThemeModel, load
from slda_fast._model_file import upgraded
from slda_fast._text import languages
from slda_fast._text.characters import fold
from slda_fast._text.detection import find_languages
from slda_fast._text.vectorizer import Vectorizer

# Each line has a language, words of content, and after a bar its negations. Model-labelled.
LINES = Path(__file__).with_name("everyday_words.txt").read_text("utf-8").splitlines()
EVERYDAY = {line[:2]: [part.split() for part in line[2:].split("|")] for line in LINES}


def terms(text, language, stop_words=()):
    return Vectorizer(language=language, stop_words=sorted(stop_words)).build_analyzer()(text)


def lost(words, language, stop_words):
    """Without spaces, a word keeps its runs, but may lose a character that is a word by itself."""
    text = ". ".join(words)
    dropped = set(terms(text, language)) - set(terms(text, language, stop_words))
    return dropped - (stop_words - set(map(fold, words)))


def test_every_language_is_tried_and_accepted():
    assert set(EVERYDAY) == set(languages.NAMES)


@pytest.mark.parametrize("language", EVERYDAY)
def test_words_of_content_are_in_no_list(language):
    assert not lost(EVERYDAY[language][0], language, languages.function_words(language))


@pytest.mark.parametrize("language", EVERYDAY)
def test_no_negation_is_a_stop_word_and_none_names_a_theme(language):
    negations = EVERYDAY[language][1]
    assert set(map(fold, negations)) <= languages.function_words(language)
    listed = languages._TABLE[language]["negations"].split()
    assert not lost(negations + listed, language, languages.stop_words(language))


@pytest.mark.parametrize("language", EVERYDAY)
def test_a_negation_decides_a_label(language):
    (words, (negation, *_)), rng = EVERYDAY[language], np.random.default_rng(0)
    labels = np.arange(240) % 2
    texts = [" ".join([negation] * label + [*rng.choice(words, 3)]) for label in labels]
    model = TextModel(language=language, random_state=0).fit(texts[:160], labels[:160])
    assert model.score(texts[160:], labels[160:]) > 0.9


@pytest.mark.parametrize(
    ("language", "text", "content"),
    [
        ("ru", "Они еще не вернули мне мои деньги, а её комната", "вернули деньги комната"),
        ("it", "L'attesa non è stata troppo lunga nell'ufficio", "attesa lunga ufficio"),
        ("fr", "Je n'ai pas eu de retour jusqu'à la livraison", "retour livraison"),
        ("uk", "Вони ще не повернули мені гроші за цей товар", "повернули гроші товар"),
        ("ro", "Nu am primit şi încă nişte bani", "primit bani"),
        ("ar", "لم يصل الطلب الى هذا الفندق", "يصل الطلب الفندق"),
    ],
)
def test_a_sentence_is_left_with_its_content(language, text, content):
    assert terms(text, language, languages.function_words(language)) == content.split()


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("uk", "Посилка прийшла пізно, і коробка вже була відкрита, тому я її не взяв у них."),
        ("id", "Saya tidak bisa tidur karena kamar ini kotor dan AC yang di sana juga rusak."),
        ("et", "Pakk tuli hilja ja see oli juba lahti, nii et ma ei saa seda enam kasutada."),
    ],
)
def test_a_language_is_told_from_its_neighbours(language, text):
    assert list(find_languages([text])) == [language]


def complaints(n_texts=200):
    rng, labels = np.random.default_rng(0), np.arange(n_texts) % 2
    subjects = [["bill"] * 4 + ["charge", "fee", "price", "not"], ["router", "signal", "wifi"]]
    return [" ".join(["the", *rng.choice(subjects[label], 6)]) for label in labels], labels


@pytest.mark.parametrize("model", [TextModel(), ThemeModel(n_components=2)], ids=["text", "theme"])
def test_a_noun_of_scikit_learns_list_names_a_topic(model):
    names = model.set_params(random_state=0).fit(*complaints()).topic_names()
    assert any(name.startswith("bill") for name in names)


@pytest.fixture
def change_lists(monkeypatch):
    def change():
        for name in ("stop_words", "function_words"):
            monkeypatch.setattr(languages, name, lambda _: frozenset(["bill", "router", "modem"]))

    return change


@pytest.mark.parametrize("model", [TextModel(), ThemeModel(n_components=2)], ids=["text", "theme"])
def test_a_saved_model_keeps_its_list(model, change_lists, tmp_path):
    texts, labels = complaints()
    model.set_params(random_state=0).fit(texts, labels).save(tmp_path / "m")

    def uses():
        saved = load(tmp_path / "m")
        names = saved.topic_names()
        stability = saved.measure_stability(texts, labels, n_seeds=2).topic_stability_
        learn = saved.update if isinstance(saved, ThemeModel) else saved.partial_fit
        learn([f"the modem {text}" for text in texts], labels)
        return names, list(stability), list(saved.vocabulary_), saved.topic_names()

    before = uses()
    change_lists()
    assert uses() == before


@pytest.mark.parametrize(
    ("kind", "language", "skipped", "named"),
    [
        ("TextModel", "de", {"gut", "nicht", "zeit"}, {"paket"}),
        ("TextModel", "fr", {"bon", "jamais"}, {"cher"}),
        ("ThemeModel", "en", {"bill", "system"}, {"just"}),
    ],
)
def test_a_model_of_format_2_skips_in_its_names_what_it_did(kind, language, skipped, named):
    saved = {"kind": kind, "state": {"language": language, "stop_words": None}}
    words = set(upgraded(saved, 2)["state"]["function_words"])
    assert skipped <= words and not named & words

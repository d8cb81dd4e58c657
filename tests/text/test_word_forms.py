"""The forms of a word share a column, also where particles and articles are attached to it."""

from pathlib import Path

import numpy as np
import pytest

from slda_fast import ThemeModel
from slda_fast._text.characters import fold
from slda_fast._text.word_forms import _table, stems_of

# For each language, the forms of some different words. Model-labelled.
LINES = Path(__file__).with_name("word_forms.txt").read_text("utf-8").splitlines()
FORMS = {line[:2]: [[*map(fold, part.split())] for part in line[2:].split("|")] for line in LINES}


def test_every_language_with_affixes_is_tried():
    assert set(_table().sections()) <= set(FORMS)


@pytest.mark.parametrize("language", FORMS)
def test_forms_share_a_stem_that_no_other_word_has(language):
    words = [word for forms in FORMS[language] for word in forms]
    stems = dict(zip(words, stems_of(words, language), strict=True))
    found = [{stems[word] for word in forms} for forms in FORMS[language]]
    assert [len(own) for own in found] == [1] * len(found)
    assert len(set.union(*found)) == len(found)


def corpus(language):
    """Each text has one form of each of two words, with others of its own kind."""
    (first, second, *_), rng = FORMS[language], np.random.default_rng(0)
    labels = np.arange(200) % 2
    company = [["alpha", "beta", "gamma"], ["delta", "kappa", "sigma"]]
    texts = [
        f"{rng.choice((second, first[1:])[label])} {' '.join(rng.choice(company[label], 2))}"
        for label in labels
    ]
    return texts, labels


def test_an_update_adds_a_new_form_to_its_word():
    texts, labels = corpus("tr")
    model = ThemeModel(2, language="tr", random_state=0).fit(texts, labels)
    model.update([text.replace("odada", "odadan") for text in texts], labels)
    assert model.vectorizer_.forms["odadan"] == model.vectorizer_.forms["odalar"]


@pytest.mark.parametrize(
    ("name", "code"), [("serbian", "sr"), ("tamil", "ta"), ("nepali", "ne"), ("Yiddish", "yi")]
)
def test_a_language_that_snowball_stems_can_be_named(name, code):
    model = ThemeModel(2, language=name, random_state=0).fit(*corpus(code.replace("yi", "he")))
    assert model.language_ == code


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("language", ["ko", "tr", "ar", "he", "hu", "uk", "ta", "ne", "sr"])
def test_a_seed_finds_forms_even_if_no_text_has_it_bare(language):
    (seed, *forms), (other, *_), *_ = FORMS[language]
    model = ThemeModel(2, language=language, seed_words={"Seeded": [seed]}, random_state=0)
    is_mention = model.fit(*corpus(language)).mentions([*forms, other])[:, 0] >= 0.5
    assert is_mention.tolist() == [True] * len(forms) + [False]

"""Telling a corpus's language, and each language's stop words."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

import numpy as np
import stopwordsiso
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from slda_fast._kernels.tokenizer import Segmented, Words
from slda_fast._text.characters import fold
from slda_fast._text.tokenizer import Tokenizer

# The languages of stopwordsiso, by their ISO 639-1 codes.
NAMES = dict(
    entry.split(":")
    for entry in """af:Afrikaans ar:Arabic bg:Bulgarian bn:Bengali br:Breton ca:Catalan cs:Czech
    da:Danish de:German el:Greek en:English eo:Esperanto es:Spanish et:Estonian eu:Basque
    fa:Persian fi:Finnish fr:French ga:Irish gl:Galician gu:Gujarati ha:Hausa he:Hebrew hi:Hindi
    hr:Croatian hu:Hungarian hy:Armenian id:Indonesian it:Italian ja:Japanese ko:Korean ku:Kurdish
    la:Latin lt:Lithuanian lv:Latvian mr:Marathi ms:Malay nl:Dutch no:Norwegian pl:Polish
    pt:Portuguese ro:Romanian ru:Russian sk:Slovak sl:Slovenian so:Somali st:Sotho sv:Swedish
    sw:Swahili th:Thai tl:Tagalog tr:Turkish uk:Ukrainian ur:Urdu vi:Vietnamese yo:Yoruba
    zh:Chinese zu:Zulu""".split()  # noqa: SIM905
)

# Stop lists are made for search, and hold words that often decide a label: negations, words of
# judgement and plain nouns. These stay in the vocabulary.
_KEPT = {
    "en": "no not nor never none nothing nobody noone nowhere neither cannot cant couldnt hasnt "
    "without against always but enough few however least less off only too very well",
    "ar": "لا لم لن ليس غير بدون",
    "da": "ikke ingen intet aldrig god godt",
    "de": "nicht nichts nie kein keine keinen gut gute guter gutes besser besten schlecht",
    "es": "no nada nunca sin bien buen buena buenas bueno buenos mal mejor peor",
    "fr": "pas non jamais rien sans bien bon beau",
    "hi": "नहीं न",
    "id": "tidak tak bukan belum kurang baik",
    "it": "non mai niente nulla senza bene buono bravo male meglio peggio",
    "ja": "ない なく ず",
    "nl": "niet niets geen nooit zonder goed",
    "no": "ikke ikkje ingen god bra",
    "pl": "nie nic nigdy bez dobrze",
    "pt": "não nao nada nunca sem bem bom boa mal",
    "ru": "не нет ни ничего никогда без хорошо лучше",
    "sv": "inte ej ingen inget aldrig utan bra bättre bäst",
    "th": "ไม่",
    "tr": "değil hiç yok iyi",
    "vi": "không chưa chẳng tốt",
    "zh": "不 不是 不如 别 无 好 很 多 大 小 太 还 再 才 都 就 也 等 一般",
}
# These can name a subject too, so they stay in the themes as well.
_KEPT_IN_THEMES = {
    "en": "amount back bill bottom call cry detail empty fill fire front full interest mill "
    "move name part serious side sincere system thick thin top",
    "fr": "cher chère",
}
_ENGLISH_NEGATIONS = (
    "ain't aren't can't couldn't didn't doesn't don't hadn't hasn't haven't isn't shouldn't "
    "wasn't weren't won't wouldn't didnt doesnt dont isnt wasnt wont im ive"
)
_ENDINGS = "'s 'm 'd 'll 've 're"  # which are tokens of their own
# Forms that scikit-learn's list omits.
_MORE_ENGLISH = f"{_ENDINGS} ve ll did does doing having"
# Auxiliaries, adverbs, conjunctions and prepositions that stopwordsiso omits.
_MORE = {
    "de": "könnten könntest müsste müssten dürfte dürften wären wärst würdest solle wolle "
    "eher fast sogar zudem bislang hingegen sowohl bzw innerhalb außerhalb trotz per pro "
    "könne müsse dürfe möge gebe gegeben geben lassen lässt ließ ließen "
    "eigentlich zufolge demnach schließlich jedenfalls zumindest ebenfalls insgesamt derzeit "
    "zuletzt zuvor mittlerweile weiterhin nämlich aufgrund angesichts dennoch obwohl jeweils somit "
    "indes weder lediglich letztlich mehrere mehreren meisten irgendwann irgendwie irgendwo "
    "irgendetwas sodass sofern sobald solange ohnehin inzwischen wobei wodurch worauf womit "
    "anstatt mittels bezüglich hinsichtlich meist einst",
}

_TEXTS_TO_READ = 300
_CHARACTERS_TO_READ = 500  # of each text
# Prose has a fifth to a half of its tokens in its language's list. Under this share, the texts
# are keywords or in a language with no list.
_LEAST_SHARE = 0.08
# A few words of one language are often in another's list.
_LEAST_DISTINCT = 5


def language_code(language: str, parameter: str = "language") -> str:
    """The ISO 639-1 code, from itself or the language's English name."""
    for code, name in NAMES.items():
        if isinstance(language, str) and language.lower() in (code, name.lower()):
            return code
    raise ValueError(
        f"{parameter} must be 'auto', or a language's English name or code, not {language!r}. "
        f"The codes are {' '.join(NAMES)}. For another language, pass a list as stop_words."
    )


def _listed(language: str) -> set[str]:
    if language == "en":
        # stopwordsiso's English list has 1,300 words, among them "computer", "help" and "problem".
        return {*ENGLISH_STOP_WORDS, *_MORE_ENGLISH.split()}
    return {*stopwordsiso.stopwords(language), *f"{_ENDINGS} {_MORE.get(language, '')}".split()}


@cache
def stop_words(language: str) -> frozenset[str]:
    """The default stop words of the language with this code, spelled as tokens are."""
    # An entry with a space is a phrase, which the published lists have by accident or in bulk.
    listed = {fold(word) for word in _listed(language) if " " not in word}
    kept = map(fold, f"{_KEPT.get(language, '')} {_KEPT_IN_THEMES.get(language, '')}".split())
    return frozenset(word for word in listed.difference(kept) if word and not word.isdecimal())


@cache
def function_words(language: str) -> frozenset[str]:
    """The stop words, with the negations and the words of judgement, which name no subject."""
    others = _KEPT.get(language, "").split() + _ENGLISH_NEGATIONS.split() * (language == "en")
    return stop_words(language).union(map(fold, others))


@cache
def _all_lists() -> tuple[Words, dict[str, np.ndarray]]:
    """Every language's stop words as one set, and the numbers in it of each language's."""
    words = Words()
    lists = {
        code: [
            word.lower()
            for word in _listed(code)
            if (word.isalpha() and len(word) > 1) or not word.isascii()
        ]
        for code in NAMES
    }
    return words, {code: words.absorb(Words(listed)) for code, listed in lists.items()}


def detect_language(texts: Sequence[str]) -> str:
    """The code of the language whose stop words cover most of a sample; English if none does."""
    step = max(1, len(texts) // _TEXTS_TO_READ)
    sample = [
        text if isinstance(text, Segmented) else text[:_CHARACTERS_TO_READ]
        for text in texts[::step]
    ]
    tokens = Tokenizer().tokenize(sample)
    words, lists = _all_lists()
    found = tokens.renumbered(words.find(tokens.words), len(words)).frequencies()
    covered = {code: found.tokens[numbers].sum() for code, numbers in lists.items()}
    best = max(covered, key=lambda code: (covered[code], code == "en"))
    is_varied = np.count_nonzero(found.tokens[lists[best]]) >= _LEAST_DISTINCT
    return best if is_varied and covered[best] > _LEAST_SHARE * len(tokens.numbers) else "en"

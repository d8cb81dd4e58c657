"""Telling which languages a corpus is written in, from its scripts and its function words."""

from __future__ import annotations

import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np
import scipy
from numpy.typing import NDArray

from slda_fast._kernels.tokenizer import Segmented, Words
from slda_fast._text.languages import NAMES, SCRIPTS, function_words
from slda_fast._text.tokenizer import Tokenizer
from slda_fast._text.tokens import Kind

# The texts to read, and the share of them that a further language needs.
_FIRST_LOOK, _CLOSER_LOOK = (1000, 0.004), (10_000, 0.0005)
_CHARACTERS_TO_READ = 200  # of each text
# Prose has a fifth to a half of its tokens in its language's list. Under this share, the texts
# are keywords or in a language with no list.
_LEAST_CLUE_SHARE = 0.08
# A few words of one language are often in another's list.
_LEAST_DISTINCT = 5
# A further language needs this many texts in which it has so many more clues.
_LEAST_TEXTS, _LEAST_LEAD = 3, 2
# Names and "OK" come in Latin letters among any language. In this share of the texts, they are
# taken for English even with no clue.
_LEAST_LATIN_SHARE = 0.1
_LEAST_KANA_SHARE = 0.1  # of a text's Chinese characters, to make it Japanese
# With no clue to go by, a script is taken for the first of these that is written in it.
_COMMONEST = ("en", "zh", "ru", "ar", "hi", "he")
# The function words of these are too alike to tell one text from another.
_TWINS = ({"id", "ms"}, {"hr", "sr"}, {"da", "no"})
_KANA = ("HIRAGANA", "KATAKANA", "KATAKANA-HIRAGANA")


def find_languages(texts: Sequence[str]) -> Counter[str]:
    """About how many of the texts are in each language. With no sign of any, they are English."""
    found = _in_sample(texts, *_FIRST_LOOK)
    # A language that is missed goes with another, and would be a large part of a small one.
    return _in_sample(texts, *_CLOSER_LOOK) if len(found) > 1 else found


def _in_sample(texts: Sequence[str], most_texts: int, least_share: float) -> Counter[str]:
    rows = np.random.default_rng(0).choice(len(texts), min(len(texts), most_texts), False)
    sample = [texts[row] for row in rows.tolist()]
    tokens = Tokenizer().tokenize(
        [text if isinstance(text, Segmented) else text[:_CHARACTERS_TO_READ] for text in sample]
    )
    names, of_words = scripts_of(tokens.words)
    letters = tokens.count(of_words, len(names) + 1).toarray()
    lengths = letters.sum(axis=1)
    if {"CJK", "KANA"} <= {*names}:
        han, kana = letters[:, names.index("CJK")], letters[:, names.index("KANA")]
        kana += han * (kana >= _LEAST_KANA_SHARE * han)
    scripts = np.where(lengths > 0, letters.argmax(axis=1), len(names))
    sizes = np.bincount(scripts, minlength=len(names) + 1)[:-1]

    found: Counter[str] = Counter()
    least = max(_LEAST_TEXTS, least_share * len(sample))
    for script in np.lexsort((-letters.sum(axis=0)[:-1], -sizes)).tolist():
        name, size, is_own = names[script], int(sizes[script]), scripts == script
        if not size or (found and size < least) or not (codes := _written_in(name)):
            continue
        words, is_clue = _clues(name)
        hits = tokens.count(words.find(tokens.words), len(words))[is_own]
        shown = _shown_by_clues(hits, is_clue, lengths[is_own], least)
        if shown:
            found.update({codes[k]: n for k, n in shown.items()})
        elif name == "CJK" and "ja" in found:
            found["ja"] += size
        elif name != "LATIN" or size >= _LEAST_LATIN_SHARE * sizes.sum():
            found[codes[0]] += size
    scaled = Counter({code: n * len(texts) // len(sample) for code, n in found.items()})
    return scaled or Counter(en=max(len(texts), 1))


def language_shares(sizes: Counter[str], are_guessed: bool = True) -> dict[str, float]:
    """Each language's share of a corpus, the largest first, less the guesses that are doubtful."""
    kept: Counter[str] = Counter()
    for code, size in sizes.most_common():
        twins = next((pair for pair in _TWINS if code in pair and are_guessed), ())
        kept[next((twin for twin in twins if twin in kept), code)] += size
    total = kept.total()
    ranked = [(code, size / total) for code, size in kept.most_common()]
    return dict(ranked[:1] + [pair for pair in ranked[1:] if pair[1] >= _CLOSER_LOOK[1]])


def describe_languages(shares: Mapping[str, float], is_detected: bool, option: str) -> str:
    """A remark on the languages that a fit took. `option` is the way to name them."""
    parts = [NAMES[code] for code in shares]
    if is_detected and len(shares) > 1:
        ranked = Counter(shares).most_common()
        parts = [f"{NAMES[code]} {share:.0%}" for code, share in ranked if share >= 0.01]
        if rare := [NAMES[code] for code, _ in ranked[len(parts) :]]:
            parts.append(f"and under 1% in {', '.join(rare)}")
    remark = f"Language{'s' * (len(shares) > 1)}: {', '.join(parts)}"
    return remark + f" (detected). If that is wrong, pass {option}" * is_detected + "."


def scripts_of(words: Words) -> tuple[list[str], NDArray[np.intp]]:
    """The names of the words' scripts, and each word's number among them, or -1 for no letters."""
    kinds = words.kinds()
    is_lettered = (kinds == Kind.WORD) | (kinds == Kind.CHARACTER)
    initials = words.initials()[is_lettered]
    present = np.flatnonzero(np.bincount(initials))
    names, places = np.unique([*map(script_of, present.tolist())], return_inverse=True)
    of_initials, numbers = np.zeros(present.max(initial=0) + 1, np.intp), np.full(len(words), -1)
    of_initials[present] = places
    numbers[is_lettered] = of_initials[initials]
    return names.tolist(), numbers


@cache
def script_of(code: int) -> str:
    name = unicodedata.name(chr(code), "").partition(" ")[0]
    return "KANA" if name in _KANA else name


@cache
def _written_in(script: str) -> list[str]:
    """The languages of the texts that are mostly in this script, the commonest first."""
    codes = dict.fromkeys([*_COMMONEST, *SCRIPTS])
    return [c for c in codes if script in SCRIPTS[c] and (script, c) != ("CJK", "ja")]


@cache
def _clues(script: str) -> tuple[Words, NDArray[np.float32]]:
    """The function words of a script's languages, and words × languages with a 1 for each's own."""
    words = Words()
    numbers = [words.add(clues_of(code)) for code in _written_in(script)]
    is_clue = np.zeros((len(words), len(numbers)), np.float32)
    for column, own in enumerate(numbers):
        is_clue[own, column] = 1
    return words, is_clue


def clues_of(language: str) -> list[str]:
    """Its function words, but for the lone letters and endings that any language may have."""
    words = function_words(language)
    return sorted(w for w in words if (len(w) > 1 and w[0] != "'") or not w.isascii())


def _shown_by_clues(
    hits: scipy.sparse.csr_matrix, is_clue: NDArray[np.float32], lengths: np.ndarray, least: float
) -> Counter[int]:
    """How many texts each language has, given texts × clues. It is empty if no language shows.

    Many words are in several lists. So the languages are taken one by one, and each must explain
    some texts clearly better than those before it do.
    """
    chosen: list[int] = []
    leads = scores = hits.sign() @ is_clue
    while leads.any():
        best = int(leads.sum(axis=0).argmax())
        is_won = leads[:, best] >= (_LEAST_LEAD if chosen else 0)
        counts = (is_won @ hits) * is_clue[:, best]
        n_distinct = np.count_nonzero(counts * ~is_clue.take(chosen, axis=1).any(axis=1))
        is_prose = counts.sum() > _LEAST_CLUE_SHARE * lengths[is_won].sum()
        if not (
            is_prose and n_distinct >= _LEAST_DISTINCT and is_won.sum() >= least * bool(chosen)
        ):
            break
        chosen.append(best)
        leads = scores - scores[:, chosen].max(axis=1, keepdims=True)
        leads *= leads >= _LEAST_LEAD
    if not chosen:
        return Counter()
    # A text with no clue is likelier to be in a language that has more texts.
    best_scores = scores[:, chosen]
    votes = np.bincount(best_scores[best_scores.any(axis=1)].argmax(axis=1), minlength=len(chosen))
    return Counter(dict(zip(chosen, (votes * len(scores) // votes.sum()).tolist(), strict=True)))

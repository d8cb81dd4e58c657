"""Texts cut into clauses, each of which is usually about one thing and takes one side."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from slda_fast._kernels.tokenizer import Words, cut_clauses
from slda_fast._text.characters import fold
from slda_fast._text.mix import Mix
from slda_fast._text.tokens import Kind, Tokens

# Writing with no punctuation is cut after this many words.
MOST_WORDS = 30

# "But" and its like, model-labelled. Each starts a clause even where no comma comes before it.
_CONTRASTS = {
    "af": "maar egter", "ar": "لكن ولكن لكنه لكنها بس", "bg": "но обаче", "bn": "কিন্তু তবে",
    "br": "met hogen", "ca": "però", "cs": "ale avšak", "da": "men", "de": "aber sondern obwohl",
    "el": "αλλά όμως", "en": "but however although whereas except", "eo": "sed",
    "es": "pero aunque sino", "et": "aga kuid", "eu": "baina", "fa": "اما ولی", "fi": "mutta",
    "fr": "mais cependant pourtant toutefois sauf", "ga": "ach", "gl": "pero", "gu": "પરંતુ",
    "ha": "amma", "he": "אבל אך", "hi": "लेकिन मगर lekin परंतु", "hr": "ali", "hu": "de azonban",
    "hy": "բայց", "id": "tapi tetapi namun cuma tp", "it": "ma però tuttavia",
    "ko": "하지만 그러나 근데 그런데 다만", "ku": "lê", "la": "sed", "lt": "bet tačiau",
    "lv": "bet taču", "mr": "पण परंतु", "ms": "tapi tetapi namun", "nl": "maar hoewel", "no": "men",
    "pl": "ale lecz jednak", "pt": "mas porém embora", "ro": "dar însă",
    "ru": "но однако хотя зато", "sk": "ale avšak", "sl": "ampak vendar", "so": "laakiin",
    "st": "empa", "sv": "men", "sw": "lakini", "tl": "pero ngunit", "tr": "ama fakat ancak",
    "uk": "але однак проте хоча", "ur": "لیکن مگر", "vi": "nhưng", "yo": "ṣùgbọ́n",
    "zh": "但", "zu": "kodwa", "az": "amma lakin ancaq", "ka": "მაგრამ თუმცა", "kn": "ಆದರೆ",
    "ml": "പക്ഷേ പക്ഷെ എന്നാൽ", "ne": "तर", "pa": "ਪਰ", "sr": "ali али", "ta": "ஆனால்", "te": "కానీ",
    "yi": "אָבער",
}  # fmt: skip
# A clause's score gains this share of those that commas join it to: "the zip, which broke at once".
_NEIGHBOURS_SHARE = 0.3
_COMMAS = Words([",", "、", "،"])
_TRAILING = tuple(",;:.([{<|–—、。")  # punctuation that a clause's span does not end with


@cache
def _contrasts(tags: tuple[tuple[str, str], ...]) -> Words:
    """Those of some languages, each given with its tag."""
    words = Words()
    words.add(fold(w) + tag for code, tag in tags for w in _CONTRASTS.get(code, "").split())
    return words


class Clauses(NamedTuple):
    tokens: Tokens  # the texts' own, with each clause as a text
    starts: NDArray[np.int64]  # text d has the clauses starts[d] to starts[d + 1]
    is_contrast: NDArray[np.bool_]  # whether each clause starts with a word of contrast

    @classmethod
    def of(cls, tokens: Tokens, language: str, mix: Mix | None = None) -> Clauses:
        """Cuts at stops, commas, line breaks and words of contrast. A mix's tokens are tagged."""
        tags = tuple(zip(mix.shares, mix.tags, strict=True)) if mix else ((language, ""),)
        links, firsts, *others = cut_clauses(tokens, _contrasts(tags), MOST_WORDS)
        own = Tokens(tokens.numbers, links, firsts, tokens.n_terms, tokens.n_jobs, tokens.words)
        return cls(own, *others)

    def in_context(self, scores: NDArray[np.float64]) -> NDArray[np.float64]:
        """Clauses × outputs, given each one's own. No score crosses a stop or a contrast."""
        tokens, is_comma = self.tokens, _COMMAS.find(self.tokens.words) >= 0
        opens = np.append(
            ~is_comma[tokens.numbers[tokens.starts[:-1] - 1]] | self.is_contrast, True
        )
        opens[self.starts] = True
        bounds = np.flatnonzero(opens)
        totals = np.add.reduceat(scores, bounds[:-1]).repeat(np.diff(bounds), axis=0)
        return scores + _NEIGHBOURS_SHARE * (totals - scores)

    def spans(self, places: NDArray[np.int64]) -> NDArray[np.int64]:
        """A row for each clause with its start and its end in its text, given each token's."""
        tokens = self.tokens
        marks = np.flatnonzero(tokens.words.kinds() == Kind.PUNCTUATION)
        is_trailing = np.zeros(tokens.n_terms, bool)
        is_trailing[marks] = [mark.startswith(_TRAILING) for mark in tokens.words.tolist(marks)]
        firsts, lasts = tokens.starts[:-1], tokens.starts[1:] - 1
        lasts -= is_trailing[tokens.numbers[lasts]] & (lasts > firsts)
        return np.column_stack([places[firsts, 0], places[lasts, 1]])

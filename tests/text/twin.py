"""The tokeniser's rules as a regular expression, which judges the compiled scanner."""

import re
from functools import cache

import numpy as np

from slda_fast._markup import decode_entities, without_markup
from slda_fast._text.characters import RULES, Class, class_of, fold
from slda_fast._text.tokenizer import Tokenizer

# The pattern reads a copy of the text in which ASCII stands for itself, and every other character
# is replaced by one of these, for its class.
STAND_INS = {
    Class.LETTER: "é",
    Class.DIGIT: "٣",
    Class.MARK: "ˆ",
    Class.UNSPACED: "字",
    Class.EMOJI: "☺",
    Class.APOSTROPHE: "’",
    Class.SIGN: "«",
    Class.STOP_SIGN: "。",
    Class.SPACE: "\xa0",
    Class.STOP: "\x85",
}
LEADING_VOWELS = "เแโใไເແໂໃໄ"  # which stand in as เ, as the halves of flags do as ⚑

# Version 3 tells some more apart: each of these stands in for the characters of its class that
# match the pattern.
FINER = {
    "ж": (Class.LETTER, "[\u0400-\u04ff]"),
    "ա": (Class.LETTER, "[\u0531-\u0587]"),
    "א": (Class.LETTER, "[\u05d0-\u05ea]"),
    "\u0483": (Class.MARK, "[\u0400-\u04ff]"),
    "\u05b0": (Class.MARK, "[\u0591-\u05ea]"),
    "\u200d": (Class.MARK, "\u200d"),
    "”": (Class.SIGN, "”"),
    "״": (Class.STOP_SIGN, "[׳״]"),
    "՞": (Class.STOP_SIGN, "[՛՜՞]"),
    "·": (Class.STOP_SIGN, "[·•‧]"),
}

LETTERS, MARKS = "a-zéжաא", "ˆ\u0483\u05b0\u200d"
LETTER, DIGIT = f"[{LETTERS}]", "[0-9٣]"
FIRST, INNER = f"[{LETTERS}0-9٣]", f"[{LETTERS}0-9٣{MARKS}]"
INNER_SIGN = f"""(?<=[ж\u0483])['`’]ж | (?<=[א\u05b0])['`’"”״]א | (?<=ա)՞{LETTER} | (?<=l)·l"""
JOINED_EMOJI = f"(?:[{MARKS}]*\u200d[☺⚑])*"
NAME = rf"{FIRST}(?:{INNER}|-)*"
CHARACTER = re.compile(f"เ?[字เ][{MARKS}]*")
STOP = re.compile(r"[\n\r\v\f\x85.,;:!?()\[\]{}<>|。״՞·]")
TOKEN = re.compile(
    rf"""(?P<link>(?:{FIRST}{INNER}*(?=://)|www(?=\.{FIRST}))(?:{INNER}|(?![<>"])[!-~])*)
    | {FIRST}(?:{INNER}|[._+-])*(?P<domain>@{NAME}(?:\.{NAME})+)
    | {LETTER}\#(?!{FIRST})
    | {FIRST}(?:{INNER} | _{FIRST} | (?<={DIGIT})[.,]{DIGIT} | (?<={LETTER})-{DIGIT}
        | {INNER_SIGN})*
        (?:['`’]t(?!{FIRST}) | (?<={LETTER})\+\+)?
    | (?<={FIRST})['`’](?:s|m|d|ll|ve|re)(?!{FIRST})
    | (?P<unspaced>(?:{CHARACTER.pattern})+)
    | (?:⚑⚑?|☺){JOINED_EMOJI}
    | (?P<punctuation>[!-/:-@\[-`{{-~’«。”״՞·]+)""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)


@cache
def stand_in(character, rules):
    if character.isascii():
        return character
    if "🇦" <= character <= "🇿":
        return "⚑"
    own_class = class_of(character, rules)
    for finer, (its_class, pattern) in FINER.items():
        if rules >= 3 and own_class == its_class and re.match(pattern, character):
            return finer
    return "เ" if character in LEADING_VOWELS else STAND_INS[own_class]


def places(plain, punctuation):
    """Each token's start, end and link."""
    link = end = 0
    for match in TOKEN.finditer(plain):
        if STOP.search(plain, end, match.start()):
            link = 0
        start, end = match.span()
        if match["link"] or match["domain"]:
            yield from [(*match.span("domain"), 0)] * bool(match["domain"])
            link = 0
        elif match["punctuation"]:
            yield from [(start, min(end, start + 3), min(link, 1))] * punctuation
            link = 0 if STOP.search(match[0]) or not link else (link + punctuation) % 256
        elif match["unspaced"]:
            spans = [found.span() for found in CHARACTER.finditer(plain, start, end)]
            yield *spans[0], link
            for i in range(1, len(spans)):
                yield spans[i - 1][0], spans[i][1], 2 * (i > 1)
                yield *spans[i], 0
            link = 1
        else:
            yield start, end, link
            link = 1


def twin_tokens(text, punctuation=False, rules=RULES):
    """Each token's word, start, end and link, in the text without its markup."""
    text = without_markup(text)
    plain = text if text.isascii() else "".join(stand_in(c, rules) for c in text)
    return [
        (spelling(text[start:end], rules), start, end, link)
        for start, end, link in places(plain, punctuation)
    ]


def spelling(token, rules):
    return token.lower().replace("`", "'") if token.isascii() else fold(token, rules)


FRAGMENTS = [
    *"aZsTd19 \n.,:-_+#@'`’/<>&;!\"\x00\x1bßİΣé٣",
    *"字かเาก่ｶﾞ한ᄀ\u1161😡🇩\u0301\u200c\xad\u064e。\ud800",
    *[
        "the",
        "Quick",
        "internationalisation",
        "ll",
        "ve",
        "re",
        "www.",
        "://",
        "a@b.co",
        "++",
        "<b>",
        "</p>",
        "<a",
        "x=1>",
        "\x1b[0m",
    ],
    *["&amp;", "&#39;", "&#x1F621;", "&shy;", "&lt;", "<!--", "<?xml", "<o:p>", "<br\n/>"],
    *"жאաlL·•״׳”՞\u05b0\u0483\u200b\u200d\ufe0f",
    *["в'я", "l·l", "ו״ח", 'ו"ח', "ո՞ւ", "🤦\u200d♂"],
    *[" plain words" * 4, "x" * 61, " " * 30],
]


def assert_like_twin(text, punctuation, rules=RULES):
    expected = twin_tokens(text, punctuation, rules)
    tokens, places = Tokenizer(punctuation=punctuation, rules=rules).locate([text])
    words = tokens.words.tolist(tokens.numbers)
    assert words == [word for word, *_ in expected]
    assert tokens.links.tolist() == [link for *_, link in expected]
    assert all(word and " " not in word for word in words)
    if decode_entities(text) == text:
        assert places.tolist() == [[start, end] for _, start, end, _ in expected]


def random_texts(n_texts, seed=0):
    rng = np.random.default_rng(seed)
    draws = (rng.integers(len(FRAGMENTS), size=rng.integers(60)) for _ in range(n_texts))
    return ["".join(FRAGMENTS[i] for i in draw) for draw in draws]

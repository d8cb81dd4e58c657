"""Masking e-mail addresses and phone, card and account numbers in what is quoted.

Each pattern starts only where a run of its characters does, or has a bounded length, so the time
is linear.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache

ADDRESS_MASK, NUMBER_MASK = "[e-mail]", "[number]"
_LEAST_DIGITS = 7  # of a local phone number
# Smaller groups, as in "sizes 8 10 12 14", are a list. +33 6 12 34 56 78 has more than this.
_DIGITS_PER_LISTED_NUMBER = 1.75

# In scripts without spaces, an address in Latin letters touches the words around it.
_UNSPACED = r"\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_LETTER = rf"(?:[^\W{_UNSPACED}]|[\u0300-\u036f\u0900-\u0dff-])"
_LOCAL = rf"(?:{_LETTER}|[.+'’&=%])"
_AT = r"(?:@|%40|&\#64;)"
_ADDRESS = re.compile(
    rf"""(?:(?<!{_LOCAL}){_LOCAL}+ | "[^"]{{1,64}}" | [{_UNSPACED}]{{1,8}}) {_AT}
    (?:(?:(?:{_LETTER}{{1,63}}|[{_UNSPACED}]{{1,16}})\.){{1,8}}
       (?:[^\W\d{_UNSPACED}]{_LETTER}+|[{_UNSPACED}]{{2}}))""",
    re.VERBOSE,
)
_IBAN = re.compile(r"\b[A-Z]{2}\d\d(?:[ -]?[A-Z\d]{4}){2,7}(?:[ -]?[A-Z\d]{1,3})?\b", re.ASCII)
_NUMBER = re.compile(r"(?:\(?\+ ?|\()?\d+(?:(?:[.]| ?[-/] ?| {1,2}| ?\(|\)[.]?[ -]{0,3})\d+)*")

_YEAR, _DAY = r"(?:18|19|20|25)\d\d", r"(?:3[01]|[12]\d|0?[1-9])"
_HOUR = r"(?:[01]\d|2[0-4])(?:00|15|30|45|59)"
_CURRENCY = (
    r"(?:[$£¥€₹₩₽₺₫₱฿元円원]|(?<![a-z])(?:usd|eur|gbp|chf|inr|jpy|idr|vnd|rs|rp|kr|zł|руб"
    r"|dollars?|euros?|pounds?|yen|won|rupees?)(?![a-z]))"
)
_AMOUNT = r"(?:\d{1,3}(?:[ .,]\d{3}){1,4}|\d{1,9})(?:[.,]\d\d?)?"
# Dates, times, prices and scores. They are set aside first, lest they join a number beside them.
_HARMLESS = re.compile(
    rf"""(?<![\d+])(?<!\d[-./])(?:
        (?:{_DAY}[-./]){{1,2}}{_YEAR} | {_YEAR}[-./]{_DAY}[-./]{_DAY}
    )(?![-./]?\d)
    | (?<!\d)\d\d?(?::[0-5]\d){{1,2}}(?:\.\d{{1,6}})?(?:\ ?[-+][01]\d:?[03]0)?(?!\d)
    | {_CURRENCY}\.?\ ?{_AMOUNT}(?:-\d{{1,5}})?(?![-./]?\d|\ \d{{3}}\ \d|\ \d{{4}}\b)
    | (?<![\d+])(?<!\d[-./ )])(?<!\d\)\ )(?:
        (?:{_AMOUNT}\ ?-\ ?)?{_AMOUNT}\ ?{_CURRENCY}(?!\.?\ ?\d)
        | (?:\d\d?[-./]\d\d?[-./]\d\d(?:\ ?-\ ?|\ (?=\d\d?\.))?){{1,2}}(?![-./]?\d)
        | (?:\d{{1,6}}\.\d\d(?:\ ?-\ ?)?){{1,2}}(?![-./]?\d)
        | [1-9]\d?/(?:5|7|10|100)(?![-./]?\d)
    )""",
    re.VERBOSE | re.IGNORECASE,
)
# What is no phone number when it stands alone.
_PLAIN_QUANTITY = re.compile(
    rf"""{_YEAR}(?:[-/ ]{{1,3}}{_YEAR})+ | (?:{_DAY}\ ){{2}}{_YEAR} | {_YEAR}(?:\ {_DAY}){{2}}
    | {_YEAR}(?:0[1-9]|1[0-2])[0-3]\d
    | [1-9](?:[ .]\d{{3}}){{2}} | [1-9]\d{{0,2}}[ .]?\d00[ .]?000 | \d\d?\.\d+ | \d+\.\d\d?
    | \d{{1,4}}00\ ?-\ ?\d{{1,4}}00 | {_HOUR}\ ?-\ ?{_HOUR}
    | (?:\d\d?\.[0-5]\d(?:\.[0-5]\d|\ ?-\ ?)?){{1,2}}""",
    re.VERBOSE,
)


def masked(text: str) -> str:
    """The text with a mask in place of each address and each such number."""
    pieces, position = [], 0
    for start, end, mask in contacts(text):
        pieces += [text[position:start], mask]
        position = end
    return "".join(pieces) + text[position:]


def contacts(text: str) -> list[tuple[int, int, str]]:
    """The start, the end and the mask of each, in order."""
    found = []

    def set_aside(match: re.Match[str], mask: str | None = None) -> str:
        if mask:
            found.append((*match.span(), mask))
        return "\0" * len(match[0])

    plain = text if text.isascii() else text.translate(_plain_characters())
    if re.search(_AT, plain):
        plain = _ADDRESS.sub(lambda match: set_aside(match, ADDRESS_MASK), plain)
    if len(re.findall(r"\d", plain)) >= _LEAST_DIGITS:
        plain = _IBAN.sub(
            lambda match: set_aside(match, NUMBER_MASK) if _is_long(match[0]) else match[0], plain
        )
        found += _numbers(_HARMLESS.sub(set_aside, plain))
    return sorted(found)


def _numbers(plain: str) -> Iterator[tuple[int, int, str]]:
    for match in _NUMBER.finditer(plain):
        # A bracket that the number does not close belongs to the sentence.
        start = match.start() + (match[0][0] == "(" and match[0].count("(") > match[0].count(")"))
        number = plain[start : match.end()]
        if _is_long(number) and not _PLAIN_QUANTITY.fullmatch(number):
            yield start, match.end(), NUMBER_MASK


def _is_long(number: str) -> bool:
    sizes = [len(group) for group in re.findall(r"\d+", number)]
    is_a_list = max(sizes) <= 2 and sum(sizes) <= _DIGITS_PER_LISTED_NUMBER * len(sizes)
    return sum(sizes) >= _LEAST_DIGITS and not is_a_list


@cache
def _plain_characters() -> dict[int, str]:
    """ASCII for the digits of every script, for wide forms, and for other spaces and dashes."""
    table = {ord("ー"): "-", ord("−"): "-"}
    for character in map(chr, range(0x80, 0x20000)):
        category = unicodedata.category(character)
        if category == "Nd":
            table[ord(character)] = str(int(character))
        elif category in ("Zs", "Cf", "Pd"):
            table[ord(character)] = "-" if category == "Pd" else " "
    return table | {wide: chr(wide - 0xFEE0) for wide in range(0xFF01, 0xFF5F)}

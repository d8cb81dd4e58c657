"""HTML and terminal codes, which are taken out before words are looked for."""

import html
import re
from html.entities import html5

import numpy as np

# An entity needs its semicolon, which spares a link's "&region=north".
_ENTITY = re.compile(r"&(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z][a-zA-Z0-9]{1,31});")

# Words on either side of these tags stay neighbours.
_INLINE = "a|abbr|b|big|cite|code|del|em|font|i|ins|mark|s|small|span|strike|strong|sub|sup|tt|u"
_BLOCK = (
    "article|aside|blockquote|body|br|button|caption|center|dd|div|dl|dt|figcaption|figure|footer"
    "|form|h[1-6]|head|header|hr|html|iframe|img|label|li|main|nav|ol|p|pre|section|table|tbody"
    "|td|tfoot|th|thead|title|tr|ul|o:p"
)
_NAME = r"[a-z][a-z0-9]*(?::[a-z]+)?"
# A tag has one of HTML's names, a slash, or an attribute with a value. That spares
# <printer not found>, <ann@example.org> and "a <3 b". No part reads past the next <, except
# to match a closing tag there, so the time is linear.
_TAG = re.compile(
    rf"""<(?=[/!?]|[a-z][a-z0-9:]*[\s/>])(?:
        (?P<code>script|style)(?:\s[^<>]*)?>[^<]*</(?P=code)\s*>
        | (?P<inline>/?(?:{_INLINE})(?:\s*|\s+[\w:-]+\s*=[^<>]*)>)
        | (?:{_BLOCK})\s*> | /{_NAME}\s*> | {_NAME}\s*/>
        | {_NAME}(?:\s+[\w:-]+){{1,4}}\s*=(?=\s*["'\w\#/+-])[^<>]*>
        | (?:!--|!doctype|\?xml)[^<>]*>
    )""",
    re.IGNORECASE | re.VERBOSE | re.ASCII,
)
# These do more than lay text out, so a quote keeps them.
_ACTIVE = "button|form|head|iframe|title"
_LAYOUT_TAG = re.compile(rf"</?(?!(?:{_ACTIVE})\b)(?:{_INLINE}|{_BLOCK})[\s/>]", re.IGNORECASE)
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")  # in pasted logs


def _decoded(entity: re.Match[str]) -> str:
    name = entity[0][1:]
    return html.unescape(entity[0]) if name[0] == "#" else html5.get(name, entity[0])


def _blank(tag: re.Match[str]) -> str:
    return (" " if tag.lastgroup == "inline" else "\n") * len(tag[0])


def decode_entities(text: str) -> str:
    return _ENTITY.sub(_decoded, text) if "&" in text else text


def without_markup(text: str) -> str:
    """The text with its entities decoded, and as many blanks in place of each tag as its length."""
    text = decode_entities(text)
    if "<" in text:
        text = _TAG.sub(_blank, text)
    if "\x1b" in text:
        text = _COLOUR.sub(lambda colour: " " * len(colour[0]), text)
    return text


def displayed(text: str) -> str:
    """The text without the tags that only lay it out. Another may be what its writer means."""
    return _TAG.sub(lambda tag: " " if _LAYOUT_TAG.match(tag[0]) else tag[0], decode_entities(text))


def original_places(text: str, places: np.ndarray) -> np.ndarray:
    """Where these places in `without_markup(text)` lie in `text`."""
    ends, shifts = [], [0]
    for entity in _ENTITY.finditer(text):
        shifts.append(shifts[-1] + len(entity[0]) - len(_decoded(entity)))
        ends.append(entity.end() - shifts[-1])
    return places + np.array(shifts)[np.searchsorted(ends, places, side="right")]

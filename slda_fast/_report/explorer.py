"""The texts that the page holds, and the data with which its script explores them."""

import json
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import pandas as pd

from slda_fast._contacts import contacts
from slda_fast._markup import displayed
from slda_fast._report.result import Facet, Report

MAX_TEXTS = 50_000
MAX_TEXT_LENGTH = 50_000  # characters
_STANCES = {"praise": 1, "complaint": -1}


def shown_pieces(
    text: str, spans: list[list[int]], unmasked: bool
) -> tuple[list[str], list[tuple[int, int]]]:
    """Cut a text at the ends of some spans. Return the pieces as shown, and each span's range."""
    cuts = sorted({0, len(text)}.union(*spans))
    ranks = {cut: rank for rank, cut in enumerate(cuts)}
    pieces = [displayed(text[start:end]) for start, end in pairwise(cuts)]
    # The text is masked whole, since a cut can fall within a number or an address.
    if not unmasked and (found := contacts(text := "".join(pieces))):
        characters = list(text)
        for start, end, mask in found:
            characters[start:end] = [mask, *[""] * (end - start - 1)]
        ends = accumulate(map(len, pieces), initial=0)
        pieces = ["".join(characters[start:end]) for start, end in pairwise(ends)]
    return pieces, [(ranks[start], ranks[end]) for start, end in spans]


def explorer_data(report: Report, max_bytes: int) -> tuple[str, int]:
    """Return the script's data as JSON, and how many texts it has: as many as fit, at random."""
    rows, mentions = report.rows, report.rows.mentions
    order = np.random.default_rng(0).permutation(list(rows.texts))[:MAX_TEXTS].astype(np.intp)
    firsts = rows.first_mentions
    stances = sum(number * mentions["stance"].isin([name]) for name, number in _STANCES.items())
    spans = mentions[["start", "end"]].clip(upper=MAX_TEXT_LENGTH)
    numbers = np.column_stack([mentions["topic"], stances, spans]).astype(np.int64)
    columns = dict(rows.facets)
    if report.checks and report.checks.predicted is not None:
        columns["predicted"] = Facet("Predicted", pd.Categorical(report.checks.predicted))
    codes = np.array([facet.values.codes for facet in columns.values()], np.int64)
    codes = codes.reshape(len(columns), len(rows.index))

    entries, size = [], 0
    for position, name in zip(order.tolist(), rows.index[order], strict=True):
        own = numbers[firsts[position] : firsts[position + 1]].tolist()
        entry = [str(name), codes[:, position].tolist()]
        entries.append(_as_json(entry + _marked(rows.texts[position], own, rows.unmasked)))
        if (size := size + len(entries[-1].encode(errors="replace"))) > max_bytes:
            break

    held, facets = order[: len(entries)], []
    for (key, (heading, values)), own_codes in zip(columns.items(), codes, strict=True):
        used = np.unique(own_codes[held][own_codes[held] >= 0])
        name_of = report.about.period_name if key == "period" else str
        names = [[int(code), name_of(values.categories[code])] for code in used]
        facets.append({"key": key, "heading": heading, "values": names})
    codebook = report.codebook
    if codebook is not None and not rows.unmasked:
        codebook = codebook.assign(words=codebook["words"].map(_without_contacts))
    others = {
        "nRows": len(rows.index),
        "names": report.themes.sort_values("topic")["name"].tolist(),
        "hasStances": bool(np.any(stances)),
        "facets": facets,
        "codebook": None if codebook is None else codebook.to_dict("records"),
    }
    return f'{{"texts":[{",".join(entries)}],{_as_json(others)[1:]}', len(entries)


def _marked(text: str, mentions: list[list[int]], unmasked: bool) -> list[Any]:
    """Return the text in pieces, and each mention's theme, stance and range of pieces."""
    spans = [mention[2:] for mention in mentions]
    if len(text) <= MAX_TEXT_LENGTH:
        pieces, ranges = shown_pieces(text, spans, unmasked)
    else:
        pieces, ranges = shown_pieces(text, [*spans, [0, MAX_TEXT_LENGTH]], unmasked)
        pieces[-1] = " […]"
    marks = {(*mention[:2], *own) for mention, own in zip(mentions, ranges, strict=False)}
    return [pieces, sorted(marks)]


def _without_contacts(words: str) -> str:
    """A user's own tokens can be addresses. A word's weight follows it in brackets."""
    return ", ".join(word for word in words.split(", ") if not contacts(word.split(" (")[0]))


def _as_json(value: Any) -> str:
    """With no "<", no text can end the script element that holds it."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")

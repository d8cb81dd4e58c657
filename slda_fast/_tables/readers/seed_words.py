"""A file of seed words, with a line such as `Luggage: bag, lost bag` for each theme."""

import re

from slda_fast._files import StrPath
from slda_fast._limits import MAX_SEED_WORDS
from slda_fast._tables.remarks import quoted
from slda_fast._tables.text_files import numbered_lines

_COLON = re.compile("[:：]")
_SEPARATOR = re.compile("[,;\t，；、]")
# Around a cell, as a spreadsheet or a word processor leaves them.
_QUOTES = "\"'“”‘’ "


def read_seed_words(path: StrPath) -> dict[str, list[str]]:
    """Lines that start with # are comments, and lines with the same name are joined."""
    seeds: dict[str, list[str]] = {}
    n_seeds = 0
    for number, line in numbered_lines(path):
        if line.startswith("#") or not _cleaned(_SEPARATOR.sub("", line)):
            continue
        name, *rest = _COLON.split(line)
        words = [" ".join(word.split()) for word in _SEPARATOR.split("".join(rest))]
        # Quotes make a word exact, unless they are a spreadsheet's.
        words = [word if line[0] != '"' else _cleaned(word) for word in words if _cleaned(word)]
        if not (len(rest) == 1 and _cleaned(name) and words):
            raise ValueError(
                f"Line {number} of {path} is {quoted(line)}. Expected a theme's name, one colon "
                'and its words, as in "Luggage: bag, luggage, lost bag".'
            )
        seeds.setdefault(_cleaned(name), []).extend(words)
        if (n_seeds := n_seeds + len(words)) > MAX_SEED_WORDS:
            raise ValueError(f"{path} is past the limit of {MAX_SEED_WORDS:,} seed words.")
    if not seeds:
        raise ValueError(f"{path} has no seed words.")
    return seeds


def _cleaned(text: str) -> str:
    return " ".join(text.split()).strip(_QUOTES)

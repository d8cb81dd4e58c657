"""The month that a date names, in any of the languages most used on the web.

Only dateparser's lists of names are used. Its parser makes a date of almost anything: it takes
2024-W05 for May, and "12" for this December.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache
from itertools import pairwise

from slda_fast._tables.cells import unaccented

_N_LANGUAGES = 70
_MONTHS = "january february march april may june july august september october november december"
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"


def _words(text: str) -> list[str]:
    return re.findall(r"[^\d\s,،:;/'()\[\]|·–-]+", unaccented(text).replace(".", ""))


@cache
def _names(is_english: bool) -> dict[str, dict[str, set[int]]]:
    """For each name and language, the month; and 0 for a weekday, as Spanish "mar" also is."""
    lists = {"en": {month: [month, month[:3], month[:4]] for month in _MONTHS.split()}}
    if not is_english:
        from dateparser.data import language_order
        from dateparser.languages.loader import default_loader

        locales = default_loader.get_locales(languages=language_order[:_N_LANGUAGES])
        lists = {locale.shortname: locale.info for locale in locales}
    names: dict[str, dict[str, set[int]]] = defaultdict(lambda: defaultdict(set))
    for language, spellings in lists.items():
        for number, key in enumerate([*_MONTHS.split(), *_WEEKDAYS.split()], 1):
            for name in spellings.get(key, ()):
                if not re.search(r"\d|^[a-z]{1,2}$", name):
                    names[" ".join(_words(name))][language].add(number if number <= 12 else 0)
    return dict(names)


def _readings(words: tuple[str, ...], is_english: bool) -> dict[str, int]:
    """The one month that the words name, in each of the languages that know the most of them."""
    found = defaultdict(list)
    for name in *words, *map(" ".join, pairwise(words)):
        for language, meanings in _names(is_english).get(name, {}).items():
            found[language].append(meanings)
    readings, most = {}, max(map(len, found.values()), default=0)
    for language, named in found.items():
        months = set().union(*([m for m in named if 0 not in m] or named)) - {0}
        if len(months) == 1 and len(named) == most:
            readings[language] = months.pop()
    return readings


def named_months(texts: Iterable[str]) -> dict[str, int]:
    """The month of each text that names one beyond doubt.

    "Listopad" is November in Polish and October in Croatian, so the languages that read the most
    of the column decide.
    """
    words = {text: tuple(_words(text)) for text in texts}
    for is_english in True, False:
        readings = {key: _readings(key, is_english) for key in set(words.values()) if key}
        if all(readings.values()):
            break
    n_read = Counter(language for found in readings.values() for language in found)
    months = {}
    for key, found in readings.items():
        most = max(map(n_read.__getitem__, found), default=0)
        likeliest = {month for language, month in found.items() if n_read[language] == most}
        if len(likeliest) == 1:
            months[key] = likeliest.pop()
    return {text: months[key] for text, key in words.items() if key in months}

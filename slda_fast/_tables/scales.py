"""Rating scales as people record them: "4 out of 5", "5 - Very satisfied", "Agree" or "★★★☆☆"."""

import re
from collections.abc import Collection, Iterable
from configparser import ConfigParser
from functools import cache
from importlib.resources import files

import pandas as pd

from slda_fast._tables.cells import unaccented

# The first and last points of the usual scales. 0 to 4 and 0 to 9 are more often numbered classes.
_USUAL_SCALES = (1, 5), (1, 7), (0, 10)
_TOPS = 3, 4, 5, 6, 7, 9, 10, 20, 100
_MAY_BE_A_POINT = re.compile(r"(?![\d.,+-]{3,}$).{1,100}", re.DOTALL)

_DIGITS = r"(?<!\w)[-+]?\d+(?:[.,]\d\d?)?|\d+(?:[.,]\d\d?)?"
_NUMBERED = re.compile(
    r"[(\[]?(?P<first>[-+]?\d\d?)(?:[)\]:=.,]| |[-–—](?!\d))[\s:=(–—-]*(?P<after>[^\W\d]\D*?)\)?"
    r"|(?P<before>[^\W\d]\D*?) ?(?:[(\[:=–—]|- ?) ?(?P<last>[-+]?\d\d?)[)\]]?"
)
_LISTED = re.compile(", |\n").split
_IN_WORDS = "one", "two", "three", "four", "five"
_STARS = re.compile(r"(?P<full>[★⭐🌟*]+)☆*")

_DEGREES = {"slightly": 1, "somewhat": 2, "very": 4, "extremely": 5}
_PLAIN = 3  # the degree of "satisfied"
_FIXED = {"best": 5, "worst": -5, "middle": 0, "above": 2, "below": -2}
_DENIALS = {"not_at_all": -5, "not_very": -2}


def _spaced(text: str) -> str:
    """As the table of words has it, so that "Very_Good" and "VeryGood" are "very good"."""
    return unaccented(re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", text))


@cache
def _words(section: str) -> dict[str, re.Pattern[str]]:
    table = ConfigParser(interpolation=None)
    table.read_string(files(__package__).joinpath("scale_words.ini").read_text("utf-8"))
    ending = "(?![a-zа-я])" if section == "answers" else ""  # a name is known by its stem
    return {
        kind: re.compile(f"(?:{'|'.join(sorted(_LISTED(words), key=len, reverse=True))}){ending}")
        for kind, words in table[section].items()
    }


def _kinds(text: str) -> set[str] | None:
    """The kinds of word that make up a text, or None if it has any other word."""
    kinds = set()
    text = re.sub(r"\([aeo]\)|(?<=\w\w)/[ao]\b|·e\b", "", text)  # "satisfait(e)"
    while text := re.sub(r"^\W+", "", text):
        found = [(m.end(), kind) for kind, p in _words("answers").items() if (m := p.match(text))]
        if not found:
            return None
        end, kind = max(found)
        kinds.add(kind)
        text = text[end:]
    return kinds - {"filler"}


def _feeling(text: str) -> int | None:
    """From -5 to 5, where "very dissatisfied" is -4. Only the order and the sign have meaning."""
    kinds = _kinds(text) or set()
    if len(kinds) == 1 and kinds <= _FIXED.keys():
        return _FIXED[kinds.pop()]
    if "no_answer" in kinds:
        return None
    sign = ("positive" in kinds) - ("negative" in kinds)
    degree = max((_DEGREES[kind] for kind in kinds & _DEGREES.keys()), default=_PLAIN)
    degree *= -1 if "not" in kinds else 1
    degree = min((_DENIALS[kind] for kind in kinds & _DENIALS.keys()), default=degree)
    return sign * degree or None


def _points_of_feelings(feelings: set[int]) -> dict[int, int]:
    """1 to 5 if the answers fit, so that an unused point leaves its gap; or else their ranks."""
    points = {0: 3}
    for sign in -1, 1:
        side = sorted(sign * feeling for feeling in feelings if sign * feeling > 0)
        if len(side) > 2:
            return {feeling: rank for rank, feeling in enumerate(sorted(feelings), 1)}
        steps = [1, 2] if len(side) == 2 else [1 + (degree > _PLAIN) for degree in side]
        points |= {sign * d: 3 + sign * step for d, step in zip(side, steps, strict=False)}
    return points


class Scale:
    """The reading of a column's distinct cells as points on a scale.

    `known` holds the `answers` of a fitted model's scale, which a later file may not all use.

    Attributes
    ----------
    points : dict
        The digits for each cell that is a point, and is not just a number.
    answers : list of str
        The cells that have only words, from the lowest point up.
    is_evident : bool
        Whether the cells are a scale under any name. "1 - Billing" and "good" are not.
    is_reversed : bool
        Whether the words get worse as their numbers rise.
    """

    def __init__(self, cells: Iterable[str], known: Collection[str] = ()) -> None:
        self.points: dict[str, str] = {}
        texts = {cell: _spaced(cell) for cell in cells if _MAY_BE_A_POINT.fullmatch(cell)}
        tops, feelings, named, is_rated = set(), {}, {}, False
        for cell, text in texts.items():
            numbers, rest = re.findall(_DIGITS, text), re.sub(_DIGITS, " ", text)
            values = sorted(float(number.replace(",", ".")) for number in numbers)
            if not re.search(r"[^\W\d]|[/★⭐🌟*]", text):
                continue
            if stars := _STARS.fullmatch(text.replace(" ", "")):
                self.points[cell], is_rated = str(len(stars["full"])), True
            elif (word := re.sub(r"[ -]stars?$", "", text)) in _IN_WORDS:
                self.points[cell] = str(_IN_WORDS.index(word) + 1)
                is_rated |= word != text
            elif len(values) == 2 and values[1] in _TOPS:
                # Japanese puts the top first.
                self.points[cell] = f"{values[0]:g}"
                tops.add(values[1])
            elif len(values) == 1 and _kinds(re.sub("[★⭐*]", "star", rest.strip(": "))) == {
                "star"
            }:
                self.points[cell], is_rated = f"{values[0]:g}", True
            elif found := _NUMBERED.fullmatch(text):
                answer = found["after"] or found["before"]
                if _kinds(answer.replace(" / ", " ")) != {"no_answer"}:  # "6 - Don't know"
                    self.points[cell] = str(number := int(found["first"] or found["last"]))
                    named[number] = answer
            elif not values and (feeling := _feeling(text)) is not None:
                feelings[cell] = feeling
        if len(tops) > 1:  # ranges such as "1 to 5" and "6 to 10", or two scales in one column
            self.points, tops = {}, set()

        bare = {int(text) for text in texts.values() if re.fullmatch(r"\d\d?", text)}
        if bare or self.points:  # words alone could be anywhere among numbers
            feelings = {}
        levels = {_feeling(_spaced(answer)) or 0 for answer in known} or set(feelings.values())
        points = _points_of_feelings(levels)
        self.answers = sorted(
            (c for c in feelings if feelings[c] in points), key=feelings.__getitem__
        )
        self.points |= {cell: str(points[feelings[cell]]) for cell in self.answers}

        felt = [f for _, words in sorted(named.items()) if (f := _feeling(words)) is not None]
        self.is_reversed = len(felt) > 1 and felt[0] > felt[-1]
        has_degrees = any(abs(feeling) not in (0, _PLAIN) for feeling in feelings.values())
        # A scale names only some of its points, or repeats a word: "Muy útil" and "Poco útil".
        words = [word for answer in named.values() for word in set(re.findall(r"\w{3,}", answer))]
        is_graded = len(felt) > 1 or bool(bare) or 3 * len(set(words)) <= 2 * len(words)
        are_distinct = len(set(named.values())) == len(named) > 1  # unlike "2 days" and "5 days"
        has_anchors = are_distinct and is_graded and are_usual_points({*named, *bare}, 4)
        self.is_evident = is_rated or bool(tops) or has_degrees or has_anchors or len(felt) > 2

    def as_digits(self, cells: pd.Series) -> pd.Series:
        return cells.map(lambda cell: self.points.get(cell, cell)) if self.points else cells

    def describe(self, column: str) -> list[str]:
        """Remarks on what a user could not tell from the cells."""
        if self.is_reversed:
            return [f"The low end of {column!r} is the good one."]
        read = [f"{self.points[answer]} for {answer.strip()!r}" for answer in self.answers]
        return [f"Read {column!r} as a scale: {', '.join(read)}."] if read else []


def are_usual_points(values: Collection[float], *other_tops: int) -> bool:
    """Whether whole numbers end where a usual scale does, and do not start below it."""
    scales = [*_USUAL_SCALES, *((1, top) for top in other_tops)]
    return any(low <= min(values) and max(values) == top for low, top in scales)


def kind_of_name(column: str) -> str | None:
    """ "scale" or "category", if a column's name or question says which its numbers are."""
    name = _spaced(column)
    found = [kind for kind, pattern in _words("names").items() if pattern.search(name)]
    if re.search(r"\bhow\b", name) or ("?" in name and not found):
        return "scale"
    return found[0] if found else None

"""What a column of text holds besides answers: "N/A", and a site's own line with a date."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from slda_fast._tables.remarks import counted, listed, quoted

# Whole cells, in lower case and with nothing but their letters.
_NO_ANSWER = re.compile(
    r"na|nan|nil|null|none|no|nope|nothing|idk|blank|empty|deleted|removed|skip(?:ped)?|x+"
    r"|not(?:provided|applicable|available|answered|given|specified|stated|sure)|i?dontknow"
    r"|nothing(?:else|more|really)?(?:to(?:add|say|report))?|nothanks|nothankyou|noidea"
    r"|(?:ihave)?no(?:further|other|more|additional)?"
    r"(?:comments?|answer|response|feedback|text|review|reason|opinion|suggestions?|remarks?)"
    r"(?:provided|given|available)?|no(?:negative|positive|pros|cons)"
    r"|ras|rien(?:àsignaler|àdire|àajouter)?|aucune?|(?:aucun|sans|pasde)commentaires?|néant"
    r"|ka|keine?(?:angaben?|kommentar)?|nichts|nada|ningun[oa]|(?:sin|sem)coment[aá]rios?|nsnc"
    r"|nenhuma?|niente|nulla|nessun(?:o|commento)|nvt|geen(?:commentaar)?|niets|brak|yok|tidakada"
    r"|нет|безкомментариев|无|無|没有|沒有|暂无|(?:特に)?(?:なし|ありません)|없음|없습니다"
    r"|此用户(?:没有|未)填写评[价论](?:内容)?"
)
_LONGEST_NO_ANSWER = 40
_NO_LETTER = re.compile(r"[\s!-/:-@\[-`{-~¿¡–—’…。，！、]+")
_EMOTICON = re.compile(r"[:;]-?[()]")

# Any word may be the month, so that no language needs a list.
_DATE = (
    r"(?:\b(?:\d\d?\w{0,2}\.? (?:de )?)?[^\W\d]{3,}\.?,? (?:de |\d\d?\w{0,2},? ?)?(?:19|20)\d\d\b"
    r"|\b\d{1,4}[-/.]\d\d?[-/.]\d{2,4}\b|\d{4} ?[年년] ?\d\d? ?[月월](?: ?\d\d? ?[日일])?)"
)
_BARE_DATE = rf"^{_DATE}|{_DATE}(?=\W*$)"
_LEAST_SHARE, _LEAST_TEXTS = 0.2, 20  # that a formula must be in
_MOST_FORMULAS = 3  # in a column
_MOST_WORDS = 8  # before a formula's date
_SAME_WORDING = 0.8  # the share of its uses in which the next word back is the same
_SAMPLE = 1000


def is_no_answer(text: str) -> bool:
    if len(text) > _LONGEST_NO_ANSWER or not text.strip():
        return False
    letters = _NO_LETTER.sub("", text.lower())
    return bool(_NO_ANSWER.fullmatch(letters)) if letters else not _EMOTICON.search(text)


@dataclass
class AnswerFilter:
    """Blanks what is no answer, and counts it. A text keeps its length, so spans stay true."""

    formulas: list[re.Pattern[str]]
    _non_answers: Counter[str] = field(default_factory=Counter)
    _n_formulas: int = 0
    _example: str = ""

    @classmethod
    def learn(cls, columns: Sequence[Sequence[str]]) -> "AnswerFilter":
        formulas = []
        for texts in columns:
            sample = [text for text in texts[:: len(texts) // _SAMPLE + 1] if text]
            least = max(_LEAST_SHARE * len(sample), _LEAST_TEXTS)
            for _ in range(_MOST_FORMULAS):
                if not (formula := _dated_formula(sample, least)):
                    break
                formulas.append(formula)
                sample = [formula.sub("\n", text) for text in sample]
        return cls(formulas)

    def __call__(self, texts: Sequence[str]) -> list[str]:
        for formula in self.formulas:
            texts = [type(text)(formula.sub(self._blank, text)) for text in texts]
        answers = list(texts)
        for row, text in enumerate(answers):
            if is_no_answer(text := text.strip()):
                self._non_answers[text] += 1
                answers[row] = ""
            elif not text:
                answers[row] = ""
        return answers

    def _blank(self, found: re.Match[str]) -> str:
        self._n_formulas += 1
        self._example = self._example or found[0]
        return " " * len(found[0])

    @property
    def remarks(self) -> list[str]:
        remarks = []
        if n_cells := self._non_answers.total():
            commonest = listed([quoted(text) for text, _ in self._non_answers.most_common(4)], 3)
            remarks.append(f"Took {counted(n_cells, 'text')} for no answer: {commonest}")
            remarks[-1] += "." * (not remarks[-1].endswith("…"))
        if self._n_formulas:
            remarks.append(
                f"Passed over {counted(self._n_formulas, 'dated line')} that the writers did not "
                f"word themselves, such as {quoted(self._example, 70)}."
            )
        return remarks


def _dated_formula(texts: list[str], least: float) -> re.Pattern[str] | None:
    """Find the words that lead up to a date in many texts, or a date at the end of their lines."""
    lines = [
        text[max(found.start() - 100, 0) : found.start()].rpartition("\n")[2]
        for text in texts
        for found in re.finditer(_DATE, text)
    ]
    if len(lines) < least:
        return None
    before, lead = [line.split()[::-1] for line in lines], []
    for place in range(_MOST_WORDS):
        before = [words for words in before if len(words) > place]
        word, n_uses = (Counter(words[place] for words in before).most_common(1) or [("", 0)])[0]
        if n_uses < least or word.endswith(tuple(".!?")):
            break
        lead.append(word)
        least = max(least, _SAME_WORDING * n_uses)
        before = [words for words in before if words[place] == word]
    if lead:
        return re.compile(r"(?<!\S)" + r"\s+".join(map(re.escape, lead[::-1])) + rf"\s*{_DATE}")
    bare = re.compile(_BARE_DATE, re.MULTILINE)
    return bare if sum(bool(bare.search(text)) for text in texts) >= least else None

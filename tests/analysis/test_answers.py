"""Texts that are no answers, a site's own lines, and what gives the label away."""

import numpy as np
import pandas as pd
import pytest

from slda_fast._analysis.answers import AnswerFilter, is_no_answer
from slda_fast._analysis.giveaways import deciding_controls, deciding_words
from slda_fast._text.tokenizer import Tokenizer
from tests.analysis.feedback import FEEDBACK

TEXTS = FEEDBACK.text.tolist()
DAYS = pd.to_datetime(FEEDBACK.date)


@pytest.mark.parametrize(
    "text", ["Not Provided", "No comment.", "N/A", "n.a.", "-", "(blank)", "R.A.S", "特になし"]
)
def test_a_stock_phrase_for_no_answer_is_none(text):
    assert is_no_answer(text)


@pytest.mark.parametrize("text", ["No wifi", "Nothing works", "👎", ":(", "10/10", "Not good"])
def test_a_short_answer_is_one(text):
    assert not is_no_answer(text)


@pytest.mark.parametrize(
    "layout",
    [
        "{text}. Stayed in {day:%B %Y}",
        "{text} Stayed in {day:%B %Y}.",
        "Reviewed in the United States on {day:%B} {day.day}, {day.year}\n{text}",
        "{text}\nFecha de la estancia: {day.day} de marzo de {day.year}",
        "{text}. {day:%d %b %Y}",
        "Posted {day:%d/%m/%Y} {text}. Stayed in {day:%B %Y}",
    ],
)
def test_a_dated_line_is_blanked_in_place(layout):
    texts = [layout.format(text=text, day=day) for text, day in zip(TEXTS, DAYS, strict=True)]
    clean = AnswerFilter.learn([texts])
    answers = clean(texts)
    assert [answer.strip(" .\n") for answer in answers] == TEXTS
    assert list(map(len, answers)) == list(map(len, texts))
    assert "dated lines" in clean.remarks[0]


def test_a_date_that_a_few_writers_give_stays():
    texts = [f"I joined in March 2019. {t}" if i % 10 == 0 else t for i, t in enumerate(TEXTS)]
    clean = AnswerFilter.learn([texts])
    assert clean(texts) == texts and not clean.remarks


def words(texts, labels):
    return deciding_words(texts, np.asarray(labels, float).reshape(len(texts), -1), Tokenizer())


def test_the_words_that_spell_the_label_are_found():
    is_bad, stars = FEEDBACK.verdict == "bad", FEEDBACK.stars.round().clip(2, 4).astype(int)
    status = np.where(is_bad, ". Ticket status: open", ". Ticket status: closed")
    assert words((FEEDBACK.text + status).tolist(), is_bad) == ["closed", "open"]
    assert words((FEEDBACK.text + np.where(is_bad, " not ok", " ok")).tolist(), is_bad) == ["not"]
    rated = (FEEDBACK.text + ". Rated " + stars.map({2: "two", 3: "three", 4: "four"})).tolist()
    assert sorted(words(rated, stars)) == ["four", "three", "two"]
    assert words(TEXTS, is_bad) == words(TEXTS, stars) == words(TEXTS, FEEDBACK.stars) == []


def test_the_controls_that_decide_the_label_are_found():
    pairs = np.arange(len(FEEDBACK)) // 2
    controls = FEEDBACK[["stars", "shop", "verdict"]].assign(customer_id=pairs)
    is_bad = (FEEDBACK[["verdict"]] == "bad").to_numpy(float)
    assert deciding_controls(controls, is_bad) == ["stars", "verdict"]

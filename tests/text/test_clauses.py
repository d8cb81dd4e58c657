"""Clauses, their mentions and their stances."""

import copy
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from slda_fast import ThemeModel, load
from slda_fast._targets import fit_target, text_labels
from slda_fast._targets.goodness import goodness
from slda_fast._text.clauses import MOST_WORDS, Clauses
from slda_fast._text.tokenizer import Tokenizer
from slda_fast._themes.codes import Codes
from slda_fast._themes.mentions import ClauseCounts, Mentions
from tests.feedback import NEW, TRAINING, fitted, theme_of
from tests.text import clause_twins
from tests.tickets import tickets

BOTH_SIDES = "The coffee and wine were superb but the bag and suitcase were awful."


def clauses_of(text, language="en"):
    tokens, places = Tokenizer(language, punctuation=True).locate([text])
    return [text[start:end] for start, end in Clauses.of(tokens, language).spans(places)]


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        ("Late, and the &amp; box\nwas wet!", "en", ["Late", "and the &amp; box", "was wet!"]),
        ('Fine but slow (again). "Sorry" :)', "en", ["Fine", "but slow", "again).", '"Sorry"']),
        ("Bon mais cher, but de la soirée", "fr", ["Bon", "mais cher", "but de la soirée"]),
        ("味道好，快但贵 再来", "zh", ["味道好", "快但", "但贵", "再来"]),
        ("1,000.5 miles", "en", ["1,000.5 miles"]),
        ("", "en", []),
        ("word " * (MOST_WORDS + 1), "en", [" ".join(["word"] * MOST_WORDS), "word"]),
    ],
)
def test_where_clauses_end(text, language, expected):
    assert clauses_of(text, language) == expected


def test_the_cuts_agree_with_their_twin_and_no_link_leaves_a_clause():
    rng = np.random.default_rng(0)
    pieces = ["a", "b ", "but ", "7 ", ", ", ". ", '"', "-", "\n", "好", "快", " ", "😀"]
    chances = rng.dirichlet(np.full(len(pieces), 0.3), 300)
    texts = ["".join(rng.choice(pieces, rng.integers(120), p=p)) for p in chances]
    tokens = Tokenizer(punctuation=True).tokenize(texts)
    clauses = Clauses.of(tokens, "en")
    for row, (start, end) in enumerate(pairwise(tokens.starts)):
        numbers = tokens.numbers[start:end]
        own = tokens.words.tolist(numbers), tokens.words.kinds()[numbers], tokens.links[start:end]
        firsts = clauses.tokens.starts[clauses.starts[row] : clauses.starts[row + 1]]
        assert (firsts - start).tolist() == [c[0] for c in clause_twins.cut(*own, {"but"})]
    starts = clauses.tokens.starts
    assert (
        clauses.tokens.links <= np.arange(starts[-1]) - starts[:-1].repeat(np.diff(starts))
    ).all()


@pytest.mark.parametrize("themes", [[0, 1, -1, 2, 3, -1, 3], range(7), range(6, -1, -1)])
@pytest.mark.parametrize("n_jobs", [1, 3])
def test_the_strengths_agree_with_their_twin(n_jobs, themes, monkeypatch):
    monkeypatch.setattr("slda_fast._themes.mentions._CELLS_AT_ONCE", 100)
    rng = np.random.default_rng(0)
    counts = sparse.csr_matrix(rng.poisson(0.08, (200, 40)))
    starts = np.array([0, *np.sort(rng.integers(200, size=80)), 200])
    loadings = rng.normal(0.1, 0.5, (40, 7)).astype(np.float32)
    parents, themes = np.array([-1, 0, 0, -1, 3, -1, 5]), np.array(themes)
    strengths, codes = Mentions(loadings, parents, parents > 9).read(
        ClauseCounts(counts, starts), themes, n_jobs
    )

    expected = clause_twins.strengths(counts, loadings, parents, themes)
    by_text = [expected[a:b].max(axis=0, initial=0) for a, b in pairwise(starts)]
    assert_allclose(strengths, by_text, atol=1e-6)
    assert_array_equal([codes.clauses, codes.themes], np.nonzero(expected >= 0.5))
    assert_allclose(codes.strengths, expected[expected >= 0.5], atol=1e-6)
    assert_array_equal(codes.counts().toarray() > 0, strengths >= 0.5)
    order = rng.permutation(len(codes))
    shuffled = Codes.joined([codes[order[:30]], codes[order[30:]]])
    assert_array_equal(shuffled.counts().toarray(), codes.counts().toarray()[order])


def test_adding_a_sentence_never_removes_a_mention():
    longer = NEW.text + " " + NEW.text[::-1].to_numpy()
    assert (fitted().mentions(longer) >= fitted().mentions(NEW.text)).all()


@pytest.mark.parametrize("label", ["verdict", "stars"])
def test_one_text_praises_one_subject_and_complains_of_another(label):
    model, texts = fitted(label), pd.Series(["", BOTH_SIDES], ["a", "b"])
    codes = model.code(texts).set_index("topic")
    meal, bag = (codes.loc[theme_of(model, subject)] for subject in ("meal", "luggage"))
    assert (meal.row, meal.stance, bag.stance) == ("b", "praise", "complaint")
    assert BOTH_SIDES[meal.start : meal.end] == "The coffee and wine were superb"
    assert BOTH_SIDES[bag.start : bag.end] == "but the bag and suitcase were awful"
    assert meal["name"] == model.topic_names()[meal.name]


def test_the_table_and_the_matrices_agree_and_survive_a_file(tmp_path):
    fitted().save(tmp_path / "model")
    codes = load(tmp_path / "model").code(NEW.text.tolist())
    for stance in (None, "praise", "complaint"):
        own, expected = codes[codes.stance == stance] if stance else codes, np.zeros((len(NEW), 99))
        np.maximum.at(expected, (own.row, own.topic), own.strength)
        found = fitted().mentions(NEW.text, stance)
        assert_array_equal(found * (found >= 0.5), expected[:, : found.shape[1]])
    assert fitted().code([]).columns.equals(codes.columns)


def test_good_turns_the_stances_round_and_without_it_there_are_none():
    turned = copy.deepcopy(fitted("stars")).set_params(good="low")
    assert_array_equal(
        turned.mentions(NEW.text, "praise"), fitted("stars").mentions(NEW.text, "complaint")
    )
    model = ThemeModel(6, n_jobs=1).fit(TRAINING.text, TRAINING.verdict == "bad")
    assert set(model.code(NEW.text).stance) == {"neither"}
    with pytest.raises(ValueError, match="Set good to"):
        model.mentions(NEW.text, "praise")
    assert {"praise", "complaint"} <= set(model.set_params(good=False).code(NEW.text).stance)
    with pytest.raises(ValueError, match="good must be one of the classes"):
        ThemeModel(good="fine").fit(TRAINING.text, TRAINING.verdict)


def test_a_batch_of_complaints_does_not_make_complaints_look_usual():
    model, bad = copy.deepcopy(fitted()), NEW[NEW.verdict == "bad"][:150]
    before = (model.code(TRAINING.text).stance == "complaint").mean()
    after = (model.update(bad.text, bad.verdict).code(TRAINING.text).stance == "complaint").mean()
    assert after == pytest.approx(before, abs=0.05)


@pytest.mark.parametrize("texts", [["the seat", "the miles"], ["the lovely seat", "lovely miles"]])
def test_an_update_with_a_few_texts_leaves_the_stances_of_others(texts):
    model = ThemeModel(8, n_jobs=1, random_state=0).fit(TRAINING.text[:300], TRAINING.stars[:300])
    before = model.code(NEW.text).stance
    after = model.update(texts, [5.0, 1.0]).code(NEW.text).stance
    assert (after == before).mean() > 0.95


def test_an_update_cannot_leave_a_model_whose_direction_makes_no_sense():
    answers = TRAINING.verdict[:300].map({"good": "yes", "bad": "no"})
    model = ThemeModel(4, good="high", n_jobs=1).fit(TRAINING.text[:300], answers)
    with pytest.raises(ValueError, match="good must be one of the classes"):
        model.update(NEW.text[:20], ["maybe"] * 20)
    assert "praise" in set(model.code(NEW.text).stance)


def test_a_model_of_format_2_gains_stances_only_from_enough_labels():
    model = load(Path(__file__).parents[1] / "saved_models/format-2/ThemeModel-number.slda")
    rows = tickets(200, seed=3)
    rows["stars"] = model.predict(rows.text)
    assert set(model.update(rows.text[:3], rows.stars[:3]).code(rows.text).stance) == {"neither"}
    assert {"praise", "complaint"} <= set(
        model.update(rows.text, rows.stars).code(rows.text).stance
    )


@pytest.mark.parametrize(
    ("labels", "good", "signs"),
    [
        ([0.5, 1.5], "auto", [1]),
        ([0.5, 1.5], "low", [-1]),
        (["1", "10", "2"], "auto", [-1, 1, 0]),
        (["Negative", "Neutral", "Very positive"], "auto", [-1, 0, 1]),
        (["not recommended", "recommended"], "auto", [-1, 1]),
        (["high", "low", "medium"], "low", [-1, 1, -1]),
        (["no", "yes"], "low", [1, -1]),
        ([0, 1], "1", [-1, 1]),
        (["no", "yes"], "auto", None),
        (["billing", "top up", "server down"], "auto", None),
        (list(range(20)), "auto", None),
    ],
)
def test_the_better_end_of_a_label(labels, good, signs):
    found = goodness(fit_target(text_labels(labels), np.ones(len(labels))), good)
    assert (found if found is None else np.sign(found).tolist()) == signs


def test_a_comma_passes_some_of_a_score_on_and_a_stop_or_a_contrast_does_not():
    tokens = Tokenizer(punctuation=True).tokenize(["a, b. c, but d,", "", "e"])
    scores = Clauses.of(tokens, "en").in_context(10.0 ** np.arange(5)[:, None])
    assert_allclose(scores.ravel(), [4, 10.3, 100, 1000, 10000])


def test_a_function_names_each_theme_from_its_words_and_clauses():
    model, asked = copy.deepcopy(fitted()), []
    model.rename_topics(lambda *given: asked.append(given) or given[0][0].upper(), NEW.text)
    assert model.topic_names() == [words[0].upper() for words in model.top_words()]
    codes = model.code(NEW.text).query(f"topic == {theme_of(model, 'meal')}")
    clauses = {NEW.text[c.row][c.start : c.end] for c in codes.itertuples()}
    assert set() < set(asked[theme_of(model, "meal")][1]) <= clauses
    with pytest.raises(ValueError, match="must be a string"):
        model.rename_topics(lambda words, quotes: quotes)

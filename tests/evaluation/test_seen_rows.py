"""Rows that a model was trained on count toward mentions, and toward no effect or score."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.feature_extraction.text import CountVectorizer

import slda_fast
from slda_fast import TextModel, ThemeModel, analyze, evaluate, load
from slda_fast._cli import main
from slda_fast._evaluation.seen_rows import check_against_sketch
from slda_fast._interpret.sample import sample_of
from tests.tickets import ESTIMATORS
from tests.toy_text import unrelated_texts

pytestmark = pytest.mark.filterwarnings("ignore:The model was trained on")

RNG = np.random.default_rng(0)
ROWS = pd.DataFrame({"text": unrelated_texts(600, 0), "y": RNG.normal(size=600).round(2)})
ROWS["side"] = np.where(ROWS.y > 0, "high", "low")
OLD, NEW = ROWS[:300], ROWS[300:]
COUNTS = CountVectorizer().fit_transform(ROWS.text)
MEASURES = ["topic", "effect", "low", "high", "rate", "base_rate", "shows_effect"]


def unfitted(name):
    if name == "TextModel":
        return TextModel(slda_fast.UnfoldedSLDARegressor(6, n_jobs=1, random_state=0))
    return getattr(slda_fast, name)(6, n_jobs=1, random_state=0)


def inputs(name, rows):
    X = COUNTS[rows.index] if name in ESTIMATORS else rows.text
    return X, rows.side if name.endswith("Classifier") else rows.y


@cache
def fitted(name):
    return unfitted(name).fit(*inputs(name, OLD))


@pytest.mark.parametrize("n_seen", [1, 120, 300])
@pytest.mark.parametrize("name", ["ThemeModel", "TextModel", *ESTIMATORS])
def test_any_share_of_seen_rows_changes_no_effect_or_score(name, n_seen, tmp_path):
    fitted(name).save(tmp_path / "m.slda")
    model, mixed = load(tmp_path / "m.slda"), pd.concat([NEW, OLD[:n_seen]])
    (X, y), (X_new, y_new) = inputs(name, mixed), inputs(name, NEW)
    with pytest.warns(UserWarning, match=f"trained on {n_seen} of these {300 + n_seen} rows"):
        table = model.summary(X, y)
    pd.testing.assert_frame_equal(table[MEASURES], model.summary(X_new, y_new)[MEASURES])
    shares = model.mentions(X) >= 0.5 if name == "ThemeModel" else model.transform(X)
    assert_allclose(table.share, shares.mean(axis=0)[table.topic])
    assert evaluate(model, X, y) == evaluate(model, X_new, y_new)
    assert_allclose(model.compare_topics(X, mixed.side), model.compare_topics(X_new, NEW.side))


@pytest.mark.parametrize("name", ["ThemeModel", "TextModel", "SLDAClassifier"])
def test_too_few_other_rows_are_refused(name, tmp_path):
    model, (X, y) = fitted(name), inputs(name, ROWS[:310])
    calls = [model.summary, model.compare_topics, lambda *data: evaluate(model, *data)]
    for call in [*calls, lambda *data: model.save_report(tmp_path / "r.html", *data)]:
        with pytest.raises(ValueError, match=r"trained on 300 of these 310 rows.*has not seen"):
            call(X, y)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["ThemeModel", "TextModel"])
def test_a_seen_text_is_known_in_another_case_and_with_a_reference(name):
    changed = OLD.text.str.upper().str.replace(". ", "!\r\n") + " 48213"
    assert sample_of(fitted(name), changed).is_seen.all()


@pytest.mark.parametrize("name", ["ThemeModel", "TextModel", "UnfoldedSLDARegressor"])
def test_later_batches_are_seen_but_not_rows_with_no_label_or_weight(name):
    X, y = inputs(name, OLD)
    model = unfitted(name) if "Model" in name else unfitted(name).set_params(missing_label=np.nan)
    model.fit(X, y.mask(y.index < 50), sample_weight=1.0 * (y.index < 250))
    model.partial_fit(*inputs(name, ROWS[300:400]))
    if name == "ThemeModel":
        model.update(*inputs(name, ROWS[400:500]))
    expected = [*range(50, 250), *range(300, 500 if name == "ThemeModel" else 400)]
    assert np.flatnonzero(sample_of(model, inputs(name, ROWS)[0]).is_seen).tolist() == expected
    model.fit(X, y)
    assert np.flatnonzero(sample_of(model, inputs(name, ROWS)[0]).is_seen).tolist() == list(
        range(300)
    )


@pytest.mark.parametrize("name", ["ThemeModel", "TextModel"])
def test_stock_phrases_are_new_only_among_new_texts(name):
    stock = pd.DataFrame({"text": ["Great service"] * 40, "y": 1.0})
    old, new = pd.concat([OLD, stock]), pd.concat([NEW, stock])
    model = unfitted(name).fit(old.text, old.y)
    assert evaluate(model, new.text, new.y)["rows"] == 340
    both = pd.concat([old, NEW])
    assert evaluate(model, both.text, both.y)["rows"] == 300


def test_short_answers_are_new_if_as_many_are_unknown_as_chance_would_leave():
    rng, words = np.random.default_rng(0), " ".join(OLD.text).replace(".", "").split()
    phrases = [" ".join(rng.choice(words, 3)) for _ in range(2000)]
    old, new = ([phrases[int(2000**u) - 1] for u in rng.random(500)] for _ in range(2))
    model = unfitted("ThemeModel").fit(old, ROWS.y[:500])
    assert np.isin(new, old).mean() > 0.5 and not sample_of(model, new).is_seen.any()
    assert (
        sample_of(model, old).is_seen.all()
        and sample_of(model, old[:200] + new[:300]).is_seen[:200].all()
    )


def test_a_new_text_with_an_old_ones_known_words_is_new():
    assert not sample_of(fitted("TextModel"), "Zzyzx " + OLD.text + " Zzyzx.").is_seen.any()


def test_analyze_counts_seen_rows_toward_mentions_alone():
    model, options = fitted("ThemeModel"), {"by": "side", "time": "wave"}
    rows = ROWS.assign(wave=np.arange(600) % 4)
    found, of_new = (analyze(r, "text", "y", model=model, **options) for r in (rows, rows[300:]))
    drivers, new_drivers = (f.drivers.sort_values("topic") for f in (found, of_new))
    columns = ["difference", "low", "high", "q_value", "raw_difference"]
    assert_allclose(drivers[columns], new_drivers[columns])
    assert_allclose(drivers.mentions, (model.mentions(ROWS.text) >= 0.5).mean(axis=0))
    assert found.score == of_new.score
    assert found.groups.differs.equals(of_new.groups.differs)
    assert any("trained on 300 of these 600 rows" in remark for remark in found.remarks)


def test_no_group_or_trend_rests_on_seen_rows():
    old = OLD.assign(wave=1, shop=np.where(OLD.text.str.contains(r"\bb"), "a", "b"))
    rows = pd.concat([old, NEW.assign(wave=2, shop="c")])
    found = analyze(rows, "text", "y", model=fitted("ThemeModel"), by="shop", time="wave")
    assert not found.groups.differs.any() and not found.trends.rising.any()
    assert sum("that the model has not seen" in finding for finding in found.findings) == 2


@pytest.mark.parametrize(
    "command",
    [
        "evaluate {model} {data}",
        "topics {model} {data}",
        "topics {model} {data} --by side",
        "report {model} {data} -o {page}",
        "analyze {data} --model {model} -o {page}",
        "analyze {data} --model {model} -o {page} --stream",
    ],
)
@pytest.mark.parametrize("fit", ["--method themes", "--method themes --stream"])
def test_the_commands_refuse_the_training_file(command, fit, tmp_path, capsys):
    paths = {"model": tmp_path / "m.slda", "data": tmp_path / "in.csv", "page": tmp_path / "r.html"}
    OLD.to_csv(paths["data"], index=False)
    fitting = f"fit {{data}} --text text --label y -o {{model}} --holdout 0 --topics 4 {fit}"
    assert not main(fitting.format(**paths).split())
    assert main(command.format(**paths).split())
    assert "trained on 300 of these 300 rows" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("rows", "is_refused"),
    [
        (range(500), True),
        (range(4000, 9000), True),
        (range(50_000), True),
        (range(5000, 9000), False),
    ],
)
def test_an_old_models_sample_of_keys_refuses_tables_that_overlap(rows, is_refused):
    keys = np.random.default_rng(0).integers(2**62, size=50_000)
    sketch = np.sort(keys[:5000])[:256]
    if is_refused:
        with pytest.raises(ValueError, match="cannot tell which"):
            check_against_sketch(sketch, keys[rows])
    else:
        assert check_against_sketch(sketch, keys[rows]) is None


def test_summary_shows_few_false_drivers_on_new_rows():
    model, rng = ThemeModel(12, n_jobs=1).fit(OLD.text, OLD.y), np.random.default_rng(0)
    tables = (model.summary(NEW.text, rng.permutation(NEW.y), n_quotes=0) for _ in range(40))
    assert sum(table.shows_effect.any() for table in tables) <= 5


@pytest.mark.parametrize(
    "edit",
    ["{} Ref 48213".format, "Subject: my order. {}".format, lambda text: text.rsplit(" ", 1)[0]],
)
@pytest.mark.parametrize("name", ["ThemeModel", "TextModel"])
def test_an_edited_training_row_is_still_seen(name, edit, tmp_path):
    fitted(name).save(tmp_path / "m.slda")
    model, edited = load(tmp_path / "m.slda"), OLD.assign(text=OLD.text.map(edit))
    with pytest.raises(ValueError, match="trained on 300 of these 300 rows"):
        model.summary(edited.text, edited.y)
    mixed = pd.concat([NEW, edited[:60]])
    assert evaluate(model, mixed.text, mixed.y) == evaluate(model, NEW.text, NEW.y)


def test_a_signature_makes_no_new_row_seen_and_hides_no_old_one():
    signed = ROWS.text + " This message is meant only for the person who is named above."
    model = unfitted("ThemeModel").fit(signed[:300], OLD.y)
    assert sample_of(model, signed).is_seen.tolist() == [True] * 300 + [False] * 300


@pytest.mark.parametrize("n_parts", [1, 2])
def test_new_answers_from_a_list_of_sentences_are_not_seen(n_parts):
    rng, sentences = np.random.default_rng(0), unrelated_texts(8, 1)
    texts = [". ".join(rng.choice(sentences, n_parts, replace=False)) for _ in range(900)]
    model = unfitted("TextModel").fit(texts[:600], ROWS.y)
    assert not sample_of(model, texts[600:]).is_seen.any()

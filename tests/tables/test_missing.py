"""Labels that mean no answer: found where they are not named, and left out where they are."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_score

from slda_fast import TextModel, ThemeModel, analyze, evaluate, load, read_table
from slda_fast._cli import main
from slda_fast._tables import labelled
from slda_fast._targets.missing import refuse_codes
from tests.toy_text import reviews

RNG = np.random.default_rng(0)
SCALES = {
    "1 to 5": RNG.choice([1, 2, 3, 4, 5], 1000, p=[0.04, 0.07, 0.12, 0.22, 0.55]),
    "1 to 7": RNG.integers(1, 8, 1000),
    "0 to 10": RNG.binomial(10, RNG.beta(2, 1, 1000)),
    "means": RNG.uniform(1, 5, 1000).round(2),
    "0 to 100": RNG.integers(0, 101, 1000),
    "-3 to 3": RNG.integers(-3, 4, 1000),
    "yes or no": RNG.integers(0, 2, 1000),
    "prices": RNG.lognormal(3, 1, 1000).round(2),
}
CODED = {
    "1 to 5": [[99], [-1], [-9], [-99], [98, 99], [999], [9], [97], [8, 9], [-1, 99], [-2, -1]],
    "1 to 7": [[9], [9, 99], [-9, -8], [77, 88, 99]],
    "0 to 10": [[99], [-1], [98, 99], [9999]],
    "means": [[99], [9], [-1]],
    "0 to 100": [[999], [-1], [-99]],
    "-3 to 3": [[9], [-9], [99], [-99]],
    "yes or no": [[9], [99], [-9]],
    "prices": [[-1], [-999]],
}  # fmt: skip


def check(values, missing=None):
    refuse_codes(*np.unique(np.asarray(values, float), return_counts=True), "x", missing)


@pytest.mark.parametrize(("scale", "codes"), [(s, c) for s in CODED for c in CODED[s]], ids=str)
def test_codes_are_named(scale, codes):
    check(SCALES[scale])
    values = np.append(SCALES[scale], np.resize(codes, 30))
    with pytest.raises(ValueError, match=f"has {' or '.join(map(str, codes))} in 2.9%.*missing="):
        check(values)
    check(values, missing=[])


def test_one_code_is_enough_and_so_are_few_rows():
    for values in SCALES["1 to 5"], SCALES["1 to 5"][:30]:
        with pytest.raises(ValueError, match="has 99"):
            check(np.append(values, 99))


@pytest.mark.parametrize("n_rows", [30, 100, 1000, 10_000])
def test_skewed_quantities_are_not_refused(n_rows):
    rng = np.random.default_rng(n_rows)
    for _ in range(50):
        check(rng.poisson(rng.uniform(0.3, 4), n_rows))
        check(rng.geometric(rng.uniform(0.05, 0.6), n_rows))
        check(np.minimum(rng.zipf(1.5, n_rows), 99))
        check(rng.lognormal(rng.uniform(0, 4), 1, n_rows).round())
        check(rng.exponential(5, n_rows).round(1))
        check(rng.normal(rng.uniform(0, 3), 1.5, n_rows).round())


@pytest.mark.parametrize(
    "values",
    [
        [9, 19, 29, 49, 99], [0, 5, 10, 99], [0.99, 1.99, 4.99, 99], [1, 2, 3, 5, 8], [1, 3, 9],
        [-1, 0, 1], [-1, 1], [-2, -1, 1, 2], [-3, -2, -1, 1, 2, 3], [-1, 0, 1, 2], range(1, 10),
        range(100), range(-5, 6), [299, 499, 999],
    ],
    ids=str,
)  # fmt: skip
def test_price_lists_and_other_scales_are_not_refused(values):
    check(np.repeat(values, 50))


@pytest.fixture(scope="module")
def frame():
    rows = reviews(300)
    stars = np.where(rows["label"] == "happy", 4, 1) + np.arange(300) % 2
    stars[1::7] = 3
    return pd.DataFrame({"text": rows["text"], "stars": stars})


IS_CODED = np.arange(300) % 30 == 7


def coded(frame, code=99):
    stars = frame["stars"].astype(object) if isinstance(code, str) else frame["stars"]
    return frame.assign(stars=stars.mask(IS_CODED, code))


def themes(**options):
    return ThemeModel(3, n_jobs=1, random_state=0, **options)


@pytest.mark.parametrize("form", ["whole", "float", "word", "text"])
def test_analyze_names_the_value_and_then_leaves_it_out(frame, form):
    code = 99 if form in ("whole", "float") else "Don't know"
    given = coded(frame, code)
    given["stars"] = given["stars"].astype(
        {"float": float, "text": str}.get(form, given.stars.dtype)
    )
    with pytest.raises(ValueError, match=f"{code}.*missing"):
        analyze(given, "text", "stars")
    found = analyze(given, "text", "stars", missing=code, model=themes())
    blank = analyze(coded(frame, np.nan), "text", "stars", model=themes())
    pd.testing.assert_frame_equal(found.drivers, blank.drivers)
    assert found.model.missing == code


def test_analyze_checks_every_column_whatever_its_name(frame):
    given = frame.assign(q7=coded(frame)["stars"])
    for label in "q7", ["stars", "q7"]:
        with pytest.raises(ValueError, match="'q7' runs from 1 to 5, but has 99"):
            analyze(given, "text", label)
    found = analyze(given, "text", ["stars", "q7"], missing=[98, 99], model=themes())
    assert found.drivers["raw_difference"].abs().max() < 4
    assert analyze(coded(frame), "text", "stars", missing=[], model=themes()).model.target_.mean > 5


@pytest.mark.parametrize("new", [themes, lambda **options: TextModel(random_state=0, **options)])
def test_a_bare_fit_refuses_a_code_and_a_model_remembers_it(frame, new, tmp_path):
    texts, y = frame["text"], coded(frame)["stars"].astype(float)
    blank = y.mask(IS_CODED)
    for method in "fit", "partial_fit":
        with pytest.raises(ValueError, match=r"has 99.*missing=99"):
            getattr(new(), method)(texts, y.tolist())
    clean = new().fit(texts, blank)
    with pytest.raises(ValueError, match="has 99"):
        clean.score(texts, y)
    new(missing=99).fit(texts, y).save(tmp_path / "a.slda")
    model, others = load(tmp_path / "a.slda"), reviews(300, seed=1)["text"]
    np.testing.assert_array_equal(model.predict(texts), clean.predict(texts))
    assert model.score(texts, y.to_numpy()) == clean.score(texts, blank)
    assert evaluate(model, others, y) == evaluate(clean, others, blank)
    pd.testing.assert_frame_equal(model.summary(others, y), clean.summary(others, blank))
    assert model.partial_fit(texts, y).predict(texts).max() < 6
    assert cross_val_score(new(missing=99), texts, y, cv=2).min() > 0.3


def test_a_word_among_numbers_is_named_with_its_row(frame):
    y = coded(frame, "Don't know")["stars"]
    for model, labels in (TextModel(), y.tolist()), (themes(task="regress"), y.astype(str)):
        with pytest.raises(ValueError, match=r"""row 7 has "Don't know".*missing="""):
            model.fit(frame["text"], labels)
    model = themes(missing="don’t KNOW").fit(frame["text"], y)
    assert model.classes_.tolist() == [1, 2, 3, 4, 5]


def test_dask_labels_are_read_alike(frame):
    given = pytest.importorskip("dask.dataframe").from_pandas(coded(frame), npartitions=2)
    with pytest.raises(ValueError, match="has 99"):
        themes(task="regress").fit(given.text, given.stars)
    model = themes(task="regress", missing=99).fit(given.text, given.stars)
    assert model.target_.mean == pytest.approx(frame["stars"][~IS_CODED].mean())


def test_files_are_checked_in_memory_and_streamed(frame, tmp_path, monkeypatch):
    path = tmp_path / "a.csv"
    frame.assign(stars=coded(frame)["stars"] * 1.0, other=frame["stars"]).to_csv(path, index=False)
    with pytest.raises(ValueError, match="has 99"):
        read_table(path, label="stars")
    assert read_table(path, label="stars", missing=99)["stars"].isna().tolist() == list(IS_CODED)
    assert read_table(path, label="stars", missing=[])["stars"].max() == 99
    assert "99.0" in read_table(path, label="stars", task="classify")["stars"].tolist()
    model = themes().fit_file(path, "text", "stars", missing=99)
    assert model.missing == 99 and model.target_.mean < 5

    # The sample lacks the one code.
    monkeypatch.setattr(labelled, "SAMPLE_ROWS", 60)
    frame.assign(rating=frame["stars"].mask(frame.index == 7, -9)).to_csv(path, index=False)
    assert 9 not in labelled.LabelledTable(path, "text", "stars", stream=True).rows.frame.index
    for label in "rating", ["stars", "rating"]:
        with pytest.raises(ValueError, match=r"'rating' runs .* has -9"):
            themes().fit_file(path, "text", label)


@pytest.mark.parametrize("code", [-99, "Don't know"])
def test_the_commands_take_it_and_later_ones_remember(frame, tmp_path, capsys, code):
    data, later, model = (str(tmp_path / name) for name in ("a.csv", "b.csv", "a.slda"))
    coded(frame, code).to_csv(data, index=False)
    coded(frame, code).assign(text=reviews(300, seed=1)["text"]).to_csv(later, index=False)
    columns = [data, "--text", "text", "--label", "stars", "--jobs", "1"]
    for command in ["fit", "-o", model], ["choose"], ["analyze", "-o", f"{model}.html"]:
        assert main([*command, *columns]) == 1
        error = capsys.readouterr().err
        assert str(code) in error and "--missing" in error
    fit = ["fit", *columns, "-o", model, "--method", "themes", "--quiet"]
    assert main([*fit, "--missing", str(code), "--missing", "98"]) == 0
    capsys.readouterr()
    assert main(["evaluate", model, later, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["rows"] == 290
    assert main(["analyze", later, "--model", model, "-o", f"{model}.html"]) == 0
    assert main(["update", model, later]) == 0
    assert load(model).missing == [str(code), "98"]
    assert main([*fit, "--missing", "none"]) == (0 if code == -99 else 1)

"""Rating scales as people record them, by one rule for every entry point that reads a table."""

import json

import numpy as np
import pandas as pd
import pytest

from slda_fast import ThemeModel, analyze, load, read_table
from slda_fast._cli import main
from slda_fast._tables.columns import infer_task
from tests.toy_text import reviews

FIVE = [1, 2, 3, 4, 5]
SATISFIED = (
    "Very dissatisfied|Dissatisfied|Neither satisfied nor dissatisfied|Satisfied|Very satisfied"
)
SEVEN = [
    "Strongly disagree",
    "Disagree",
    "Somewhat disagree",
    "Neutral",
    "Somewhat agree",
    "Agree",
    "Strongly agree",
]


def read(tmp_path, cells, name="q", **options):
    pd.DataFrame({"text": "words", name: cells}).to_csv(tmp_path / "a.csv", index=False)
    return read_table(tmp_path / "a.csv", label=name, **options)[name].tolist()


@pytest.mark.parametrize(
    "name, points, task",
    [
        ("nps", range(11), "regress"),
        ("npsAnswer", range(2, 10), "regress"),
        ("How likely are you to recommend this product category?", range(11), "regress"),
        ("Was the class worth it?", range(1, 5), "regress"),
        ("overall", FIVE, "regress"),
        ("Gesamtbewertung", range(1, 7), "regress"),
        ("평점", range(5), "regress"),
        ("q7", FIVE, "regress"),
        ("arvosana", range(4, 11), "regress"),
        ("q7", range(10), "classify"),
        ("label", FIVE, "classify"),
        ("overall_class", FIVE, "classify"),
        ("y", FIVE, "classify"),
        ("department", FIVE, "classify"),
        ("Which team helped you?", FIVE, "classify"),
        ("overall", [0, 1], "classify"),
    ],
)
def test_whole_numbers_are_a_scale_by_their_name_or_their_range(name, points, task):
    assert infer_task(map(str, points), name) == task


@pytest.mark.parametrize(
    "form",
    [
        "{}.0 out of 5 stars", "Rated {} out of 5", "{}/5", "{} / 5", "{} of 5 bubbles", "{} stars",
        "{},0 von 5 Sternen", "{},0 sur 5\xa0étoiles", "5つ星のうち{}.0", "{} étoiles", "{}★",
        "{}星", "{}-star", "Rating: {}", "{}점",
    ],
)  # fmt: skip
def test_a_number_among_words(tmp_path, form):
    assert read(tmp_path, [form.format(point) for point in FIVE], "label") == FIVE


@pytest.mark.filterwarnings("ignore:Read 'q' as a scale")
@pytest.mark.parametrize(
    "answers",
    [
        SATISFIED,
        "Extremely unlikely|Somewhat unlikely|Neutral|Somewhat likely|Extremely likely",
        "Not at all helpful|Not so helpful|Somewhat helpful|Very helpful|Extremely helpful",
        "Not at all easy|Slightly easy|Moderately easy|Very easy|Extremely easy",
        "Never|Rarely|Sometimes|Often|Always",
        "Much worse|Worse|About the same|Better|Much better",
        "Poor|Below average|Average|Above average|Excellent",
        "Très insatisfait(e)|Insatisfait(e)|Neutre|Satisfait(e)|Très satisfait(e)",
        "Muy insatisfecho/a|Insatisfecho/a|Neutral|Satisfecho/a|Muy satisfecho/a",
        "😡 Very unhappy|🙁 Unhappy|😐 Neutral|🙂 Happy|😀 Very happy",
        "VERY_BAD|BAD|OK|GOOD|VeryGood",
        "One Star|Two Stars|Three Stars|Four Stars|Five Stars",
        "Poor|Fair|Good|Very Good|Excellent",
        "Terrible|Poor|Average|Very good|Excellent",
        "Muy insatisfecho|Insatisfecho|Ni satisfecho ni insatisfecho|Satisfecho|Muy satisfecha",
        "Pas du tout d’accord|Plutôt pas d'accord|Neutre|Plutôt d'accord|Tout à fait d'accord",
        "Stimme überhaupt nicht zu|Stimme nicht zu|Teils/teils|Stimme zu|Stimme voll und ganz zu",
        "Discordo totalmente|Discordo|Indiferente|Concordo|Concordo totalmente",
        "非常不满意|不满意|一般|满意|非常满意",
        "不満|やや不満|どちらともいえない|やや満足|満足",
        "매우 불만족|불만족|보통|만족|매우 만족",
        "1 - Very dissatisfied|2 - Dissatisfied|3 - Neutral|4 - Satisfied|5 - Very satisfied",
        "Awful (1)|Poor (2)|Fine (3)|Good (4)|Great (5)",
        "1 = Aldrig|2|3|4|5 = Alltid",
        "1. Mycket missnöjd|2. Ganska missnöjd|3. Varken eller|4. Ganska nöjd|5. Mycket nöjd",
        "★☆☆☆☆|★★☆☆☆|★★★☆☆|★★★★☆|★★★★★",
        "⭐️|⭐️⭐️|⭐️⭐️⭐️|⭐️⭐️⭐️⭐️|⭐️⭐️⭐️⭐️⭐️",
    ],
)
def test_answers_in_words(tmp_path, answers):
    assert read(tmp_path, answers.split("|")[::-1]) == FIVE[::-1]


@pytest.mark.parametrize(
    "answers",
    [
        "negative|neutral|positive",
        "good|bad|ok",
        "1 - Billing|2 - Billing error|3 - Delivery|4 - Returns|5 - Other",
        "Store 1|Store 2|Store 3|Store 4|Store 5",
        "Tier 1 support|Tier 2 support|Tier 3 support",
        "1 to 5|6 to 10|11 to 20",
        "1 day|2 days|5 days",
        "18-24|25-34|35-44",
        "P1|P2|P3|P4|P5",
        "Very good|Good|Bad|Billing|Delivery|Returns|Staff",
    ],
)
def test_other_answers_stay_classes(tmp_path, answers):
    assert read(tmp_path, answers.split("|")) == answers.split("|")


def test_the_task_can_be_given_either_way(tmp_path):
    numbered = ["1 - Never", "2 - Now and then", "3 - Daily"]
    assert read(tmp_path, numbered) == numbered
    assert read(tmp_path, numbered, task="regress") == [1, 2, 3]
    assert read(tmp_path, SEVEN, task="classify") == SEVEN
    with pytest.raises(ValueError, match=r"'4/5'.* not a number"):
        read(tmp_path, ["4/5", "8/10", "2/10"], task="regress")


def test_the_points_are_told_and_an_unused_one_leaves_its_gap(tmp_path):
    with pytest.warns(UserWarning, match="2 for 'Unlikely', 4 for 'Likely', 5 for 'Very likely'"):
        assert read(tmp_path, ["Very likely", "Unlikely", "Likely"]) == [5, 2, 4]
    with pytest.warns(UserWarning, match="low end of 'q' is the good one"):
        assert read(tmp_path, ["1 - Very good", "2 - Good", "4 - Poor"]) == [1, 2, 4]


@pytest.mark.filterwarnings("ignore:Read 'q' as a scale")
@pytest.mark.parametrize("answers", [SATISFIED.split("|"), list("12345")])
def test_another_answer_is_named_even_if_it_is_common(tmp_path, answers):
    cells = [*answers, "Don't know", "Don't know"]
    with pytest.raises(ValueError, match=r"Row 7 has \"Don't know\".*--missing"):
        read(tmp_path, cells)
    np.testing.assert_array_equal(read(tmp_path, cells, missing="don't know"), FIVE + [np.nan] * 2)


@pytest.mark.parametrize("other", ["6 - Don't know", "N/A (0)", "6 = Weiß nicht"])
def test_a_numbered_answer_that_is_no_answer_is_no_point(tmp_path, other):
    cells = [*(f"{n} - {answer}" for n, answer in enumerate(SATISFIED.split("|"), 1)), other]
    with pytest.raises(ValueError, match=r"Row 7 has .*--missing"):
        read(tmp_path, cells)
    np.testing.assert_array_equal(read(tmp_path, cells, missing=other), [*FIVE, np.nan])


@pytest.fixture(scope="module")
def frame():
    rows = reviews(210)
    points = np.where(rows["label"] == "happy", 4, 1) + np.arange(210) % 4
    return pd.DataFrame({"text": rows["text"], "points": points, "q": np.array(SEVEN)[points - 1]})


def themes():
    return ThemeModel(3, n_jobs=1, random_state=0)


def test_analyze_reads_a_scale_and_a_bare_fit_does_not(frame):
    expected = analyze(frame.astype({"points": float}), "text", "points", model=themes()).drivers
    for column in (
        frame.points,
        frame.q,
        frame.q.astype("category"),
        frame.points.map("{}/7".format),
    ):
        found = analyze(frame.assign(q=column), "text", "q", model=themes())
        np.testing.assert_allclose(found.drivers["difference"], expected["difference"])
    assert themes().fit(frame.text, frame.points).classes_.tolist() == list(range(1, 8))


def test_a_model_reads_a_later_file_on_its_own_scale(frame, tmp_path, capsys):
    first, later, path = (str(tmp_path / name) for name in ("a.csv", "b.csv", "a.slda"))
    frame.to_csv(first, index=False)
    fewer = frame.assign(text=reviews(210, seed=1)["text"])[frame.points.isin([1, 2, 6, 7])]
    fewer.to_csv(later, index=False)
    assert analyze(frame, "text", "q", model=themes()).model.label_scale_ == SEVEN
    themes().fit_file(first, "text", "q").save(path)
    scores = []
    for label in "q", "points":
        assert main(["evaluate", path, later, "--label", label, "--json"]) == 0
        scores.append(json.loads(capsys.readouterr().out))
    assert scores[0] == scores[1]
    words, points = (analyze(fewer, "text", y, model=load(path)).drivers for y in ("q", "points"))
    np.testing.assert_allclose(words["difference"], points["difference"])


def test_analyze_takes_a_dask_frame(frame):
    dask_frame = pytest.importorskip("dask.dataframe").from_pandas(frame, 3)
    found, expected = (analyze(f, "text", "q", model=themes()) for f in (dask_frame, frame))
    pd.testing.assert_frame_equal(found.drivers, expected.drivers)


def test_choices_between_semicolons_are_sets_in_analyze_and_later_files(frame, tmp_path):
    frame = frame.assign(q=np.array(["Price;Speed;", "Speed;Price;", "Staff;"])[frame.points % 3])
    found = analyze(frame, "text", "q", model=themes())
    assert set(found.drivers["label"]) == {"Price", "Speed", "Staff"}
    frame.to_csv(tmp_path / "a.csv")
    model = themes().fit_file(tmp_path / "a.csv", "text", "q")
    assert model.label_separator_ == found.model.label_separator_ == ";"

import numpy as np
import pandas as pd
import pytest

from slda_fast import read_table

CONTENT = """\
Export of March

id;Review;stars;price;visits;zip;verdict;order
1;Late again;1,5;€12,99;3;007;Bad;12345678901234567890
2;NA;5;€5;NA;123;bad ;12345678901234567891
3;;4;;1;124;;12345678901234567892
4;1984;2;€7;2;125;bad;12345678901234567893
"""


@pytest.fixture
def path(tmp_path):
    (tmp_path / "a.csv").write_text(CONTENT, encoding="utf-8")
    return tmp_path / "a.csv"


def test_columns_of_numbers_become_numbers_and_the_rest_stay_as_they_are(path):
    frame = read_table(path)
    assert frame.index.tolist() == [0, 1, 2, 3]
    assert frame["id"].dtype == np.int64
    assert frame["Review"].tolist() == ["Late again", "NA", "", "1984"]
    assert frame["stars"].tolist() == [1.5, 5, 4, 2]
    np.testing.assert_array_equal(frame["price"], [12.99, 5, np.nan, 7])
    assert frame["visits"].tolist() == [3, pd.NA, 1, 2]
    assert frame["zip"].tolist() == ["007", "123", "124", "125"]
    assert frame["order"][3] == "12345678901234567893"
    assert frame.attrs["remarks"] == []


def test_a_label_is_read_as_the_command_line_reads_it(path):
    with pytest.warns(UserWarning, match="Read 'bad' as 'Bad'|Read 'bad ' as 'Bad'"):
        frame = read_table(path, text="review", label="verdict")
    assert frame["verdict"].tolist() == ["Bad", "Bad", None, "Bad"]
    assert "review" in frame
    assert read_table(path, label="verdict", exact_labels=True)["verdict"][3] == "bad"
    assert read_table(path, label="visits")["visits"].tolist() == ["3", None, "1", "2"]
    assert read_table(path, label="visits", task="regress")["visits"].dtype == np.float64


def test_ambiguous_numbers_stay_text_until_the_mark_is_given(path):
    path.write_text("text;amount\na;1.250\nb;4\nTotal;5\n")
    with pytest.warns(UserWarning) as caught:
        frame = read_table(path)
    assert [str(warning.message) for warning in caught] == frame.attrs["remarks"]
    totals, ambiguity = frame.attrs["remarks"]
    assert "row 4" in totals and "--decimal" in ambiguity
    assert frame["amount"].tolist() == ["1.250", "4"]
    with pytest.warns(UserWarning, match="totals"):
        assert read_table(path, decimal="comma")["amount"].tolist() == [1250, 4]


@pytest.mark.parametrize(
    "options",
    [{"decimal": ","}, {"quoting": True}, {"skip_rows": -1}, {"label": "id", "task": "rank"}],
)
def test_a_bad_option_is_named(path, options):
    with pytest.raises(ValueError, match=f"{list(options)[-1]} must be"):
        read_table(path, **options)

import numpy as np
import pandas as pd
import pytest

from slda_fast._tables.columns import class_names, infer_task, read_numbers
from slda_fast._tables.labelled import LabelledTable


def numbers(cells, **options):
    return read_numbers(pd.Series(cells, index=range(2, len(cells) + 2), name="y"), **options)


@pytest.mark.parametrize(
    "cells, column, task",
    [
        (["good", "bad", "NA"], "y", "classify"),
        (["0", "1", "NA", ""], "score", "classify"),
        (["0", "1", "2.0"], "y", "classify"),
        (["007", "008", "012"], "score", "classify"),
        (["1", "2", "5"], "Star rating", "regress"),
        (["1", "2", "5"], "userRating", "regress"),
        (["1", "2", "5"], "overallscore", "regress"),
        (["1", "2", "3"], "start_team", "classify"),
        (["1", "2", "3"], "operating system", "classify"),
        (["$12.99", "$5", "$7.50"], "y", "regress"),
        ([f"{n}%" for n in range(60)], "y", "regress"),
        (["$", "$$", "$$$"], "y", "classify"),
        (["1", "2", "0,5", "n/a"], "y", "regress"),
        (["1", "2", "5", "1,000"], "y", "regress"),
        ([str(n) for n in range(30)], "price", "regress"),
        ([str(n) for n in range(30)], "team_id", "classify"),
        (["1.5", "2.5", "3.5"] * 5 + ["four"], "y", "regress"),
    ],
)
def test_the_task_is_inferred(cells, column, task):
    assert infer_task(cells, column) == task


@pytest.mark.parametrize(
    "cells, options, expected",
    [
        (
            ["4.5", " 1.234", "", "NA", "−2", "1e2", "５"],
            {},
            [4.5, 1.234, np.nan, np.nan, -2, 100, 5],
        ),
        (["4,5", "1,234", "0,125", "1\xa0234,5"], {}, [4.5, 1.234, 0.125, 1234.5]),
        (["$12.99", "-$5", "$ 1,234.5", "7"], {}, [12.99, -5, 1234.5, 7]),
        (["12,99 €", "5 €"], {}, [12.99, 5]),
        (["35%", "7.5 %"], {}, [35, 7.5]),
        (["1,234.5", "1,000"], {}, [1234.5, 1000]),
        (["1.234,5", "1.000"], {}, [1234.5, 1000]),
        (["4.5", "1.250"], {"may_use_comma": True}, [4.5, 1.25]),
        (["1,000", "4.0"], {"decimal": "."}, [1000, 4]),
        (["1,000", "4.0"], {"decimal": ","}, [1, 4]),
    ],
)
def test_numbers_as_people_write_them(cells, options, expected):
    np.testing.assert_array_equal(numbers(cells, **options), expected)


@pytest.mark.parametrize(
    "cells, options, message",
    [
        (["4.0", "1,000"], {}, "Row 3 has '1,000' in 'y', which is ambiguous. Pass --decimal"),
        (["4", "1.000"], {"may_use_comma": True}, "ambiguous"),
        (["4,5", "1.000"], {}, "ambiguous"),
        (["4", "4 stars"], {}, "Row 3 has '4 stars' in 'y', which is not a number"),
        (["$4", "€4"], {}, "mixes units"),
        (["35%", "0.35"], {}, "mixes units"),
        (["inf"], {}, "not a number"),
        (["1e999"], {}, "not a number"),
    ],
)
def test_unclear_numbers_are_named(cells, options, message):
    with pytest.raises(ValueError, match=message):
        numbers(cells, **options)


def test_spellings_of_a_label_join_the_commonest():
    cells = ["Good ", "good", "good", "GOOD.", "1", "1", "1.0", "7", "007", "NA", " "]
    names = class_names(cells)
    expected = ["good"] * 4 + ["1"] * 3 + ["7", "007", "NA", None]
    assert [names[cell] for cell in cells] == expected
    assert class_names(["A", "a "], exact=True) == {"A": "A", "a ": "a"}


def test_cells_map_to_a_models_own_classes():
    assert class_names(["1.0", "2", "3"], known=[1, 2]) == {"1.0": 1, "2": 2, "3": "3"}
    assert class_names(["A", "a"], known=["A", "a"]) == {"A": "A", "a": "a"}


@pytest.mark.parametrize(
    "cells", [["1.0", "0.0", "nan"], ["1", "0", "NA"], ["TRUE", "FALSE", "NA"]]
)
def test_a_marker_among_numbers_is_no_label(tmp_path, cells):
    (tmp_path / "a.csv").write_text("text,y\n" + "".join(f"words,{cell}\n" for cell in cells))
    table = LabelledTable(tmp_path / "a.csv", "text", "y")
    assert table.rows.labels.tolist() == [*cells[:2], None]
    assert table.remarks[-1] == "Found 1 row (at 4) with no label."
    assert class_names(cells, exact=True)[cells[2]] == cells[2]
    assert class_names(cells, known=cells)[cells[2]] == cells[2]


def test_three_decimals_beside_whole_numbers_in_a_tsv_are_in_doubt(tmp_path):
    def labels(*cells, **options):
        (tmp_path / "a.tsv").write_text("text\ty\n" + "".join(f"words\t{c}\n" for c in cells))
        return LabelledTable(tmp_path / "a.tsv", "text", "y", **options).rows.labels.tolist()

    with pytest.raises(ValueError, match=r"Row 3 has '4\.321'.*--decimal"):
        labels("950", "4.321", "12")
    assert labels("950", "4.321", "12", decimal="comma") == [950, 4321, 12]
    assert labels("1.250", "4.321", "3.000") == [1.25, 4.321, 3]

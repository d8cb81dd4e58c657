import numpy as np
import pandas as pd
import pytest

from slda_fast._targets import Quantity, summary_labels


@pytest.mark.parametrize(
    ("y", "cause"),
    [
        (["late", "broken"], "y must hold numbers"),
        (pd.date_range("2024", periods=2), "y must hold numbers"),
        ([1, np.inf], "infinity"),
        ([1, 1e200], "past the limit"),
    ],
)
def test_numbers_to_judge_by_are_checked_as_those_to_train_on(y, cause):
    target = Quantity(0, 1)
    with pytest.raises(ValueError, match=cause):
        target.outcomes(summary_labels(y, None, target))

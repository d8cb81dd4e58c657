import numpy as np
from numpy.testing import assert_allclose

from slda_fast._unfolded.epochs import _merge
from slda_fast._wording.training import WordingSteps


def test_rare_features_are_summed_and_common_ones_averaged():
    steps = WordingSteps.__new__(WordingSteps)
    steps.n_rows, steps.frequencies = 4, np.float32([1, 480, 9000])
    before = {"tables": np.ones((1, 4, 2), np.float32), "log_likelihood": -1.0}
    # Four lanes, with 100 documents between them, each raised every weight by 0.5.
    changes = {"tables": np.full((1, 4, 2), 50.0), "log_likelihood": -8.0, "n_documents": 100}
    after = _merge(before, changes, steps, 2, 4)
    assert_allclose(after["tables"][0, :, 0], [3, 2, 1.5, 1.5])
    assert after["log_likelihood"] == -9

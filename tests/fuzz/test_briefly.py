import random

import pytest

from tests.fuzz.parsers import PARSERS, is_accepted


@pytest.mark.filterwarnings("ignore:Your stop_words")
@pytest.mark.parametrize("name", PARSERS)
def test_damaged_files_give_a_result_or_a_clear_error(name, tmp_path):
    rng = random.Random(0)
    outcomes = {is_accepted(PARSERS[name], tmp_path / "input", rng) for _ in range(200)}
    assert outcomes == {True, False}

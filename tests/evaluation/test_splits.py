import numpy as np
import pytest

from slda_fast._evaluation.copies import Copies
from slda_fast._evaluation.tasks import TASKS, choose_holdout
from slda_fast._targets import text_labels


def copy_groups(keys):
    return Copies(keys, np.zeros(len(keys), bool), np.zeros((len(keys), 0), np.uint32)).groups


def holdout(labels, keys, task="classify", share=0.2, seed=0):
    groups = copy_groups(np.array(keys, np.uint64))
    return choose_holdout(TASKS[task], text_labels(labels), groups, share, seed)


def test_texts_with_no_words_are_not_copies():
    assert copy_groups(np.array([7, 0, 5, 7, 0], np.uint64)).tolist() == [0, 1, 2, 0, 4]


def test_each_class_gives_its_share_but_never_its_last_row():
    labels = np.array(["a"] * 50 + ["b"] * 10 + ["c"] + [None] * 20)
    assert sorted(labels[holdout(labels, range(1, 82))]) == ["a"] * 10 + ["b"] * 2
    assert sorted(labels[:61][~holdout(labels, range(1, 82), share=0.99)[:61]]) == ["a", "b", "c"]


@pytest.mark.parametrize("task", ["classify", "regress"])
@pytest.mark.parametrize("seed", range(5))
def test_copies_stay_together_whatever_their_labels(task, seed):
    rng = np.random.default_rng(seed)
    keys, labels = rng.integers(1, 150, 500), rng.integers(3, size=500)
    labels[0] = 3  # its only row is a copy of other classes' rows
    held_out = holdout(labels, keys, task, seed=seed)
    assert not set(keys[held_out]) & set(keys[~held_out])
    assert held_out.sum() == pytest.approx(100, abs=10)
    assert task == "regress" or set(labels[~held_out]) == {0, 1, 2, 3}


def test_a_text_that_fills_half_the_file_does_not_swamp_the_held_out_rows():
    keys = [1] * 100 + list(range(2, 102))
    for seed in range(5):
        held_out = holdout(["a", "b"] * 100, keys, seed=seed)
        assert held_out.sum() == held_out[100:].sum() == 40

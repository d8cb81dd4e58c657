import numpy as np
import pytest
import sklearn

from slda_fast import TextModel, ThemeModel, UnfoldedSLDARegressor, choose_n_components, plot
from slda_fast._text.tokenizer import Tokenizer
from tests.tickets import TRAINING, fitted


def test_the_planted_number_is_recommended_from_one_tokenising(monkeypatch):
    sizes, tokenize = [], Tokenizer.tokenize

    def counting(self, strings, *args):
        sizes.append(len(strings))
        return tokenize(self, strings, *args)

    monkeypatch.setattr(Tokenizer, "tokenize", counting)
    model = ThemeModel(language="en", stop_words=None, n_jobs=1)
    table = choose_n_components(model, TRAINING.text, TRAINING.queue, [9, 2, 5, 2])
    assert table.n_components.tolist() == [2, 5, 9]
    assert table.recommended.tolist() == [False, True, False]
    assert table.perplexity[1] < table.perplexity[0]
    assert table.stability[1] > table.stability[2]
    assert sum(sizes) == len(TRAINING)
    assert not hasattr(model, "estimator_")

    pytest.importorskip("matplotlib")
    from matplotlib.figure import Figure

    ax = plot.n_components(table, ax=Figure().subplots())
    assert "5 topics" in ax.get_title()
    assert ax.child_axes[3].lines[1].get_ydata().tolist() == table.stability.tolist()


@pytest.mark.parametrize("reads_text", [True, False])
def test_the_other_models_are_compared_too(reads_text):
    model, X = UnfoldedSLDARegressor(max_iter=10, missing_label=np.nan, n_jobs=1), TRAINING.text
    model, X = (TextModel(model), X) if reads_text else (model, fitted().vectorizer_.transform(X))
    table = choose_n_components(model, X, TRAINING.hours.mask(TRAINING.index < 40), [1, 5])
    assert table.recommended.tolist() == [False, True]
    assert table.score[1] > 0.7
    assert np.isfinite(table.to_numpy(float)).all()


@pytest.mark.parametrize("random_state", [None, np.random.RandomState(0)])
def test_any_random_state_serves(random_state):
    arguments = ThemeModel(n_jobs=1), TRAINING.text, TRAINING.queue, [5]
    assert choose_n_components(*arguments, random_state=random_state).score[0] > 0.6


def test_a_column_of_labels_and_pandas_output_change_nothing():
    plain = choose_n_components(TextModel(), TRAINING.text, TRAINING.queue, [3])
    with sklearn.config_context(transform_output="pandas"), pytest.warns(UserWarning, match="col"):
        other = choose_n_components(TextModel(), TRAINING.text, [[q] for q in TRAINING.queue], [3])
    assert other.equals(plain)


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"candidates": []}, "whole numbers"),
        ({"candidates": 5}, "whole numbers"),
        ({"candidates": [0, 3]}, "whole numbers"),
        ({"candidates": range(1, 200)}, "limit of 100"),
        ({"holdout": 1.0}, "between 0 and 1"),
        ({"holdout": 0.01}, "at least 10"),
        ({"y": TRAINING.queue[1:]}, "399 labels"),
        ({"random_state": -1}, "random_state must be"),
        ({"model": "themes"}, "one of slda_fast's"),
    ],
)
def test_bad_arguments_are_refused(changed, message):
    arguments = {"model": ThemeModel(), "texts": TRAINING.text, "y": TRAINING.queue}
    with pytest.raises(ValueError, match=message):
        choose_n_components(**arguments | changed)

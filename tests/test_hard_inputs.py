"""Inputs that once gave a poor or misleading result, from the texts to the finding."""

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline

from bench.texts import word_svm
from slda_fast import TextModel, ThemeModel, UnfoldedSLDAClassifier, analyze
from tests import manual
from tests.feedback import feedback

MODELS = pytest.mark.parametrize("kind", [TextModel, ThemeModel])


def new(kind):
    if kind is TextModel:
        return TextModel(UnfoldedSLDAClassifier(n_jobs=1), random_state=0)
    return ThemeModel(n_jobs=1, random_state=0)


def among_noise(rng, cues):
    """Texts of nine words from a long tail, and a word for each true cell of `cues`."""
    noise = (3000 ** rng.random((len(cues), 9))).astype(int)
    return [
        " ".join([*(f"word{n}" for n in row), *(f"cue{n}" for n in np.flatnonzero(has))])
        for row, has in zip(noise, cues, strict=True)
    ]


@MODELS
def test_a_keyword_is_learnt_as_well_as_by_an_svm(kind):
    rng = np.random.default_rng(0)
    cues = np.eye(6, 3)[rng.integers(6, size=4000)]
    texts, y = among_noise(rng, cues), cues.any(axis=1) ^ (rng.random(4000) < 0.05)
    ours, svm = (
        model.fit(texts[:2000], y[:2000]).score(texts[2000:], y[2000:])
        for model in (new(kind), word_svm())
    )
    assert ours > svm - 0.02 > 0.9


@MODELS
def test_a_rare_class_is_ranked_as_well_as_by_an_svm(kind):
    rng = np.random.default_rng(0)
    y = rng.random(12_000) < 0.01
    texts = among_noise(rng, rng.random((12_000, 4)) < np.where(y, 0.4, 0.02)[:, None])
    ours, svm = (
        roc_auc_score(y[5000:], model.fit(texts[:5000], y[:5000]).decision_function(texts[5000:]))
        for model in (new(kind), word_svm())
    )
    assert ours > svm - 0.03 > 0.7


@pytest.mark.parametrize(
    ("common", "good", "bad"),
    [
        ("今日は 商品が とても 店から", "素晴らしい 美味しい", "壊れていた 遅かった"),
        ("วันนี้ สินค้า ร้านค้า กล่อง", "อร่อย สวยงาม", "เสียหาย ล่าช้า"),
    ],
    ids=["japanese", "thai"],
)
def test_scripts_without_spaces_work_with_the_defaults(common, good, bad):
    rng, y = np.random.default_rng(0), np.arange(160) % 2
    words = [[*rng.choice(common.split(), 4), rng.choice((bad, good)[c].split())] for c in y]
    texts = ["".join(rng.permutation(row)) for row in words]
    model = TextModel(random_state=0).fit(texts[:100], y[:100])
    assert model.n_wordless_texts_ == 0 and model.score(texts[100:], y[100:]) > 0.95


def test_a_shuffled_label_as_the_group_gives_no_finding():
    rows = feedback(600)
    shuffled = np.random.default_rng(0).permutation(rows.verdict)
    frame = pd.DataFrame({"text": rows.text, "label": shuffled, "group": shuffled})
    model = ThemeModel(8, n_jobs=1, random_state=0)
    found = analyze(frame, "text", "label", by="group", model=model)
    assert found.groups.mentions.between(0.1, 0.9).any()
    assert not found.groups.differs.any() and not found.drivers.shows_effect.any()


def test_the_manual_turns_away_selectors_by_coef_and_its_alternative_works():
    unsupported = manual.read("docs/limits.md").partition("## Not supported")[2]
    assert all(name in unsupported for name in ("RFE", "SelectFromModel", "SelectKBest(chi2)"))
    y = np.arange(90) % 3
    X = np.c_[np.random.default_rng(0).poisson(2, (90, 20)), 9 * np.eye(3)[y]]
    model = UnfoldedSLDAClassifier(3, n_jobs=1, random_state=0)
    pipeline = make_pipeline(SelectKBest(chi2, k=3), model).fit(X, y)
    assert pipeline[0].get_support(indices=True).tolist() == [20, 21, 22]
    assert pipeline.score(X, y) == 1

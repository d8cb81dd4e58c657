"""A ThemeModel's summary and groups go by mentions, and agree with `analyze`."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from slda_fast import analyze
from slda_fast._cli.topic_tables import format_drivers, format_groups
from tests.analysis.feedback import FEEDBACK, analysis, feedback, small_model


def awkward_rows(label):
    """New rows, with training rows, copies, blank texts and missing labels among them."""
    new = feedback(500, seed=1)
    frame = pd.concat([new, FEEDBACK[:150], new[:60], new[:60]], ignore_index=True)
    frame.loc[frame.index[7::40], "text"] = " "
    frame[label] = frame[label].mask(frame.index % 25 == 0)
    return frame


@pytest.mark.filterwarnings("ignore:The model was trained on")
@pytest.mark.parametrize(("label", "scale"), [("stars", 1), ("verdict", 100)])
def test_a_summary_has_the_figures_of_analyze(label, scale):
    model, frame = analysis(label).model, awkward_rows(label)
    ours = model.summary(frame.text, frame[label]).sort_values(["topic", "label"])
    theirs = analyze(frame, "text", label, model=model).drivers.sort_values(["topic", "label"])
    assert 0 < ours.shows_effect.sum() < len(ours)
    assert ours.shows_effect.tolist() == theirs.shows_effect.tolist()
    assert_allclose(ours[["effect", "low", "high"]], scale * theirs[["difference", "low", "high"]])
    assert_allclose(ours[["p_value", "q_value"]], theirs[["p_value", "q_value"]])
    assert_allclose(ours[["share", "rate"]], theirs[["mentions", "outcome_with"]])
    assert ours.quotes.map(len).min() == 3


def test_rates_and_groups_count_the_texts_that_mention_a_theme():
    model, new = analysis().model, feedback(500, seed=1)
    is_mentioned = model.mentions(new.text) >= 0.5
    table = model.summary(new.text, new.stars).sort_values("topic")
    assert table.n_strong.tolist() == is_mentioned.sum(axis=0).tolist()
    assert_allclose(table.rate, [new.stars[rows].mean() for rows in is_mentioned.T])
    assert_allclose(table.base_rate, new.stars.mean())

    new.loc[:30, "text"] = ""
    shares = model.compare_topics(new.text, new.shop)
    groups = analyze(new, "text", "stars", by="shop", model=model).groups
    assert_allclose(shares, groups.pivot(index="topic", columns="group", values="mentions"))
    assert "Rows that mention it, by shop" in format_groups(shares, new.shop.value_counts(), "shop")


def test_the_outputs_speak_of_mentions(tmp_path):
    model, new = analysis().model, feedback(500, seed=1)
    model.save_report(tmp_path / "page.html", new.text, new.stars)
    printed = format_drivers(model.summary(new.text, new.stars), "stars")
    for output in printed, (tmp_path / "page.html").read_text("utf-8"):
        assert "mention" in output and "deviation" not in output and "is strong" not in output


def test_texts_of_one_theme_each_get_their_rates_and_the_reason_for_no_effect(tmp_path):
    rng = np.random.default_rng(0)
    subjects = ["parcel late courier lost box", "staff kind helpful polite smile"]
    subjects += ["invoice charge refund card fee"]
    about = rng.integers(3, size=600)
    texts = [" ".join(rng.choice(subjects[k].split(), 12)) for k in about]
    stars = np.array([1.0, 5.0, 3.5])[about] + rng.normal(0, 0.3, 600)
    model = small_model(n_components=3).fit(texts[:300], stars[:300])
    with pytest.warns(UserWarning, match="every text mentions exactly one"):
        table = model.summary(texts[300:], stars[300:])
        model.save_report(tmp_path / "page.html", texts[300:], stars[300:])
    assert table.effect.isna().all() and not table.shows_effect.any()
    assert_allclose(table.rate, [1, 5, 3.5], atol=0.1)
    assert "too few" not in format_drivers(table, "stars")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert "exactly one" in page and "where mentioned" in page

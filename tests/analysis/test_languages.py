"""`analyze` says which languages it found, and takes no language's habits for a theme's."""

import numpy as np
import pandas as pd
import pytest

from slda_fast import ThemeModel, analyze
from slda_fast._cli import main
from tests.multilingual import reviews


def test_it_says_which_language_it_took():
    rows = reviews(ko=150)
    assert "Language: Korean (detected)." in " ".join(analyze(rows, "text", "stars").remarks)
    named = analyze(rows, "text", "stars", model=ThemeModel(language="en"))
    assert "Language: English." in named.remarks


def test_it_says_what_mix_it_found():
    remarks = " ".join(analyze(reviews(en=480, es=115, de=5), "text", "stars").remarks)
    assert "Languages: English 80%, Spanish 19%, and under 1% in German (detected)." in remarks
    assert "Too few texts are in German for a theme." in remarks


def test_the_command_says_so_too(tmp_path, capsys):
    reviews(en=150, es=50).to_csv(path := tmp_path / "r.csv")
    main(
        ["analyze", str(path), "--text", "text", "--label", "stars", "-o", str(tmp_path / "r.html")]
    )
    assert "Languages: English 75%, Spanish 25%" in "".join(capsys.readouterr())


def test_generous_writers_make_no_driver_of_their_languages_themes():
    rows = reviews(en=500, es=300)
    rows["stars"] = np.random.default_rng(0).normal(size=len(rows)) + 2 * (rows.language == "es")
    assert not analyze(rows, "text", "stars", random_state=0).drivers.shows_effect.any()


def test_a_subject_is_a_driver_in_each_language():
    drivers = analyze(reviews(en=400, es=300), "text", "stars", random_state=0).drivers
    worst = " ".join(drivers[drivers.shows_effect].nsmallest(4, "difference").words.map(str))
    assert "pillow" in worst and "almohada" in worst


@pytest.mark.parametrize("strays", [0, 0.05, 0.3])
def test_countries_do_not_differ_merely_by_their_languages(strays):
    rows = reviews(en=400, es=300)
    is_stray = np.random.default_rng(0).random(len(rows)) < strays
    rows["country"] = np.where((rows.language == "es") ^ is_stray, "Spain", "Ireland")
    found = analyze(rows, "text", "stars", by="country", random_state=0)
    assert not (found.groups.mentions_differ.any() or found.stance_groups.mentions_differ.any())
    assert strays or "groups of country go by language" in " ".join(found.findings)


def test_countries_are_compared_by_a_theme_with_words_of_both_languages():
    rows = reviews(en=400, es=500)
    is_left_out = rows.subjects.map(lambda own: 0 in own) & (rows.index % 4 > 0)
    rows = rows[~is_left_out | (rows.language == "en")]
    seeds = {"Beds": ["pillow", "bed", "almohada", "cama"], "Food": ["breakfast", "coffee"]}
    model = ThemeModel(seed_words=seeds)
    groups = analyze(rows, "text", "stars", by="language", model=model, random_state=0).groups
    assert set(groups.name[groups.mentions_differ]) == {"Beds"}


def test_a_language_that_spreads_makes_no_theme_rise():
    rows = reviews(en=900, es=300)
    lateness = np.random.default_rng(0).random(len(rows)) ** np.where(rows.language == "es", 0.3, 1)
    rows["date"] = pd.Timestamp("2023-01-01") + pd.to_timedelta((lateness * 364).round(), "D")
    trends = analyze(rows, "text", "stars", time="date", random_state=0).trends
    assert not (trends.rising | trends.falling).any()

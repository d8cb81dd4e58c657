"""The page of a fitted model, as a file and in a real browser."""

import numpy as np
import pandas as pd
import pytest

from slda_fast import SLDAClassifier, TextModel, analyze
from tests.report.visits import found, visits
from tests.tickets import ESTIMATORS, NEW, TRAINING, fitted, label_for

UNFOLD = "document.querySelectorAll('details').forEach(part => part.open = true)"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "report.html"


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_the_page_loads_cleanly_and_fits_a_phone(browser, path, estimator):
    model, labels = fitted(estimator), NEW[label_for(estimator)]
    model.save_report(path, NEW.text, labels, baselines={"A rival": 0.123})
    browser.open(path, width=360)
    assert browser.complaints == [] and browser.requests == [path.as_uri()]
    assert browser.evaluate("document.documentElement.scrollWidth") <= 360
    assert browser.each("section", "e.id") == ["answer", "themes", "quality"]

    browser.evaluate(UNFOLD)
    drivers, quality = browser.text("#answer"), browser.text("#quality")
    assert "an association, not a cause" in drivers
    assert model.summary(NEW.text, labels).name[0] in drivers
    style = ".3f" if estimator.endswith("Regressor") else ".1%"
    assert f"This model\t{model.score(NEW.text, labels):{style}}" in quality
    assert f"A rival\t{0.123:{style}}" in quality
    assert ("signal probability" in browser.text("#themes")) == estimator.startswith("Factor")


def test_a_theme_models_page_has_the_figures_of_analyze(browser, path):
    model, new, shown = found().model, visits(500, seed=1), []
    for save in (
        lambda: model.save_report(path, new.text, new.stars),
        lambda: analyze(new, "text", "stars", model=model).save_report(path),
    ):
        save()
        browser.open(path)
        shown.append([browser.text(".panels"), browser.text("#themes")])
    assert shown[0] == shown[1] and "Complaints that cost most" in shown[0][0]


def test_the_counts_of_topics_and_of_the_confusion_open_their_documents(browser, path):
    model = fitted()
    model.save_report(path, NEW.text, NEW.outcome)
    browser.open(path)
    browser.click("#topic-2 .count")
    shares = model.transform(NEW.text)[:, 2]
    strong = NEW.text[shares >= shares.mean() + shares.std()]
    assert browser.text("#found").startswith(f"{len(strong)} texts")
    assert set(browser.each("#texts .text")) <= set(strong)
    browser.click("#confusion tr:nth-child(2) .cell:last-child .count")
    wrong = NEW.text[(NEW.outcome == model.classes_[0]) & (model.predict(NEW.text) != NEW.outcome)]
    assert browser.text("#found").startswith(f"{len(wrong)} texts")
    assert set(browser.each("#texts .text")) <= set(wrong)


def test_markup_in_documents_labels_and_names_stays_text(browser, path):
    def marked(place):
        return f"\"'></title><script>console.log('{place}')</script><svg onload=console.log(1)>"

    def labels(frame):
        return frame.outcome.replace("solved", marked("label"))

    model = TextModel(SLDAClassifier(n_components=4, n_jobs=1, random_state=0))
    model.fit(TRAINING.text, labels(TRAINING)).rename_topics([marked("name")] * 4)
    texts = [f"{text[:70]} {marked('document')} \ud83d" for text in NEW.text]
    model.save_report(
        path, texts, labels(NEW), title=marked("title"), baselines={marked("peer"): 1}
    )

    browser.open(path)
    assert browser.complaints == [] and browser.requests == [path.as_uri()]
    assert browser.evaluate("document.querySelectorAll('script, svg').length") == 2
    browser.evaluate(UNFOLD)
    for section in ("#answer", "#themes", "#mistakes"):
        assert all(marked(place) in browser.text(section) for place in ("document", "name"))
    assert all(marked("label") in browser.text(part) for part in ("#confusion", "#mistakes"))
    assert marked("peer") in browser.text("#quality")
    assert browser.evaluate("document.title") == marked("title")


def test_arabic_quotes_run_from_the_right(browser, path):
    fitted().save_report(path, "وصل الطرد " + NEW.text.str[:100], NEW.outcome)
    browser.open(path)
    directions = (
        "[...document.querySelectorAll('blockquote')].map(q => getComputedStyle(q).direction)"
    )
    assert set(browser.evaluate(directions)) == {"rtl"}


def test_the_browser_would_notice_an_error_or_a_request(browser, path):
    path.write_text("<img src=absent.png><script>throw 1</script>")
    browser.open(path)
    assert browser.complaints and path.with_name("absent.png").as_uri() in browser.requests


def test_the_first_mistake_is_the_most_confident(browser, path):
    model = fitted()
    model.save_report(path, NEW.text, NEW.outcome)
    wrong = model.predict(NEW.text) != NEW.outcome
    worst = np.argmax(model.predict_proba(NEW.text).max(axis=1) * wrong)
    browser.open(path)
    browser.evaluate(UNFOLD)
    assert browser.text(".mistake blockquote") == NEW.text[worst]


def test_a_page_of_100_000_documents_holds_a_sample(path):
    model = fitted("UnfoldedSLDAClassifier", "queue")
    short = [text.split()[1] for text in NEW.text] * 250
    texts = [text * 40 for text in NEW.text[:50]] + short[50:]
    model.save_report(path, texts, NEW.queue.tolist() * 250)
    assert "sample of 50,000 documents. The figures come from all 100,000" in path.read_text(
        "utf-8"
    )
    assert path.stat().st_size < 5_000_000


@pytest.mark.parametrize("estimator", ["SLDAClassifier", "SLDARegressor"])
def test_counts_get_a_report_too(path, estimator):
    model = fitted(estimator)
    counts = model.vectorizer_.transform(["", *NEW.text[1:]]).tocoo()
    model.estimator_.save_report(path, counts, NEW[label_for(estimator)], model.vocabulary_)
    assert all(name in path.read_text("utf-8") for name in model.topic_names())


@pytest.mark.parametrize(
    ("rows", "caveat"), [(pd.concat([NEW, TRAINING]), "was trained on"), (NEW[:1], "too few")]
)
def test_the_page_carries_its_caveat(path, rows, caveat):
    with pytest.warns(UserWarning, match=caveat):
        fitted().save_report(path, rows.text, rows.outcome)
    assert caveat in path.read_text("utf-8")
    fitted().save_report(path, NEW.text, NEW.outcome)
    assert caveat not in path.read_text("utf-8")

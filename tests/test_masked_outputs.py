"""Whatever quotes a text masks its addresses and numbers, unless the user asks for them."""

import json
import re
import warnings
import zipfile
from pathlib import Path

import pytest

from slda_fast import TextModel, ThemeModel, analyze
from slda_fast._cli import main
from slda_fast._interpret.passages import excerpt
from slda_fast._interpret.segments import masked_segments
from slda_fast._text.tokenizer import Tokenizer
from tests.feedback import feedback

DETAILS = re.compile("annlee|shopmail|7946")
COLUMNS = "--text text --label verdict"


def rows(n_rows, seed):
    frame = feedback(n_rows, seed)[["text", "verdict"]]
    # Within a clause, since only clauses are quoted.
    frame["text"] = frame.text.str.replace(" ", " annlee&#64;shopmail.org +44 20 7946 0958 ", n=1)
    return frame


TRAINING, NEW = rows(400, 0), rows(300, 1)


@pytest.fixture(scope="module", params=[TextModel, ThemeModel])
def model(request):
    return request.param(random_state=0).fit(TRAINING.text, TRAINING.verdict)


def assert_masked_unless(unmasked, shown):
    assert bool(re.search(r"annlee|\b7946\b", shown)) == unmasked
    assert ("[number]" in shown) != unmasked


@pytest.mark.filterwarnings("ignore:.*trained on")
@pytest.mark.parametrize("options", [{}, {"unmasked": True}])
def test_a_models_quotes_and_report(model, tmp_path, options):
    model.save_report(tmp_path / "page.html", NEW.text, NEW.verdict, **options)
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    quotes = model.summary(NEW.text, NEW.verdict, **options).quotes.sum()
    for shown in *page.split('id="mistakes"'), " ".join(quotes):
        assert_masked_unless(bool(options), shown)
    assert ("[e-mail]" in page) != bool(options)


@pytest.mark.parametrize("options", [{}, {"unmasked": True}])
def test_an_analysis(tmp_path, options):
    pytest.importorskip("openpyxl")
    found = analyze(TRAINING.assign(arm=["a", "b"] * 200), "text", "verdict", by="arm", **options)
    found.save_report(tmp_path / "page.html")
    found.save_tables(tmp_path / "book.xlsx")
    with zipfile.ZipFile(tmp_path / "book.xlsx") as book:
        cells = b"".join(map(book.read, book.namelist())).decode()
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    for shown in page, cells, json.dumps(found.to_dict()), found.groups.to_csv():
        assert_masked_unless(bool(options), shown)


@pytest.mark.parametrize("option", ["", "--unmasked"])
def test_the_commands(tmp_path, monkeypatch, capsys, option):
    monkeypatch.chdir(tmp_path)
    TRAINING.to_csv("rows.csv", index=False)
    NEW.to_csv("new.csv", index=False)
    for command in (
        f"fit rows.csv {COLUMNS} -o m.slda --holdout .4 --save-holdout held.csv --report page.html",
        "report m.slda new.csv -o page.html",
        f"analyze rows.csv {COLUMNS} -o page.html --stream",
    ):
        assert not main(f"{command} {option}".split())
        assert_masked_unless(bool(option), Path("page.html").read_text(encoding="utf-8"))
    for command in "topics m.slda new.csv", f"analyze rows.csv {COLUMNS} -o page.html --json":
        capsys.readouterr()
        assert not main(f"{command} {option}".split())
        assert_masked_unless(bool(option), capsys.readouterr().out)
    assert not main(["predict", "m.slda", "new.csv", "-o", "out.csv"])
    for copy in "held.csv", "out.csv":
        assert_masked_unless(True, Path(copy).read_text(encoding="utf-8"))


def test_a_mask_takes_the_contributions_of_the_words_that_it_hides():
    pieces = [("lost", 1.0), (", call 415 ", 0.0), ("555", 3.0), (" ", 0.0), ("0142", -1.0)]
    assert masked_segments(pieces) == [("lost", 1.0), (", call ", 0.0), ("[number]", 2.0)]


@pytest.mark.parametrize("kind", [TextModel, ThemeModel])
def test_topics_of_a_users_own_tokens(kind, tmp_path):
    tokens = [["annlee@shopmail.org", "bag", "lost"], ["kind", "crew", "meal"]] * 30
    model = kind(random_state=0).fit(tokens, [0, 1] * 30)
    assert "annlee@shopmail.org" in model.vocabulary_
    shown = str([model.topic_names(), model.top_words()])
    assert "[e-mail]" in shown and not DETAILS.search(shown)
    new = [["bag", "lost", "again"], ["kind", "crew", "today"]] * 20
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that two texts are too few to measure
        model.save_report(tmp_path / "page.html", new, [0, 1] * 20)
    assert "annlee" not in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_no_cut_leaves_half_a_detail():
    for n_before in range(0, 260, 3):
        text = f"{'字' * n_before}annlee@shopmail.org字020 7946 0958{'字' * 300}"
        assert not DETAILS.search(excerpt(text, {}, Tokenizer().spans, 200))

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone

from slda_fast import ThemeModel, load
from slda_fast._tables.codebook import codebook_table, merged_themes, read_codebook
from tests.analysis.feedback import FEEDBACK, feedback
from tests.tickets import THEMES

EXTRA = [
    "Held at customs",
    "A customer called",
    "Two customers called",
    "My baggage went",
    "A bag went",
    "The bagpipe went",
    "The bagpipe was loud, and a bag went",
    "Who is in charge",
    "A hidden charge",
] * 3
TEXTS, STARS = [*FEEDBACK.text[:400], *EXTRA], [*FEEDBACK.stars[:400], *[None] * len(EXTRA)]
LATER = feedback(400, seed=1)


def fitted(codebook=None, n_components="auto", codes=None, **settings):
    if isinstance(codebook, list):
        codebook = pd.DataFrame(codebook, columns=COLUMNS[: len(codebook[0])])
    model = ThemeModel(n_components, codebook=codebook, n_jobs=1, random_state=0, **settings)
    return model.fit(TEXTS, STARS, codes=codes)


COLUMNS = ["name", "words", "exclude", "parent", "kind"]


def found(model, texts):
    return np.asarray(model.mentions(texts)) >= 0.5


def has(subject, texts=LATER.text):
    return np.array([any(word in text.split() for word in THEMES[subject]) for text in texts])


def row_of(book, subject):
    return next(k for k, words in enumerate(book.words) if words.split()[0] in THEMES[subject])


@pytest.fixture(scope="module")
def automatic():
    return fitted(n_components=6)


@pytest.fixture(scope="module")
def worded():
    return fitted(
        [
            ["Border", '"customs"', ""],
            ["People", "customers", ""],
            ["Bags", "bag*", "bagpipe"],
            ["Fees", "charge", "in charge"],
        ]
    )


CASES = {
    "Held at customs": [1, 1, 0, 0],
    "A customer": [0, 1, 0, 0],
    "My baggage": [0, 0, 1, 0],
    "Some baggies that no training text had": [0, 0, 1, 0],
    "A bag with a bagpipe": [0, 0, 0, 0],
    "A bagpipe, and also a bag": [0, 0, 1, 0],
    "Who is in charge": [0, 0, 0, 0],
    "A charge " + " ".join(THEMES["account"] + THEMES["product"] + THEMES["praise"]): [0, 0, 0, 1],
}


def test_words_do_what_they_say(worded, tmp_path):
    worded.save(tmp_path / "model.slda")
    loaded = load(tmp_path / "model.slda")
    for model in worded, loaded, clone(loaded).fit(TEXTS, STARS), fitted(worded.to_codebook()):
        assert_array_equal(found(model, list(CASES))[:, :4], list(CASES.values()))


def test_an_update_keeps_an_exact_word_exact_and_takes_in_new_forms(worded):
    model = clone(worded).fit(TEXTS, STARS)
    later = [*LATER.text[:100], *["It was customized", "They keep charging"] * 9]
    model.update(later, [*LATER.stars[:100], *[None] * 18])
    assert_array_equal(found(model, list(CASES))[:, :4], list(CASES.values()))
    assert found(model, later[-2:])[:, :4].tolist() == [[0, 1, 0, 0], [0, 0, 0, 1]]


def test_the_forms_are_shown_and_more_words_offered(worded):
    words = worded.codebook_words().set_index("word")
    assert words.forms['"customs"'] == ["customs"]
    assert set(words.forms["customers"]) == {"customs", "customer", "customers"}
    assert set(words.forms["bag*"]) == {"bag", "baggage", "bagpipe"}
    assert (words.role["in charge"], words.n_texts["in charge"]) == ("excluded", 3)
    offered = fitted(seed_words={"Post": ["parcel"]}).codebook_words().query("role == 'suggested'")
    assert set(offered.word[:7]) == set(THEMES["delivery"]) - {"parcel"}


def test_a_prefix_leaves_no_word_of_one_text_in_the_model():
    model = ThemeModel(3, seed_words={"Secret": ["hunt*"]}, n_jobs=1)
    texts = [*TEXTS, "My key is huntergatherer", "A hunt", "The hunt"]
    model.fit(texts, [*STARS, None, None, None])
    assert found(model, texts[-3:])[:, 0].all()
    assert "huntergatherer" not in model.vectorizer_.forms


def test_a_theme_takes_the_place_of_its_twin():
    mentions = found(fitted([["Post", "parcel, courier"]]), LATER.text)
    agreement = np.corrcoef(has("delivery"), mentions[:, mentions.any(axis=0)].T)[0, 1:]
    assert agreement[0] > 0.9 > 0.5 > agreement[1:].max()


def test_a_written_codebook_gives_the_same_themes_on_other_texts(automatic, tmp_path):
    (book := automatic.to_codebook()).to_csv(tmp_path / "book.csv", index=False)
    assert list(book) == COLUMNS
    again = ThemeModel(codebook=tmp_path / "book.csv", n_jobs=1).fit(LATER.text, LATER.stars)
    assert again.topic_names() == automatic.topic_names()
    assert_array_equal(again.topic_parents_, automatic.topic_parents_)
    assert_array_equal(again.topic_kinds_, automatic.topic_kinds_)
    assert (found(again, LATER.text) == found(automatic, LATER.text)).mean(axis=0).min() > 0.98


def test_every_kind_of_edit(automatic):
    book = automatic.to_codebook().assign(parent="", kind="")
    rows = {subject: book.loc[row_of(book, subject)].tolist() for subject in THEMES}
    model = fitted(
        [
            ["Trouble", *rows["delivery"][1:]],
            ["Thanks", rows["praise"][1], "", "", "Tone"],
            ["trouble ", *rows["billing"][1:]],
            ["Keys", "password (2), login (2)", "", "Account", ""],
            ["Looks", "avatar (2)", "", "account", ""],
        ]
    )
    assert model.topic_names() == ["Trouble", "Thanks", "Keys", "Looks", "Account"]
    assert model.topic_parents_.tolist() == [-1, -1, 4, 4, -1]
    assert model.topic_kinds_.tolist() == ["subject", "tone", "subject", "subject", "subject"]
    mentions = found(model, LATER.text)
    assert_array_equal(mentions[:, 0], has("delivery") | has("billing"))
    assert_array_equal(mentions[:, 3], LATER.text.str.contains("avatar"))
    assert_array_equal(mentions[:, 4], mentions[:, 2] | mentions[:, 3])
    assert model.top_words(1)[4][0].split()[0] in THEMES["account"]
    assert fitted(model.to_codebook(), 7).n_components_ == 7


def test_merged_and_dropped_themes_are_written_as_they_are(automatic):
    book, model = automatic.to_codebook(), clone(automatic).fit(TEXTS, STARS)
    model.merge_topics([row_of(book, "delivery"), row_of(book, "billing")], "Trouble")
    model.drop_topics([row_of(model.to_codebook(), "praise")])
    again = fitted(model.to_codebook())
    assert again.topic_names() == model.topic_names()
    assert (found(again, LATER.text) == found(model, LATER.text)).mean(axis=0).min() > 0.98


def test_a_theme_stays_in_a_month_that_lacks_its_words():
    with pytest.warns(UserWarning, match="No text has these seed words: 'volcano'"):
        model = fitted([["Ash", "volcano"], ["Post", "parcel"]])
    assert model.topic_names()[:2] == ["Ash", "Post"]
    assert found(model, ["A volcano", "A parcel"])[:, 0].tolist() == [True, False]


def test_seed_words_are_its_short_form():
    short = fitted(seed_words={"Border": ['"customs"'], "Bags": ["bag*", "lost parcel"]})
    full = fitted([["Border", '"customs"'], ["Bags", "bag*, lost parcel"]])
    assert_array_equal(short.mentions(TEXTS), full.mentions(TEXTS))


def read(codebook):
    return codebook_table(merged_themes(read_codebook(codebook, None))).to_numpy().tolist()


PLAIN = [
    ["Bags, lost", 'bag*, "customs", late (0.6)', "bagpipe", "Café", "subject"],
    ["Café", "thé", "", "", "tone"],
]


@pytest.mark.parametrize(
    "text",
    [
        '\ufeffName;WORDS;Exclude;Parent;Kind;Notes\r\n Bags, lost ;"bag*; ""customs"";late (0,6);"'
        ";bagpipe;CAFÉ;Subject;ours\r\n;;;;;\r\nCafé;thé;;;TONE;\r\n",
        "sep=;\nkind;name;words;parent;exclude\n"
        'subject;Bags, lost;"bag*\n“customs”\nlate\u00a0(.6)"'
        ";café;bagpipe\ntone;Café;thé;;\n",
    ],
)
def test_a_codebook_as_excel_saves_it(tmp_path, text):
    (path := tmp_path / "book.csv").write_bytes(text.encode())
    assert read(path) == PLAIN


def test_a_codebook_in_a_workbook_or_with_lists(tmp_path):
    table = pd.DataFrame(PLAIN, columns=COLUMNS).replace("", None)
    table.to_excel(tmp_path / "book.xlsx", index=False)
    lists = table.assign(words=[["bag*", '"customs"', "late (0.6)"], ("thé",)])
    assert read(tmp_path / "book.xlsx") == read(lists) == PLAIN
    with pytest.warns(UserWarning, match="thé"):
        fitted(lists.astype({"parent": "category"})).save(tmp_path / "model.slda")
    assert read(load(tmp_path / "model.slda").codebook) == PLAIN


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (["", "late", "", "", ""], "has no name"),
        (["Late", "", "", "", ""], "has no words"),
        (["Late", "late", "", "", "mood"], "the kind 'mood'"),
        (["Late", '"late, delay', "", "", ""], "a quotation mark at each end"),
        (["Late", "*late", "", "", ""], r"a \* that does not end"),
        (["Late", "late, -latte", "", "", ""], "under `exclude`"),
        (["Late", "late (2024)", "", "", ""], "a loading beyond"),
        (["Late", "late", "late", "", ""], "in both"),
        (["Late", "late", "latte (1)", "", ""], "a loading in `exclude`"),
        (["Late", "late", "", "Travell", ""], "Did you mean 'Travel'"),
        (["Late", "late", "", "Time", ""], "no row's name"),
        (["Late", "late", "", "Bags", ""], "only two levels"),
        (["Late", "late " * 11, "", "", ""], "comma missing"),
    ],
)
def test_a_mistake_names_its_row(tmp_path, row, message):
    rows = [["Travel", "", "", "", ""], ["Bags", "bag", "", "Travel", ""], row]
    pd.DataFrame(rows, columns=COLUMNS).to_csv(path := tmp_path / "book.csv", index=False)
    with pytest.raises(ValueError, match=f"Row 4 of .*book.csv.*{message}"):
        fitted(path)


@pytest.mark.parametrize(
    ("codebook", "message"),
    [
        (pd.DataFrame({"theme": ["A"], "words": ["a"]}), "no column 'name'"),
        (pd.DataFrame({"name": ["A"], "words": ["a"], "excluded": ["b"]}), "Call it 'exclude'"),
        (pd.DataFrame({"name": [], "words": []}), "no theme"),
        ({"Bags": ["bag", "case"], "Late": ["late"]}, "seed_words"),
        (3, "DataFrame or a path"),
    ],
)
def test_a_table_that_is_no_codebook_is_refused(codebook, message):
    with pytest.raises(ValueError, match=message):
        fitted(codebook)


def codes_of(n_rows, **marks):
    lists = [[name for name in marks if marks[name][row]] for row in range(n_rows)]
    return lists + [None] * (len(TEXTS) - n_rows)


def test_coded_rows_teach_a_theme_that_has_no_words():
    trouble = has("delivery", TEXTS) | has("billing", TEXTS)
    model = fitted([["Looks", "avatar"]], codes=codes_of(60, Trouble=trouble))
    assert model.topic_names()[:2] == ["Looks", "Trouble"]
    mentions = found(model, LATER.text)
    assert (mentions[:, 1] == has("delivery") | has("billing")).mean() > 0.97
    assert mentions[LATER.text.str.contains("avatar"), 0].all()  # nobody coded that one
    assert (found(fitted(model.to_codebook()), LATER.text)[:, 1] == mentions[:, 1]).mean() > 0.97
    assert model.measure_stability(TEXTS, STARS, 1).topic_stability_[1] > 0.9


def test_coded_rows_overrule_a_bad_word_but_not_an_excluded_one():
    book = [["Post", "parcel, invoice", "driver"]]
    model = fitted(book, codes=codes_of(150, post=has("delivery", TEXTS)))
    texts = ["invoice fee card twice refund", "depot courier late", "parcel depot driver"]
    assert found(fitted(book), texts)[0, 0]
    assert found(model, texts)[:, 0].tolist() == [False, True, False]


def test_a_few_examples_with_no_others_do_not_take_every_text():
    examples = np.flatnonzero(has("product", TEXTS))[:12]
    model = fitted(codes=[["Clothes"] if row in examples else None for row in range(len(TEXTS))])
    mentions = found(model, LATER.text)[:, 0]
    assert has("product")[mentions].mean() > 0.95 and mentions[has("product")].mean() > 0.4


@pytest.mark.parametrize(
    ("codes", "message"),
    [([["A"]], "an entry for each"), ([[]] * len(TEXTS), "No coded row names a theme")],
)
def test_bad_codes_are_refused(codes, message):
    with pytest.raises(ValueError, match=message):
        fitted(codes=codes)

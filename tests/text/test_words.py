"""What counts as a word, as a user meets it: spellings, markup, languages and stop words."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from slda_fast import SLDAClassifier, TextModel, load
from slda_fast._text import languages
from slda_fast._text.detection import find_languages
from slda_fast._text.languages import stop_words
from slda_fast._text.vectorizer import Vectorizer
from tests.released.compare import FOLDER as RELEASED


def words_of(text, **options):
    model = TextModel(**options)
    return model._new_vectorizer(model._read([text], [0]).languages, 1).build_analyzer()(text)


def fitted(texts, labels, **options):
    estimator = SLDAClassifier(n_components=2, max_iter=5, tol=0, n_jobs=1)
    return TextModel(estimator, random_state=0, **options).fit(texts, labels)


@pytest.mark.parametrize(
    "text, expected",
    [
        ("don't don’t don‘t don´t don`t donʼt DON'T don&#39;t", "don't " * 8),
        ("it's Ann’s, l'eau 'quoted'", "it 's ann 's l eau quoted"),
        ("ship&shy;ment ship\xadment shipment\u200b \ufeffshipment\u200e\u200c", "shipment " * 4),
        ("می\u200cخواهم", "می\u200cخواهم"),
        ("it said <printer not found> twice", "it said printer not found twice"),
        ("it said &lt;printer not found&gt; twice", "it said printer not found twice"),
        ("<a few words> <none> price <30, size >10 <3", "a few words none price 30 size 10 3"),
        ("<p class='x'>fish&nbsp;&amp; chips<br/>peas</p><!-- c -->", "fish chips peas"),
        ("&lt;b&gt;bold&lt;/b&gt; <style>p {color: red}</style><o:p></o:p>", "bold"),
        ("\x1b[31mError\x1b[0m", "error"),
        ("see https://example.org/Zq81xKpA?id=7&region=north or www.example.org/a.", "see or"),
        ("ask <Ann.Lee+x@Example.org> or @support", "ask @example.org or support"),
        ("C++, C#, R, 1 star, 1,000, 4.5, covid-19, 😡", "c++ c# r 1 star 1,000 4.5 covid-19 😡"),
        ("👍🏽❤️🇩🇪!", "👍 ❤ 🇩🇪"),
        ("e-mail snake_case _really_ ____", "e mail snake_case really"),
        ("Straße STRASSE", "strasse strasse"),
        ("كِتَابٌ كتاب كتـــاب", "كتاب كتاب كتاب"),
        ("Cafe\u0301 ＣＡＦÉ İyi ΟΔΌΣ οδός ﬁne", "café café iyi οδός οδός fine"),
        ("यह किताब अच्छी है Очень 좋은 책", "यह किताब अच्छी है очень 좋은 책"),
        ("iPhone很好，快", "iphone 很 很好 好 快"),
        ("ｶﾞｽ代", "ガ ガス ス ス代 代"),
        ("ไม่ดี", "ไม่ ไม่ดี ดี"),
        ("зв'язок зв’язок ЗВʼЯЗОК сям'я 'так'", "зв'язок зв'язок зв'язок сям'я так"),
        ("col·legi COL•LEGI coŀlegi preu·bo", "col·legi col·legi col·legi preu bo"),
        ('דו״ח דו"ח דּוֹ”ח ג׳ינס ג\'ינס "טוב"', "דו״ח דו״ח דו״ח ג'ינס ג'ינס טוב"),
        ("Ինչո՞ւ ինչու", "ինչու ինչու"),
        ("🤦\u200d♂️ 🤦🏽\u200d♂ 👨\u200d👩\u200d👧😡", "🤦\u200d♂ 🤦\u200d♂ 👨\u200d👩\u200d👧 😡"),
        ("late\u200bparcel 배송\u3164느림 ดี\u200bดี", "late parcel 배송 느림 ดี ดี"),
        ("half\ud83dway", "half way"),
    ],
)
def test_words(text, expected):
    assert words_of(text, stop_words=None) == expected.split()


def test_turkish_has_its_own_casing():
    assert words_of("<DIV>IŞIK İYİ</DIV>", language="Turkish", stop_words=None) == ["ışık", "iyi"]


def test_the_english_list_keeps_what_decides_a_label():
    assert words_of("It's NOT the one; I don’t, never, size S") == [
        "not",
        "one",
        "don't",
        "never",
        "size",
        "s",
    ]


def test_a_stop_phrase_goes_only_where_it_stands():
    text = "Customer Service hung up; service was slow for this customer. Service!"
    expected = "hung up service was slow for this customer service"
    assert words_of(text, stop_words=["customer service"]) == expected.split()
    assert words_of("the pan isn’t good", stop_words=["PAN", "isn't"]) == ["the", "good"]
    assert words_of("点外卖员好，外面", stop_words=["外卖员"]) == ["点", "好", "外", "外面", "面"]


@pytest.mark.parametrize("order", [[0, 1, 2], [2, 1, 0], [1, 0, 2]])
def test_a_token_that_is_spelled_as_a_run_takes_no_neighbour_with_it(order):
    texts = ["点外卖好", ["点", "外卖", "好", "外卖"], ["外卖"]]
    vectorizer = Vectorizer(stop_words=["外卖"])
    counts = vectorizer.fit_transform([texts[row] for row in order])
    assert list(vectorizer.vocabulary_) == ["好", "点"]
    assert counts.toarray().tolist() == [[1, 1] if row < 2 else [0, 0] for row in order]


@pytest.mark.parametrize("texts", [["字好", ["字好"]] * 3, ["ゟ", "より", "より"] * 3])
def test_a_word_that_is_spelled_as_a_run_is_shown_as_it_is(texts):
    model = fitted(texts, np.arange(len(texts)) % 2, stop_words=None)
    assert {"字好", "より"} & {word for words in model.top_words() for word in words}


def test_extra_stop_words_add_to_the_list():
    assert words_of("the Acme pan of Big Shop", extra_stop_words=["acme", "big shop"]) == ["pan"]


def test_pairs_are_only_of_neighbours():
    text = "not good. Late parcel, box of <b>red</b> pens<br>fine\nwell-made www.a.org end"
    pairs = words_of(text, ngram_range=(2, 2), stop_words=["of"])
    assert pairs == ["not good", "late parcel", "red pens", "well made"]


SENTENCES = {
    "en": "The parcel was late and the box had been opened, so I sent it back to them.",
    "de": "Das Paket kam zu spät und der Karton war offen, also habe ich es ihnen geschickt.",
    "fr": "Le colis est arrivé en retard et la boîte était ouverte, donc je vous le renvoie.",
    "es": "El paquete llegó tarde y la caja estaba abierta, así que se lo devolví a ellos.",
    "pt": "A encomenda chegou tarde e a caixa estava aberta, por isso não fiquei com ela para mim.",
    "nl": "Het pakket was te laat en de doos was open, dus ik heb het naar hen teruggestuurd.",
    "ru": "Посылка пришла поздно, и коробка была открыта, поэтому я вернул ее им уже на днях.",
    "zh": "我们的包裹到得很晚，而且这个盒子已经被打开了，所以我把它退给他们了。",
    "ja": "荷物が遅れて届き、箱も開いていたので、それをお店に返すことにしました。",
    "th": "พัสดุมาช้าและกล่องก็ถูกเปิดแล้ว เราจึงส่งกลับไปให้เขาเพราะใช้ไม่ได้",
}


@pytest.mark.parametrize("language", SENTENCES)
def test_the_language_is_told_from_the_texts(language):
    assert list(find_languages([SENTENCES[language], "OK", ""])) == [language]


def test_keywords_count_as_english():
    assert find_languages(["die hard", "bad van", "los angeles"]) == {"en": 3}
    assert list(find_languages([])) == list(find_languages(["", "42"])) == ["en"]


def test_every_language_has_a_list():
    assert all(stop_words(code) for code in languages.NAMES)


def test_german_gets_its_own_stop_words_unless_told_otherwise(tmp_path):
    texts, labels = (
        [SENTENCES["de"], "Ihr Karton ist eigentlich gerade nicht gut"] * 5,
        ["a", "b"] * 5,
    )
    fitted(texts, labels).save(tmp_path / "m")
    model = load(tmp_path / "m")
    assert model.language_ == "de"
    assert set(model.vocabulary_) == {
        "paket",
        "kam",
        "offen",
        "spät",
        "karton",
        "geschickt",
        "nicht",
        "gut",
    }
    assert not any("nicht" in name for name in model.topic_names())
    assert "gerade" in fitted(texts, labels, stop_words="english").vocabulary_
    assert "gerade" in fitted(texts, labels, language="en").vocabulary_


def unspaced_reviews(n_texts, seed):
    rng = np.random.default_rng(seed)
    common = ["米饭", "鸡肉", "饮料", "包装", "今天", "沙拉", "筷子"]
    telling = [["新鲜", "准时", "满意度"], ["迟到", "难吃", "拉肚子"]]
    labels = np.arange(n_texts) % 2
    words = [[*rng.choice(common, 3), *rng.choice(telling[label], 2)] for label in labels]
    return [rng.permutation(row).tolist() for row in words], labels


def test_text_without_spaces_works_and_shows_whole_words(tmp_path):
    (words, labels), (new_words, new_labels) = unspaced_reviews(300, 0), unspaced_reviews(50, 1)
    new = ["".join(row) for row in new_words]
    fitted(["".join(row) for row in words], labels).save(tmp_path / "m")
    model = load(tmp_path / "m")
    assert model.n_wordless_texts_ == 0 and model.score(new, new_labels) > 0.95
    assert all(set(topic) == set(np.ravel(words)) for topic in model.top_words(20))
    for explanation, text in zip(model.explain(new[:5]), new, strict=False):
        pieces, values = zip(*explanation.segments, strict=True)
        assert "".join(pieces) == text
        assert sum(values) == pytest.approx(sum(explanation.word_contributions.values()))


def test_lists_of_tokens_are_taken_as_they_are():
    words, labels = unspaced_reviews(100, 0)
    words[0] += ["，", " ", "New York", "e-mail", "的"]
    model = fitted(words, labels, language="zh", min_df=1)
    assert set(model.vocabulary_) == {*np.ravel(words[1:]), "new_york", "e-mail"}
    for form in (pd.Series(words), pd.DataFrame({"tokens": words}), map(np.array, words)):
        np.testing.assert_array_equal(model.transform(form), model.transform(words))
    pairs = Vectorizer(ngram_range=(2, 2)).fit([["a", "b", "!", "c"]])
    assert list(pairs.vocabulary_) == ["a b"]


def test_texts_with_no_known_word_are_counted():
    with pytest.warns(UserWarning, match="4 of the 12 texts have no word"):
        model = fitted(["late", "lovely", "it is"] * 4, ["a", "b"] * 6)
    assert model.n_wordless_texts_ == 4


@pytest.mark.parametrize("text", ["I don’t like it", "I DON'T", "<p>I don&#39;t &amp; x</p>"])
def test_the_deciding_word_is_coloured_however_it_is_written(text):
    model = fitted(["I don't like it", "I like it, lovely"] * 10, ["bad", "good"] * 10)
    (explanation,) = model.explain([text])
    coloured = {piece.lower().replace("’", "'"): value for piece, value in explanation.segments}
    assert coloured["don't"] == explanation.word_contributions["don't"] != 0


@pytest.mark.parametrize("name", ["text.slda", "themes.slda"])
def test_a_model_of_release_0_2_splits_as_it_did(name, tmp_path):
    load(RELEASED.with_name("0.2.0") / name).save(tmp_path / "m")
    model, text = load(tmp_path / "m"), "зв'язок col·legi דו״ח 🤦\u200d♂️ late\u200bparcel"
    expected = ["зв", "язок", "col", "legi", "דו", "ח", "🤦", "♂", "lateparcel"]
    assert [word for word, *_ in clone(model.vectorizer_).spans(text)] == expected
    for tokens in (model._tokens([text]), model._read([text], [None], afresh=False).tokens):
        assert set(expected) <= set(tokens.words.tolist())


def test_a_released_model_keeps_its_rules(tmp_path):
    load(RELEASED / "team.slda").save(tmp_path / "m")
    vectorizer = load(tmp_path / "m").vectorizer_
    assert vectorizer.build_analyzer()("C++ 1,000 Straße <printer not found>") == ["000", "straße"]
    assert vectorizer.spans("&amp; DON’T") == [("don't", 6, 11)]

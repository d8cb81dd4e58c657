"""The compiled tokeniser against its twin, and the counts of what it finds."""

import gzip
import sys
import unicodedata
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from slda_fast._kernels.tokenizer import alphabetical, merge_tallies, word_keys
from slda_fast._text.characters import fold, normal_form
from slda_fast._text.copies import copies_of, ends_of, fingerprints
from slda_fast._text.tokenizer import Tokenizer
from slda_fast._text.tokens import Keys, Words, pieces, split_pairs
from tests.text.twin import FRAGMENTS, assert_like_twin, random_texts

ANY_CHARACTER = st.integers(0, sys.maxunicode).map(chr) | st.characters()
TEXTS = st.lists(st.sampled_from(FRAGMENTS) | ANY_CHARACTER, max_size=60).map("".join)


@settings(max_examples=200, deadline=None)
@given(TEXTS, st.booleans())
@example("a" + " $" * 300 + " b", True)
def test_any_text_is_split_as_the_twin_does(text, punctuation):
    assert_like_twin(text, punctuation)


@pytest.mark.parametrize("punctuation", [False, True])
def test_awkward_texts_are_split_as_the_twin_does(punctuation):
    for text in random_texts(500):
        assert_like_twin(text, punctuation)
        assert_like_twin(text, punctuation, rules=2)
    for code in range(256):
        for pattern in ("a b{0} c{0}d 1{0}2 {0}e f{0}@g.h", "i {0} j" * 20 + "字"):
            assert_like_twin(pattern.format(chr(code)), punctuation)


@pytest.mark.parametrize("punctuation", [False, True])
def test_a_word_is_split_alike_wherever_it_lies_in_a_block(punctuation):
    for tail in ("it's ok. 1.5 a-b, c", "x.y@z.org; é d", "w" * 63 + " v", "-" * 70 + "u (t)"):
        for n_before in range(70):
            before = "don't" + " a" * (n_before // 2) + "," * (n_before % 2)
            assert_like_twin(f"{before} {tail}", punctuation)


def test_the_start_of_each_real_corpus_is_split_as_the_twin_does(shared_data):
    paths = sorted((shared_data / "text").glob("*.gz"))
    assert paths
    for path in paths:
        with gzip.open(path, "rt", encoding="utf-8") as file:
            for line in file.readlines(50_000):
                assert_like_twin(line, punctuation=False)


def test_spans_lie_in_the_text_as_it_was_written():
    text = "<p>Caf&eacute; &amp; ship&shy;ment &#x1F621; DON&#39;T</p> &nosuch; x"
    found = [text[start:end] for _, start, end in Tokenizer().spans(text)]
    assert found == ["Caf&eacute;", "ship&shy;ment", "&#x1F621;", "DON&#39;T", "nosuch", "x"]


def test_a_words_initial_is_its_first_code_point():
    words = ["", "a", "\x7f", "éa", "\u07ff", "字", "\ud83d", "😡!", "\U0010ffff"]
    assert Words(words).initials().tolist() == [0, *(ord(word[0]) for word in words[1:])]


def test_a_word_in_its_normal_form_stays_so():
    tokens = Tokenizer().tokenize(random_texts(200))
    assert all(fold(word) == word for word in tokens.words.tolist())


def test_long_runs_of_marks_are_in_order_before_python_sorts_them(monkeypatch):
    """Its sort is quadratic in a run that is out of order."""
    marks = np.random.default_rng(0).choice(list("\u0301\u0316\u0344\u0f73\u064e\uff9e"), 3000)
    text = f"é{''.join(marks[:1500])}\u034f{''.join(marks[1500:])}"
    normalize, seen = unicodedata.normalize, []
    assert normal_form(text) == normalize("NFKC", text)
    monkeypatch.setattr(unicodedata, "normalize", lambda f, s: seen.append(s) or normalize(f, s))
    assert len(Tokenizer().spans(text)) == 1
    long_ones = [[*map(unicodedata.combining, s[1:])] for s in seen if len(s) > 100]
    assert long_ones and not any(a > b > 0 for s in long_ones for a, b in pairwise(s))


@pytest.mark.parametrize("n_jobs", [1, 2, 5])
def test_threads_and_batches_change_nothing(n_jobs, small_batches):
    def results(n_jobs):
        tokens = Tokenizer(punctuation=True).tokenize(["", *random_texts(100), "", ""], n_jobs)
        keys, frequencies = tokens.find_pairs(2)
        matrices = tokens.count(), tokens.pairs(Keys(keys)).count()
        arrays = [getattr(m, part) for m in matrices for part in ("data", "indices", "indptr")]
        arrays += [tokens.numbers, tokens.links, tokens.starts, tokens.words.kinds(), keys]
        arrays += [*frequencies, *tokens.frequencies(), tokens.text_keys()]
        arrays += [fingerprints(tokens), ends_of(tokens), copies_of(tokens).sketches]
        return tokens.words.tolist(), [array.tolist() for array in arrays]

    expected = results(1)
    small_batches()
    assert results(n_jobs) == expected


@pytest.mark.parametrize("n_columns", [7, 5000, 600_000])
def test_counts_of_words_and_pairs_follow_their_definitions(n_columns):
    tokens = Tokenizer().tokenize(random_texts(200))[np.arange(200) % 3 > 0]
    rng = np.random.default_rng(0)
    columns = np.where(
        rng.random(tokens.n_terms) < 0.2, -1, rng.integers(n_columns, size=tokens.n_terms)
    )
    own, words, pairs = columns[tokens.numbers].tolist(), [], []
    for start, stop in pairwise(tokens.starts):
        words.append(Counter(column for column in own[start:stop] if column >= 0))
        found = [
            (own[t - int(tokens.links[t])], own[t]) for t in range(start, stop) if tokens.links[t]
        ]
        pairs.append(Counter(pair for pair in found if min(pair) >= 0))

    def rows_of(matrix):
        return [list(zip(row.indices.tolist(), row.data.tolist(), strict=True)) for row in matrix]

    assert rows_of(tokens.count(columns, n_columns)) == [sorted(row.items()) for row in words]
    texts, totals = tokens.renumbered(columns, n_columns).frequencies()
    assert {c: texts[c] for c in texts.nonzero()[0]} == Counter(c for row in words for c in row)
    assert {c: totals[c] for c in totals.nonzero()[0]} == sum(words, Counter())

    renumbered = tokens.renumbered(columns, n_columns)
    keys, (texts, totals) = renumbered.find_pairs(2)
    in_texts, in_all = Counter(pair for row in pairs for pair in row), sum(pairs, Counter())
    common = sorted(pair for pair, n in in_texts.items() if n >= 2)
    assert common and list(zip(*split_pairs(keys), strict=True)) == common
    assert texts.tolist() == [in_texts[pair] for pair in common]
    assert totals.tolist() == [in_all[pair] for pair in common]
    expected = [[(i, row[pair]) for i, pair in enumerate(common) if pair in row] for row in pairs]
    assert rows_of(renumbered.pairs(Keys(keys)).count()) == expected


SYLLABLES = st.sampled_from(["a", "b", "\0", "é", "字", "\ud800", "😡", "internat"])
SIMILAR_WORDS = st.lists(st.lists(SYLLABLES).map("".join), unique=True)


@settings(deadline=None)
@given(SIMILAR_WORDS, SIMILAR_WORDS)
def test_words_are_sorted_merged_and_found_as_python_does(first, second):
    def numbers(words, among):
        return [among.index(word) if word in among else -1 for word in words]

    first_set, second_set = (
        words.take(alphabetical(words, np.arange(len(words))))
        for words in (Words(first), Words(second))
    )
    assert first_set.tolist() == sorted(first)
    # Each side counts its words' numbers plus 1, in a row of its own.
    first_counts = np.outer([1, 0], np.arange(len(first)) + 1)
    second_counts = np.outer([0, 1], np.arange(len(second)) + 1)
    union, sums = merge_tallies(first_set, first_counts, second_set, second_counts)
    both = sorted({*first, *second})
    assert union.tolist() == both
    assert (sums - 1).tolist() == [numbers(both, sorted(first)), numbers(both, sorted(second))]
    assert first_set.find(Words(second)).tolist() == numbers(second, sorted(first))
    assert union.find(second_set).tolist() == numbers(sorted(second), both)


def test_columns_that_do_not_exist_are_refused():
    tokens = Tokenizer().tokenize(["a b"])
    for columns in ([0], [0, 2]):
        with pytest.raises(ValueError, match="needs a column that exists"):
            tokens.count(columns, 2)
    with pytest.raises(IndexError):
        tokens.words.take([2])


def test_pieces_share_a_key_exactly_when_they_are_the_same():
    words = ["a", "banana", "naïve", "味道", "😡", "ana"]
    starts, keys = pieces(Words(words), (2, 4))
    spelled = [
        [
            f" {word} "[i : i + n]
            for i in range(len(word) + 2)
            for n in (2, 3, 4)
            if i + n <= len(word) + 2
        ]
        for word in words
    ]
    assert np.diff(starts).tolist() == list(map(len, spelled))
    assert Keys().add(keys).tolist() == Words().add(p for row in spelled for p in row).tolist()
    assert len(pieces(Words(["x" * 10**6]), (2, 4))[1]) < 200


def test_the_keys_that_saved_models_hold_never_change():
    assert pieces(Words(["né"]), (4, 4))[1].tolist() == [0x7663450CB8F1302C]
    assert word_keys(Words(["internationalé"])).tolist() == [0x3E52A6814F416BEA]
    assert Tokenizer().tokenize(["not good"]).text_keys().tolist() == [0x711FA211B270D545]


def test_copies_share_a_key():
    texts = ["Not good!", "<b>not</b>  GOOD", "good not", "not good not", "?"]
    first, copy, *others, empty = Tokenizer(punctuation=True).tokenize(texts).text_keys()
    assert first == copy and len({first, *others}) == 3 and empty == 0

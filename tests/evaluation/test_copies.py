"""Copies and near copies: how they are found, and that no split or interval is fooled by them."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from slda_fast import TextModel, ThemeModel, UnfoldedSLDAClassifier, analyze
from slda_fast._kernels.tokenizer import Words, row_keys, sketch_texts
from slda_fast._text.copies import copies_of, ends_of, fingerprints
from slda_fast._text.tokenizer import Tokenizer
from tests.toy_text import unrelated_texts

REVIEW = "The soup was cold and the waiter never came back, but the terrace has a lovely view."
OTHER = "The soup was cold and so was the welcome, so we paid for our drinks and went next door."


def tokens(texts):
    return Tokenizer(punctuation=True).tokenize(list(texts))


def groups(texts):
    return copies_of(tokens(texts)).groups.tolist()


def noisy_copies(n_texts, n_copies, seed, change=lambda text, rng: text):
    """Random labels, which the copies of a text share."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"text": unrelated_texts(n_texts, seed), "y": rng.normal(size=n_texts)})
    frame = pd.concat([frame] * n_copies, ignore_index=True)
    return frame.assign(text=[change(text, rng) for text in frame.text])


def with_reference(text, rng):
    return f"{text} Ref {rng.integers(10**5)}"


def edited(text, rng):
    words = text.split()
    words[rng.integers(len(words))] = rng.choice(words)
    return " ".join(words)


@pytest.mark.parametrize(
    "copy",
    [
        REVIEW.upper().replace(",", " -"),
        f"{REVIEW} Ref AB48213",
        f"RT @someone: {REVIEW} Sent from my phone",
        REVIEW.replace("cold", "piping hot"),
        REVIEW[:60],
    ],
)
def test_a_near_copy_joins_its_text_and_a_shared_opening_does_not(copy):
    assert groups([REVIEW, OTHER, "Thanks", copy, "Thanks!", "", ""]) == [0, 1, 2, 0, 2, 5, 6]


def test_near_copies_are_found_without_spaces():
    text = "送餐太慢了，等了两个小时，汤都洒了，米饭也是凉的"
    assert groups([text, "味道很好，分量也足，下次还会再来点这家", text + "，差评"]) == [0, 1, 0]


def test_a_template_joins_no_texts_and_hides_no_copy():
    signature = " This message is confidential and meant only for the person named above."
    texts = [text + signature * 2 for text in unrelated_texts(100, 0)]
    assert groups([*texts, "Again: " + texts[7]]) == [*range(100), 7]


def test_a_chain_of_near_copies_leaves_many_groups():
    words = [a + b + c for a in "bcdfg" for b in "aeiou" for c in "klmnpqrstvwxz"]
    sizes = np.bincount(groups(" ".join(words[i : i + 20]) for i in range(300)))
    assert sizes.max() == 30


def test_many_people_who_ask_one_thing_in_their_own_words_are_not_chained():
    words = [a + b + c for a in "bcdfg" for b in "aeiou" for c in "klmnpqrstvwxz"]
    # Each shares five of its 14 triples with the next.
    texts = [" ".join(words[i : i + 16]) for i in range(0, 180, 9)]
    assert groups(texts[:5]) == [0] * 5
    assert groups([*texts, texts[7] + " thanks"]) == [*range(20), 7]


def test_near_copies_of_training_rows_are_left_out_with_them():
    frame = noisy_copies(200, 1, 0)
    model = ThemeModel(random_state=0).fit(frame.text[:100], frame.y[:100])
    frame = pd.concat([frame, frame.assign(text="Forwarded: " + frame.text)])
    found = analyze(frame, "text", "y", model=model)
    assert any("trained on 200 of these 400 rows" in remark for remark in found.remarks)
    with pytest.warns(UserWarning, match="trained on 200 of these 400 rows"):
        model.summary(frame.text, frame.y)


def test_texts_of_numbers_are_told_apart_by_them():
    assert groups(["w100 w200 w300", "w100 w201 w301", "5 stars", "1 stars"]) == [0, 1, 2, 3]


def test_a_sketch_has_all_of_a_short_texts_triples_and_one_of_each_bin_of_a_long_one():
    rng = np.random.default_rng(0)
    keys = rng.integers(1, 2**64, 12, dtype=np.uint64) * (np.arange(12) > 0)
    texts = [rng.integers(12, size=n, dtype=np.int32) for n in (0, 2, 3, 10, 11, 400)]
    starts = np.cumsum([0, *map(len, texts)])
    golden = 0x9E3779B97F4A7C15
    for text, found in zip(
        texts, sketch_texts(np.concatenate(texts), starts, keys, 8), strict=True
    ):
        k = [int(keys[word]) for word in text if word]
        triples = zip(k, k[1:], k[2:], strict=False)
        hashes = [((a * golden + b) * golden + c) % 2**64 for a, b, c in triples]
        if len(text) <= 10:
            assert found[found > 0].tolist() == [h % 2**32 for h in hashes]
        else:
            bins = [[h % 2**32 for h in hashes if h >> 61 == place] for place in range(8)]
            assert found.tolist() == [max(values, default=0) for values in bins]


def test_the_hashes_that_saved_models_hold_never_change():
    assert fingerprints(tokens(["not good"])).tolist() == [0x60527EB5AD6ABE3D]
    assert ends_of(tokens([REVIEW, "not good"])).tolist() == [[0x8184CC69, 0x36D29402], [0, 0]]
    arrays = np.array([0, 2, 2]), np.array([0, 5], np.int32), np.array([1, 3], np.float32)
    assert row_keys(*arrays).tolist() == [0x8D1A0FBF747B3E71, 0]


def test_a_fingerprint_singles_out_no_word():
    guesses = [a + b + c for a in "bcdfghjklm" for b in "aeiouy" for c in "klmnpqrstvwxz"]
    found = fingerprints(tokens(f"my password is {guess}" for guess in guesses))
    assert len(set(found.tolist())) <= 256 < len(guesses) / 3


def test_digits_are_counted_in_any_script():
    assert Words(["abc", "a1b22", "é7", "٣٤٥", "x²"]).n_digits().tolist() == [0, 3, 1, 3, 0]


def test_a_row_saved_again_counts_once_but_a_stock_phrase_does_not():
    texts = ["Late again"] * 11 + ["Fine"] * 3 + [REVIEW] * 2 + ["Thanks"] * 40
    outcomes = np.array([1] * 11 + [0, 1, 1] + [0, 1] + [1] * 40, float)[:, None]
    clusters = copies_of(tokens(texts)).clusters(outcomes)
    assert clusters.tolist() == [0] * 11 + [11, 12, 13, 14, 14, *range(16, 56)]


def test_a_join_repeats_stock_phrases_as_often_as_the_other_texts():
    texts = np.repeat([*unrelated_texts(30, 0), *["Thanks"] * 10], 11)
    outcomes = np.repeat(np.arange(40) % 2.0, 11)[:, None]
    clusters = copies_of(tokens(texts.tolist())).clusters(outcomes)
    assert clusters.tolist() == np.repeat(np.arange(40) * 11, 11).tolist()


@pytest.mark.parametrize(
    ("n_copies", "change"), [(11, lambda text, rng: text), (4, with_reference), (6, edited)]
)
def test_copies_with_random_labels_show_no_driver_and_no_score(n_copies, change):
    model, shown = ThemeModel(8, n_jobs=1), 0
    for seed in range(6):
        frame = noisy_copies(200, n_copies, seed, change)
        found = analyze(frame, "text", "y", model=model)
        new = noisy_copies(200, n_copies, seed + 100, change)
        shown += found.drivers.shows_effect.any()
        shown += found.model.summary(new.text, new.y, n_quotes=0).shows_effect.any()
        assert found.score < 0.1
    assert shown <= 2


def test_copies_count_once_beside_a_cluster_that_does_not_hold_them():
    frame = noisy_copies(200, 6, 0).assign(ticket=range(1200))
    model = ThemeModel(8, n_jobs=1).fit(unrelated_texts(300, 1), np.arange(300.0))
    plain, given = (analyze(frame, "text", "y", model=model, cluster=c) for c in (None, "ticket"))
    pd.testing.assert_frame_equal(given.drivers, plain.drivers)


@pytest.mark.parametrize("stream", [[], ["--stream"]])
def test_the_fit_command_keeps_near_copies_on_one_side(tmp_path, monkeypatch, stream):
    from slda_fast import load
    from slda_fast._cli import main

    monkeypatch.setattr("slda_fast._tables.labelled.SAMPLE_ROWS", 600)
    noisy_copies(200, 6, 0, edited).to_csv(tmp_path / "in.csv", index=False)
    arguments = [tmp_path / "in.csv", "--text", "text", "--label", "y", "-o", tmp_path / "m.slda"]
    main(["fit", *map(str, arguments), "--method", "themes", "--jobs", "1", *stream])
    assert load(tmp_path / "m.slda").holdout_scores_["r2"] < 0.1


@pytest.mark.parametrize("kind", ["themes", "text", "counts"])
def test_copies_make_no_model_sure_of_noise(kind):
    """Validation on copies of the training rows would leave the probabilities far from a half."""
    frame = noisy_copies(300, 8, 0, (lambda text, rng: text) if kind == "counts" else edited)
    texts, new = frame.text.tolist(), unrelated_texts(300, 1)
    estimator = UnfoldedSLDAClassifier(n_jobs=1, random_state=0)
    model = {"themes": ThemeModel(8, n_jobs=1, random_state=0), "text": TextModel(estimator)}
    if kind == "counts":
        counts = sparse.csr_matrix(tokens([*texts, *new]).count())
        texts, new = counts[: len(texts)], counts[len(texts) :]
    probabilities = model.get(kind, estimator).fit(texts, frame.y > 0).predict_proba(new)
    assert np.abs(probabilities - 0.5).mean() < 0.15

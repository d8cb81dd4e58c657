"""The themes recover planted subjects, on made-up corpora that each need one part of the method.

A score is a correlation between a subject's presence and the strengths of its nearest theme.
"""

import numpy as np

from slda_fast import ThemeModel

RNG = np.random.default_rng


def words(group, n_words):
    """Made-up words, which no stemmer merges."""
    return [f"{group}w{number}" for number in range(n_words)]


def some(choices, n_words, rng):
    return " ".join(rng.choice(choices, n_words, replace=False))


def fit(texts, n_themes="auto"):
    """The label is a coin's, so it cannot help."""
    y = RNG(1000).integers(2, size=len(texts))
    return ThemeModel(n_themes, language="en", n_jobs=1, random_state=0).fit(texts, y)


def recovery(model, texts, present):
    """The mean over the subjects, which are the columns of `present`."""
    n_subjects = present.shape[1]
    correlations = np.corrcoef(present.T, model.mentions(texts).T)[:n_subjects, n_subjects:]
    return correlations.max(axis=1).mean()


def test_broad_themes_keep_a_subject_of_many_parts_together():
    """Each clause keeps to one of a subject's parts, as a clause on food does to one dish."""
    rng = RNG(0)
    subjects = rng.integers(4, size=1500)
    texts = [
        ", ".join(
            some(words(f"s{subject}p{part}", 6), 2, rng) for part in rng.choice(6, 2, replace=False)
        )
        for subject in subjects
    ]
    model = fit(texts, 24)
    assert recovery(model, texts, np.eye(4)[subjects]) > 0.8
    is_mentioned, parents = model.mentions(texts) >= 0.5, model.topic_parents_
    assert len(set(parents) - {-1}) == 4
    assert (is_mentioned[:, parents] >= is_mentioned)[:, parents >= 0].all()


def test_clauses_part_the_subjects_that_share_short_texts():
    rng = RNG(0)
    present = rng.random((400, 12)) < 0.5
    texts = [
        ", ".join(some(words(f"s{subject}", 20), 3, rng) for subject in np.flatnonzero(row))
        for row in present
    ]
    assert recovery(fit(texts, 16), texts, present) > 0.85


def test_set_phrases_make_no_theme_of_long_texts():
    """An article's subject shows across its clauses, most of which are phrases of no subject."""
    rng = RNG(0)
    subjects = rng.integers(4, size=300)
    texts = [
        ", ".join(
            [some(words(f"phrase{phrase}", 8), 2, rng) for phrase in rng.integers(20, size=40)]
            + list(rng.choice(words(f"s{subject}", 40), 20))
        )
        for subject in subjects
    ]
    assert recovery(fit(texts, 4), texts, np.eye(4)[subjects]) > 0.75


def test_a_rare_word_takes_its_theme_from_its_context():
    rng = RNG(0)
    texts = [
        f"{some(words(f's{subject}', 4), 2, rng)} {some(words(f'rare{subject}', 30), 1, rng)}"
        for subject in rng.integers(6, size=1500)
    ]
    of_rare_words = [some(words(f"rare{subject}", 30), 3, rng) for subject in [*range(6)] * 10]
    assert (fit(texts, 6).mentions(of_rare_words) >= 0.5).any(axis=1).mean() > 0.8


def test_a_long_text_does_not_mention_every_theme():
    """Three words in four are of no subject, and every theme has a little of those."""
    rng = RNG(0)
    subjects, zipf = rng.integers(8, size=600), 1 / np.arange(1, 301)
    texts = []
    for subject, length in zip(subjects, rng.choice([10, 30, 150], 600), strict=True):
        own = rng.choice(words(f"s{subject}", 40), length)
        common = rng.choice(words("common", 300), length, p=zipf / zipf.sum())
        texts.append(" ".join(np.where(rng.random(length) < 0.25, own, common)))
    assert recovery(fit(texts, 8), texts, np.eye(8)[subjects]) > 0.85


def test_the_automatic_number_leaves_out_tiny_themes():
    answers = np.repeat(words("answer", 8), [100] * 5 + [3] * 3)
    assert sorted(fit(answers).topic_names()) == words("answer", 5)


def test_the_automatic_number_leaves_out_a_theme_that_repeats_another():
    rng = RNG(0)
    texts = [some(words(f"s{subject}", 100), 30, rng) for subject in rng.integers(4, size=600)]
    assert 4 <= fit(texts).n_components_ <= 7


def test_a_footer_that_sometimes_runs_on_from_the_text_makes_no_theme():
    rng = RNG(0)
    texts = [
        some(words(f"s{subject}", 20), 3, rng)
        + rng.choice([". ", ". ", " "])
        + "Sent via gateway app"
        for subject in rng.integers(4, size=600)
    ]
    assert "gateway" not in fit(texts).vocabulary_


def test_a_few_sentences_in_very_long_documents_make_a_theme():
    rng, zipf = RNG(0), 1 / np.arange(1, 201)
    has_subject, texts = rng.random(120) < 0.4, []
    for is_there, mix in zip(has_subject, rng.dirichlet(np.full(6, 0.3), 120), strict=True):
        topics, ranks = rng.choice(6, 200, p=mix), rng.choice(200, (200, 8), p=zipf / zipf.sum())
        sentences = [
            " ".join(f"t{t}w{w}" for w in row) for t, row in zip(topics, ranks, strict=True)
        ]
        sentences[90:90] = [some(words("subject", 10), 4, rng) for _ in range(3 * is_there)]
        texts.append(". ".join(sentences))
    assert recovery(fit(texts), texts, has_subject[:, None]) > 0.9


def reviews(rng, n_texts, clause):
    """Two clauses on made-up subjects, and one more."""
    subjects = (words(f"s{subject}", 30) for subject in rng.integers(8, size=2 * n_texts))
    return [
        f"{some(next(subjects), 3, rng)}, {some(next(subjects), 3, rng)}. {clause()}"
        for _ in range(n_texts)
    ]


def test_a_word_that_needs_no_other_has_a_theme_and_filler_has_none():
    rng = RNG(0)
    texts = reviews(rng, 800, lambda: rng.choice(["Very clean", "I just want to use it", ""]))
    names = fit(texts).topic_names()
    assert "clean" in names and not {"just", "want", "use"} & set(" ".join(names).split())


def test_the_word_for_the_whole_thing_is_set_apart():
    rng = RNG(0)
    texts = [f"gadget {text}" if rng.random() < 0.6 else text for text in reviews(rng, 1500, str)]
    model = fit(texts)
    (theme,) = np.flatnonzero(model.mentions(["gadget"])[0] >= 0.5)
    assert (model.topic_names()[theme], model.topic_kinds_[theme]) == ("gadget", "tone")


def test_a_name_is_the_phrase_that_the_texts_use_and_the_subject_leads():
    rng = RNG(0)
    clauses = ["Value for money", "Wait-time", "Very awkward 5 zipper"]
    names = fit(reviews(rng, 800, lambda: rng.choice([*clauses, "", "", ""]))).topic_names()
    assert {"value for money", "wait-time", "zipper, awkward"} <= set(names)


def test_a_rare_and_clear_subject_keeps_its_place_among_common_and_loose_ones():
    rng, zipf = RNG(0), 1 / np.arange(5, 305)
    has_subject = rng.random(1500) < 0.03
    texts = [
        ", ".join(map(" ".join, rng.choice(words("any", 300), (8, 2), p=zipf / zipf.sum())))
        + f". {some(words('subject', 10), 4, rng)}" * is_there
        for is_there in has_subject.tolist()
    ]
    assert recovery(fit(texts, 16), texts, has_subject[:, None]) > 0.6

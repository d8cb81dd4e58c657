"""A ThemeModel's predictions, taken apart by theme and by word."""

from typing import Any

import numpy as np

from slda_fast._interpret.explanation import (
    NO_WORDS,
    WORDING,
    Explanations,
    explain_by_topic,
    explained_outcomes,
)
from slda_fast._interpret.segments import segments
from slda_fast._models.predictor import ThemePredictor

NO_THEME_WORDS = "(no word of any theme)"


def explained(model: ThemePredictor, texts: list[str], label: Any) -> Explanations:
    """The wording's row is what the words say beyond the themes' own prediction."""
    tokens, places = model.vectorizer.scanner.locate(texts)
    inference = model.infer(tokens)
    positions = explained_outcomes(inference, label)
    by_token, of_prior = model.by_token(inference, positions)
    explanations = explain_by_topic(inference, positions, [*model.shown.names, WORDING])

    shares, by_theme = np.zeros((2, len(texts), inference.proportions.shape[1] + 1))
    spellings, starts = np.array(tokens.words.tolist(), object), tokens.starts.tolist()
    for row, why in enumerate(explanations):
        own = slice(starts[row], starts[row + 1])
        words = spellings[tokens.numbers[own]].tolist()
        by_word = dict.fromkeys(words, 0.0)
        for word, part in zip(words, by_token[own].tolist(), strict=True):
            by_word[word] += part
        by_word = {word: value for word, value in by_word.items() if value}
        located = zip(words, *places[own].T.tolist(), strict=True)
        why.segments = segments(texts[row], by_word, located)
        if of_prior[row] or not by_word:
            by_word[NO_THEME_WORDS if by_word else NO_WORDS] = float(of_prior[row])
        why.word_contributions = dict(sorted(by_word.items(), key=lambda p: -abs(p[1])))
        of_words = sum(by_word.values())
        shares[row, :-1], by_theme[row, :-1] = why.topic_shares, why.topic_contributions
        by_theme[row, -1] = of_words - (why.decision_value - why.intercept)
        why.topic_shares, why.topic_contributions = shares[row], by_theme[row]
        why.decision_value = why.intercept + of_words
    return explanations

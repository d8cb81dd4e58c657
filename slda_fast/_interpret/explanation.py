"""One prediction, taken apart by topic and by word."""

from __future__ import annotations

from dataclasses import dataclass, replace
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np

from slda_fast._interpret.inference import Inference
from slda_fast._report.formats import coloured_html, in_notebook, probability
from slda_fast._terminal import on_one_line

if TYPE_CHECKING:
    from slda_fast._interpret.topics import Topics

NO_WORDS = "(no known words)"
WORDING = "(wording)"  # the name of a ThemeModel's last row, which is no topic
SHOWN_TOPICS = 5
SHOWN_WORDS = 10


@dataclass(repr=False, eq=False)
class Explanation:
    """Why a document got its prediction.

    `intercept` plus the topics' contributions is `decision_value`, and so is `intercept` plus the
    words' contributions.

    Attributes
    ----------
    prediction : scalar or list
        The predicted class or value, or the list of predicted labels.
    probability : float or None
        The predicted class's probability, or that of `label` in a set of labels. None for a number.
    label : scalar or None
        The class, label or column that positive contributions raise. None for one number.
    decision_value : float
        That label's decision value, or the predicted number.
    intercept : float
        The part of the decision value that every document gets.
    topic_names : list of str
        A name for each topic. A `ThemeModel` adds a last entry for its wording.
    topic_shares, topic_contributions : ndarray
        An entry for each of those names.
    word_contributions : dict
        Each word's contribution, the largest in size first.
    segments : list of (str, float) or None
        For text, the document's pieces with their contributions.
    """

    prediction: Any
    probability: float | None
    label: Any
    decision_value: float
    intercept: float
    topic_names: list[str]
    topic_shares: np.ndarray
    topic_contributions: np.ndarray
    word_contributions: dict[Any, float]
    segments: list[tuple[str, float]] | None = None

    def to_dict(self) -> dict[str, Any]:
        """Return the explanation as plain Python values, with the largest contributions first."""
        scalars = ("prediction", "probability", "label", "decision_value", "intercept")
        return {name: getattr(self, name) for name in scalars} | {
            "topics": [
                {
                    "topic": None if self.topic_names[topic] == WORDING else topic,
                    "name": self.topic_names[topic],
                    "share": float(self.topic_shares[topic]),
                    "contribution": float(self.topic_contributions[topic]),
                }
                for topic in np.argsort(-np.abs(self.topic_contributions), kind="stable").tolist()
            ],
            "words": [
                {"word": word, "contribution": value}
                for word, value in self.word_contributions.items()
            ],
        }

    def _headline(self) -> list[str]:
        total = f"{self.decision_value - self.intercept:+.3f}"
        parts = f"{self.intercept:+.3f} (intercept) {total} (sum of the topics, or of the words)"
        if self.probability is None:
            subject = "Prediction" if self.label is None else f"Prediction of {self.label}"
            total = f"{self.decision_value:.3f} = {parts}"
            if np.isclose(self.prediction, self.decision_value, rtol=1e-4):
                return [f"{subject}: {total}"]
            return [
                f"{subject}: {self.prediction:.3f}, the limit of the training labels",
                f"Before that limit: {total}",
            ]
        chance = f"probability {probability(self.probability)}"
        if isinstance(self.prediction, list):
            labels = ", ".join(map(str, self.prediction)) or "no label"
            predicted = f"{labels} ({self.label} has {chance})"
        else:
            predicted = f"{self.prediction} ({chance})"
        return [
            f"Prediction: {predicted}",
            f"Decision value for {self.label}: {self.decision_value:+.3f} = {parts}",
        ]

    def _breakdown(self) -> list[str]:
        topics = [(_described(topic), topic["contribution"]) for topic in self.to_dict()["topics"]]
        # The wording comes first, so that it is never among the rows that are summed up.
        topics.sort(key=lambda topic: topic[0] != WORDING)
        words = list(self.word_contributions.items())
        return _listing("Topics", topics, SHOWN_TOPICS) + _listing("Words", words, SHOWN_WORDS)

    def __repr__(self) -> str:
        return "\n".join(map(on_one_line, self._headline() + self._breakdown()))

    def _repr_html_(self) -> str:
        pieces = shaded_pieces(self)
        subject = "the prediction" if self.label is None else str(self.label)
        key = coloured_html([("raises", 1), (" or ", 0), ("lowers", -1), (f" {subject}", 0)])
        headline, breakdown = (
            escape("\n".join(lines)) for lines in (self._headline(), self._breakdown())
        )
        return in_notebook(
            f"<pre>{headline}</pre>"
            '<p dir="auto" style="white-space:pre-wrap;line-height:1.7">'
            f"{coloured_html(pieces)}</p>"
            f"<p><small>{key}</small></p><pre>{breakdown}</pre>"
        )


class Explanations(list[Explanation]):
    """A list of explanations that prints, and shows in notebooks, as its members do."""

    def __repr__(self) -> str:
        return "\n\n".join(map(repr, self))

    def _repr_html_(self) -> str:
        return "<hr>".join(explanation._repr_html_() for explanation in self)


def toward_prediction(explanation: Explanation) -> Explanation:
    """Turn an explanation of the second of two classes toward the class that is predicted.

    The two classes share one decision value, so each contribution only changes its sign.
    """
    return replace(
        explanation,
        label=explanation.prediction,
        decision_value=-explanation.decision_value,
        intercept=0 - explanation.intercept,
        topic_contributions=0 - explanation.topic_contributions,
        word_contributions={word: 0 - v for word, v in explanation.word_contributions.items()},
        segments=explanation.segments and [(piece, 0 - v) for piece, v in explanation.segments],
    )


def _described(topic: dict[str, Any]) -> str:
    if topic["topic"] is None:
        return topic["name"]
    return f"{topic['name']} [topic {topic['topic']}, {topic['share']:.0%} of the text]"


def _listing(title: str, items: list[tuple[Any, float]], n_shown: int) -> list[str]:
    shown, rest = items[:n_shown], items[n_shown:]
    if rest:
        shown.append((f"({len(rest)} more)", sum(value for _, value in rest)))
    return [f"{title}:"] + [f"  {value:+8.3f}  {name}" for name, value in shown]


def shaded_pieces(explanation: Explanation) -> list[tuple[str, float]]:
    """Return the document's segments or, where its text is unknown, its words."""
    if explanation.segments is not None:
        return explanation.segments
    words = explanation.word_contributions.items()
    return [piece for word, value in words for piece in ((str(word), value), (" ", 0.0))]


def explained_outcomes(inference: Inference, label: Any) -> np.ndarray:
    """Return the position of `label` for each document, or else that of its leading outcome."""
    positions = inference.target.leading(inference.scores)
    if label is not None:
        positions[:] = inference.target.position(label)
    return positions


def explain_by_topic(inference: Inference, positions: np.ndarray, names: list[str]) -> Explanations:
    """Explain each document's outcome by its topics. The caller adds the words."""
    target = inference.target
    coef, intercept = target.by_outcome(inference.coef, inference.intercept)
    labels = target.names_at(positions).tolist()
    predictions, probabilities = target.explained_predictions(inference.scores, positions)
    by_topic = coef[positions] * inference.proportions
    return Explanations(
        Explanation(
            prediction=predictions[row],
            probability=probabilities[row],
            label=labels[row],
            decision_value=float(intercept[position] + by_topic[row].sum()),
            intercept=float(intercept[position]),
            topic_names=names,
            topic_shares=inference.proportions[row],
            topic_contributions=by_topic[row],
            word_contributions={},
        )
        for row, position in enumerate(positions)
    )


def explain(topics: Topics, X: Any, label: Any = None) -> Explanations:
    """Explain each document's decision value for `label`."""
    inference = topics.model.infer(X, by_entry=True)
    counts, entry_shares = inference.counts, inference.entry_shares
    assert entry_shares is not None
    coef, _ = topics.target.by_outcome(inference.coef, inference.intercept)
    positions = explained_outcomes(inference, label)
    explanations = explain_by_topic(inference, positions, topics.names)
    for row, explanation in enumerate(explanations):
        entries = slice(counts.indptr[row], counts.indptr[row + 1])
        columns, by_entry = counts.indices[entries], entry_shares[entries] @ coef[positions[row]]
        by_word = explanation.word_contributions
        for entry in np.argsort(-np.abs(by_entry), kind="stable"):
            word = topics.words[columns[entry]]
            by_word[word] = by_word.get(word, 0.0) + float(by_entry[entry])
        if not by_word:
            # An empty document has the prior's proportions, which no word accounts for.
            by_word[NO_WORDS] = float(explanation.topic_contributions.sum())
    return explanations

"""Brings a model that was saved in an earlier format up to the current one."""

from collections.abc import Callable
from typing import Any

import numpy as np

Saved = dict[str, Any]  # a model's kind, parameters and state

_FORMAT_1_NAMES = {
    # The variational estimators.
    "_response_weights_": "response_weights",
    "_response_intercepts_": "response_intercepts",
    "_response_gate_logits_": "response_gate_logits",
    "_response_variance_": "response_variance",
    "_block_edges_": "quantile_edges",
    "_documents_seen_": "documents_seen",
    # The unfolded estimators.
    "_n_layers_": "n_layers",
    "_log_counts_": "log_counts",
    "_earlier_components_": "earlier_topics",
    "_earlier_priors_": "earlier_priors",
    "_coef_": "coef_and_moments",
    "_intercept_": "intercept_and_moments",
    "_score_scale_": "score_scale",
    "_prior_moments_": "prior_moments",
    "_word_moments_": "word_moments",
    "_n_steps_": "n_steps",
    "_weight_tilt_": "word_weight_shift",
    "_corpus_totals_": "corpus_totals",
    "_word_frequencies_": "document_frequencies",
}


def _from_format_1(saved: Saved) -> Saved:
    """Format 1 used the names of private attributes, and had no `target`."""
    state = {_FORMAT_1_NAMES.get(name, name): value for name, value in saved["state"].items()}
    if "estimator_" in state:
        state["estimator_"] = _from_format_1(state["estimator_"])
        state |= {"rules": 1, "language": "en", "whole_words": None}
    elif "classes_" in state:
        classes, totals = state["classes_"], state["_class_totals_"]
        state["target"] = {"kind": "classes", "classes": classes, "totals": totals}
    elif "_target_mean_" in state:
        mean, scale = state["_target_mean_"], state["_target_scale_"]
        state["target"] = {"kind": "quantity", "mean": mean, "scale": scale}
    return saved | {"state": state}


# What a TextModel of format 2 skipped in its topics' names, besides the published lists.
_FORMAT_2_SKIPPED = {
    "ar": "ليس بدون",
    "de": "könnten könntest müsste müssten dürfte dürften wären wärst würdest solle wolle eher "
    "fast sogar zudem bislang hingegen sowohl bzw innerhalb ausserhalb trotz per pro könne "
    "müsse dürfe möge gebe gegeben geben lassen lässt liess liessen eigentlich zufolge "
    "demnach schliesslich jedenfalls zumindest ebenfalls insgesamt derzeit zuletzt zuvor "
    "mittlerweile weiterhin nämlich aufgrund angesichts dennoch obwohl jeweils somit indes "
    "weder lediglich letztlich mehrere mehreren meisten irgendwann irgendwie irgendwo "
    "irgendetwas sodass sofern sobald solange ohnehin inzwischen wobei wodurch worauf womit "
    "anstatt mittels bezüglich hinsichtlich meist einst",
    "en": "ve ll did does doing having didnt doesnt dont isnt wasnt wont im ive",
    "fr": "jamais",
    "nl": "goed",
    "vi": "chẳng tốt",
}


def _from_format_2(saved: Saved) -> Saved:
    """Format 2 did not save the words that names skip, but took them from published lists."""
    state = saved["state"]
    if "language" not in state:
        return saved
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    skipped, language = set(ENGLISH_STOP_WORDS), state["language"]
    if saved["kind"] == "TextModel":
        import stopwordsiso  # which the estimators of counts do without

        published = () if language == "en" else stopwordsiso.stopwords(language) - {"cher", "chère"}
        skipped.update(map(str.casefold, published), _FORMAT_2_SKIPPED.get(language, "").split())
        skipped.update(["'s", "'m", "'d", "'ll", "'ve", "'re"])
    if "themes" in state:
        state = state | {"themes": _themes_by_clause(state["themes"]), "stance_scale": None}
    return saved | {"state": {"function_words": sorted(skipped)} | state}


def _themes_by_clause(themes: Saved) -> Saved:
    """Format 2's loadings had unit length, beside thresholds for whole texts."""
    loadings = np.asarray(themes["mentions"]["loadings"])
    loadings, n_topics = 1.25 * loadings / loadings.max(axis=0).clip(1e-20), loadings.shape[-1]
    mentions = {
        "loadings": loadings,
        "parents": np.full(n_topics, -1),
        "is_tone": [False] * n_topics,
    }
    return themes | {"mentions": mentions, "names_of_topics": [""] * n_topics}


# By format, the step to the next one.
_STEPS: dict[int, Callable[[Saved], Saved]] = {1: _from_format_1, 2: _from_format_2}


def upgraded(saved: Saved, format_version: int) -> Saved:
    for version, step in _STEPS.items():
        if format_version <= version:
            saved = step(saved)
    return saved

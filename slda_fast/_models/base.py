"""What the models of raw text share: reading texts, choosing words, and remembering both."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import compress
from typing import Any, ClassVar, TypeVar

import numpy as np
import scipy.sparse as sp
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from slda_fast._evaluation.copies import Copies
from slda_fast._evaluation.seen_rows import (
    NO_KEYS,
    check_against_sketch,
    checked_keys,
    seen_rows,
    with_keys,
)
from slda_fast._execution.blockwise import label_name
from slda_fast._files import StrPath
from slda_fast._interpret import TextInterpretationMixin
from slda_fast._model_file import SaveMixin
from slda_fast._models.file_mixin import FitFileMixin
from slda_fast._models.text_parts import Source, TextParts, count_wordless
from slda_fast._targets import Labels, target_kind, text_labels
from slda_fast._targets.missing import check_answers, without_missing
from slda_fast._text import languages
from slda_fast._text.copies import are_long, copies_of, fingerprints
from slda_fast._text.first_rules import FirstVectorizer
from slda_fast._text.inputs import (
    as_strings,
    column_names,
    labels_of,
    read_checked,
    refuse_label_in_texts,
    refuse_label_named,
    row_names,
)
from slda_fast._text.learnable import TINY_CORPUS
from slda_fast._text.tokenizer import Tokenizer
from slda_fast._text.tokens import Tokens
from slda_fast._text.vectorizer import Vectorizer, phrase_sizes

# A fit warns if more than this share of its texts have no word of the vocabulary.
_MOST_WORDLESS = 0.25
# `partial_fit` warns if more than this share of the words in a sample of its texts are unknown.
_MOST_UNKNOWN = 0.5
_TEXTS_TO_CHECK = 200

# Fitted attributes that a model may lack, with the type of each.
_OPTIONAL_STATE = {
    "text_columns_": list,
    "label_column_": str,
    "label_separator_": str,
    "holdout_scores_": dict,
    "training_sketch_": np.ndarray,  # only from a file of format 1 or 2
    "n_wordless_texts_": int,
    "changes_": dict,
}
# The vectoriser's parameters that chose its vocabulary. Format 1 did not save them.
_VOCABULARY_LIMITS = "min_df", "max_features"

AnyVectorizer = Vectorizer | FirstVectorizer
AnyModel = TypeVar("AnyModel", bound="BaseTextModel")


def _word_list(name: str, words: Any) -> list[str]:
    is_list = isinstance(words, Iterable) and not isinstance(words, str | bytes)
    listed = list(words) if is_list else []
    if not is_list or not all(isinstance(word, str) for word in listed):
        raise ValueError(f"{name} must be a list of words or phrases, not {words!r}.")
    return [str(word) for word in listed]


class BaseTextModel(  # type: ignore[call-arg]
    TextInterpretationMixin,
    FitFileMixin,
    SaveMixin,
    TransformerMixin,
    BaseEstimator,
    auto_wrap_output_keys=None,
):
    """A fit calls `_new_vectorizer`, has it learn, and ends with `_remember`."""

    language: str
    stop_words: str | Iterable[str] | None
    extra_stop_words: Iterable[str] | None
    ngram_range: tuple[int, int]
    max_features: int | None
    min_df: str | float
    missing: Any

    _vectorizer_class: ClassVar[type[Vectorizer]] = Vectorizer

    vectorizer_: AnyVectorizer
    text_columns_: list[str]
    label_column_: str
    label_separator_: str
    holdout_scores_: dict[str, Any]
    _training_keys = NO_KEYS  # the sorted fingerprints of the labelled texts

    @property
    def language_(self) -> str:
        """The ISO 639-1 code of the language that the fit took."""
        return self.vectorizer_.language

    def fit_transform(
        self, texts: Any = None, y: Any = None, *, X: Any = None, **options: Any
    ) -> np.ndarray:
        """Fit the model, and return the same texts' topic proportions.

        Parameters
        ----------
        texts, y, **options
            As for `fit`.
        X : optional
            scikit-learn's name for `texts`.

        Returns
        -------
        ndarray of shape (n_texts, n_components)
        """
        texts = texts if X is None else X
        if iter(texts) is texts:
            texts = list(texts)
        return self.fit(texts, y, **options).transform(texts)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        tags.target_tags.required = True
        return tags

    def _n_jobs(self) -> int | None:
        """The threads of a fitted model."""
        return self.estimator_.n_jobs

    def _fit_source(
        self: AnyModel, source: Source, checkpoint: StrPath | None, texts: Any = None, y: Any = None
    ) -> AnyModel:
        """Fit to texts that come in parts. `texts` and `y` only lend the names of their columns."""
        task = self._fixed_task() or "auto"
        refuse_label_named(texts, y)

        def checked(read: Any) -> Any:
            return source(partial(read_checked, read, self.missing, task == "regress"))

        parts = TextParts.read(checked, self.language, self._reads_punctuation, task)
        labels, counts = parts.tally
        if not target_kind(labels, task).is_rate:
            check_answers(labels, self.missing, True, label_name(y), counts=counts)
        vectorizer, n_wordless = self._fit_parts(parts, checkpoint)
        self._remember_words(vectorizer, texts, y)
        self._training_keys = with_keys(NO_KEYS, parts.fingerprints)
        self._note_wordless(n_wordless, parts.n_texts)
        return self

    def _fit_parts(self, parts: TextParts, checkpoint: StrPath | None) -> tuple[Vectorizer, int]:
        """Set `estimator_`. Return the vectoriser, and how many texts have none of its words."""
        raise NotImplementedError

    def _training_labels(
        self, texts: Any, strings: list[str], y: Any, *, afresh: bool, unnest: bool = False
    ) -> Labels:
        """The labels to learn from, less those that mean no answer. `strings` are the `texts`."""
        columns = None if afresh else getattr(self, "text_columns_", None)
        refuse_label_named(texts, y, columns)
        labels = without_missing(labels_of(strings, y, unnest=unnest), self.missing)
        kind = (
            target_kind(labels, self._fixed_task() or "auto") if afresh else self.estimator_.target_
        )
        check_answers(labels, self.missing, not kind.is_rate, label_name(y), row_names(y))
        refuse_label_in_texts(texts, labels, columns)
        return labels

    def _answers(self, y: Any) -> Any:
        """Labels to compare with a fitted model's predictions, less those that mean no answer."""
        check_is_fitted(self)
        answers = without_missing(y, self.missing)
        if not self.estimator_.target_.is_rate:
            check_answers(text_labels(answers), self.missing, True, label_name(y), row_names(y))
        return answers

    def _strings(self, texts: Any) -> list[str]:
        if not (strings := as_strings(texts, getattr(self, "text_columns_", None))):
            raise ValueError("There are no texts.")
        return strings

    def _counts(self, texts: Any) -> sp.csr_matrix:
        check_is_fitted(self)
        return self.vectorizer_.count(self._strings(texts), self._n_jobs())

    def _tokens(self, texts: Any) -> Tokens:
        check_is_fitted(self)
        tokenizer = Tokenizer(self.language_, self._reads_punctuation)
        return tokenizer.tokenize(self._strings(texts), self._n_jobs())

    def _copies(self, texts: Any) -> Copies:
        return copies_of(self._tokens(texts))

    def _seen(self, texts: Any) -> np.ndarray:
        """Whether the model has learnt from each text's label."""
        tokens = self._tokens(strings := self._strings(texts))
        is_long = are_long(tokens)
        if hasattr(self, "training_sketch_"):
            keys = self.vectorizer_.text_keys(list(compress(strings, is_long)))
            check_against_sketch(self.training_sketch_, keys)
        return seen_rows(self._training_keys, fingerprints(tokens), is_long)

    def _new_vectorizer(self, sample: Sequence[str], n_texts: int) -> Any:
        """An unfitted vectoriser for a corpus, given all of its texts or some."""
        if isinstance(self.language, str) and self.language == "auto":
            language = languages.detect_language(sample)
        else:
            language = languages.language_code(self.language)
        return self._vectorizer_class(
            language=language,
            stop_words=self._stop_words(language),
            ngram_range=phrase_sizes(self.ngram_range),
            **self._vocabulary_limits(n_texts),
        )

    def _vocabulary_limits(self, n_texts: int) -> dict[str, Any]:
        automatic_min_df = 1 if n_texts < TINY_CORPUS else 2
        min_df = automatic_min_df if self.min_df == "auto" else self.min_df
        return {"min_df": min_df, "max_features": self.max_features}

    def _stop_words(self, language: str) -> list[str] | None:
        words: set[str] = set()
        if isinstance(self.stop_words, str):
            if self.stop_words != "auto":
                language = languages.language_code(self.stop_words, "stop_words")
            words.update(self._listed_stop_words(language))
        elif self.stop_words is not None:
            words.update(_word_list("stop_words", self.stop_words))
        if self.extra_stop_words is not None:
            words.update(_word_list("extra_stop_words", self.extra_stop_words))
        return sorted(words) or None

    def _listed_stop_words(self, language: str) -> Iterable[str]:
        return languages.stop_words(language)

    def _remember(self, vectorizer: AnyVectorizer, counts: Any, texts: Any, y: Any) -> None:
        """Take on what a fit has learnt about its texts, in place of an earlier fit's."""
        self._remember_words(vectorizer, texts, y)
        self._note_wordless(count_wordless(counts), counts.shape[0])

    def _remember_words(self, vectorizer: AnyVectorizer, texts: Any, y: Any) -> None:
        self._set_vectorizer(vectorizer)
        self._function_words = languages.function_words(self.language_)
        columns = column_names(texts)
        if columns and all(isinstance(name, str) for name in columns):
            self.text_columns_ = columns
        if isinstance(label_name(y), str):
            self.label_column_ = y.name

    def _note_texts(self, tokens: Tokens, is_learnt: np.ndarray) -> None:
        """Remember the texts whose labels were learnt. Any held-out scores no longer hold."""
        self._training_keys = with_keys(self._training_keys, fingerprints(tokens)[is_learnt])
        self.__dict__.pop("holdout_scores_", None)

    def _warn_if_mostly_unknown(self, strings: list[str], remedy: str) -> None:
        sample = strings[:: len(strings) // _TEXTS_TO_CHECK + 1]
        if (share := self.vectorizer_.unknown_share(sample)) > _MOST_UNKNOWN:
            warnings.warn(
                f"{share:.0%} of this batch's words are not in the topics' vocabulary, which the "
                f"first fit fixed, so the topics ignore them. {remedy}",
                stacklevel=3,
            )

    def _note_wordless(self, n_wordless: int, n_texts: int) -> None:
        self.n_wordless_texts_ = n_wordless
        if n_wordless > _MOST_WORDLESS * n_texts:
            warnings.warn(
                f"{n_wordless:,} of the {n_texts:,} texts have no word of the vocabulary, so the "
                "topics cannot tell them apart. They are empty, or only stop words and rare words.",
                stacklevel=5,
            )

    def _set_vectorizer(self, vectorizer: AnyVectorizer) -> None:
        for name in (*_OPTIONAL_STATE, "remarks_", "_training_keys"):
            self.__dict__.pop(name, None)
        self.vocabulary_ = vectorizer.get_feature_names_out()
        # With its vocabulary as a parameter, a clone in a pipeline gives the same columns.
        self.vectorizer_ = vectorizer.set_params(vocabulary=self.vocabulary_)

    def _text_state(self) -> dict[str, Any]:
        # As fitted: the parameters can be set anew, and a later stop list may differ.
        vectorizer = self.vectorizer_
        return {
            "vocabulary_": self.vocabulary_,
            "training_keys": self._training_keys,
            "rules": vectorizer.rules,
            "language": vectorizer.language,
            "stop_words": vectorizer.stop_words,
            "function_words": sorted(self._function_words),
            "ngram_range": vectorizer.ngram_range,
            **{name: getattr(vectorizer, name) for name in _VOCABULARY_LIMITS},
            "whole_words": vectorizer.whole_words_,
            **{name: getattr(self, name) for name in _OPTIONAL_STATE if hasattr(self, name)},
        }

    def _restore_text_state(self, state: dict[str, Any], n_words: int, **fitted: Any) -> None:
        """Undo `_text_state`. `fitted` are further attributes of the vectoriser."""
        words, whole_words = state["vocabulary_"], state["whole_words"]
        for listed in (words, words if whole_words is None else whole_words):
            if len(listed) != n_words or not all(isinstance(word, str) for word in listed):
                raise ValueError(f"the vocabulary is not a list of {n_words} words")
        self._function_words = frozenset(_word_list("function_words", state["function_words"]))
        stop_words, rules = state["stop_words"], state["rules"]
        options = {
            "stop_words": None if stop_words is None else _word_list("stop_words", stop_words),
            "ngram_range": phrase_sizes(state["ngram_range"]),
            "vocabulary": words,
            **{name: state[name] for name in _VOCABULARY_LIMITS if name in state},
        }
        if rules == FirstVectorizer.rules and self._vectorizer_class is Vectorizer:
            self._set_vectorizer(FirstVectorizer.restored(**options).fit([]))
        elif rules == Vectorizer.rules:
            language = languages.language_code(state["language"])
            vectorizer = self._vectorizer_class(language=language, **options)
            vectorizer.__dict__.update(fitted, whole_words_=whole_words)
            self._set_vectorizer(vectorizer.fit([]))
        else:
            raise ValueError(f"its words follow rules {rules!r}, which a newer slda-fast may know")
        self._training_keys = checked_keys(state)
        for name, expected in _OPTIONAL_STATE.items():
            if name in state:
                if not isinstance(state[name], expected):
                    raise ValueError(f"{name} is not a {expected.__name__}")
                setattr(self, name, state[name])

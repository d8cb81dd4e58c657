"""ThemeModel: themes that name the subjects, and wording that takes the rest of the evidence."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from slda_fast._estimators.parameters import COMMON_RULES, check_parameters, one_of, resolve
from slda_fast._execution import Rows
from slda_fast._execution.blockwise import is_dask_frame
from slda_fast._execution.checkpoint import digest_words, open_checkpoint
from slda_fast._execution.pairing import together, together_with_options
from slda_fast._files import StrPath
from slda_fast._interpret.diagnostics import check_n_seeds, matched_correlations
from slda_fast._models.batches import batch_target, continue_decision
from slda_fast._models.dask_texts import by_partition, dask_source
from slda_fast._models.decision import Decision, ThemeInference
from slda_fast._models.parts import count_parts
from slda_fast._models.predictions import PredictionMixin
from slda_fast._models.steering import SteeringMixin, draw_seed
from slda_fast._models.text_parts import TextParts, count_wordless, in_language
from slda_fast._models.theme_sample import ThemeSample, ThemeTopics
from slda_fast._models.training import Counted
from slda_fast._models.tuner import StartSettings, ThemeTuner
from slda_fast._targets import Labels, Target, check_sample_weight, fit_target, text_labels
from slda_fast._text import languages
from slda_fast._text.inputs import as_strings, labels_of
from slda_fast._text.learnable import TINY_CORPUS
from slda_fast._text.tokens import Tokens
from slda_fast._text.vectorizer import Vectorizer
from slda_fast._themes.seeds import SeedWarning
from slda_fast._themes.vocabulary import ContentVectorizer
from slda_fast._wording.word_vectors import SOURCE_RULE, VectorSource

# Past this many, classes that seldom repeat suggest that y is the wrong column.
_MANY_CLASSES = 100

_RULES = COMMON_RULES | {"task": one_of("auto", "classify", "regress"), "word_vectors": SOURCE_RULE}
_SMALL_CORPUS = 1000  # texts; with fewer, two that share a word are enough


class ThemeModel(PredictionMixin, SteeringMixin):
    """Finds the themes of raw text, and predicts a label from them and from the wording.

    The themes are subjects, such as lost luggage or a tight fit. They start from how words occur
    together, and the label then shapes them. The wording is a linear term over all words, pairs of
    words and pieces of words. It takes the evidence that is no subject: "not", "worst", an emoji.

    Texts and labels are as for `TextModel`. The vocabulary's parameters govern only the themes.

    Parameters
    ----------
    n_components : int or "auto", default="auto"
        The number of themes. "auto" grows with the corpus, and leaves out themes that are tiny,
        repeat another, are pure tone or do not recur.
    language : str, default="auto"
        An ISO 639-1 code or an English name. It chooses the casing, the default stop words and
        which forms of a word are merged. "auto" tells it from the texts.
    stop_words : str, list of str or None, default="auto"
        Words and phrases to keep out of the themes. "auto" is the function words of `language`,
        and a name such as "english" is that language's.
    extra_stop_words : list of str, default=None
        Words and phrases to keep out besides, such as your own company's name.
    seed_words : dict of lists of str, default=None
        Themes that you know of, by name, such as `{"Luggage": ["bag", "lost bag"]}`. They come
        first, count toward `n_components`, and grow to the words around their seeds.
    word_vectors : str, path or object with `encode`, default=None
        Pretrained vectors for the wording, which help most when labels are few: the name or folder
        of a sentence encoder, such as "all-MiniLM-L6-v2", or a word2vec text file. A name is
        downloaded, and needs the `vectors` extra. Prediction needs none of them.
    ngram_range : (int, int), default=(1, 1)
        The shortest and longest phrases to count. Usual phrases are shown without this.
    max_features : int or None, default=5000
        The most words in the themes. The most frequent are kept.
    min_df : "auto", int or float, default="auto"
        The fewest texts (or the least share of them) that a word must occur in. "auto" is 3,
        or 2 with fewer than 1,000 texts, or 1 with fewer than 20. Only with 1 does the model,
        its wording included, hold words that one text alone had.
    task : {"auto", "classify", "regress"}, default="auto"
        "auto" takes floats with a fraction, or more than two distinct values, for a number.
    missing : number, str or list of them, default=None
        Labels that mean no answer, such as 99 or "Don't know". By default a number that looks like
        such a code is an error; `[]` says that every value is real.
    class_weight : dict or "balanced", default=None
        Multiplies the label's loss for each class's texts.
    n_jobs : int or None, default=-1
        Threads; -1 is every usable core. Results do not depend on it.
    random_state : int or RandomState, default=None
        Orders the training. The start does not depend on it.
    verbose : int, default=0
        1 shows progress bars.

    Attributes
    ----------
    components_ : ndarray of shape (n_components_, n_words)
        Each theme's word probabilities.
    coef_, intercept_ : ndarray
        `transform(texts) @ coef_.T + intercept_` is what the themes alone predict.
    estimator_ : estimator
        The themes alone, as an estimator of `vectorizer_`'s counts.
    vectorizer_ : sklearn.feature_extraction.text.CountVectorizer
    vocabulary_ : ndarray of str, of shape (n_words,)
        The commonest form of each column's word.
    classes_, n_components_, topic_shares_, language_, n_wordless_texts_
        As for `TextModel`.
    topic_stability_ : ndarray of shape (n_components_,)
        Only after `measure_stability`.
    changes_ : dict
        Only after `update`: what the last one changed.

    Examples
    --------
    >>> from slda_fast import ThemeModel
    >>> texts = ["They lost my bag", "Flight delayed for hours", "Such a friendly crew"] * 20
    >>> model = ThemeModel(3, random_state=0).fit(texts, ["bad", "bad", "good"] * 20)
    >>> model.predict(["My bags are lost again"]).tolist()
    ['bad']
    >>> int((model.mentions(["Bag lost, and the flight was delayed"]) >= 0.5).sum())
    2
    """

    _reads_punctuation = True
    _vectorizer_class = ContentVectorizer

    def __init__(
        self,
        n_components: int | str | None = "auto",
        *,
        language: str = "auto",
        stop_words: str | Iterable[str] | None = "auto",
        extra_stop_words: Iterable[str] | None = None,
        seed_words: Mapping[str, Iterable[str]] | None = None,
        word_vectors: Any = None,
        ngram_range: tuple[int, int] = (1, 1),
        max_features: int | None = 5000,
        min_df: str | float = "auto",
        task: str = "auto",
        missing: Any = None,
        class_weight: Any = None,
        n_jobs: int | None = -1,
        random_state: Any = None,
        verbose: int = 0,
    ) -> None:
        self.n_components = n_components
        self.language = language
        self.stop_words = stop_words
        self.extra_stop_words = extra_stop_words
        self.seed_words = seed_words
        self.word_vectors = word_vectors
        self.ngram_range = ngram_range
        self.max_features = max_features
        self.min_df = min_df
        self.task = task
        self.missing = missing
        self.class_weight = class_weight
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    @property
    def coef_(self) -> np.ndarray:
        """The themes' coefficients."""
        return self._decision.coef

    @property
    def intercept_(self) -> Any:
        """The part of the decision value that every text gets."""
        return self._decision.intercept

    def fit(
        self, texts: Any, y: Any, sample_weight: Any = None, *, checkpoint: StrPath | None = None
    ) -> ThemeModel:
        """Find the themes, and learn to predict the labels from them and the wording.

        Parameters
        ----------
        texts : iterable of str, iterable of list of str, or DataFrame
            A Dask Series or DataFrame is fitted on the active cluster, by all its workers at once.
        y : array-like of shape (n_texts,) or (n_texts, n_labels)
            A class, a number, or a list or set of labels for each text; or a table of numbers or
            of 0 and 1. None, NaN or "" marks a text, or a cell, with no label.
        sample_weight : array-like of shape (n_texts,), default=None
            The texts' weights in training. The start counts alike all that have any weight.
        checkpoint : str or path, default=None
            A file in which to save progress. The same call resumes from it.

        Returns
        -------
        self : ThemeModel
        """
        if is_dask_frame(texts):
            self._check_parameters()
            source = dask_source(texts, y, sample_weight, self.n_jobs)
            return self._fit_source(source, checkpoint, texts, y)
        texts, y, sample_weight = together(texts, y, sample_weight)
        strings = as_strings(texts)
        labels = self._training_labels(texts, strings, y, afresh=True)
        target, rows = self._encode(labels, sample_weight)
        tuner = self._tuner(strings, rows.weights > 0)
        return self._fit_tuned(tuner, target, rows, texts, y, checkpoint)

    def partial_fit(
        self, texts: Any, y: Any, classes: Any = None, sample_weight: Any = None
    ) -> ThemeModel:
        """Learn from one more batch. It can follow `fit` or `load`.

        The first batch fixes the language, the themes' vocabulary and their number, so make it
        large. The wording takes in the new words that two texts of a batch share. The rows may be
        sorted by label.

        Parameters
        ----------
        texts, y, sample_weight
            As for `fit`.
        classes : array-like, default=None
            Every label to come, if the first batch lacks some.

        Returns
        -------
        self : ThemeModel
        """
        texts, y, sample_weight = together(texts, y, sample_weight)
        self._check_parameters()
        strings = self._strings(texts)
        labels = self._training_labels(texts, strings, y, afresh=not hasattr(self, "estimator_"))
        weights = check_sample_weight(sample_weight, len(labels))
        earlier = self.target_ if hasattr(self, "estimator_") else None
        if earlier is not None:
            self._check_coding(tokens := self._tokens(strings), labels, weights)
        target = batch_target(earlier, labels, weights, classes, self.task, self.class_weight)
        rows = target.encode(labels, weights)
        if earlier is None:
            return self._fit_tuned(self._tuner(strings, weights > 0), target, rows, texts, y)
        seed = draw_seed(self.random_state)
        counts = self.vectorizer_.count_tokens(tokens)
        self._set_decision(continue_decision(self._decision, tokens, counts, target, rows, seed))
        self._note_texts(tokens, labels.labelled & (weights > 0))
        self._warn_if_mostly_unknown(strings, "`update` takes in new words.")
        return self

    def infer(self, texts: Any) -> ThemeInference:
        """Read the texts once, for a caller that wants several results from them.

        Parameters
        ----------
        texts : iterable of str, iterable of list of str, or DataFrame

        Returns
        -------
        Inference
            Its `proportions` and `predictions` are those of `transform` and `predict`, and its
            `of_themes()` is the same for the themes alone.
        """
        tokens = self._tokens(texts)
        return self._decision.infer(tokens, self.vectorizer_.count_tokens(tokens))

    @by_partition
    def mentions(self, texts: Any) -> np.ndarray:
        """Measure how strongly each text mentions each theme.

        Unlike the shares of `transform`, strengths do not compete: a text can mention several
        themes, or none.

        Parameters
        ----------
        texts : iterable of str, iterable of list of str, or DataFrame

        Returns
        -------
        ndarray of shape (n_texts, n_components_)
            From 0 to 1. A strength of 0.5 or more counts as a mention.
        """
        counts = self._counts(texts)
        return self.estimator_.mentions(counts).astype(np.float64)

    def score_themes(self, texts: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy or R² of the themes alone, to set beside `score`.

        Parameters
        ----------
        texts, y, sample_weight
            As for `score`.

        Returns
        -------
        float
        """
        texts, y, sample_weight = together(texts, y, sample_weight)
        counts = self._counts(texts)
        return self.estimator_.score(counts, text_labels(self._answers(y)), sample_weight)

    def measure_stability(
        self, texts: Any, y: Any, n_seeds: int = 5, **fit_params: Any
    ) -> ThemeModel:
        """Refit the themes on random halves of the texts, and set `topic_stability_`.

        A theme's stability, from 0 to 1, is the mean correlation over the texts between its
        mentions and those of its match in each refit. The model itself does not change.

        Parameters
        ----------
        texts, y, **fit_params
            As they were for `fit`.
        n_seeds : int, default=5
            The number of refits.

        Returns
        -------
        self : ThemeModel
        """
        texts, y, fit_params = together_with_options(texts, y, fit_params)
        check_n_seeds(n_seeds)
        strings = self._strings(texts)
        tokens, labels = self._tokens(strings), labels_of(strings, self._answers(y))
        weights = check_sample_weight(fit_params.pop("sample_weight", None), len(labels))
        if fit_params:
            raise TypeError(f"measure_stability does not take {sorted(fit_params)}.")
        rows = self.target_.encode(labels, weights)
        own = self.estimator_.mentions(self.vectorizer_.count_tokens(tokens))
        rng, used = check_random_state(self.random_state), np.flatnonzero(rows.weights)
        n_topics, everything = self.estimator_.network_.n_components_, np.arange(len(strings))
        correlations = []
        for _ in range(n_seeds):
            half = rng.permutation(used)[: (len(used) + 1) // 2]
            is_used = np.isin(everything, half)
            tuner = self._trial_tuner(self.vectorizer_, strings, tokens, n_topics, is_used)
            others = tuner.held_out_mentions(self.target_, rows, half, everything, draw_seed(rng))
            correlations.append(matched_correlations(own, others))
        self.estimator_.topic_stability_ = np.mean(correlations, axis=0)
        return self

    # The steps of a fit, which `analyze` takes one at a time.

    def _check_parameters(self) -> None:
        check_parameters(self.get_params(deep=False), _RULES)

    def _encode(self, labels: Labels, sample_weight: Any = None) -> tuple[Target, Rows]:
        self._check_parameters()
        weights = check_sample_weight(sample_weight, len(labels))
        target = fit_target(labels, weights, self.task, self.class_weight)
        n_labelled = labels.labelled.sum()
        n_classes = 0 if target.names is None else len(target.names)
        if target.task == "classify" and n_classes > max(_MANY_CLASSES, 0.9 * n_labelled):
            warnings.warn(
                f"The {n_labelled:,} labels have {n_classes:,} different values, and a "
                "class must repeat to be learnt. Are they texts, identifiers or numbers?",
                stacklevel=3,
            )
        return target, target.encode(labels, weights)

    def _tuner(self, strings: list[str], is_used: np.ndarray | None = None) -> ThemeTuner:
        """Tokenises the texts, and finds the vocabulary and the first themes without any label."""
        is_used = np.ones(len(strings), bool) if is_used is None else is_used
        vectorizer = self._new_vectorizer(strings, int(is_used.sum()))
        tokens = vectorizer.tokenize(strings, self.n_jobs)
        return ThemeTuner(self._start_settings(vectorizer), strings, tokens, is_used)

    def _trial_tuner(
        self,
        vectorizer: ContentVectorizer,
        strings: list[str],
        tokens: Tokens,
        n_themes: int,
        is_used: np.ndarray,
    ) -> ThemeTuner:
        """The same for some of the texts that `vectorizer` has tokenised, to compare refits."""
        vectorizer = clone(vectorizer).set_params(**self._vocabulary_limits(int(is_used.sum())))
        settings = StartSettings(vectorizer, n_themes, self.seed_words)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", SeedWarning)  # these texts may lack a rare seed
            return ThemeTuner(settings, strings, tokens, is_used)

    def _start_settings(self, vectorizer: ContentVectorizer) -> StartSettings:
        return StartSettings(vectorizer, resolve(self.n_components, None), self.seed_words)

    def _fit_tuned(
        self,
        tuner: ThemeTuner,
        target: Target,
        rows: Rows,
        texts: Any = None,
        y: Any = None,
        checkpoint: StrPath | None = None,
    ) -> ThemeModel:
        """`texts` and `y` only lend the names of their columns."""
        vectorizer = tuner.start.vectorizer
        source = self._vector_source(vectorizer.language)
        vectors = source.learn(tuner.tokens, vectorizer.least_sharing)
        self._train(Counted.in_memory(tuner, target, rows, vectors), checkpoint)
        self._remember(tuner.start.vectorizer, tuner.counts, texts, y)
        self._note_texts(tuner.tokens, rows.labelled & (rows.weights > 0))
        return self

    def _vector_source(self, language: str) -> VectorSource:
        return VectorSource(self.word_vectors, language, self.n_jobs)

    def _fit_parts(self, parts: TextParts, checkpoint: StrPath | None) -> tuple[Vectorizer, int]:
        self._check_parameters()
        target = fit_target(*parts.tally, self.task, self.class_weight)
        settings = self._start_settings(in_language(self, parts.language, parts.n_used))
        counted = count_parts(parts, settings, target, self._vector_source(parts.language))
        self._train(counted, checkpoint)
        return counted.start.vectorizer, count_wordless(counted.of_themes)

    def _train(self, counted: Counted, path: StrPath | None) -> None:
        seed = draw_seed(self.random_state)
        derived = {
            "classes": counted.target.names,
            "order of seed_words": list(self.seed_words or ()),
            "theme words": digest_words(counted.start.vectorizer.get_feature_names_out()),
            "dimensions of word_vectors": counted.features.vectors.shape[1],
        }
        opener = partial(open_checkpoint, path, self, seed, **derived)
        drops_tone = resolve(self.n_components, None) is None
        decision, checkpoint = counted.train(opener, drops_tone, self.n_jobs, self.verbose)
        self._set_decision(decision)
        self._phrases = counted.start.phrases
        checkpoint.remove()

    # What the base classes ask.

    def _fixed_task(self) -> str | None:
        return resolve(self.task, None)

    def _expects_numbers(self) -> bool:
        return self.task == "regress"

    def _n_jobs(self) -> int | None:
        check_parameters({"n_jobs": self.n_jobs}, _RULES)
        self.estimator_.n_jobs = self.estimator_.network_.n_jobs = self.n_jobs
        return self.n_jobs

    def _vocabulary_limits(self, n_texts: int) -> dict[str, Any]:
        automatic = 1 + (n_texts >= TINY_CORPUS) + (n_texts >= _SMALL_CORPUS)
        return {"min_df": resolve(self.min_df, automatic), "max_features": self.max_features}

    def _listed_stop_words(self, language: str) -> Iterable[str]:
        return languages.function_words(language)

    def _counts(self, texts: Any) -> Any:
        tokens = self._tokens(texts)
        return self.vectorizer_.count_tokens(tokens)

    def _topics(self) -> ThemeTopics:
        check_is_fitted(self)
        phrases = {column: (partner, text) for column, partner, text in self._phrases}
        return ThemeTopics(
            self.estimator_, self.vocabulary_, None, phrases, function_words=self._function_words
        )

    def _sample(self, texts: Any) -> ThemeSample:
        topics, strings, vectorizer = self._topics(), self._strings(texts), self.vectorizer_
        tokens = self._tokens(strings)
        counts = vectorizer.count_tokens(tokens)
        return ThemeSample(
            topics,
            self._row_checks(),
            counts,
            strings,
            vectorizer.spans,
            tokens,
            vectorizer,
            self._decision,
        )

    def _fitted_state(self) -> dict[str, Any]:
        forms = self.vectorizer_.forms
        return {
            **self._decision.saved(),
            **self._text_state(),
            "forms": list(forms),
            "form_columns": np.array(list(forms.values())),
            "phrases": [list(phrase) for phrase in self._phrases],
        }

    def _restore(self, state: dict[str, Any]) -> None:
        self._check_parameters()
        self._set_decision(Decision.restored(state, self.n_jobs))
        self._phrases = [(int(own), int(other), str(text)) for own, other, text in state["phrases"]]
        forms = dict(zip(map(str, state["forms"]), map(int, state["form_columns"]), strict=True))
        self._restore_text_state(state, self.estimator_.n_features_in_, forms=forms)

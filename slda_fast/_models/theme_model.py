"""ThemeModel: themes that name the subjects, and wording that takes the rest of the evidence."""

from __future__ import annotations

import copy
import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from slda_fast._estimators.parameters import (
    COMMON_RULES,
    check_parameters,
    draw_seed,
    one_of,
    resolve,
)
from slda_fast._execution import open_corpus
from slda_fast._execution.blockwise import is_dask_frame
from slda_fast._execution.checkpoint import digest_words, open_checkpoint
from slda_fast._execution.pairing import together
from slda_fast._execution.threads import serial_blas
from slda_fast._files import StrPath
from slda_fast._interpret.diagnostics import check_n_seeds, matched_correlations
from slda_fast._interpret.explanation import Explanations
from slda_fast._models.base import BaseTextModel
from slda_fast._models.code_table import code_table, located_codes
from slda_fast._models.explained import explained
from slda_fast._models.labels import batch_target, warn_of_single_rows
from slda_fast._models.later_batches import check_labels, continued, earlier_positions, widened
from slda_fast._models.partitions import by_partition, detached
from slda_fast._models.predictor import ThemeInference, ThemePredictor
from slda_fast._models.prepared import PreparedCorpus
from slda_fast._models.teacher import labelled_by_encoder
from slda_fast._models.texts import TextPart, TextParts, count_wordless
from slda_fast._models.theme_sample import ThemeSample, ThemeTopics
from slda_fast._models.training import train_predictor
from slda_fast._models.vectorizers import function_words_of
from slda_fast._tables.codebook import codebook_table, read_codebook
from slda_fast._tables.coded import Coded
from slda_fast._targets import NoLabel, Target, fit_target, text_labels
from slda_fast._targets.goodness import goodness
from slda_fast._text import languages
from slda_fast._text.inputs import as_strings
from slda_fast._text.learnable import TINY_CORPUS
from slda_fast._text.vectorizer import Vectorizer
from slda_fast._themes.codebook import Codebook
from slda_fast._themes.estimator import ThemesEstimator
from slda_fast._themes.mentions import MENTION
from slda_fast._themes.terms import saved_forms
from slda_fast._themes.theme_start import StartSettings
from slda_fast._themes.themes import Themes
from slda_fast._themes.vocabulary import ContentVectorizer
from slda_fast._themes.written import words_table, written_themes
from slda_fast._wording.word_vectors import SOURCE_RULE, VectorSource

if TYPE_CHECKING:
    import pandas as pd

    from slda_fast._interpret.drivers import Labelled
    from slda_fast._report.result import Report

_RULES = COMMON_RULES | {"task": one_of("auto", "classify", "regress"), "word_vectors": SOURCE_RULE}
_SMALL_CORPUS = 1000  # texts; with fewer, two that share a word are enough


class ThemeModel(BaseTextModel):
    """Finds the themes of raw text, and predicts a label from them and from the wording.

    The themes are subjects, such as lost luggage or a tight fit. They start from how words occur
    together, and the label then shapes them. The wording is a linear term over all words, pairs of
    words and pieces of words. It takes the evidence that is no subject: "not", "worst", an emoji.

    Texts and labels are as for `TextModel`. The vocabulary's parameters govern only the themes.

    Parameters
    ----------
    n_components : int or "auto", default="auto"
        The number of themes. "auto" grows with the corpus, and leaves out themes that are tiny
        or repeat another.
    good : "auto", "high", "low", class or None, default="auto"
        The better end of the label, which tells praise from complaints. "auto" takes a higher
        number as better, and knows plain names such as "positive". Other classes, and None, give
        no stances.
    language : str or list of str, default="auto"
        An ISO 639-1 code or an English name, or several. Each language has its own default stop
        words, forms of a word and themes. "auto" tells them from the texts.
    stop_words : str, list of str or None, default="auto"
        Words and phrases to keep out of the themes. "auto" is the function words of `language`,
        and a name such as "english" is that language's.
    extra_stop_words : list of str, default=None
        Words and phrases to keep out besides, such as your own company's name.
    codebook : DataFrame, str or path, default=None
        Your own themes: a table with `name` and `words`, and perhaps `exclude`, `parent` and
        `kind`. They come first, and count toward `n_components`. One that `to_codebook` wrote is
        complete, so "auto" adds no theme to it.
    seed_words : dict of lists of str, default=None
        The codebook's short form, such as `{"Luggage": ["bag", "lost bag"]}`.
    word_vectors : str, path or object with `encode`, default=None
        Pretrained vectors for the wording, which help most when labels are few: the name or folder
        of a sentence encoder, such as "all-MiniLM-L6-v2", or a word2vec text file. A name is
        downloaded, and needs the `vectors` extra. An encoder also labels the unlabelled texts,
        if it beats the model on held-back classes. Prediction needs none of them.
    ngram_range : (int, int), default=(1, 1)
        The shortest and longest phrases to count. Usual phrases are shown without this.
    max_features : int or None, default=5000
        The most words in the themes, for each language. The most frequent are kept.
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
    classes_, n_components_, topic_shares_, language_, languages_, n_wordless_texts_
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
    _needs_label = False
    _vectorizer_class = ContentVectorizer
    _min_df_rises_at = TINY_CORPUS, _SMALL_CORPUS

    estimator_: ThemesEstimator
    vectorizer_: ContentVectorizer
    _predictor: ThemePredictor  # does the work, and is replaced whole by any change

    def __init__(
        self,
        n_components: int | str | None = "auto",
        *,
        good: Any = "auto",
        language: str | list[str] = "auto",
        stop_words: str | Iterable[str] | None = "auto",
        extra_stop_words: Iterable[str] | None = None,
        codebook: Any = None,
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
        self.good = good
        self.language = language
        self.stop_words = stop_words
        self.extra_stop_words = extra_stop_words
        self.codebook = codebook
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
        return self._predictor.coef

    @property
    def intercept_(self) -> Any:
        """The part of the decision value that every text gets."""
        return self._predictor.intercept

    @property
    def topic_parents_(self) -> np.ndarray:
        """The broad theme that each theme lies within, or -1."""
        return self._predictor.themes.parents

    @property
    def topic_kinds_(self) -> np.ndarray:
        """ "subject" for each theme, or "tone" for general praise or complaint."""
        return self._predictor.themes.kinds

    def fit(
        self,
        texts: Any,
        y: Any = None,
        sample_weight: Any = None,
        *,
        codes: Any = None,
        checkpoint: StrPath | None = None,
    ) -> ThemeModel:
        """Find the themes, and learn to predict the labels from them and the wording.

        Parameters
        ----------
        texts : iterable of str, iterable of list of str, or DataFrame
            A Dask Series or DataFrame is fitted on the active cluster, by all its workers at once.
        y : array-like of shape (n_texts,) or (n_texts, n_labels), default=None
            A class, a number, or a list or set of labels for each text; or a table of numbers or
            of 0 and 1. None, NaN or "" marks a text, or a cell, with no label. Without `y` the
            model finds the same mentions, but has no stances and cannot predict.
        sample_weight : array-like of shape (n_texts,), default=None
            The texts' weights in training. The start counts alike all that have any weight.
        codes : array-like of shape (n_texts,), default=None
            People's codes, which teach the themes that they name: for each text a list of names,
            which is empty if it has none of them, or None if nobody coded it.
        checkpoint : str or path, default=None
            A file in which to save progress. The same call resumes from it.

        Returns
        -------
        self : ThemeModel
        """
        self._check_parameters()
        texts = list(texts) if isinstance(texts, Iterator) else texts  # it is read twice
        book, parts = self._new_codebook(texts, codes), self._read_corpus(texts, y, sample_weight)
        self._fit_corpus(parts, checkpoint, y is not None, book)
        return self._remember_columns(texts, y)

    def partial_fit(
        self, texts: Any, y: Any, classes: Any = None, sample_weight: Any = None
    ) -> ThemeModel:
        """Learn from one more batch. It can follow `fit` or `load`.

        The first batch fixes the language, the themes' vocabulary, their number and what counts as
        a mention, so make it large. The wording takes in the new words that two texts of a batch
        share. The rows may be sorted by label, but for stances they must be shuffled.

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
        self._check_parameters()
        earlier = self.target_ if hasattr(self, "estimator_") else None
        batch = self._read(texts, y, sample_weight, afresh=earlier is None)
        if earlier is not None:
            check_labels(self._predictor, batch, may_be_sorted=True)
        labels = batch.labels, batch.weights
        target = batch_target(earlier, *labels, classes, self.task, self.class_weight)
        if earlier is None:
            corpus = TextParts.in_memory(batch)
            self._remember(corpus, *self._train(self._prepare(corpus, target)))
            return self._remember_columns(texts, y)
        seed = draw_seed(self.random_state)
        self._set_predictor(continued(self._predictor, batch, target, seed))
        self._remember_batch(batch, "`update` takes in new words.")
        return self

    def update(self, texts: Any, y: Any = None, sample_weight: Any = None) -> ThemeModel:
        """Learn from later texts, without the earlier ones, and keep the themes.

        It takes in new words and new classes. Each theme keeps its number, its name and the scale
        of its mentions, and a new subject becomes a theme after the last. The texts count by their
        share of all that the model has seen. Labels in another coding raise ValueError.

        Parameters
        ----------
        texts, y, sample_weight
            As for `fit`.

        Returns
        -------
        self : ThemeModel
            Its `changes_` is a dict: `texts`, their number; `new_words` and `new_classes`, which
            are lists; `new_themes`, from each one's number to its name; and `themes`, a list with
            each theme's `topic`, `name`, `mentions` (the share of these texts), and the `gained`
            and `lost` among its ten top words.
        """
        check_is_fitted(self)
        batch, old = self._read(texts, y, sample_weight, afresh=False), self._predictor
        check_labels(self._predictor, batch, may_be_sorted=False)
        target = old.target.extended(batch.labels)
        target = target.updated(batch.labels, batch.weights, self.class_weight)
        goodness(target, self.good)  # a new class may have no place between "high" and "low"
        n_texts = len(batch) + int(old.themes.network.statistics.documents)
        vectorizer = copy.copy(old.vectorizer).set_params(**self._vocabulary_limits(n_texts))
        new = widened(replace(old, vectorizer=vectorizer), batch)
        new = continued(new, batch, target, draw_seed(self.random_state))

        names, words, n_words = self.topic_names(), self.top_words(), len(self.vocabulary_)
        self._set_predictor(replace(new, themes=new.themes.renamed(dict(enumerate(names)))))
        self.vectorizer_, self.vocabulary_ = new.vectorizer, new.vectorizer.vocabulary
        self._remember_batch(batch)
        new_outcomes = np.flatnonzero(earlier_positions(old.target, target) < 0)
        self.changes_ = {
            "texts": len(batch),
            "new_words": new.vectorizer.shown(self.vocabulary_[n_words:]),
            "new_classes": target.names_at(new_outcomes).tolist(),
            "new_themes": dict(list(enumerate(self.topic_names()))[len(names) :]),
            "themes": self._theme_changes(words, batch),
        }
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
        return self._predictor.infer(tokens)

    @by_partition
    def mentions(self, texts: Any, stance: str | None = None) -> np.ndarray:
        """Measure how strongly each text mentions each theme.

        Unlike the shares of `transform`, strengths do not compete: a text can mention several
        themes, or none. A text's strength is that of its strongest clause.

        Parameters
        ----------
        texts : iterable of str, iterable of list of str, or DataFrame
        stance : {"praise", "complaint"}, default=None
            Count only the mentions with this stance. A text with none has 0.

        Returns
        -------
        ndarray of shape (n_texts, n_components_)
            From 0 to 1. A strength of 0.5 or more counts as a mention.
        """
        tokens = self._tokens(texts)
        return self._current_predictor().mentions(tokens, stance)

    def code(self, texts: Any) -> pd.DataFrame:
        """List every mention: which clause, which theme, and whether it is praise or a complaint.

        Parameters
        ----------
        texts : iterable of str, iterable of list of str, or DataFrame
            A Dask Series or DataFrame gives a Dask DataFrame.

        Returns
        -------
        DataFrame
            A row for each mention: `row`, which is the text's place or its pandas index; `topic`
            and `name`; `stance`, which is "praise", "complaint" or "neither"; `strength`, from 0.5
            to 1; and `start` and `end`, so that `text[start:end]` is the clause.
        """
        self._check_fitted()
        if is_dask_frame(texts):
            model = detached(self)
            return texts.map_partitions(model.code, meta=model.code(texts._meta)).clear_divisions()
        strings = as_strings(texts, getattr(self, "text_columns_", None))
        found = located_codes(self._current_predictor(), strings, self._n_jobs())
        return code_table(*found, self._predictor.shown.names, getattr(texts, "index", None))

    def to_codebook(self) -> pd.DataFrame:
        """Write the themes as a table to edit, and to give back as `codebook`.

        Returns
        -------
        DataFrame
            A row for each theme, in the order of their numbers: `name`; `words` and `exclude`,
            which are parted by commas; `parent`, which is a name or ""; and `kind`. A number in
            brackets is a word's loading, and a word with none always makes a mention.
        """
        names = self.topic_names()
        return codebook_table(written_themes(self._predictor.themes, self.vectorizer_, names))

    def codebook_words(self) -> pd.DataFrame:
        """Show which spellings each of your words took in, and offer more words.

        Returns
        -------
        DataFrame
            A row for each word: `topic` and `name`; `role`, which is "listed", "excluded" or
            "suggested"; the `word`; its `forms` in the training texts; and `n_texts`, the sum of
            the texts that have each of its terms. It has no rows without a codebook or seed words.
        """
        names = self.topic_names()
        return words_table(self._predictor.themes, self.vectorizer_, names)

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

    def merge_topics(self, topics: Iterable[int], name: str | None = None) -> ThemeModel:
        """Make several themes one. Predictions do not change.

        The merged theme takes the lowest of the numbers, and later themes move down. Its share is
        the sum of its parts', and a text mentions it as strongly as its strongest part.

        Parameters
        ----------
        topics : list of int
            Two or more themes' numbers.
        name : str, default=None
            By default it is the first name that you gave to any of the parts, or else its words.

        Returns
        -------
        self : ThemeModel
        """
        check_is_fitted(self)
        return self._regroup(self._predictor.themes.merged(topics, name))

    def drop_topics(self, topics: Iterable[int]) -> ThemeModel:
        """Take some themes out of every table. Predictions do not change.

        Later themes move down, and the other shares are rescaled to sum to 1. What a dropped theme
        said about the label moves to the wording's row of an explanation.

        Parameters
        ----------
        topics : list of int
            The themes' numbers.

        Returns
        -------
        self : ThemeModel
        """
        check_is_fitted(self)
        return self._regroup(self._predictor.themes.without(topics))

    def measure_stability(
        self, texts: Any, y: Any = None, n_seeds: int = 5, **fit_params: Any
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
        check_is_fitted(self)
        check_n_seeds(n_seeds)
        part = self._read(texts, y, fit_params.pop("sample_weight", None), afresh=False)
        if fit_params:
            raise TypeError(f"measure_stability does not take {sorted(fit_params)}.")
        themes, own = self._predictor.themes, self._predictor.strengths(part.tokens)
        rng, used = check_random_state(self.random_state), np.flatnonzero(part.is_used)
        n_topics, correlations = len(themes.network.topics), []
        # The refits get the user's themes as they were learnt, since the coded rows are gone.
        as_fitted = replace(themes, theme_of_topic=np.arange(n_topics), names=None)
        rows = written_themes(as_fitted, self.vectorizer_, [*map(str, range(n_topics))])
        settings = self.target_, self.vectorizer_, n_topics, Codebook(rows[: len(themes.anchors)])
        for _ in range(n_seeds):
            in_half = np.isin(np.arange(len(part)), rng.permutation(used)[: (len(used) + 1) // 2])
            others = self._prepare_trial(part, in_half, *settings).start.strengths(part.tokens)
            correlations.append(matched_correlations(own, others))
        return self._set_themes(replace(themes, stability=np.mean(correlations, axis=0)))

    # Training.

    def _check_parameters(self) -> None:
        check_parameters(self.get_params(deep=False), _RULES)

    def _fit_corpus(
        self,
        texts: TextParts,
        checkpoint: StrPath | None = None,
        has_label: bool = True,
        book: Codebook | None = None,
    ) -> None:
        """Prepare the corpus, let any encoder label more of it, and train on it."""
        with serial_blas():  # once, since only the first use has to start a thread
            corpus = self._prepare(texts, self._new_target(texts) if has_label else NoLabel(), book)
            if taught := labelled_by_encoder(corpus, self.n_jobs):
                labelled = TextParts.in_memory(taught.part)
                others = self._new_target(labelled), corpus.settings, corpus.vectors
                corpus = PreparedCorpus(labelled, *others, warns_of_seeds=False)
            vectorizer, n_wordless = self._train(corpus, checkpoint)
            if taught:
                self._set_predictor(taught.calibrated(self._predictor))
        self._remember(texts, vectorizer, n_wordless)

    def _new_target(self, texts: TextParts) -> Target:
        self._check_parameters()
        target = fit_target(*texts.tally, self.task, self.class_weight)
        goodness(target, self.good)  # refuses a mistake before the training
        warn_of_single_rows(target, sum(part.labelled.n_documents for part in texts.summaries))
        return target

    def _new_codebook(self, texts: Any = (), codes: Any = None) -> Codebook:
        rows = read_codebook(self.codebook, self.seed_words)
        if codes is None:
            return Codebook.of(rows)
        if is_dask_frame(texts) and is_dask_frame(codes):
            texts, codes = texts[codes.notnull()], codes[codes.notnull()]
        texts, codes = together(texts, codes)
        strings = as_strings(texts)
        if not hasattr(codes, "__len__") or isinstance(codes, str) or len(codes) != len(strings):
            raise ValueError(
                f"codes needs an entry for each of the {len(strings):,} texts: a list of themes' "
                "names, or None if nobody coded it."
            )
        return Codebook.of(rows, Coded.of_cells(codes, [row.name for row in rows]), strings)

    def _prepare(
        self, texts: TextParts, target: Target, book: Codebook | None = None
    ) -> PreparedCorpus:
        book = book or self._new_codebook()
        vectorizer = self._new_vectorizer(texts.languages, texts.n_used)
        settings = StartSettings(vectorizer, resolve(self.n_components, None), book)
        vectors = VectorSource(self.word_vectors, texts.language, self.n_jobs)
        return PreparedCorpus(texts, target, settings, vectors, self.n_jobs)

    def _prepare_trial(
        self,
        part: TextPart,
        is_used: np.ndarray,
        target: Target,
        vectorizer: ContentVectorizer,
        n_themes: int,
        book: Codebook | None = None,
    ) -> PreparedCorpus:
        """A corpus whose vocabulary and first themes come from a subset, to compare refits."""
        texts = TextParts.in_memory(replace(part, weights=part.weights * is_used))
        vectorizer = clone(vectorizer).set_params(**self._vocabulary_limits(texts.n_used))
        settings = StartSettings(vectorizer, n_themes, book or self._new_codebook())
        no_vectors = VectorSource(None, texts.language, self.n_jobs)
        return PreparedCorpus(texts, target, settings, no_vectors, warns_of_seeds=False)

    def _train(self, corpus: PreparedCorpus, path: StrPath | None = None) -> tuple[Vectorizer, int]:
        """Set the predictor. Return the vectoriser, and how many texts have none of its words."""
        (columns, counts), vectorizer = corpus.wording, corpus.start.vectorizer
        derived = {
            "classes": corpus.target.names,
            "order of seed_words": list(self.seed_words or ()),
            "themes of the codebook": hashlib.sha256(corpus.start.anchors.tobytes()).hexdigest(),
            "theme words": digest_words(vectorizer.get_feature_names_out()),
            "dimensions of word_vectors": columns.features.vectors.shape[1],
        }
        # The wording's counts have every token. With the themes' words, they stand for both.
        with open_corpus(counts, counts.tally, self.n_jobs) as texts:
            checkpoint = open_checkpoint(path, self, draw_seed(self.random_state), texts, **derived)
            predictor = train_predictor(corpus, checkpoint, self.n_jobs, self.verbose)
        self._set_predictor(replace(predictor, function_words=function_words_of(vectorizer)))
        checkpoint.remove()
        return vectorizer, count_wordless(corpus.theme_counts)

    # Changes to a fitted model. An error in any leaves the model as it was.

    def _theme_changes(self, old_words: list[list[str]], batch: TextPart) -> list[dict[str, Any]]:
        rates = (self._predictor.strengths(batch.tokens) >= MENTION).mean(axis=0).tolist()
        names, both = self.topic_names(), zip_longest(old_words, self.top_words(), fillvalue=())
        return [
            {
                "topic": topic,
                "name": names[topic],
                "mentions": rates[topic],
                "gained": [word for word in after if word not in before],
                "lost": [word for word in before if word not in after],
            }
            for topic, (before, after) in enumerate(both)
        ]

    def _rename(self, names: Mapping[int, str] | Sequence[str]) -> None:
        self._set_themes(self._predictor.themes.renamed(names))

    def _regroup(self, themes: Themes) -> ThemeModel:
        """It leaves every held-out score as it was but that of the themes alone."""
        if "themes_alone" in getattr(self, "holdout_scores_", ()):
            self.holdout_scores_ = self.holdout_scores_ | {"themes_alone": None}
        return self._set_themes(themes)

    def _set_themes(self, themes: Themes) -> ThemeModel:
        self._set_predictor(replace(self._predictor, themes=themes))
        return self

    def _set_predictor(self, predictor: ThemePredictor) -> None:
        self._predictor = replace(predictor, good=self._good)
        self.estimator_ = ThemesEstimator.of(predictor.themes, self.n_jobs)

    def _current_predictor(self) -> ThemePredictor:
        """The predictor with the present `good`, which changes no weight and so may be set late."""
        if self._predictor.good is not self._good:
            self._predictor = replace(self._predictor, good=self._good)
        return self._predictor

    @property
    def _good(self) -> Any:
        """`good` for this fit. The parameter stays as given, since the next fit may differ."""
        return "low" if self._is_scale_reversed and self.good == "auto" else self.good

    # What the base class asks.

    def _fixed_task(self) -> str | None:
        return resolve(self.task, None)

    def _set_to_regress(self) -> None:
        self.task = "regress"

    def _n_jobs(self, afresh: bool = False) -> int | None:
        check_parameters({"n_jobs": self.n_jobs}, _RULES)
        if not afresh:
            self.estimator_.n_jobs = self.n_jobs
        return self.n_jobs

    def _listed_stop_words(self, language: str) -> Iterable[str]:
        return languages.function_words(language) | languages.filler(language)

    def _counts(self, texts: Any) -> Any:
        tokens = self._tokens(texts)
        return self.vectorizer_.count_tokens(tokens)

    def _topics(self) -> ThemeTopics:
        check_is_fitted(self)
        shown = self._predictor.shown
        return ThemeTopics(self.estimator_, shown.words, shown=shown)

    def _explain(self, texts: Any, label: Any) -> Explanations:
        self._check_fitted()
        return explained(self._predictor, self._strings(texts), label)

    def _sample(self, texts: Any) -> ThemeSample:
        topics, strings, vectorizer = self._topics(), self._strings(texts), self.vectorizer_
        tokens = self._tokens(strings)
        counts = vectorizer.count_tokens(tokens)
        checks, spans = self._row_checks(strings, tokens), vectorizer.spans
        return ThemeSample(
            topics, checks, counts, strings, spans, tokens, self._current_predictor()
        )

    def _added_to_report(self, report: Report, sample: Any, labelled: Labelled) -> Report:
        from slda_fast._models.theme_report import with_codes

        return with_codes(report, sample, labelled, self.to_codebook())

    def _settled_parameters(self) -> dict[str, Any]:
        return {"good": self._good}

    def _fitted_state(self) -> dict[str, Any]:
        return self._predictor.saved() | self._text_state()

    def _restore(self, state: dict[str, Any]) -> None:
        self._check_parameters()
        self._restore_text_state(state, forms=saved_forms(state))
        self._set_predictor(ThemePredictor.restored(state, self.vectorizer_, self.good))

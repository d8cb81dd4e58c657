"""scikit-learn's CountVectorizer, set to find our words."""

from numbers import Integral
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.feature_extraction.text import CountVectorizer

from slda_fast._limits import MAX_NGRAM
from slda_fast._text.words import normalize, token_pattern


def make_vectorizer(
    stop_words: list[str] | None, ngram_range: Any, **options: Any
) -> CountVectorizer:
    sizes = tuple(ngram_range) if isinstance(ngram_range, tuple | list) else ()
    are_sizes = len(sizes) == 2 and all(isinstance(size, Integral) for size in sizes)
    if not (are_sizes and 1 <= sizes[0] <= sizes[1] <= MAX_NGRAM):
        raise ValueError(
            f"ngram_range must be (shortest, longest) within 1 and the limit of {MAX_NGRAM}, "
            f"not {ngram_range!r}."
        )
    return CountVectorizer(
        preprocessor=normalize,
        token_pattern=token_pattern(),
        stop_words=stop_words,
        ngram_range=sizes,
        dtype=np.float64,
        **options,
    )


def learn_counts(vectorizer: CountVectorizer, strings: list[str]) -> sp.csr_matrix:
    if not any(map(vectorizer.build_analyzer(), strings)):
        raise ValueError(
            "The texts have no words: each is empty, or only stop words and single letters."
        )
    return vectorizer.fit_transform(strings)

"""The table of `ThemeModel.code`, with a row for each mention."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from slda_fast._kernels.tokenizer import text_lengths
from slda_fast._models.predictor import ThemePredictor
from slda_fast._text.tokens import in_threads, starts_of
from slda_fast._themes.codes import Codes

if TYPE_CHECKING:
    import pandas as pd

_CHARACTERS_AT_ONCE = 4_000_000  # which bounds the memory for the tokens' places
_STANCE_NAMES = np.array(["neither", "praise", "complaint"], object)  # by 0, 1 and -1


def located_codes(
    model: ThemePredictor, texts: Sequence[str], n_jobs: int | None
) -> tuple[Codes, NDArray[np.int64]]:
    """The codes, and the start and the end of each clause, from one reading of the texts."""

    def code(first: int, end: int) -> tuple[Codes, NDArray[np.int64]]:
        tokens, places = model.vectorizer.scanner.locate(texts[first:end])
        clauses, reading = model.read(tokens)
        return model.with_stances(clauses, reading.codes), clauses.spans(places)

    parts = in_threads(code, starts_of(text_lengths(texts)), n_jobs, _CHARACTERS_AT_ONCE)
    codes, spans = zip(*parts, strict=True)
    return parts[0] if len(parts) == 1 else (Codes.joined(codes), np.concatenate(spans))


def code_table(
    codes: Codes, spans: NDArray[np.int64], names: Sequence[str], index: Any = None
) -> pd.DataFrame:
    """`index` is a pandas index that names the texts' rows. By default they count from 0."""
    import pandas as pd

    starts, ends = spans[codes.clauses].T
    return pd.DataFrame(
        {
            "row": index.to_flat_index()[codes.rows] if isinstance(index, pd.Index) else codes.rows,
            "topic": codes.themes.astype(np.int64),
            "name": pd.Index(names, dtype=str).take(codes.themes),
            "stance": pd.Index(_STANCE_NAMES, dtype=str).take(codes.stances),
            "strength": codes.strengths.astype(np.float64),
            "start": starts,
            "end": ends,
        },
        copy=False,
    )

"""class-slda's text files of numbers."""

from pathlib import Path

import numpy as np

from slda_fast._files import replacing


def write_rows(path: Path, values: np.ndarray, layout: str) -> None:
    """A line of text for each row, in a printf layout."""
    with replacing(path) as stream:
        np.savetxt(stream, values, fmt=layout)

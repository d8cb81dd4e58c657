"""What the kinds with several named outcomes share."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from slda_fast._targets.labels import Form


def as_frame(values: NDArray[Any], columns: NDArray[Any], index: Any) -> Any:
    import pandas as pd

    index = index if isinstance(index, pd.Index) else None
    return pd.DataFrame(values, index=index, columns=columns.tolist())


def restored_columns(saved: Mapping[str, Any], forms: Sequence[Form]) -> tuple[NDArray[Any], Form]:
    """The checked names and form of a saved target."""
    names = np.asarray(saved["names"])
    if names.ndim != 1 or not 0 < len(set(names.tolist())) == len(names):
        raise ValueError("The model's labels are not a list of distinct names.")
    if saved["form"] not in forms:
        raise ValueError(f"The model's labels have the unknown form {saved['form']!r}.")
    return names, saved["form"]

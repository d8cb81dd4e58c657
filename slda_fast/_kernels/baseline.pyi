# The signatures of every target. The .pxi files say what each argument holds.

from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

_Floats: TypeAlias = NDArray[np.float32]
_Doubles: TypeAlias = NDArray[np.float64]

class _Shard(Protocol):
    @property
    def starts(self) -> NDArray[np.int64]: ...
    @property
    def words(self) -> NDArray[np.int32]: ...
    @property
    def counts(self) -> _Floats: ...
    @property
    def lengths(self) -> _Doubles: ...
    @property
    def targets(self) -> _Doubles: ...
    @property
    def label_weights(self) -> _Doubles: ...
    @property
    def weights(self) -> _Doubles: ...

lanes: int

def apply_primitive(name: str, values: _Floats) -> None: ...
def run_multiply_adds(rounds: int, factor: float) -> tuple[int, float]: ...
def document_lengths(starts: NDArray[np.int64], counts: _Floats) -> _Doubles: ...
def expect_topics(
    start: int,
    stop: int,
    word_counts: _Doubles,
    word_prior: float,
    digamma_totals: _Floats,
    table: _Floats,
    word_shift: _Floats,
    log_space: bool,
    with_bound: bool,
) -> float: ...
def multiply_by_graph(
    starts: NDArray[np.int64],
    words: NDArray[np.int32],
    weights: _Floats,
    factors: _Floats,
    products: _Floats,
) -> None: ...
def infer_plain(
    shard: _Shard,
    start: int,
    stop: int,
    table: _Floats,
    word_shift: _Floats,
    prior: _Floats,
    topic_counts: _Floats,
    max_sweeps: int,
    tolerance: float,
    relative_tolerance: float,
    allowed: _Floats | None = None,
    groups: NDArray[np.int32] | None = None,
    bounds: _Doubles | None = None,
    factors: _Floats | None = None,
    word_counts: _Doubles | None = None,
    rounder: float = 0,
) -> None: ...
def infer_supervised(
    shard: _Shard,
    start: int,
    stop: int,
    table: _Floats,
    word_shift: _Floats,
    prior: _Floats,
    response_arrays: Any,
    label_weight: float,
    topic_counts: _Floats,
    offsets: _Floats,
    max_sweeps: int,
    tolerance: float,
    resuming_step: float,
    bounds: _Doubles,
    word_counts: _Doubles,
    rounder: float,
    statistics: _Doubles,
    last_log_phi: _Floats | None,
    log_phi: _Floats | None,
) -> int: ...
def softmax_likelihood(
    shard: _Shard,
    start: int,
    stop: int,
    topic_counts: _Floats,
    offsets: _Floats | None,
    coefficients: _Floats,
    intercepts: _Floats,
    n_topics: int,
    n_classes: int,
    gradient: _Doubles,
    intercept_gradient: _Doubles,
) -> float: ...
def infer_unfolded(
    shard: _Shard,
    start: int,
    stop: int,
    layers: Any,
    proportions: _Floats,
    entry_shares: _Floats | None = None,
) -> None: ...
def document_frequencies(shard: _Shard, frequencies: _Doubles) -> float: ...
def count_wording(
    words: NDArray[np.int32], pairs: NDArray[np.int32], starts: NDArray[np.int64], features: Any
) -> tuple[NDArray[np.int64], NDArray[np.int32], _Floats]: ...
def score_wording(
    shard: _Shard, chosen: NDArray[np.int64], features: Any, model: Any, scores: _Floats
) -> None: ...
def train_wording(
    shard: _Shard, plan: Any, features: Any, model: Any, loss: int, n_outputs: int
) -> float: ...

class MiniBatches:
    def __init__(
        self,
        shard: _Shard,
        model: Any,
        settings: dict[str, Any],
        plan: Any,
        generative_weights: _Floats,
        topic_tokens: _Doubles,
        n_threads: int,
    ) -> None: ...
    @property
    def objective(self) -> float: ...
    def run(self, start: int, stop: int, rank: int) -> None: ...

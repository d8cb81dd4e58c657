"""Runs a task over a corpus's shards and adds up the statistics."""

from slda_fast._execution.checkpoint import Checkpoint
from slda_fast._execution.corpus import (
    Corpus,
    MemoryCorpus,
    ShardState,
    Statistics,
    changed,
    gathered,
    open_corpus,
    sampled,
)
from slda_fast._execution.shard import Rows, Shard
from slda_fast._execution.threads import Team, usable_threads

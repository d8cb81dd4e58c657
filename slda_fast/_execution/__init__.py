"""Runs a task over a corpus's shards and adds up the statistics."""

from slda_fast._execution.checkpoint import Checkpoint, checkpoint_version
from slda_fast._execution.corpus import Corpus, ShardState, Statistics, open_corpus
from slda_fast._execution.sample import SampledCorpus
from slda_fast._execution.shard import Rows, Shard
from slda_fast._execution.threads import Team, usable_threads

__all__ = [
    "Checkpoint",
    "Corpus",
    "Rows",
    "SampledCorpus",
    "Shard",
    "ShardState",
    "Statistics",
    "Team",
    "checkpoint_version",
    "open_corpus",
    "usable_threads",
]

import numpy as np
import pytest

from slda_fast._execution.threads import Team
from slda_fast._text import tokenizer, tokens


class ShuffledTeam(Team):
    """Deals the batches out at random. Real threads would leave a small job to the first."""

    def map(self, work, ranges):
        threads = np.random.default_rng(0).integers(self.size, size=len(ranges)).tolist()
        return [work(*span, thread) for span, thread in zip(ranges, threads, strict=True)]


@pytest.fixture(params=[Team, ShuffledTeam])
def small_batches(request, monkeypatch):
    """A call after which even a few texts are split among threads."""

    def start():
        monkeypatch.setattr(tokens, "_LEAST_PER_THREAD", 10)
        monkeypatch.setattr(tokenizer, "_CHARACTERS_AT_ONCE", 300)
        monkeypatch.setattr(tokenizer, "Team", request.param)

    return start

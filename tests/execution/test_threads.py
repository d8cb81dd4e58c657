import pytest

from slda_fast._execution import Team, threads


class Clock:
    """Stands in for `time`. A call of `work` takes a second, and gets a share of a core."""

    def __init__(self, share):
        self.share, self.now, self.used = share, 100.0, 0.0

    def monotonic(self):
        return self.now

    def thread_time(self):
        return self.used

    def work(self, _start, _stop, _rank):
        self.now, self.used = 101.0, self.used + self.share


@pytest.mark.parametrize(("share", "n_free"), [(0.97, 4), (0.75, 3), (0.1, 1)])
def test_threads_in_lockstep_keep_to_the_free_cores_for_a_while(monkeypatch, share, n_free):
    clock = Clock(share)
    monkeypatch.setattr(threads, "time", clock)
    monkeypatch.setattr(Team, "map", lambda _, work, spans: [work(*span, 0) for span in spans])
    with Team(4) as team:
        team.in_lockstep(clock.work, (0, 1), 4)
        assert team.lockstep_size() == n_free
        clock.now += 100
        assert team.lockstep_size() == 4

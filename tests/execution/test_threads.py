import threading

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


@pytest.mark.parametrize(("n_jobs", "shares"), [(1, (1, 1)), (2, (1, 1)), (5, (2, 3))])
def test_calls_side_by_side_share_the_threads(n_jobs, shares):
    def ask():
        return threads.usable_threads(n_jobs)

    assert threads.side_by_side(ask, ask, n_jobs) == shares
    assert ask() == n_jobs


def test_calls_side_by_side_run_at_once():
    meet = threading.Barrier(2, timeout=60).wait
    assert sorted(threads.side_by_side(meet, meet, 2)) == [0, 1]


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_the_error_of_calls_side_by_side_does_not_depend_on_the_threads(n_jobs):
    with pytest.raises(ZeroDivisionError):
        threads.side_by_side(lambda: 1 / 0, lambda: {}["key"], n_jobs)
    assert threads.usable_threads(4) == 4

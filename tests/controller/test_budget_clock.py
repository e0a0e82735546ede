from types import SimpleNamespace

from memcurve.cells import budget
from memcurve.plans.plan import Budget


def test_time_off_the_clock_stays_off_it_after_a_new_start_of_the_system(monkeypatch):
    clock = SimpleNamespace(now=100.0)
    monkeypatch.setattr(budget, "time", SimpleNamespace(monotonic=lambda: clock.now))
    first = budget.Watchdog(Budget(), None, None, print)
    clock.now += 5
    with first.off_the_clock():
        clock.now += 600
    clock.now += 2
    second = budget.Watchdog(Budget(), None, None, print, first.started)
    assert clock.now - second.started == 7

"""How many calls a server gets at once, and the cap under calls in flight."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from benchmarks.slow_model import SlowModel
from memcurve_models.chat.remote.pace import Pace
from tests.models.chat_upstream import completion, error


def limits(pace, seconds_at, rounds):
    """After each of so many waves that fill the limit. `seconds_at` gives the latency for a number of calls."""
    found = []
    for _ in range(rounds):
        with ExitStack() as stack:
            turns = [stack.enter_context(pace.turn()) for _ in range(pace.limit)]
            for turn in turns:
                pace.answered(turn, seconds_at(len(turns)))
        found.append(pace.limit)
    return found


def test_the_limit_rises_while_a_server_keeps_up():
    assert limits(Pace(), lambda _: 2, 4) == [32, 64, 64, 64]


def test_it_falls_when_calls_queue_and_stays_above_what_the_server_works_on():
    later = limits(Pace(), lambda calls: max(1, calls / 16), 60)[10:]
    assert min(later) >= 16 and max(later) < 64


def test_longer_prompts_are_not_taken_for_a_queue():
    pace = Pace()
    limits(pace, lambda _: 1, 4)
    assert limits(pace, lambda _: 5, 4) == [32, 64, 64, 64]


def test_a_server_that_takes_three_calls_at_once_loses_none_of_a_systems(caller):
    with SlowModel(0.03, 3, retry_after_s=0) as model, ThreadPoolExecutor(24) as threads:
        caller.use(f"slow={model.url}")
        assert {reply.status_code for reply in threads.map(caller.post, ["a"] * 60)} == {200}
    account = caller.control.chat.take_account(f"{caller.run}-1")
    assert (account.usage.paid.calls, account.usage.requests) == (60, 60 + model.turned_away)
    assert model.turned_away < 40 and account.concurrency >= model.most > 1


def test_a_server_that_turns_every_call_away_is_given_up(caller, upstream):
    upstream.script = [error(429, "slow down")] * 500
    caller.use_server(upstream)
    with ThreadPoolExecutor(12) as threads:
        assert {reply.status_code for reply in threads.map(caller.post, ["a"] * 12)} == {502}


@pytest.mark.parametrize("cap", [{"tokens": 10_000}, {"usd": 10}])
def test_calls_in_flight_spend_no_more_than_one_at_a_time_would(caller, upstream, cap):
    upstream.script = [completion("a", 1000, 1000)] * 16
    caller.use_server(upstream, cap=cap, price={"input": 1000, "output": 1000})
    with ThreadPoolExecutor(16) as threads:
        statuses = [reply.status_code for reply in threads.map(lambda _: caller.post(max_tokens=1000), range(16))]
    assert statuses.count(200) == upstream.count["requests"] == 5

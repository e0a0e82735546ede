"""The time from a write until a query finds it."""

import time
from collections.abc import Mapping, Sequence
from functools import partial

from memcurve_contract.wire import RetrieveRequest
from memcurve_suites.api import CellFailedError
from memcurve_suites.common.scenarios.judging import judge
from memcurve_suites.common.scenarios.matching import has
from memcurve_suites.common.scenarios.play import Play
from memcurve_suites.common.scenarios.samples import CheckSample
from memcurve_suites.common.writing import consolidate
from memcurve_workloads.scenarios.coding_steps import Findable

_SHORTEST_PAUSE_S = 0.002
_PAUSE_SHARE_OF_WAIT = 0.05


def time_until_findable(play: Play, checks: Sequence[CheckSample], every: Mapping[int, CheckSample]) -> None:
    step = play.cue.step
    assert isinstance(step, Findable)
    # An earlier backlog must not be charged to this write.
    play.settle()
    play.store(play.cue.utterances, until=partial(_wait, play, step))
    # The polls are not recorded, which would be on the clock. This one is the evidence.
    judge(checks, play.retrieve(step.query, wait=False).hits, every)


def _wait(play: Play, step: Findable) -> None:
    """Until it is found, or the system has done all that it can."""
    if not _poll(play, step) and consolidate(play.cell, [play.agents[play.cue.agent]]) is not None:
        _poll(play, step)


def _poll(play: Play, step: Findable) -> bool:
    client, agent, start = play.cell.client, play.agents[play.cue.agent], time.perf_counter()
    request = RetrieveRequest(agent=agent, query=step.query, k=play.k, time=play.cue.time)
    settled, limit_s = "settle" not in play.cell.info.capabilities, play.options.settle_timeout_s
    while not any(has(hit.text, step.value, "words") for hit in client.retrieve(request).reply.hits[: play.k]):
        if settled:
            return False
        if not (settled := client.settle(agent).reply.settled):
            if (waited := time.perf_counter() - start) > limit_s:
                raise CellFailedError(f"it did not settle within {limit_s:g} s (options.settle_timeout_s)", "timeout")
            time.sleep(max(waited * _PAUSE_SHARE_OF_WAIT, _SHORTEST_PAUSE_S))
    return True

"""The load generator against `null`, beside a bare aiohttp loop on the same server."""

import asyncio
import os
import time
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from statistics import median

import aiohttp

from benchmarks.lab import Target, serving
from memcurve.plans.candidates import find_system
from memcurve_contract.wire import RetrieveRequest
from memcurve_suites.load.calls import Calls
from memcurve_suites.load.generator import Call, Schedule, generate
from memcurve_suites.load.transport import Endpoint

_CALLS = 5000
_CONNECTIONS = 32
_ROUNDS = 5
_LEAST_SHARE = 0.8
_BEYOND_REACH = 100_000
"""Calls a second. With every call overdue, the open loop sends as fast as it can."""


def measure(scratch: Path) -> Iterator[Target]:
    asked = datetime(2025, 1, 1, tzinfo=UTC)
    requests = [RetrieveRequest(agent="a", query=f"Which port does {n} use?", k=10, time=asked) for n in range(200)]
    calls = Calls(requests, {}, seed=0, salt="", k=10).mixed(_CALLS, write_share=0)
    bare, closed, opened = [], [], []
    env = {name: value for name, value in os.environ.items() if not name.startswith("MEMCURVE_")}
    null = ["-m", "memcurve_adapters", str(find_system("null").folder)]
    with serving(null, scratch, env | {"MEMCURVE_DATA": str(scratch)}) as (url, _):
        # In turns, so that a drift of the machine falls on all sides.
        for _ in range(_ROUNDS):
            bare.append(asyncio.run(_bare_loop(url, calls)))
            closed.append(_generator(url, calls, None))
            opened.append(_generator(url, calls, _BEYOND_REACH))
    for name, rates in (("closed", closed), ("open", opened)):
        own, floor = median(rates), median(bare)
        detail = f"the generator reaches {own / floor:.0%}: {own:,.0f} calls a second against {floor:,.0f}"
        yield Target(f"a bare aiohttp loop's rate over the {name} loop's", floor / own, 1 / _LEAST_SHARE, detail)


def _generator(url: str, calls: Sequence[Call], rate: int | None) -> float:
    schedule = Schedule(calls=calls, connections=_CONNECTIONS, rate=rate, deadline_s=120, reply_s=10)
    sent = generate(Endpoint(url), schedule, lambda: None)
    if sum(reply is not None and reply.status == 200 for reply in sent.replies) != len(calls):
        raise SystemExit("null did not answer every call of the generator.")
    return len(calls) / sent.seconds


async def _bare_loop(url: str, calls: Sequence[Call]) -> float:
    """It times nothing and keeps nothing. Its connections too are opened off the clock."""
    bodies = iter([call.body for call in calls])
    async with aiohttp.ClientSession(headers={"content-type": "application/json"}, raise_for_status=True) as session:

        async def connect() -> None:
            async with session.get(f"{url}/v1/info") as response:
                await response.read()

        async def send() -> None:
            for body in bodies:
                async with session.post(f"{url}/v1/retrieve", data=body) as response:
                    await response.read()

        await asyncio.gather(*(connect() for _ in range(_CONNECTIONS)))
        start = time.perf_counter()
        await asyncio.gather(*(send() for _ in range(_CONNECTIONS)))
        return len(calls) / (time.perf_counter() - start)

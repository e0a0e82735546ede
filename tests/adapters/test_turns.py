"""Which calls the host lets overlap."""

import asyncio
import threading

import httpx
import pytest

from memcurve_adapters.host import create_app
from memcurve_adapters.memory import Memory
from memcurve_adapters.turns import Turns
from memcurve_contract.wire import Hit
from tests.adapters.serving import TIME, event


class Declaring(Memory):
    def __init__(self, concurrency, max_calls=64):
        self.concurrency, self.max_calls, self.closed = concurrency, max_calls, False

    def store(self, agent, events): ...

    def retrieve(self, agent, query): ...

    def close(self):
        self.closed = True


def overlaps(turns, *calls):
    """Holds the first call, and gives the others that end meanwhile."""
    go, ended = threading.Event(), []

    async def make():
        held = asyncio.create_task(turns.take(*calls[0].split(), go.wait))
        others = [asyncio.create_task(turns.take(*call.split(), lambda c=call: ended.append(c))) for call in calls[1:]]
        await asyncio.wait(others, timeout=0.3)
        meanwhile = set(ended)
        go.set()
        await asyncio.gather(held, *others)
        return meanwhile

    return asyncio.run(make())


@pytest.mark.parametrize(
    ("declared", "held", "beside", "waiting"),
    [
        (None, "retrieve a", [], ["retrieve b"]),
        ("reads", "retrieve a", ["count a", "retrieve b"], ["store b", "retrieve c"]),
        ("agents", "store a", ["store b", "settle c"], ["retrieve a"]),
        ("all", "store a", ["store a", "retrieve a", "clear b"], ["settle a", "list a"]),
        ("all", "clear a", ["store b"], ["retrieve a"]),
        ("all", "retrieve a", [], ["snapshot-size b", "retrieve c"]),
    ],
)
def test_a_call_waits_for_the_earlier_ones_that_it_may_not_overlap(declared, held, beside, waiting):
    assert overlaps(Turns(lambda: Declaring(declared)), held, *beside, *waiting) == set(beside)


def test_no_more_than_max_calls_are_under_way():
    assert not overlaps(Turns(lambda: Declaring("all", max_calls=1)), "retrieve a", "retrieve b")


def test_calls_that_come_one_at_a_time_stay_on_the_thread_that_built_the_memory():
    threads = set()
    turns = Turns(lambda: threads.add(threading.get_ident()) or Declaring("all"))

    async def make():
        return {await turns.take("retrieve", "a", threading.get_ident) for _ in range(200)}

    assert asyncio.run(make()) == threads


def test_closing_waits_for_a_call_on_any_thread():
    turns, go = Turns(lambda: Declaring("all")), threading.Event()

    async def make():
        quick, held = (asyncio.create_task(turns.take("retrieve", "a", call)) for call in (int, go.wait))
        await quick
        closing = asyncio.wrap_future(turns.close())
        await asyncio.wait([closing], timeout=0.1)
        too_soon = turns.memory.closed
        go.set()
        await asyncio.gather(held, closing)
        return too_soon

    assert not asyncio.run(make()) and turns.memory.closed


class Meeting(Memory):
    """A query is answered only while two others are under way."""

    def __init__(self):
        self.texts, self.three = [], asyncio.Barrier(3)

    async def store(self, agent, events):
        self.texts += [event.text for event in events]

    async def retrieve(self, agent, query):
        await asyncio.wait_for(self.three.wait(), 10)
        return [Hit(text=text) for text in self.texts]

    async def count(self, agent, text, limits):
        return len(self.texts)


def test_an_asynchronous_memory_is_served_side_by_side_and_says_so():
    transport = httpx.ASGITransport(create_app("meeting", Turns(Meeting)))
    question = {"agent": "a", "query": "", "k": 1, "time": TIME}

    async def make():
        async with httpx.AsyncClient(transport=transport, base_url="http://host/v1") as http:
            assert (await http.get("info")).json()["concurrency"] == "all"
            await http.post("store", json={"agent": "a", "events": [event("e", "kept")]})
            assert (await http.post("count", json=question)).json() == {"count": 1}
            return await asyncio.gather(*(http.post("retrieve", json=question) for _ in range(3)))

    assert [reply.json()["hits"][0]["text"] for reply in asyncio.run(make())] == ["kept"] * 3

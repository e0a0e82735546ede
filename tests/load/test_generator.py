import asyncio
import time

import numpy as np
import pytest
from aiohttp import web

from memcurve_suites.load.generator import Call, Schedule, generate
from memcurve_suites.load.transport import Endpoint
from tests.load.server import Server

QUERY = Call("retrieve", b'{"agent": "a", "query": "q", "k": 1}', 0)


def send(server, calls, *, check=lambda: None, **schedule):
    usual = {"connections": 1, "rate": 100, "deadline_s": 120, "reply_s": 120}
    with server.serving() as url:
        return generate(Endpoint(url, server.token), Schedule(calls=[QUERY] * calls, **usual | schedule), check)


async def hangs(server):
    await asyncio.Event().wait()


def test_a_stall_delays_the_calls_behind_it_and_is_the_service_time_of_one():
    async def stalls(server):
        await asyncio.sleep(1 if server.queries == 10 else 0)

    sent = send(Server(stalls), 120)
    due = np.arange(120) / 100
    assert (np.array(sent.sent_s) >= due).all()
    assert (np.subtract(sent.ended_s, due) > 0.5).sum() >= 50
    assert np.median(np.subtract(sent.ended_s, sent.sent_s)) < 0.5 < sent.ended_s[9] - sent.sent_s[9]
    assert sent.lag_s < max(np.subtract(sent.sent_s, due))


@pytest.mark.slow
def test_a_pause_of_the_generator_is_its_own_lag_and_busy_time():
    server, pauses = Server(), [1]

    def pause():
        if server.queries and pauses:
            time.sleep(pauses.pop())

    sent = send(server, 60, rate=30, connections=8, check=pause)
    assert sent.lag_s > 0.9 and sent.busy_s >= 1


def test_a_hung_system_gets_one_call_a_connection_and_the_trial_ends():
    sent = send(Server(hangs), 10, connections=3, rate=None, deadline_s=0.5, reply_s=0.5)
    assert sent.replies == [None] * 3 and sent.ended_s == [sent.seconds] * 3


def test_a_stop_interrupts_calls_that_are_under_way():
    server = Server(hangs)

    def stop():
        if server.under_way:
            raise LookupError

    with pytest.raises(LookupError):
        send(server, 10, check=stop, reply_s=10**6)


def test_the_token_is_sent_and_neither_proxy_nor_redirect_is_followed(monkeypatch):
    async def redirects(server):
        return web.Response(status=307, headers={"location": "/elsewhere"})

    server, proxy = Server(redirects, token="secret"), Server()
    with proxy.serving() as proxy_url:
        for name, value in {"http_proxy": proxy_url, "no_proxy": ""}.items():
            monkeypatch.setenv(name, value)
            monkeypatch.setenv(name.upper(), value)
        sent = send(server, 3)
    assert [reply.status for reply in sent.replies] == [307] * 3
    assert set(server.paths) == {"/v1/info", "/v1/retrieve"} and not proxy.paths


def test_it_stops_when_it_can_hold_no_more_replies(monkeypatch):
    async def differs(server):
        return web.Response(text=f"{server.queries:100}")

    monkeypatch.setattr("memcurve_suites.load.generator._MOST_HELD_BYTES", 450)
    sent = send(Server(differs), 50, rate=None)
    assert sent.overflowed and len(sent.replies) == 5

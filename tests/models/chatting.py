"""Fixtures for calling one gateway as a system and as the lab."""

from itertools import count

import httpx
import pytest

from tests.models.chat_upstream import KEY, MODEL, chat_upstream
from tests.models.scripted_gateway import scripted_gateway

WEATHER = {
    "type": "function",
    "function": {
        "name": "weather",
        "parameters": {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]},
    },
}
_RUNS = count()


def said(text):
    return [{"role": "user", "content": text}]


class Caller:
    """Each `use` begins a run of its own."""

    def __init__(self, gateway, http):
        self.gateway, self.control, self._http = gateway, gateway.control, http

    def use(self, settings, *, run=None, **more):
        self.run = run or f"run{next(_RUNS)}"
        self.gateway.select(settings, run=self.run, **more)
        return self

    def use_server(self, upstream, *, key=KEY, cap=None, run=None, **settings):
        return self.use({"name": MODEL, "url": upstream.url, "key_env": "KEY"} | settings, key=key, cap=cap, run=run)

    def post(self, text="Hello there", *, content=None, cell=None, **body):
        url = f"{self.control.cell_url(cell or f'{self.run}-1')}/chat/completions"
        given = {"content": content} if content else {"json": {"model": "any", "messages": said(text)} | body}
        return self._http.post(url, **given)

    def message(self, *text, **body):
        return self.post(*text, **body).raise_for_status().json()["choices"][0]["message"]

    def usage(self):
        return self.control.chat.take_account(f"{self.run}-1").usage

    def reader(self):
        return self.gateway.chat(run=self.run)


@pytest.fixture(scope="module")
def caller():
    with scripted_gateway() as gateway, httpx.Client(timeout=600, trust_env=False) as http:
        yield Caller(gateway, http)


@pytest.fixture
def upstream():
    with chat_upstream() as server:
        yield server

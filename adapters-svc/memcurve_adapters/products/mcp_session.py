"""Sessions with MCP servers, on the official SDK, for callers that are not asynchronous."""

import json
import os
import shutil
import sys
import threading
from collections.abc import AsyncIterator, Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, ExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TextIO

import httpx2
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from memcurve_adapters.storage import agent_path
from memcurve_contract.paging import paged

_LONGEST_CALL_S = 3600
_CONNECT_S = 10
_QUOTED_CHARACTERS = 500


class SessionError(Exception):
    """The server could not be reached, or broke off."""


class ToolError(SessionError):
    """The server answered that a call failed."""


@dataclass(frozen=True)
class ToolResult:
    """What a tool gave."""

    blocks: Sequence[str]
    structured: Any = None

    @property
    def text(self) -> str:
        return "\n".join(self.blocks)

    @property
    def data(self) -> Any:
        """Its structured content, or else its text read as JSON; several blocks make a list. None if it is prose."""
        # The SDK's servers wrap a tool's plain string as {"result": …}.
        if self.structured is not None and self.structured != {"result": self.text}:
            return self.structured
        try:
            values = [json.loads(block) for block in self.blocks]
        except ValueError:
            return None
        return values[0] if len(values) == 1 else values


class McpSession:
    """Calls go one at a time, and none is retried. No error, and no line of the server's log, shows a secret."""

    def __init__(self, transport: AbstractAsyncContextManager[Any], secrets: Collection[str] = ()) -> None:
        self._secrets = secrets
        with self._failures("The MCP server could not be reached or started"), ExitStack() as stack:
            self._portal = stack.enter_context(start_blocking_portal())
            # Checking each reply against its schema would count as the server's time.
            client = Client(transport, read_timeout_seconds=_LONGEST_CALL_S, validate_tool_results=False, cache=None)
            self._client = stack.enter_context(self._portal.wrap_async_context_manager(client))
            self._stack = stack.pop_all()

    @classmethod
    def over_stdio(cls, words: Sequence[str], env: Mapping[str, str], cwd: Path, secrets: Collection[str] = ()) -> Self:
        server = StdioServerParameters(command=words[0], args=list(words[1:]), env=dict(env), cwd=cwd)
        with _log_without(secrets) as log:
            return cls(stdio_client(server, log), secrets)

    @classmethod
    def over_http(cls, url: str, headers: Mapping[str, str]) -> Self:
        return cls(_streamable(url, headers), [value.removeprefix("Bearer ") for value in headers.values()])

    @property
    def version(self) -> str:
        """The server's name and version, by its own account."""
        info = self._client.server_info
        return f"{info.name} {info.version}".strip() if info else "unknown"

    def tools(self) -> dict[str, Any]:
        """The schema of each tool's arguments, by its name."""

        def page(cursor: str | None) -> tuple[list[Any], str | None]:
            found = self._portal.call(lambda at: self._client.list_tools(cursor=at), cursor)
            return found.tools, found.next_cursor or None

        with self._failures("The MCP server did not list its tools"):
            return {tool.name: tool.input_schema for tool in paged(page, lambda: SessionError("its pages do not end"))}

    def call(self, tool: str, arguments: Mapping[str, Any]) -> ToolResult:
        with self._failures(f"The call of {tool} failed"):
            result = self._portal.call(self._client.call_tool, tool, dict(arguments))
        reply = ToolResult([block.text for block in result.content if block.type == "text"], result.structured_content)
        if result.is_error:
            raise ToolError(f"{tool} answered with an error: {self.quote(reply.text)}")
        return reply

    def quote(self, text: str) -> str:
        """Some of the server's words, fit for an error."""
        return _hide(text, self._secrets)[:_QUOTED_CHARACTERS]

    def close(self) -> None:
        self._stack.close()

    @contextmanager
    def _failures(self, what: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            cause: BaseException = error
            while isinstance(cause, BaseExceptionGroup):
                cause = cause.exceptions[0]
            # Not chained: a traceback would print the cause as it is.
            raise SessionError(f"{what}: {self.quote(str(cause) or type(cause).__name__)}") from None


@asynccontextmanager
async def _streamable(url: str, headers: Mapping[str, str]) -> AsyncIterator[Any]:
    timeout = httpx2.Timeout(_LONGEST_CALL_S, connect=_CONNECT_S)
    async with (
        httpx2.AsyncClient(headers=dict(headers), timeout=timeout, trust_env=False) as http,
        streamable_http_client(url, http_client=http, max_sse_event_size=None, keep_open_on_network_error=True) as ends,
    ):
        yield ends


@contextmanager
def _log_without(secrets: Collection[str]) -> Iterator[TextIO]:
    """Where a server writes its log, the end of which a failed cell keeps in its bundle."""
    reading, writing = os.pipe()

    def relay() -> None:
        with os.fdopen(reading, errors="replace") as lines:
            for line in lines:
                sys.stderr.write(_hide(line, secrets))

    relaying = threading.Thread(target=relay, daemon=True)
    relaying.start()
    try:
        with os.fdopen(writing, "w") as log:
            yield log
    except SessionError:
        # The server's last words say why it did not start.
        relaying.join(1)
        raise


def _hide(text: str, secrets: Collection[str]) -> str:
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        text = text.replace(secret, "[hidden]")
    return text


class AgentServers:
    """A server for each agent, with a folder of its own. Beyond `most`, the one used longest ago is stopped."""

    def __init__(self, data: Path, start: Callable[[Path], McpSession], most: int | None = None) -> None:
        self._data, self._start, self._most = data, start, most
        self._running: dict[str, McpSession] = {}

    def knows(self, agent: str) -> bool:
        return agent_path(self._data, agent).exists()

    def of(self, agent: str) -> McpSession:
        if (session := self._running.pop(agent, None)) is None:
            if len(self._running) == self._most:
                self._running.pop(next(iter(self._running))).close()
            folder = agent_path(self._data, agent)
            folder.mkdir(exist_ok=True)
            session = self._start(folder)
        self._running[agent] = session
        return session

    def remove(self, agent: str) -> None:
        if session := self._running.pop(agent, None):
            session.close()
        if self.knows(agent):
            shutil.rmtree(agent_path(self._data, agent))

    def close(self) -> None:
        while self._running:
            self._running.popitem()[1].close()

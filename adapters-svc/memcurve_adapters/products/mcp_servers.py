"""An MCP server for each agent, for servers that know only one user."""

import shutil
from collections.abc import Callable
from pathlib import Path

from memcurve_adapters.products.mcp_session import McpSession
from memcurve_adapters.storage import agent_path


class AgentServers:
    """Each has a folder of its own. Beyond `most` of them, the one that was used longest ago is stopped."""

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

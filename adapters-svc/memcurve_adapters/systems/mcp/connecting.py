"""Starting or reaching the server."""

import os
import time
from pathlib import Path

from memcurve_adapters.memory import Setup
from memcurve_adapters.products.mapped.calls import MappingError, fill
from memcurve_adapters.products.mcp_session import McpSession, SessionError
from memcurve_adapters.products.servers import token_headers
from memcurve_adapters.recipe import listens
from memcurve_adapters.systems.mcp.downloads import Downloads
from memcurve_adapters.systems.mcp.mapping import BridgeSettings, Tool, Tools

_CONTAINER_START_S = 240
_OF_THE_HOST = ("MEMCURVE_", "PYTHONPATH", "PYTHONNOUSERSITE")


def start(bridge: BridgeSettings, setup: Setup, folder: Path) -> McpSession:
    """The folder is also its home, so that a server which keeps its data there is measured, and kept apart."""
    values = {"data": str(folder), "models_url": setup.models_url}
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(_OF_THE_HOST)}
    own = {"HOME": str(folder), "MEMCURVE_DATA": str(folder), "MEMCURVE_MODELS_URL": setup.models_url}
    with downloads_of(setup).starting(folder) as caches:
        env = fill(inherited | own | caches | dict(bridge.env), values)
        return McpSession.over_stdio(fill(list(bridge.words), values), env, folder, bridge.secrets)


def downloads_of(setup: Setup) -> Downloads:
    return Downloads(setup.data, os.environ.get("MEMCURVE_DOWNLOADS"))


def reach(setup: Setup) -> McpSession:
    if not (url := setup.settings["url"]):
        # Nothing is known of the image that a health check could run.
        host, port = setup.backends["mcp"].host, setup.settings["port"]
        deadline = time.monotonic() + _CONTAINER_START_S
        while not listens(host, port):
            if time.monotonic() > deadline:
                raise SessionError(f"Nothing listens on port {port} of the image. Correct port.")
            time.sleep(0.2)
        url = f"http://{host}:{port}/mcp"
    return McpSession.over_http(url, token_headers(setup.settings["token_header"]))


def check_offered(tools: Tools, session: McpSession) -> None:
    """A server ignores an argument that it does not know, so a misspelt one could mix all agents' memories."""
    offered = session.tools()
    for call, tool in tools.mapped.items():
        assert isinstance(tool, Tool)
        if (schema := offered.get(tool.tool)) is None:
            raise MappingError(f"tools.{call}: the server has no tool {tool.tool}. Use one of: {', '.join(offered)}.")
        known = schema.get("properties", {})
        if not schema.get("additionalProperties") and known and (unknown := set(tool.arguments) - set(known)):
            remedy = f"Use: {', '.join(known)}"
            raise MappingError(f"tools.{call}.arguments: {tool.tool} takes no {min(unknown)}. {remedy}.")
        if lacking := set(schema.get("required", ())) - set(tool.arguments):
            raise MappingError(f"tools.{call}.arguments: {tool.tool} needs {min(lacking)}. Add it.")

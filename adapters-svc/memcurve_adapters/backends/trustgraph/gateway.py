"""`gateway.py HOST PORT WORKSPACE FLOW`: TrustGraph's gateway, which listens once it knows that flow.

Its stock launcher binds every interface. TRUSTGRAPH_GATEWAY holds its settings, as JSON.
"""

import asyncio
import json
import logging
import os
import sys

from aiohttp import web
from trustgraph.base.logging import setup_logging
from trustgraph.gateway.service import Api


async def serve(host: str, port: str, workspace: str, flow: str) -> None:
    gateway = Api(**json.loads(os.environ["TRUSTGRAPH_GATEWAY"]))
    runner = web.AppRunner(await gateway.app_factory(), access_log=None)
    await runner.setup()
    while flow not in gateway.config_receiver.flows.get(workspace, {}):
        await asyncio.sleep(0.1)
    await web.TCPSite(runner, host, int(port)).start()
    await asyncio.Event().wait()


if __name__ == "__main__":
    setup_logging({"id": "api-gateway", "log_level": "WARNING", "loki_enabled": False})
    # Some of its loggers set their own level, and would log each request.
    logging.disable(logging.INFO)
    asyncio.run(serve(*sys.argv[1:]))

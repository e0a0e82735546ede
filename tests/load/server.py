"""A small memory that finds by shared words, with faults to plant. It runs in a thread, or as a plan's command."""

import asyncio
import os
import sys
import threading
from collections import defaultdict
from contextlib import contextmanager

from aiohttp import web


class Server:
    """`fault` is awaited with the server before each query. A response that it gives is sent in place of the hits."""

    def __init__(self, fault=None, *, token=None, late_queries=0):
        self.fault, self.token, self.late_queries = fault, token, late_queries
        self.events, self.paths, self.queries, self.under_way = defaultdict(list), [], 0, 0

    async def handle(self, request):
        self.paths.append(request.path)
        if self.token and request.headers.get("authorization") != f"Bearer {self.token}":
            return web.Response(status=401)
        if request.path == "/v1/info":
            return web.json_response({"contract": 1, "name": "words", "version": "1", "capabilities": []})
        body = await request.json()
        if request.path == "/v1/store":
            shown = self.queries + self.late_queries
            self.events[body["agent"]] += [(event, set(event["text"].split()), shown) for event in body["events"]]
            return web.json_response({"stored": len(body["events"])})
        if request.path == "/v1/clear":
            self.events.pop(body["agent"], None)
            return web.json_response({})
        self.queries += 1
        self.under_way += 1
        try:
            instead = await self.fault(self) if self.fault else None
        finally:
            self.under_way -= 1
        return web.json_response({"hits": self.hits(body)}) if instead is None else instead

    def hits(self, body):
        words = set(body["query"].split())
        shared = [(len(words & own), event) for event, own, shown in self.events[body["agent"]] if shown < self.queries]
        best = sorted(shared, key=lambda pair: -pair[0])[: body["k"]]
        return [{"text": event["text"], "event_ids": [event["id"]]} for count, event in best if count]

    def app(self):
        app = web.Application()
        app.router.add_route("*", "/{path:.*}", self.handle)
        return app

    @contextmanager
    def serving(self):
        """Gives its URL."""
        loop = asyncio.new_event_loop()
        runner = web.AppRunner(self.app(), access_log=None, handler_cancellation=True)
        loop.run_until_complete(runner.setup())
        loop.run_until_complete(web.TCPSite(runner, "127.0.0.1", 0).start())
        thread = threading.Thread(target=loop.run_forever)
        thread.start()
        try:
            yield f"http://127.0.0.1:{runner.addresses[0][1]}"
        finally:
            asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            loop.close()


async def dies(server):
    """Once its first trial, of 100 calls, is well over."""
    if server.queries > 180:
        os._exit(3)


if __name__ == "__main__":
    app = Server(globals()[sys.argv[1]]).app()
    web.run_app(app, host="127.0.0.1", port=int(os.environ["MEMCURVE_PORT"]), print=None, access_log=None)

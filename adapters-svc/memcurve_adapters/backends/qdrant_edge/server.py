"""`server.py DATA HOST PORT`: as much of Qdrant's REST API as TrustGraph calls, on one Edge shard a collection."""

import asyncio
import shutil
import sys
from pathlib import Path
from typing import Any

import orjson
import qdrant_edge as edge
from aiohttp import web


class Collection:
    """Edge has no background optimiser, so asking for the status starts what a server would have started itself."""

    def __init__(self, shard: Any) -> None:
        self.shard = shard
        self.changed = True
        self._tidying: asyncio.Task[None] | None = None

    def status(self) -> str:
        if self._tidying and self._tidying.done():
            finished, self._tidying = self._tidying, None
            finished.result()
        if self.changed and not self._tidying:
            self.changed = False
            self._tidying = asyncio.create_task(asyncio.to_thread(self._tidy))
        return "yellow" if self._tidying else "green"

    async def close(self) -> None:
        if self._tidying:
            await self._tidying
        self.shard.close()

    def _tidy(self) -> None:
        self.shard.optimize()
        self.shard.flush()


class Collections:
    def __init__(self, data: Path) -> None:
        self._data = data
        self._open = {folder.name: Collection(edge.EdgeShard.load(str(folder))) for folder in data.iterdir()}

    async def names(self, request: web.Request) -> web.Response:
        return _reply({"collections": [{"name": name} for name in self._open]})

    async def exists(self, request: web.Request) -> web.Response:
        return _reply({"exists": request.match_info["name"] in self._open})

    async def create(self, request: web.Request) -> web.Response:
        name, wanted = request.match_info["name"], (await _body(request, "vectors", ignored=_OF_A_CLUSTER))["vectors"]
        if name in self._open:
            raise web.HTTPConflict(text=f"The collection {name} exists.")
        vectors = edge.EdgeVectorParams(size=wanted["size"], distance=getattr(edge.Distance, wanted["distance"]))
        (self._data / name).mkdir()
        self._open[name] = Collection(edge.EdgeShard.create(str(self._data / name), edge.EdgeConfig(vectors=vectors)))
        return _reply(True)

    async def describe(self, request: web.Request) -> web.Response:
        return _reply({"status": self._named(request).status()})

    async def delete(self, request: web.Request) -> web.Response:
        name = request.match_info["name"]
        if collection := self._open.pop(name, None):
            await collection.close()
            shutil.rmtree(self._data / name)
        return _reply(bool(collection))

    async def upsert(self, request: web.Request) -> web.Response:
        points, collection = (await _body(request, "points"))["points"], self._named(request)
        made = [edge.Point(point["id"], point["vector"], point.get("payload")) for point in points]
        collection.shard.update(edge.UpdateOperation.upsert_points(made))
        collection.changed = True
        return _reply({"status": "completed"})

    async def count(self, request: web.Request) -> web.Response:
        await _body(request, "exact")
        return _reply({"count": self._named(request).shard.count(edge.CountRequest(exact=True))})

    async def query(self, request: web.Request) -> web.Response:
        asked = await _body(request, "query", "limit", "with_payload", ignored=("with_vector",))
        nearest = edge.Query.Nearest(asked["query"]["nearest"])
        shard = self._named(request).shard
        # The engine reserves room for as many hits as are asked for.
        limit = min(asked["limit"], max(shard.info().points_count, 1))
        found = shard.query(edge.QueryRequest(limit, query=nearest, with_payload=asked["with_payload"]))
        points = [{"id": str(p.id), "version": p.version, "score": p.score, "payload": p.payload} for p in found]
        return _reply({"points": points})

    def _named(self, request: web.Request) -> Collection:
        if (name := request.match_info["name"]) not in self._open:
            raise web.HTTPNotFound(text=f"There is no collection {name}.")
        return self._open[name]


_OF_A_CLUSTER = ("shard_number", "replication_factor")


async def _body(request: web.Request, *known: str, ignored: tuple[str, ...] = ()) -> Any:
    body = orjson.loads(await request.read())
    # A filter that was passed over would give wrong hits, and no sign of it.
    if unknown := sorted(key for key in body.keys() - {*known, *ignored} if body[key] is not None):
        raise web.HTTPBadRequest(text=f"The embedded engine is not served with {unknown[0]}. Use a Qdrant server.")
    return body


def _reply(result: object) -> web.Response:
    return web.Response(body=orjson.dumps({"result": result, "status": "ok"}), content_type="application/json")


def main(data: str, host: str, port: str) -> None:
    collections, app, one = Collections(Path(data)), web.Application(), "/collections/{name:[A-Za-z0-9_-]+}"
    app.router.add_get("/collections", collections.names)
    app.router.add_get(one, collections.describe)
    app.router.add_put(one, collections.create)
    app.router.add_delete(one, collections.delete)
    app.router.add_get(f"{one}/exists", collections.exists)
    app.router.add_put(f"{one}/points", collections.upsert)
    app.router.add_post(f"{one}/points/count", collections.count)
    app.router.add_post(f"{one}/points/query", collections.query)
    web.run_app(app, host=host, port=int(port), access_log=None, print=None, shutdown_timeout=0.5)


if __name__ == "__main__":
    main(*sys.argv[1:])

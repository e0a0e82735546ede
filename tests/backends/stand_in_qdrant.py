"""A STAND-IN for the `qdrant` program: Qdrant's own gRPC definitions in front of qdrant-client's local mode.

It builds no index and keeps no data on disk. In its storage folder it logs each request, and tests write the files
`status` (a collection's colour) and `too-old` (no /memory route).
"""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import grpc
from google.protobuf.json_format import MessageToDict
from qdrant_client import QdrantClient
from qdrant_client import grpc as wire
from qdrant_client.conversions.conversion import GrpcToRest, RestToGrpc

VERSION = "1.18.0-stand-in"
BYTES_PER_POINT = 1000
DONE = wire.PointsOperationResponse(result=wire.UpdateResult(status=wire.UpdateStatus.Completed))
local = QdrantClient(":memory:")


def storage():
    return Path(os.environ["QDRANT__STORAGE__STORAGE_PATH"])


def log(request):
    with (storage() / "requests").open("a") as file:
        print(json.dumps({type(request).__name__: MessageToDict(request)}), file=file)


def filter_of(request):
    return GrpcToRest.convert_filter(request.filter) if request.HasField("filter") else None


class Health(wire.QdrantServicer):
    def HealthCheck(self, request, context):
        return wire.HealthCheckReply(title="stand-in", version=VERSION)


class Collections(wire.CollectionsServicer):
    def List(self, request, context):
        return wire.ListCollectionsResponse(collections=[{"name": c.name} for c in local.get_collections().collections])

    def CollectionExists(self, request, context):
        return wire.CollectionExistsResponse(result={"exists": local.collection_exists(request.collection_name)})

    def Create(self, request, context):
        log(request)
        local.create_collection(request.collection_name, GrpcToRest.convert_vectors_config(request.vectors_config))
        return wire.CollectionOperationResponse(result=True)

    def Update(self, request, context):
        (storage() / "status").unlink()
        return wire.CollectionOperationResponse(result=True)

    def Get(self, request, context):
        info = RestToGrpc.convert_collection_info(local.get_collection(request.collection_name))
        if (status := storage() / "status").exists():
            info.status = wire.CollectionStatus.Value(status.read_text())
        return wire.GetCollectionInfoResponse(result=info)


class Points(wire.PointsServicer):
    def CreateFieldIndex(self, request, context):
        log(request)
        return DONE

    def Upsert(self, request, context):
        points = [GrpcToRest.convert_point_struct(point) for point in request.points]
        mode = GrpcToRest.convert_update_mode(request.update_mode)
        local.upsert(request.collection_name, points, update_mode=mode)
        return DONE

    def Delete(self, request, context):
        local.delete(request.collection_name, GrpcToRest.convert_points_selector(request.points))
        return DONE

    def Get(self, request, context):
        found = local.retrieve(request.collection_name, [GrpcToRest.convert_point_id(one) for one in request.ids])
        return wire.GetResponse(result=map(RestToGrpc.convert_record, found))

    def Count(self, request, context):
        return wire.CountResponse(result={"count": local.count(request.collection_name, filter_of(request)).count})

    def Scroll(self, request, context):
        start = GrpcToRest.convert_point_id(request.offset) if request.HasField("offset") else None
        found, following = local.scroll(request.collection_name, filter_of(request), request.limit, offset=start)
        following = following and RestToGrpc.convert_extended_point_id(following)
        return wire.ScrollResponse(result=map(RestToGrpc.convert_record, found), next_page_offset=following)

    def Query(self, request, context):
        vector = list(request.query.nearest.dense.data)
        found = local.query_points(
            request.collection_name, vector, query_filter=filter_of(request), limit=request.limit
        )
        return wire.QueryResponse(result=map(RestToGrpc.convert_scored_point, found.points))


class Http(BaseHTTPRequestHandler):
    def do_GET(self):
        body = b"all shards are ready"
        if self.path != "/readyz":
            _, collections, name, memory = self.path.split("/")
            if (collections, memory) != ("collections", "memory") or (storage() / "too-old").exists():
                self.send_error(404)
                return
            # The fields that Qdrant's page "Monitor Collection Memory Usage" lists.
            part = {"disk_bytes": 1, "ram_bytes": 2, "cached_bytes": 3, "expected_cache_bytes": 4}
            total = part | {"disk_bytes": BYTES_PER_POINT * local.count(name).count}
            lists = {"vectors": [], "sparse_vectors": [], "payload_index": []}
            body = json.dumps({"result": {"total": total, "payload": part, "other": {"id_tracker": part}, **lists}})
            body = body.encode()
        self.send_response(200)
        self.end_headers()
        self.wfile.write(body)


def serve():
    assert os.environ["QDRANT__TELEMETRY_DISABLED"] == "true"
    host, server = os.environ["QDRANT__SERVICE__HOST"], grpc.server(ThreadPoolExecutor(1))
    wire.add_QdrantServicer_to_server(Health(), server)
    wire.add_CollectionsServicer_to_server(Collections(), server)
    wire.add_PointsServicer_to_server(Points(), server)
    server.add_insecure_port(f"{host}:{os.environ['QDRANT__SERVICE__GRPC_PORT']}")
    server.start()
    HTTPServer((host, int(os.environ["QDRANT__SERVICE__HTTP_PORT"])), Http).serve_forever()


if __name__ == "__main__":
    print(f"qdrant {VERSION}") if "--version" in sys.argv else serve()

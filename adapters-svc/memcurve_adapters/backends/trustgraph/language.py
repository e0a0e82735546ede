"""TrustGraph's path from text to answers: its librarian, chunker, extractors and GraphRAG."""

import json
import os
import tempfile
import time
from pathlib import Path
from typing import Any

import httpx
import yaml
from trustgraph.base import RerankerService
from trustgraph.chunking import recursive
from trustgraph.extract.kg import definitions, relationships
from trustgraph.librarian import service as librarian
from trustgraph.model.text_completion import openai
from trustgraph.prompt import template
from trustgraph.retrieval import graph_rag
from trustgraph.schema import RerankerResult

BLUEPRINT = "text-to-answers"
UNUSED = ("doc-embeddings-write", "doc-embeddings-query")

_HERE = Path(__file__).parent
_KEY = "GK" + "0" * 24


class GatewayReranker(RerankerService):  # type: ignore[misc]
    """As in the stock processor, an edge counts its best concept."""

    def __init__(self, **params: Any) -> None:
        super().__init__(**params)
        self._models = httpx.AsyncClient(base_url=os.environ["MEMCURVE_MODELS_URL"], timeout=3600, trust_env=False)

    async def on_rerank(self, queries: list[Any], documents: list[Any], limit: int, model: Any = None) -> list[Any]:
        texts, best = [one.document_text for one in documents], dict[int, tuple[float, str]]()
        for query in queries if documents else ():
            reply = await self._models.post("rerank", json={"query": query.query_text, "documents": texts})
            for one in reply.raise_for_status().json()["results"]:
                if one["index"] not in best or one["relevance_score"] > best[one["index"]][0]:
                    best[one["index"]] = one["relevance_score"], query.query_id
        return [
            RerankerResult(document_id=documents[index].document_id, query_id=query_id, score=score)
            for index, (score, query_id) in sorted(best.items(), key=lambda found: -found[1][0])[:limit]
        ]


def processors(backends: dict[str, Any], settings: dict[str, Any]) -> dict[str, tuple[Any, dict[str, Any]]]:
    """By their ids in the blueprint."""
    library = {"cassandra_host": backends["cassandra"]["host"], **_open_garage(backends["garage"])}
    model = {"url": os.environ["MEMCURVE_MODELS_URL"], "api_key": "none", "model": "default"}
    return {
        "librarian": (librarian.Processor, library),
        "text-completion": (openai.Processor, model),
        "prompt": (template.Processor, {}),
        "chunker": (recursive.Processor, {}),
        "kg-extract-definitions": (definitions.Processor, {}),
        "kg-extract-relationships": (relationships.Processor, {}),
        "reranker": (_flashrank(Path(settings["reranker"])) if settings["reranker"] else GatewayReranker, {}),
        "graph-rag": (graph_rag.Processor, {}),
    }


def seed_file(settings: dict[str, Any]) -> Path:
    """Writes the workspace's first configuration: the blueprint and the prompts."""
    (blueprint,) = json.loads((_HERE / "workspace.json").read_text())["flow-blueprint"].values()
    added = yaml.safe_load((_HERE / "language.yaml").read_text())
    kept = {name: topics for name, topics in blueprint["flow"].items() if not name.startswith(UNUSED)}
    offered = {name: topics for name, topics in blueprint["interfaces"].items() if not name.startswith("document-")}
    blueprint |= {
        "description": "Extracts a graph from text, and answers questions from it.",
        "flow": kept | added["flow"],
        "interfaces": offered | added["interfaces"],
    }
    if settings["prompts"]:
        prompts = json.loads(Path(settings["prompts"]).read_bytes())
    else:
        prompts = yaml.safe_load((_HERE / "prompts.yaml").read_text())
    path = Path(tempfile.gettempdir(), "trustgraph-seed.json")
    path.write_text(json.dumps({"flow-blueprint": {BLUEPRINT: blueprint}, "prompt": prompts["prompt"]}))
    return path


def _flashrank(folder: Path) -> Any:
    from flashrank import Ranker
    from trustgraph.reranker.flashrank import Processor

    class FromFolder(Processor):  # type: ignore[misc]
        """The stock one would download its model into /tmp."""

        def _load_model(self, model_name: str) -> None:
            self.ranker = Ranker(model_name=folder.name, cache_dir=str(folder.parent))
            self.cached_model_name = model_name

    return FromFolder


def _open_garage(garage: dict[str, Any]) -> dict[str, str]:
    """Gives a new Garage its layout and a key, and says how the librarian reaches it."""
    host, ports, secret = garage["host"], garage["ports"], garage["password"] * 2
    token = {"Authorization": f"Bearer {garage['password']}"}
    with httpx.Client(base_url=f"http://{host}:{ports['admin']}", headers=token, timeout=60, trust_env=False) as admin:

        def call(name: str, body: object = None, **query: str) -> Any:
            method = "GET" if body is None else "POST"
            return admin.request(method, f"/v2/{name}", json=body, params=query).raise_for_status().json()

        if not (status := call("GetClusterStatus"))["layoutVersion"]:
            # With one node, the capacity limits nothing.
            role = {"id": status["nodes"][0]["id"], "zone": "cell", "capacity": 10**12, "tags": []}
            call("UpdateClusterLayout", {"roles": [role]})
            call("ApplyClusterLayout", {"version": 1})
        while not admin.get("/health").is_success:
            time.sleep(0.1)
        if not call("ListKeys"):
            call("ImportKey", {"accessKeyId": _KEY, "secretAccessKey": secret})
        call("UpdateKey", {"allow": {"createBucket": True}}, id=_KEY)
    return {
        "object_store_endpoint": f"{host}:{ports['s3']}",
        "object_store_access_key": _KEY,
        "object_store_secret_key": secret,
        "object_store_region": "garage",
    }

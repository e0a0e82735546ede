"""A cross-encoder on this machine. To the cache and the meter, a pair is a text, and its score a short vector."""

import json
import threading
import time
from collections.abc import Sequence
from pathlib import Path

from tokenizers import Tokenizer, Truncation

from memcurve_models.bert_graph import bert_graph, fits
from memcurve_models.control import Description
from memcurve_models.device import brief, open_fp32, with_workers
from memcurve_models.embedder import Embedding, EmbeddingFailed, Vectors, identity_of
from memcurve_models.engine import Tokens, release_freed_ram
from memcurve_models.model_files import (
    CONFIG,
    SAFETENSORS,
    TOKENIZER,
    WEIGHTS,
    ModelFiles,
    fetch_reranker,
    file_sha256,
    onnx_weights,
    read_json,
    stated_token_limit,
)
from memcurve_models.settings import ModelUnavailable, RerankerSettings


class LocalReranker:
    """Always in fp32: a score has no cosine by which half precision could be shown to be harmless."""

    def __init__(self, settings: RerankerSettings) -> None:
        folder = settings.path.expanduser() if settings.path else fetch_reranker(settings.name)
        self._lock = threading.Lock()
        try:
            self._limit = stated_token_limit(folder) or 512
            graph, identity = _graph(folder, self._limit)
            self._tokenizer = Tokenizer.from_file(folder / TOKENIZER).compile()
            self._engine = with_workers(open_fp32(graph), graph)
            self.embed([json.dumps(["a query", "a text"])])
        except ModelUnavailable:
            raise
        except Exception as error:  # onnxruntime's errors share no narrower base.
            raise ModelUnavailable(
                f"The reranker in {folder} does not run ({brief(error)}); get its files again, or pick a cross-encoder."
            ) from error
        del graph
        release_freed_ram()
        self.description = Description(
            name=settings.name,
            identity=identity,
            dimensions=1,
            token_limit=self._limit,
            device=self._engine.device,
            reason=self._engine.reason,
            precision="fp32",
        )

    def embed(self, texts: Sequence[str]) -> list[Embedding]:
        """Each text is a JSON list of a query and a document, and its vector holds their logit."""
        with self._lock:
            started = time.perf_counter()
            encoded = [self._encode(*json.loads(text)) for text in texts]
            return self._engine.embeddings(encoded, self._limit, _logit, started)

    def _encode(self, query: str, document: str) -> tuple[Tokens, bool]:
        """The longer of the two is cut first."""
        encoding = self._tokenizer.encode((query, document), padding=None, truncation=Truncation(self._limit + 1))
        if cut := len(encoding) > self._limit:
            encoding = self._tokenizer.encode((query, document), padding=None, truncation=Truncation(self._limit))
        return Tokens(encoding.ids, encoding.type_ids), cut


def _logit(output: Vectors) -> Vectors:
    if output.shape != (1,):
        raise EmbeddingFailed("its first output is not one score for each pair")
    return output


def _graph(folder: Path, token_limit: int) -> tuple[Path | bytes, str]:
    """With its identity. A BERT's own weights come first, as some mirrors hold no export."""
    config, tokenizer, own = read_json(folder / CONFIG), folder / TOKENIZER, folder / SAFETENSORS
    if fits(config) and own.is_file() and tokenizer.is_file():
        files = (own, tokenizer, folder / CONFIG)
        return bert_graph(own, config), identity_of(*map(file_sha256, files), token_limit)
    if weights := onnx_weights(folder):
        return weights, ModelFiles(weights, tokenizer, token_limit, "cls").identity()
    raise ModelUnavailable(
        f"{folder} holds no reranker; set models.reranker to a cross-encoder with {TOKENIZER} and {WEIGHTS[0]}, "
        f"or to a BERT with one label, {CONFIG} and {SAFETENSORS}."
    )

"""The embedder and the reranker behind a cache and a meter, both switched for each cell by its phase."""

import json
import re
import threading
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from prometheus_client import CollectorRegistry, Counter, Gauge, ProcessCollector, generate_latest

from memcurve_models.cache import forget_run
from memcurve_models.control import Description, Usage
from memcurve_models.embedder import Embedding, EmbeddingFailed
from memcurve_models.selection import Folders, Model, Selection
from memcurve_models.settings import EmbedderSettings, ModelUnavailable, RerankerSettings
from memcurve_models.upstream import UpstreamEmbedder

# JSON can carry half of a surrogate pair, and UTF-8 cannot.
_SURROGATE = re.compile("[\ud800-\udfff]")
_MOST_HELD = 1000


class WrongPhase(Exception):
    """A control call does not fit the cell's current phase."""


class _Phase:
    def __init__(self, run: str, name: str, cached: bool, usage: Usage) -> None:
        self.run = run
        self.name = name
        self.cached = cached
        self.fills_cache = name != "ingest"
        """Ingest is timed, so what it missed must cost every repeat and every system the same."""
        self.usage = usage
        self.held: dict[str, Embedding] = {}
        """A server's vectors that are not yet in the cache."""
        self.doubt = ""
        self._lock = threading.Lock()

    def hold(self, embeddings: Mapping[str, Embedding]) -> int:
        with self._lock:
            self.held |= embeddings
            return len(self.held)

    def release(self) -> dict[str, Embedding]:
        with self._lock:
            held, self.held = self.held, {}
            return held

    def record(self, embeddings: Sequence[Embedding], misses: int) -> None:
        cut = sum(bool(embedding.cut) for embedding in embeddings)
        with self._lock:
            self.usage = Usage(
                calls=self.usage.calls + 1,
                texts=self.usage.texts + len(embeddings),
                cache_misses=self.usage.cache_misses + misses,
                tokens=total([self.usage.tokens, *(embedding.tokens for embedding in embeddings)]),
                cut_texts=(self.usage.cut_texts or 0) + cut if cut else self.usage.cut_texts,
                model_s=self.usage.model_s + sum(embedding.seconds for embedding in embeddings),
                failed=self.usage.failed,
            )

    def record_failure(self) -> None:
        with self._lock:
            self.usage = self.usage.model_copy(update={"failed": self.usage.failed + 1})


class Gateway:
    def __init__(self, folders: Folders) -> None:
        self.folders = folders
        self._selection: Selection | None = None
        self._reranker: Selection | None = None
        self._phases: dict[str, _Phase] = {}
        self._reranking: dict[str, _Phase] = {}
        self._metrics = Metrics()

    def select(self, settings: EmbedderSettings, key: str | None) -> None:
        """Never waits, not even for a load that an earlier selection began."""
        wanted, self._reranker = Selection(settings, key, self.folders), None
        # A server or a folder may hold another model than when it was last selected.
        if self._selection != wanted or self._selected().failure or settings.url or settings.path:
            self._selection = wanted

    def select_reranker(self, settings: RerankerSettings) -> None:
        wanted = Selection(settings, None, self.folders)
        if self._reranker != wanted:
            self._reranker = wanted

    def describe_reranker(self, *, load: bool) -> Description | None:
        model = self._load_reranker() if load else self._reranker and self._reranker.model
        return model.embedder.description if model else None

    def model_name(self) -> str:
        return self._selected().settings.name

    def describe(self) -> Description:
        return self._selected().load().embedder.description

    def metrics(self) -> bytes:
        model = self._selection.model if self._selection else None
        return self._metrics.exposition(model.embedder.description if model else None)

    def begin_phase(self, cell: str, name: str, *, cached: bool) -> None:
        """A cell is named RUN-NUMBER. Replaces any phase that is still open, as one that starts over would leave."""
        settings, run = self._selection and self._selection.settings, cell.rpartition("-")[0] or cell
        nothing = Usage(calls=0, texts=0, cache_misses=0, tokens=0, cut_texts=0, model_s=0)
        self._reranking[cell] = _Phase(run, name, cached, nothing)
        if isinstance(settings, EmbedderSettings) and settings.url:
            nothing = nothing.model_copy(update={"cut_texts": None})
        self._phases[cell] = _Phase(run, name, cached, nothing)

    def end_phase(self, cell: str) -> Usage:
        phase = self._open_phase(cell)
        del self._phases[cell]
        reranking = self._reranking.pop(cell).usage
        if phase.usage.cache_misses:
            _check_and_save(self._selected().load(), phase)
        return phase.usage.model_copy(
            update={"doubt": phase.doubt, "reranking": reranking if reranking.calls or reranking.failed else None}
        )

    def warm(self, cell: str, texts: Sequence[str]) -> None:
        phase = self._open_phase(cell)
        if not phase.cached:
            raise WrongPhase(f"Cell {cell} is in phase {phase.name}, which bypasses the cache. Warm in a cached phase.")
        self._embed(phase, texts)

    def embed(self, cell: str, texts: Sequence[str]) -> list[Embedding]:
        return self._embed(self._phases.get(cell), texts)

    def rerank(self, cell: str, query: str, texts: Sequence[str]) -> list[float]:
        """Each text's logit."""
        pairs = [json.dumps([query, text], ensure_ascii=False) for text in texts]
        phase = self._reranking.get(cell)
        try:
            scored, _ = _metered(self._load_reranker(), phase, pairs)
        except Exception:
            # A system may fall back on its first order, which would then be scored as reranked.
            if phase:
                phase.record_failure()
            raise
        return [float(one.vector[0]) for one in scored]

    def _load_reranker(self) -> Model:
        if self._reranker is None:
            raise ModelUnavailable("The model gateway has no reranker selected; add rerank to `models` in system.yaml.")
        return self._reranker.load()

    def forget(self, run: str) -> int:
        return forget_run(self.folders.cache, run)

    def _selected(self) -> Selection:
        # No default: after a restart, it would answer under the name of the plan's model.
        if self._selection is None:
            raise ModelUnavailable("The model gateway has no model selected, as after a restart; start the run again.")
        return self._selection

    def _open_phase(self, cell: str) -> _Phase:
        if phase := self._phases.get(cell):
            return phase
        raise WrongPhase(f"Cell {cell} is in no phase. Begin one first.")

    def _embed(self, phase: _Phase | None, texts: Sequence[str]) -> list[Embedding]:
        try:
            embeddings, computed = _metered(self._selected().load(), phase, texts)
        except EmbeddingFailed as error:
            if phase and error.status >= 500:
                phase.record_failure()
            raise
        self._metrics.record(len(texts), computed)
        return embeddings


def _metered(model: Model, phase: _Phase | None, texts: Sequence[str]) -> tuple[list[Embedding], list[Embedding]]:
    texts = [_SURROGATE.sub("\ufffd", text) for text in texts]
    if phase and phase.cached:
        embeddings, computed = _through_cache(model, texts, phase)
    else:
        embeddings = computed = model.embedder.embed(texts)
    if phase:
        phase.record(embeddings, len(computed))
    return embeddings, computed


def _through_cache(model: Model, texts: Sequence[str], phase: _Phase) -> tuple[list[Embedding], list[Embedding]]:
    """An embedding for each text, and those that the model had to compute."""
    remote = isinstance(model.embedder, UpstreamEmbedder)
    found = {text: held for text in texts if (held := phase.held.get(text))}
    found |= model.cache.get([text for text in texts if text not in found], phase.run)
    if remote:
        own = {_of_run(text, phase.run): text for text in texts if text not in found}
        found |= {own[key]: embedding for key, embedding in model.cache.get(list(own), phase.run).items()}
    absent = [text for text in dict.fromkeys(texts) if text not in found]
    if absent:
        fresh = dict(zip(absent, model.embedder.embed(absent), strict=True))
        found |= fresh
        if phase.fills_cache and not remote:
            model.cache.put(fresh, phase.run)
        elif phase.fills_cache and phase.hold(fresh) >= _MOST_HELD:
            _check_and_save(model, phase)
    return [found[text] for text in texts], [found[text] for text in absent]


def _check_and_save(model: Model, phase: _Phase) -> None:
    """A server's vectors enter the cache only once it has shown that it still has the same model."""
    if not isinstance(model.embedder, UpstreamEmbedder):
        return
    held = phase.release()
    try:
        if model.embedder.has_changed():
            phase.doubt = (
                f"the server has put another embedding model behind the name {model.embedder.description.name}"
            )
    except EmbeddingFailed as error:
        phase.doubt = f"the embedding model was out when it was to be checked: {error}"
    if not phase.doubt:
        model.cache.put({_of_run(text, phase.run) if one.cut else text: one for text, one in held.items()}, phase.run)


def _of_run(text: str, run: str) -> str:
    """The key of a text that a server made us cut. By the next run, its limit may have been raised."""
    return f"{run}\0{text}"


def total(counts: Iterable[int | None]) -> int | None:
    """The sum, which is unknown if any part of it is."""
    parts = list(counts)
    return None if None in parts else sum(filter(None, parts))


class Metrics:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._info = Gauge(
            "memcurve_embedder_info", "The loaded model.", ["model", "device", "reason"], registry=registry
        )
        self._texts = Counter("memcurve_embedded_texts", "Texts answered, cached or not.", registry=registry)
        self._misses = Counter("memcurve_embedding_cache_misses", "Texts that the model embedded.", registry=registry)
        self._seconds = Counter("memcurve_embedding_seconds", "The model's time on those texts.", registry=registry)

    def record(self, texts: int, computed: Sequence[Embedding]) -> None:
        self._texts.inc(texts)
        self._misses.inc(len(computed))
        self._seconds.inc(sum(embedding.seconds for embedding in computed))

    def exposition(self, model: Description | None) -> bytes:
        self._info.clear()
        if model:
            self._info.labels(model.name, model.device, model.reason).set(1)
        return generate_latest(self._registry)


def own_ram_bytes() -> int | None:
    """Anonymous plus shared memory; None where the kernel does not tell."""
    try:
        lines = Path("/proc/self/status").read_text().splitlines()
    except OSError:
        return None
    kilobytes = [int(line.split()[1]) for line in lines if line.startswith(("RssAnon:", "RssShmem:"))]
    return 1024 * sum(kilobytes) if len(kilobytes) == 2 else None

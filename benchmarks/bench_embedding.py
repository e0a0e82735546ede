"""The gateway's embedder against fastembed on the same ONNX file, in turns, and half precision against fp32.

With MEMCURVE_TEST_DATA, LoCoMo is also run at both precisions.
"""

import json
import os
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks.direct import Direct, direct_calls, question
from benchmarks.lab import Target, lab_batches, run_lab
from memcurve.home import Home
from memcurve_models.embedder import Vectors
from memcurve_models.local import LocalEmbedder
from memcurve_models.model_files import fetch
from memcurve_models.settings import DEFAULT_MODEL, EmbedderSettings

_TURNS = 3
_QUERIES = 200
_BATCH_TOKENS = 1024
"""fastembed gets its texts sorted by length, in batches of about this size. Its own default, 256 texts, is slower."""


def measure(scratch: Path) -> Iterator[Target]:
    folder = fetch(DEFAULT_MODEL)
    default, exact = (LocalEmbedder(folder, EmbedderSettings(precision=one)) for one in (None, "fp32"))
    half = default.description.precision != "fp32"
    models = [default, exact] if half else [exact]
    short = [json.loads(line)["text"] for lines in lab_batches(1000, 1000, scratch / "spool") for line in lines]
    long = [" ".join(short[start : start + 3 + start % 12]) for start in range(0, 1000, 5)]
    variables = {"ORT_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_OFFLINE": "1"}
    requirements = Path(__file__).with_name("fastembed.txt")
    with direct_calls("fastembed", Home.from_environment(), scratch, variables, requirements) as fastembed:
        fastembed("load", str(_for_fastembed(folder, scratch / "model", exact.description.token_limit)))
        for kind, texts in {"short": short, "long": long}.items():
            yield from _in_bulk(kind, texts, models, fastembed, scratch / "vectors.npy")
    if half:
        ours = _in_turns(_QUERIES, *(partial(_seconds, model, [question(0)]) for model in models))
        detail = f"{ours[0] * 1000:.2f} ms against {ours[1] * 1000:.2f} ms"
        yield Target("one query's time, half precision over fp32", ours[0] / ours[1], 1, detail)
        if (data := os.environ.get("MEMCURVE_TEST_DATA")) and (locomo := Path(data, "locomo10.json")).exists():
            yield from _on_locomo(locomo, scratch)


def _in_bulk(
    kind: str, texts: Sequence[str], models: Sequence[LocalEmbedder], fastembed: Direct, file: Path
) -> Iterator[Target]:
    lengths = {text: one.tokens or 0 for text, one in zip(texts, models[0].embed(texts), strict=True)}
    texts, mean = sorted(texts, key=lengths.__getitem__), sum(lengths.values()) // len(lengths)
    *ours, theirs = _in_turns(
        _TURNS,
        *(partial(_seconds, model, texts) for model in models),
        partial(fastembed, "embed", {"texts": texts, "batch": _BATCH_TOKENS // mean}),
    )
    fastembed("save", str(file))
    for model, seconds in zip(models, ours, strict=True):
        precision = model.description.precision
        detail = f"{len(texts) / seconds:.0f} against {len(texts) / theirs:.0f} texts a second, of {mean} tokens"
        limit = 1 if precision == "fp32" else 0.5
        yield Target(f"{kind} texts' time in {precision} over fastembed's", seconds / theirs, limit, detail)
    yield _least_cosine(f"{kind} texts", np.array([one.vector for one in models[0].embed(texts)]), np.load(file))


def _on_locomo(file: Path, scratch: Path) -> Iterator[Target]:
    recalls, caches = [], []
    for name, flags in {"half": [], "fp32": ["--precision", "fp32"]}.items():
        run = run_lab(["--system", "file-vector", "--workload", str(file), *flags], scratch / name)
        recalls.append(run.figures("recall@10")[-1])
        (cache,) = Home(scratch / name / "home").embedding_cache.glob("*.sqlite")
        with closing(sqlite3.connect(cache)) as database:
            rows = database.execute("SELECT vector FROM embeddings ORDER BY key")
            caches.append(np.array([np.frombuffer(vector, np.float32) for (vector,) in rows]))
    yield _least_cosine("LoCoMo's turns", *caches)
    detail = f"{recalls[0]:.4f} against {recalls[1]:.4f}"
    yield Target("LoCoMo's recall@10, half precision against fp32", abs(recalls[0] - recalls[1]), 0.002, detail)


def _least_cosine(what: str, ours: Vectors, exact: Vectors) -> Target:
    least = float((ours * exact).sum(axis=1).min())
    return Target(f"{what}, 1 less the least cosine to fp32", 1 - least, 1e-4, f"{least:.6f} among {len(ours):,}")


def _seconds(model: LocalEmbedder, texts: Sequence[str]) -> float:
    started = time.perf_counter()
    model.embed(texts)
    return time.perf_counter() - started


def _in_turns(turns: int, *sides: Callable[[], float]) -> list[float]:
    """Each side's median."""
    taken = [[side() for side in sides] for _ in range(turns)]
    return [median(own) for own in zip(*taken, strict=True)]


def _for_fastembed(source: Path, folder: Path, token_limit: int | None) -> Path:
    """The same weights, cut at the same length, and without the export's padding of every text to 128 tokens."""
    folder.mkdir()
    for name in ("onnx", "config.json"):
        (folder / name).symlink_to(source / name)
    changes = {"tokenizer.json": {"padding": None}, "tokenizer_config.json": {"model_max_length": token_limit}}
    for name, change in changes.items():
        (folder / name).write_text(json.dumps(json.loads((source / name).read_text()) | change))
    (folder / "special_tokens_map.json").write_text("{}")
    return folder

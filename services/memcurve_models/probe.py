"""Telling a server's models apart by their vectors, since its name for one may come to mean another."""

import hashlib
import math
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from memcurve_models.control import Probe
from memcurve_models.embedder import Embedding, identity_of

# Bundles hold the sketches of these texts, so a change to either makes every server's model a new one.
PROBE_TEXTS = (
    "On 3 May, Ingrid moved the spare key to locker 4172.",
    "why did the deploy fail? see retry_count in config.yaml",
    "A reunião passou para sexta-feira. 会议改到了星期五。",
)
_SKETCH_SIZE = 64
# A share of the vectors' length, equal to a cosine of 0.9975. Rounding and batching on a GPU move them far less.
_TOLERANCE = 0.07


def probe_of(address: str, embeddings: Sequence[Embedding]) -> Probe:
    """Projects the vectors of the probe texts at random, which keeps distances in a few numbers."""
    joined = np.concatenate([embedding.vector for embedding in embeddings]).astype(float)
    # Unlike numpy's generators, a hash is the same in every release.
    bits = np.unpackbits(np.frombuffer(hashlib.shake_256(b"sketch").digest(_SKETCH_SIZE * len(joined) // 8), np.uint8))
    projected = (bits.reshape(_SKETCH_SIZE, -1) * 2.0 - 1) @ joined
    sketch = [float(f"{number:.5g}") for number in projected]
    return Probe(address=address, sketch=sketch, radius=float(f"{_TOLERANCE * math.hypot(*sketch):.5g}"))


def same_model(one: Probe, other: Probe) -> bool:
    return one.address == other.address and math.dist(one.sketch, other.sketch) <= one.radius


def identify(probe: Probe, folder: Path) -> str:
    """The identity under which the folder knows this model, or a new one that it then knows."""
    for file in sorted(folder.glob("*.probe.json")):
        # Another gateway may be writing it. At worst the model then has two caches.
        with suppress(ValidationError):
            if same_model(Probe.model_validate_json(file.read_bytes()), probe):
                return file.name.removesuffix(".probe.json")
    identity = identity_of(probe.model_dump_json())
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{identity}.probe.json").write_text(probe.model_dump_json())
    return identity

"""An ONNX embedding model on this machine, in half precision where that gives the same vectors sooner."""

import threading
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer, Truncation

from memcurve_models.bf16 import open_bf16, why_no_bf16
from memcurve_models.control import Description
from memcurve_models.device import brief, open_fp16, open_fp32, with_workers
from memcurve_models.embedder import Embedding, EmbeddingFailed, Vectors
from memcurve_models.engine import CPU, Engine, Tokens, release_freed_ram
from memcurve_models.model_files import read_model_files
from memcurve_models.settings import EmbedderSettings, ModelUnavailable, Precision

# Other texts may stray twice as far as the trial's, and still stay above 0.9999.
_LEAST_TRIAL_COSINE = 0.99995
_TRIAL = (
    "On 3 May, Ana moved the billing service to Lisbon because the old host failed twice. Who owns it now? "
    "I think that Ben does, but he has been away since his daughter was born, so ask again next week! "
)


class LocalEmbedder:
    def __init__(self, folder: Path, settings: EmbedderSettings) -> None:
        self._lock = threading.Lock()
        try:
            self._files = read_model_files(folder, settings)
            self._tokenizer = Tokenizer.from_file(self._files.tokenizer).compile()
            self._engine, dimensions, why_fp32 = self._open(settings)
        except ModelUnavailable:
            raise
        except Exception as error:  # onnxruntime's errors share no narrower base.
            raise ModelUnavailable(
                f"The model in {folder} does not run ({error}); get its files again, or pick an fp32 ONNX text encoder."
            ) from error
        release_freed_ram()
        self.description = Description(
            name=settings.name,
            identity=self._files.identity(),
            dimensions=dimensions,
            token_limit=self._files.token_limit,
            device=self._engine.device,
            reason=self._engine.reason,
            precision=self._engine.precision,
            why_fp32=why_fp32,
        )

    def embed(self, texts: Sequence[str]) -> list[Embedding]:
        # One caller at a time, or each would be charged for the others' use of the device.
        with self._lock:
            started = time.perf_counter()
            encoded = [self._encode(text) for text in texts]
            return self._engine.embeddings(encoded, self._files.token_limit, self._pool, started)

    def _encode(self, text: str) -> tuple[Tokens, bool]:
        """The tokens that the model reads, and whether any were cut."""
        limit = self._files.token_limit
        encoding = self._tokenizer.encode(text, padding=None, truncation=Truncation(limit + 1))
        if len(encoding) <= limit:
            return Tokens(encoding.ids), False
        return Tokens(self._tokenizer.encode(text, padding=None, truncation=Truncation(limit)).ids), True

    def _vectors(self, engine: Engine, sequences: Sequence[Tokens]) -> list[Vectors]:
        return engine.outputs(sequences, self._files.token_limit, self._pool)

    def _pool(self, hidden: Vectors) -> Vectors:
        if hidden.ndim != 2:
            raise EmbeddingFailed("its first output is not one vector for each token")
        # A sum points the same way as the mean, and only the direction is kept.
        pooled = hidden[0] if self._files.pooling == "cls" else hidden.sum(axis=0)
        return np.asarray(pooled / max(np.sqrt(pooled @ pooled), 1e-12), np.float32)

    def _open(self, settings: EmbedderSettings) -> tuple[Engine, int, str]:
        """The engine, the model's dimensions, and why half precision is not used although it was allowed."""
        exact = open_fp32(self._files.weights)
        together, alone = self._try_out(exact)
        if not (together * alone).sum(axis=1).min() > 0.9999:
            raise ModelUnavailable(
                f"The model {settings.name} gives vectors that depend on their batch, as quantised ones do; "
                "use its fp32 export."
            )
        half = "" if settings.precision == "fp32" else self._open_half(exact, alone, settings.precision)
        if isinstance(half, Engine):
            return half, alone.shape[1], ""
        if settings.precision not in (None, "fp32"):
            raise ModelUnavailable(
                f"The model {settings.name} cannot run in {settings.precision} here: {half}. "
                "Use a machine that can, or start a run with --precision fp32."
            )
        return with_workers(exact, self._files.weights), alone.shape[1], half

    def _open_half(self, exact: Engine, expected: Vectors, wanted: Precision | None) -> Engine | str:
        """An engine that has passed the trial, or why there is none."""
        on_cpu = exact.device == CPU
        if wanted == ("fp16" if on_cpu else "bf16"):
            return "bf16 is for a CPU, and fp16 for a GPU"
        if on_cpu and (lack := why_no_bf16()):
            return lack
        try:
            half = open_bf16(self._files.weights) if on_cpu else open_fp16(self._files.weights)
            together, alone = self._try_out(half)
        except Exception as error:
            return f"half precision does not run ({brief(error)})"
        if not (cosine := (alone * expected).sum(axis=1).min()) > _LEAST_TRIAL_COSINE:
            return f"in {half.precision}, a vector has a cosine of only {cosine:.5f} to that in fp32"
        if not np.array_equal(together, alone):
            return f"in {half.precision}, its vectors depend on their batch"
        half.reason = exact.reason
        return half

    def _try_out(self, engine: Engine) -> tuple[Vectors, Vectors]:
        """Fixed texts' vectors from one call, and from a call each. It also readies the kernels for short queries."""
        spans = [(start, words) for words in (1, 5, 8, 11, 15, 60) for start in (0, 8)]
        sequences = [self._encode(" ".join((_TRIAL.split() * 2)[start : start + words]))[0] for start, words in spans]
        alone = [self._vectors(engine, [one])[0] for one in sequences]
        return np.array(self._vectors(engine, sequences)), np.array(alone)

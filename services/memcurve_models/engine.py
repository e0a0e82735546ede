"""Runs token sequences through an encoder, in batches whose shapes keep each result independent of the others."""

import ctypes
import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np
import psutil
from numpy.typing import NDArray

from memcurve_models.embedder import Embedding, Vectors
from memcurve_models.settings import Precision

CPU = "cpu"

Feed = Mapping[str, NDArray[np.int64]]
Reduce = Callable[[Vectors], Vectors]
Run = Callable[[Feed], Vectors]
"""The model's first output. It takes what it needs of the feed, and may be called from several threads."""


class Tokens(NamedTuple):
    ids: Sequence[int]
    types: Sequence[int] | int = 0


@dataclass(frozen=True)
class Shapes:
    """A sequence is padded by its own length alone: in half precision, a wider row rounds otherwise."""

    step: int = 4
    """Widths are multiples of this, since each new shape costs time and RAM for its kernels."""
    batch_tokens: int = 512
    """Attention's memory grows with a batch's tokens, and a CPU gains nothing from larger batches."""
    full: bool = False
    """Whether a batch is filled up with copies, for a device that picks its kernels by the number of rows."""


@dataclass
class Engine:
    run: Run
    precision: Precision
    device: str = CPU
    """The GPU's name, or `cpu`."""
    reason: str = ""
    """Why it is not on a GPU."""
    shapes: Shapes = Shapes()
    workers: int = 1
    run_alone: Run | None = None
    """For a call of one batch, where `run` keeps to one core."""

    def embeddings(
        self, encoded: Sequence[tuple[Tokens, bool]], token_limit: int, reduce: Reduce, started: float
    ) -> list[Embedding]:
        """Of sequences and whether each was cut. The time since `started` is shared out by their length."""
        vectors = self.outputs([tokens for tokens, _ in encoded], token_limit, reduce)
        token_s = (time.perf_counter() - started) / max(sum(len(tokens.ids) for tokens, _ in encoded), 1)
        return [
            Embedding(vector, len(tokens.ids), cut, token_s * len(tokens.ids))
            for vector, (tokens, cut) in zip(vectors, encoded, strict=True)
        ]

    def outputs(self, sequences: Sequence[Tokens], token_limit: int, reduce: Reduce) -> list[Vectors]:
        """For each sequence, what `reduce` makes of its output. An output for each token comes without padding."""
        batches = list(self._batches([len(one.ids) for one in sequences], token_limit))
        run = self.run_alone if self.run_alone and len(batches) == 1 else self.run

        def compute(batch: tuple[list[int], tuple[int, int]]) -> dict[int, Vectors]:
            members, shape = batch
            rows = zip(members, run(_feed([sequences[i] for i in members], shape)), strict=False)
            return {i: reduce(row[: len(sequences[i].ids) or 1] if row.ndim > 1 else row) for i, row in rows}

        each = self._pool.map(compute, batches) if len(batches) > 1 else map(compute, batches)
        found = {i: output for outputs in each for i, output in outputs.items()}
        return [found[i] for i in range(len(sequences))]

    @cached_property
    def _pool(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(self.workers, "encoder")

    def _batches(self, lengths: Sequence[int], token_limit: int) -> Iterator[tuple[list[int], tuple[int, int]]]:
        """Each one's members and shape. The widest come first, so that the workers end together."""
        step = self.shapes.step
        widths = [min(max(length + -length % step, step), token_limit) for length in lengths]
        for width, alike in groupby(sorted(range(len(widths)), key=lambda i: -widths[i]), widths.__getitem__):
            waiting, most = list(alike), max(self.shapes.batch_tokens // width, 1)
            for start in range(0, len(waiting), most):
                members = waiting[start : start + most]
                yield members, (most if self.shapes.full else len(members), width)


def _feed(sequences: Sequence[Tokens], shape: tuple[int, int]) -> Feed:
    ids, mask, types = np.zeros((3, *shape), np.int64)
    for row in range(shape[0]):
        one = sequences[row % len(sequences)]
        ids[row, : len(one.ids)], mask[row, : len(one.ids)], types[row, : len(one.ids)] = one.ids, 1, one.types
    return {"input_ids": ids, "attention_mask": mask, "token_type_ids": types}


def release_freed_ram() -> None:
    """glibc keeps what loading a model has freed, and it would count as the model's."""
    with suppress(AttributeError):
        ctypes.CDLL(None).malloc_trim(0)


def usable_cores() -> int:
    """Physical ones, since a second thread on a core adds no arithmetic."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(allowed, psutil.cpu_count(logical=False) or allowed)

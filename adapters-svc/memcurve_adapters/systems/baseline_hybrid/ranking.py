"""From what is known of a question's candidates to their scores. benchmarks/tune_baseline.py chose the weights."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memcurve_adapters.embeddings import Vectors


class Candidates(NamedTuple):
    """In the order of storing."""

    positions: NDArray[np.int64]
    sessions: NDArray[np.int64]
    """Numbered from 0."""
    by_assistant: NDArray[np.bool_]
    bm25: Vectors
    cosines: Vectors


def scores_of(found: Candidates, weights: Mapping[str, float]) -> Vectors:
    """A turn is often understood only with those around it, so it gets a share of their scores."""
    own = weights["meaning"] * _of_best(found.cosines) + (1 - weights["meaning"]) * _of_best(found.bm25)
    adjacent = (np.diff(found.positions) == 1) & (np.diff(found.sessions) == 0)
    best_in_session = np.zeros_like(own)
    np.maximum.at(best_in_session, found.sessions, own)
    scores = own + weights["session"] * best_in_session[found.sessions]
    answered = ~found.by_assistant[:-1] & found.by_assistant[1:]
    scores[1:] += weights["around"] * own[:-1] * adjacent
    scores[:-1] += (weights["around"] + weights["reply"] * answered) * own[1:] * adjacent
    return scores.astype(np.float32)


def _of_best(scores: Vectors) -> Vectors:
    return np.asarray(np.maximum(scores, 0) / (scores.max(initial=0) or 1), np.float32)

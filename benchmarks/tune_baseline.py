"""Chooses baseline-hybrid's weights: `python -m benchmarks.tune_baseline LONGMEMEVAL_S BEAM_100K CACHE_FOLDER`.

It never reads LoCoMo, on which the design is scored.
"""

import random
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing
from datetime import datetime
from itertools import product
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import numpy as np

from memcurve_adapters.embeddings import Embedder, Vectors, best_rows
from memcurve_adapters.manifest import packaged_systems
from memcurve_adapters.memory import Query, Setup
from memcurve_adapters.systems.baseline_hybrid.adapter import BaselineHybrid
from memcurve_adapters.systems.baseline_hybrid.ranking import Candidates, scores_of
from memcurve_contract.wire import Event
from memcurve_models.selection import Folders, Selection
from memcurve_models.settings import EmbedderSettings
from memcurve_workloads.model import Question, Workload
from memcurve_workloads.opening import open_workload

GRID = {
    "meaning": (0, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 1),
    "reply": (0, 0.25, 0.5, 0.75, 1),
    "around": (0, 0.1, 0.2, 0.4),
    "session": (0, 0.25, 0.5, 1),
}
_K, _ALL = 10, 10**9
Trial = tuple[Candidates, list[set[int]]]
"""A question's candidates, and the positions that state each of its facts."""


class Cached(Embedder):
    """The default model in this process, so that a second tuning embeds nothing."""

    def __init__(self, folder: Path) -> None:
        super().__init__("")
        self._model, self._cache = Selection(EmbedderSettings(), None, Folders(folder)).load()

    def embed(self, texts: Sequence[str]) -> Vectors:
        held = self._cache.get(texts, "tuning")
        new = [text for text in texts if text not in held]
        self._cache.put(made := dict(zip(new, self._model.embed(new), strict=True)), "tuning")
        return np.stack([(held.get(text) or made[text]).vector for text in texts])


def trials(memory: BaselineHybrid, workload: Workload, questions: Sequence[Question], whole: bool) -> Iterator[Trial]:
    """Of one agent, which holds these questions' histories: whole, or just their sessions with gold."""
    events, stored_at = list[Event](), dict[tuple[int, int], int]()
    for history in dict.fromkeys(question.history for question in questions):
        turns = list(workload.events(history, 0, (workload.lengths or [])[history]))
        gold = (fact for question in questions if question.history == history for fact in question.gold)
        wanted = {turns[at].session for fact in gold for at in fact.positions}
        for at, turn in enumerate(turns):
            if whole or turn.session in wanted:
                names = {"id": f"{history}-{at}", "session": f"{history}-{turn.session}"}
                events.append(Event.model_validate(turn._asdict() | names))
                stored_at[history, at] = len(events)
    memory.store("tuning", events)
    for question in questions:
        query = Query(question.text, _K, datetime.fromisoformat(question.time))
        facts = [{stored_at[question.history, at] for at in fact.positions} for fact in question.gold]
        yield memory.candidates(memory._database(memory._path("tuning")), query), facts
    memory.clear("tuning")


def recall(trial: Trial, weights: dict[str, float]) -> float:
    found, facts = trial
    best = set(found.positions[best_rows(scores_of(found, weights), _K)].tolist())
    return fmean(bool(fact & best) for fact in facts)


def main(longmemeval: Path, beam: Path, cache: Path, scratch: Path) -> None:
    memory = BaselineHybrid(Setup(scratch, packaged_systems()["baseline-hybrid"].settings({})))
    memory.embedder = Cached(cache)
    # A question with a history of its own costs 500 embeddings. The gold sessions of 25 make one of the same size.
    with closing(open_workload(longmemeval, None, scratch)) as workload:
        asked = sorted((one for one in workload.questions(_ALL, None) if one.gold), key=lambda one: one.id)
        random.Random(0).shuffle(asked)
        sets = [[one for at in range(0, 300, 25) for one in trials(memory, workload, asked[at : at + 25], False)]]
    with closing(open_workload(beam, None, scratch)) as workload:
        asked = [one for one in workload.questions(_ALL, None) if one.gold]
        chats = ([one for one in asked if one.history == chat] for chat in range(12))
        sets.append([one for questions in chats for one in trials(memory, workload, questions, True)])
    grid = [dict(zip(GRID, values, strict=True)) for values in product(*GRID.values())]
    rows = [([fmean(recall(trial, weights) for trial in one) for one in sets], weights) for weights in grid]
    print(f"recall@{_K} on {len(sets[0])} questions of LongMemEval and {len(sets[1])} of BEAM, the best mean first")
    for recalls, weights in sorted(rows, key=lambda row: -fmean(row[0])):
        print(*(f"{one:.3f}" for one in (fmean(recalls), *recalls)), weights)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(sys.argv[2]), Path(sys.argv[3]), Path(folder))

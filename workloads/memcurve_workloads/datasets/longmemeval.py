"""LongMemEval: each instance is a history with one question, and each turn or each session an event."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from decimal import Decimal
from functools import partial
from math import log2
from typing import NamedTuple

from pydantic import BaseModel, Field

from memcurve_analysis.authors import AuthorsScoring
from memcurve_analysis.metric import Metric
from memcurve_contract.wire import Source
from memcurve_workloads.datasets import DataSet, HubFolder, PublishedFile
from memcurve_workloads.files.records import RESTORE, InputFile, Record, Text, quoted
from memcurve_workloads.files.store import Store, StoredQuestion
from memcurve_workloads.files.times import rfc3339
from memcurve_workloads.model import Event, Granularity

_EMPTY = "(empty)"
_CUTOFFS = (1, 3, 5, 10, 30, 50)
_OTHER_RECIPE = "the assistant's turns were stored and can be gold, unlike in the authors' runs"
_POOLED = "the histories were pooled, unlike in the authors' runs"

_SPLIT = "long events were split, unlike in the authors' runs"


class Options(BaseModel):
    granularity: Granularity | None = Field(default=None, exclude_if=lambda unit: unit is None)
    """What one event of LongMemEval is. The suite decides, unless it is set."""
    user_turns_only: bool = Field(default=False, exclude_if=lambda only: not only)
    """Leaves the assistant's turns out of LongMemEval, as its authors' retrieval runs do."""


class _Turn(BaseModel):
    role: Source
    content: Text
    has_answer: bool | None = None


class _Instance(BaseModel):
    question_id: str
    question_type: str
    question: Text
    question_date: str
    answer: str | int | Decimal
    haystack_session_ids: list[str]
    haystack_dates: list[str]
    haystack_sessions: list[list[_Turn]]


class _Unit(NamedTuple):
    text: str
    source: Source
    evidence: str | None
    """From its first marked turn to its last."""


def read(file: InputFile, records: Iterable[Record], store: Store, options: Options) -> dict[str, str]:
    repairs, user_turns_only = file.repairs, options.user_turns_only
    question_ids: set[str] = set()
    for record in records:
        instance = record.validate(_Instance)
        if instance.question_id in question_ids:
            raise record.error(f"question_id {quoted(instance.question_id)} is repeated. {RESTORE}")
        question_ids.add(instance.question_id)

        asked = record.time(instance.question_date)
        history = store.add_history()
        marked: dict[int, str] = {}
        for occurrence, (date, session) in enumerate(_sessions_by_date(instance, asked, record)):
            turns, time = [turn for turn in session if turn.role == "user" or not user_turns_only], rfc3339(date)
            by_turn = options.granularity == "turn"
            units = (
                _as_turns(turns, repairs) if by_turn else _as_session(turns, repairs, user_turns_only=user_turns_only)
            )
            for unit in units:
                position = store.add_event(history, Event(unit.text, time, str(occurrence), unit.source))
                if unit.evidence:
                    marked[position] = unit.evidence
        if not store.lengths[history]:
            raise record.error(f"the haystack has no turns. {RESTORE}")

        answerable = not instance.question_id.endswith("_abs")
        if answerable and not marked:
            repairs["questions with no marked turn, left out of ranking"] += 1
        if marked and not answerable:
            repairs["unanswerable questions whose marked turns were ignored"] += 1
        answer = str(instance.answer).strip()
        store.add_question(
            StoredQuestion(
                id=instance.question_id,
                history=history,
                text=instance.question,
                time=rfc3339(asked),
                evidence=list(marked) if answerable else [],
                evidence_texts=list(marked.values()) if answerable else [],
                question_class=instance.question_type,
                answer_parts=[answer] if answerable and answer else [],
                answerable=answerable,
            )
        )
    return {"granularity": f"{options.granularity}{', user turns only' if user_turns_only else ''}"}


def _sessions_by_date(instance: _Instance, asked: datetime, record: Record) -> list[tuple[datetime, list[_Turn]]]:
    ids, sessions = instance.haystack_session_ids, instance.haystack_sessions
    dates = [record.time(date) for date in instance.haystack_dates]
    if not len(ids) == len(dates) == len(sessions):
        raise record.error(
            f"the haystack has {len(sessions)} sessions, {len(ids)} ids and {len(dates)} dates. {RESTORE}"
        )
    repairs = record.file.repairs
    repairs["repeated session ids, kept as separate sessions"] += len(ids) - len(set(ids))
    repairs["histories whose sessions were put in date order"] += dates != sorted(dates)
    repairs["sessions later than their question, kept"] += sum(date > asked for date in dates)
    return sorted(zip(dates, sessions, strict=True), key=lambda session: session[0])


def _as_turns(turns: list[_Turn], repairs: Counter[str]) -> Iterator[_Unit]:
    for turn in turns:
        if turn.content.strip():
            yield _Unit(turn.content, turn.role, turn.content if turn.has_answer else None)
        else:
            repairs["blank turns dropped"] += 1


def _as_session(turns: list[_Turn], repairs: Counter[str], *, user_turns_only: bool) -> Iterator[_Unit]:
    """User turns alone are joined as the authors join them. With both roles, a reader must be told who spoke."""
    if not any(turn.content.strip() for turn in turns):
        if user_turns_only:
            # The authors index it as an empty document, which moves BM25's weights. Many systems refuse a blank event.
            repairs[f"sessions with no user text, stored as {_EMPTY}"] += 1
            yield _Unit(_EMPTY, "user", None)
        else:
            repairs["sessions with no text dropped"] += 1
        return
    joiner = " " if user_turns_only else "\n"
    lines = [turn.content if user_turns_only else f"{turn.role}: {turn.content}" for turn in turns]
    marked = [place for place, turn in enumerate(turns) if turn.has_answer and turn.content.strip()]
    yield _Unit(joiner.join(lines), "user", joiner.join(lines[marked[0] : marked[-1] + 1]) if marked else None)


def rank_scores(ranks: Sequence[int | None], k: int) -> dict[str, float]:
    """Of one question, given its `fact_ranks`, at each of the authors' cut-offs up to k."""
    scores: dict[str, float] = {}
    for cutoff in (cutoff for cutoff in _CUTOFFS if cutoff <= k):
        found = [rank for rank in ranks if rank is not None and rank <= cutoff]
        ideal = sum(map(_weight, range(1, min(len(ranks), cutoff) + 1)))
        scores[f"recall_any@{cutoff}"] = float(bool(found))
        scores[f"recall_all@{cutoff}"] = float(len(found) == len(ranks))
        scores[f"ndcg_any@{cutoff}"] = sum(map(_weight, sorted(set(found)))) / ideal
    return scores


def _weight(rank: int) -> float:
    return 1 / log2(max(rank, 2))


def _departure(options: Mapping[str, object]) -> str:
    if options.get("pool"):
        return _POOLED
    if options.get("split"):
        return _SPLIT
    return "" if options.get("user_turns_only") else _OTHER_RECIPE


_metric = partial(Metric, family="authors", higher_is_better=True)
_file = partial(
    PublishedFile, folder=HubFolder("xiaowu0162/longmemeval-cleaned", "98d7416c24c778c2fee6e6f3006e7a073259d48f")
)
DATA_SET = DataSet(
    credit="LongMemEval, by Wu et al. (ICLR 2025)",
    licence="MIT",
    files=[
        _file(
            name="longmemeval",
            summary="LongMemEval-S: 500 questions, each with a history of about 50 sessions.",
            file="longmemeval_s_cleaned.json",
            size=277_383_467,
            sha256="d6f21ea9d60a0d56f34a05b609c79c88a451d2ae03597821ea3d5a9678c3a442",
        ),
        _file(
            name="longmemeval-m",
            summary="The same questions, with histories ten times as long.",
            file="longmemeval_m_cleaned.json",
            size=2_737_100_077,
            sha256="9d79e5524794a2e6900a3aa9cb7d9152c5a3e8319c9a87c25494ba1eacee495f",
        ),
        _file(
            name="longmemeval-oracle",
            summary="The same questions with their gold sessions alone, so retrieval on it says little.",
            file="longmemeval_oracle.json",
            size=15_388_478,
            sha256="821a2034d219ab45846873dd14c14f12cfe7776e73527a483f9dac095d38620c",
        ),
    ],
    recognises=lambda keys: bool(keys & {"haystack_sessions", "haystack_dates"}),
    options=Options,
    read=read,
    authors=AuthorsScoring(
        title="LongMemEval",
        classes=(
            *("single-session-user", "single-session-assistant", "single-session-preference"),
            *("multi-session", "temporal-reasoning", "knowledge-update"),
        ),
        fixed_words=("granularity",),
        rubric_classes=("single-session-preference",),
        rank_metrics=(
            _metric("recall_any@k", unit="share", meaning="LongMemEval's name for `hit@k`."),
            _metric("recall_all@k", unit="share", meaning="LongMemEval's name for `all@k`."),
            _metric("ndcg_any@k", unit="score", meaning="LongMemEval's nDCG, in which ranks 1 and 2 count alike."),
        ),
        rank_scores=rank_scores,
        about_ranks="recall_any is the lab's hit, and recall_all its all. In their nDCG, ranks 1 and 2 count alike.",
        departure=_departure,
        # As the authors' evaluate_qa.py reads them.
        prediction=lambda question_id, answer: {"question_id": question_id, "hypothesis": answer},
    ),
)

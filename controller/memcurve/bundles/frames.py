"""A run's measurements and questions as pandas DataFrames."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from math import nan
from typing import Any

import pandas as pd

from memcurve_analysis.authors import authors_of
from memcurve_analysis.figures import retrieval
from memcurve_analysis.manifest import CellRecord
from memcurve_analysis.measurements import ALL, BUDGET_PARAM, COLUMNS, join_pairs, split_pairs
from memcurve_analysis.ranking import fact_ranks
from memcurve_analysis.reading import figures as reading
from memcurve_analysis.reading.samples import AnswerSample
from memcurve_analysis.samples import QuerySample
from memcurve_results.record import RunRecord

_TYPES = {
    **dict.fromkeys(("repeat", "stage"), "Int64"),
    **dict.fromkeys(("agents", "events", "n", "missing_repeats"), "int64"),
    **dict.fromkeys(("value", "low", "high"), "float64"),
    **dict.fromkeys(("lower_bound", "noisy", "scripted"), "bool"),
}
_QUESTION_COLUMNS = [
    *("run", "system", "params", "repeat", "stage", "agents", "history", "question_id", "question", "class", "age"),
    *("headline", "answerable", "gold", "gold_ids", "gold_answer", "hits", "hit_ids", "ranks", "outcome", "ms"),
]


def measurements_frame(record: RunRecord) -> pd.DataFrame:
    frame = pd.DataFrame([row.columns() for row in record.measurements()], columns=COLUMNS).astype(_TYPES)
    return _with_pairs(_with_pairs(frame, "slice"), "params")


def questions_frame(record: RunRecord) -> pd.DataFrame:
    rows = list(_question_rows(record))
    columns = dict.fromkeys([*_QUESTION_COLUMNS, *(name for row in rows for name in row)])
    return _with_pairs(pd.DataFrame(rows, columns=list(columns)), "params")


def _with_pairs(frame: pd.DataFrame, column: str) -> pd.DataFrame:
    """Adds a column for each key. One whose name is taken, such as `agents`, becomes `slice_agents`."""
    pairs = [split_pairs(text) for text in frame[column]]
    for key in sorted({key for one in pairs for key in one}):
        frame[f"{column}_{key}" if key in frame else key] = _typed([one.get(key) for one in pairs])
    return frame


def _typed(texts: list[str | None]) -> Any:
    """Numbers only where all read back as they were written, so that a class called 007 or nan stays text."""
    given = set(filter(None, texts))
    if given and given <= {"true", "false"}:
        return pd.array([text == "true" if text else None for text in texts], dtype="boolean")
    if given and all(map(_is_number, given)):
        return pd.to_numeric(pd.Series(texts, dtype="string"), dtype_backend="numpy_nullable")
    return texts


def _is_number(text: str) -> bool:
    try:
        return text in (str(float(text)), str(int(float(text))))
    except (ValueError, OverflowError):
        return False


def _question_rows(record: RunRecord) -> Iterator[dict[str, object]]:
    """A score is left out where the lab gives no figure for it, as for hits without ids or a stage cut short."""
    manifest = record.manifest()
    cells = {cell.number: cell for cell in manifest.cells}
    valued = {
        (row.system, row.params, row.repeat, row.stage, agents, row.slice, row.metric)
        for row in record.measurements()
        if row.value is not None
        for agents in (None, row.agents)
    }
    answers: dict[tuple[object, ...], list[AnswerSample]] = defaultdict(list)
    for number, answer in record.samples("answer"):
        if isinstance(answer, AnswerSample):
            answers[number, answer.stage, answer.place].append(answer)
    # By place, since ids are left out under no_text.
    asked = Counter[tuple[int, int]]()
    for number, query in record.samples("query"):
        if not isinstance(query, QuerySample) or query.purpose != "measured":
            continue
        cell, read = cells[number], answers[number, query.stage, asked[number, query.stage]]
        asked[number, query.stage] += 1
        row = {"run": manifest.run, "agents": query.population or manifest.workload.agents, **_described(cell, query)}
        row |= {_column("answer", answer.group): answer.answer for answer in read}
        for group, scores in _scores(query, read, manifest.workload.kind):
            params = join_pairs({**split_pairs(cell.params), **group})
            place = cell.system, params, cell.repeat, query.stage, query.population
            slice = next(retrieval.slices_of(query), ALL)
            row |= {_column(name, group): float(one) for name, one in scores.items() if (*place, slice, name) in valued}
        yield row


def _described(cell: CellRecord, query: QuerySample) -> dict[str, object]:
    return {
        **cell.model_dump(include={"system", "params", "repeat"}),
        **query.model_dump(include=set(_QUESTION_COLUMNS) - {"gold", "hits"}),
        # Neither a control nor an untimed run has a time.
        "ms": query.ms or nan,
        "class": query.question_class,
        "gold": [fact.text for fact in query.gold],
        "gold_ids": [fact.event_ids for fact in query.gold],
        "gold_answer": query.answer_parts,
        "hits": [hit.text for hit in query.hits],
        "hit_ids": [hit.event_ids for hit in query.hits],
        "ranks": fact_ranks(query.gold, query.hits, query.k),
    }


def _scores(
    query: QuerySample, answers: list[AnswerSample], workload_kind: str
) -> Iterator[tuple[dict[str, int], dict[str, float]]]:
    """Each set of scores, with what its measurements add to the cell's params."""
    yield {}, retrieval.question_scores(query)
    for packed in query.packed:
        if packed.answer_found is not None:
            yield {BUDGET_PARAM: packed.budget}, {"answer_in_context": packed.answer_found}
    for answer in answers:
        yield answer.group, reading.question_scores(answer, authors_of(workload_kind))


def _column(name: str, group: dict[str, int]) -> str:
    return f"{name}[{join_pairs(group)}]" if group else name


def comparison_frame(findings: dict[str, Any], part: str) -> pd.DataFrame:
    """From a comparison's JSON, its `figures` or its `questions`."""
    rows = [
        {f"{key}_{side}": value for side in "ab" for key, value in one[side].items()} | figure
        for one in findings["comparisons"]
        for figure in one[part]
    ]
    return pd.DataFrame(rows)

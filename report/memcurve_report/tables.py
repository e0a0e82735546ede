"""Tables of figures: the summary, recall by kind of question, and what embedding cost."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from memcurve_analysis.measurements import split_pairs
from memcurve_analysis.results import Reading, Results, Series, Stage, natural

BESIDE_RECALL = {"gone_share": "Events gone", "untraced_share": "Hits untraced"}
_AGES = ("oldest", "uniform", "newest")
_BREAKDOWNS = {("class",): "Class", ("age",): "Age of the target", ("class", "age"): "Class and age"}
_EMBEDDING = {
    "embedding_cut_share": "Share of events cut",
    "embedding_s": "Model time for batches",
    "embedding_calls": "Calls",
    "embedding_tokens": "Tokens",
    "embedding_cache_misses": "Cache misses",
    "shared_ram_bytes": "Gateway RAM (shared)",
}


@dataclass(frozen=True)
class Row:
    """A cell holds several readings only where repeats have not been combined."""

    head: Series | str
    cells: list[list[Reading]]
    aside: str = ""
    shaded: bool = False

    @property
    def readings(self) -> list[Reading]:
        return [reading for cell in self.cells for reading in cell]


@dataclass(frozen=True)
class Grid:
    """Readings in a grid, with their remarks as numbered footnotes."""

    corner: str
    columns: list[Series] | list[str]
    rows: list[Row]

    @cached_property
    def footnotes(self) -> dict[str, int]:
        remarks = dict.fromkeys(remark for row in self.rows for reading in row.readings for remark in reading.remarks)
        return {remark: number for number, remark in enumerate(remarks, 1)}

    def column(self, place: int) -> list[Reading]:
        return [reading for row in self.rows for reading in row.cells[place]]


def sample_size(readings: Iterable[Reading]) -> str:
    """The n of some figures, or its range where they differ. Empty where all are gaps."""
    sizes = sorted({reading.n for reading in readings if reading.value is not None})
    return " to ".join(f"{size:,}" for size in dict.fromkeys(sizes[:1] + sizes[-1:]))


def summary_table(results: Results, stage: Stage) -> Grid:
    columns = {
        results.recall: f"Recall@{results.k}",
        **{metric: title for metric, title in BESIDE_RECALL.items() if results.has_rows(metric, stage)},
        **({"answer_accuracy": "Answer accuracy"} if results.has_rows("answer_accuracy", stage) else {}),
        "context_tokens_p50": "Context tokens, p50",
        "disk_bytes": "Disk",
        "retained_bytes_per_agent": "Retained per agent",
        "ram_idle_bytes": "RAM when idle",
        "ram_after_query_bytes": "RAM after queries",
        "mapped_file_bytes": "Mapped files",
        "ingest_events_per_s": "Ingest, events/s",
        "write_ms_p50": "Write, p50",
        "retrieve_ms_p50": "Query, p50",
    }
    rows = [Row(series, [results.readings(metric, series, stage) for metric in columns]) for series in results.series]
    return Grid("System", list(columns.values()), rows)


def embedding_table(results: Results) -> Grid:
    """Only the systems that called the gateway have rows."""
    rows = [
        Row(series, [results.readings(metric, series, stage) for metric in _EMBEDDING], stage.label)
        for series in results.series
        for stage in results.stages
        if any(results.rows(metric, series, stage) for metric in _EMBEDDING)
    ]
    return Grid("System", list(_EMBEDDING.values()), rows)


def breakdown_tables(results: Results, stage: Stage) -> list[Grid]:
    """Recall by class, by age, and by both, as far as the questions have them."""
    tables = [
        Grid(title, results.series, list(_slice_rows(results, stage, keys))) for keys, title in _BREAKDOWNS.items()
    ]
    tables = [table for table in tables if table.rows]
    if tables:
        overall = [results.readings(results.recall, series, stage) for series in results.series]
        tables[0].rows.insert(0, Row("Overall", overall, shaded=True))
    return tables


def _slice_rows(results: Results, stage: Stage, keys: tuple[str, ...]) -> Iterator[Row]:
    # Unanswerable questions have no recall, and would otherwise vanish from the table.
    for metric, aside in ((results.recall, ""), ("false_retrieval_rate", "false retrieval rate: lower is better")):
        slices = {name: pairs for name in results.slices(metric, stage) if set(pairs := split_pairs(name)) == set(keys)}
        for name, pairs in sorted(slices.items(), key=lambda item: _slice_order(item[1])):
            cells = [results.readings(metric, series, stage, name) for series in results.series]
            yield Row(", ".join(pairs[key] for key in keys), cells, aside, shaded=not aside)


def _slice_order(pairs: dict[str, str]) -> tuple[list[tuple[str, float]], int]:
    age = pairs.get("age")
    return natural(pairs.get("class", "")), _AGES.index(age) if age in _AGES else len(_AGES)

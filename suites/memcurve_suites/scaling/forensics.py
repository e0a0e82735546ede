"""Why questions were missed, and what an approximate index gives up."""

from collections.abc import Iterator

from memcurve_analysis.grids import columns_of, fill
from memcurve_analysis.measurements import join_pairs, split_pairs
from memcurve_analysis.results import Results, Series, Stage, natural
from memcurve_analysis.samples import FIRST_KINDS
from memcurve_analysis.tables import NOTHING, Table, TableCell
from memcurve_report.tables import BESIDE_RECALL, sample_size

_FIRST, _RANK, _OVERLAP = "miss_first_share", "miss_rank_share", "exact_overlap"


def miss_tables(results: Results) -> Iterator[Table]:
    yield _ranks(results)
    yield _firsts(results)


def losses_table(results: Results) -> Table:
    """Empty for a run from before this was checked."""
    lead = "Recall may be low because events are no longer held. A sample of them is looked for after each stage."
    stages = [stage for stage in results.stages if any(results.has_rows(metric, stage) for metric in BESIDE_RECALL)]
    columns = columns_of({results.recall: f"Recall@{results.k}", **BESIDE_RECALL})
    return fill(results, Table("losses", "Recall, and what is gone", lead, []), columns, stages)


def index_tables(results: Results) -> Iterator[Table]:
    exact = results.manifest.plan.get("options", {}).get("exact_system")
    lead = (
        f"The share of the first {results.k} hits of {exact} that a system returned too, on questions without a filter. "  # noqa: E501
        "For an approximate index such as HNSW over the same embeddings, this is its recall against exact search. "
        "For any other design it is only agreement."
    )
    overlap = Table("exact_overlap", "Recall against exact search", lead, [stage.label for stage in results.stages])
    for series in results.series:
        if any(results.rows(_OVERLAP, series, stage) for stage in results.stages):
            overlap.add(
                series, *(overlap.figure(results.readings(_OVERLAP, series, at), n=True) for at in results.stages)
            )
    yield overlap
    lead = (
        "For systems that take a filter: queries under a time window that admits 1% of the history and at least "
        f"{results.k} matching events. An index that searches first and filters afterwards comes back short. Lower is "
        "better."
    )
    narrow = Table(
        "narrow_filter", "Under a narrow filter", lead, ["At", f"Fewer than {results.k} hits", "A hit outside it"]
    )
    for series in results.series:
        for stage in results.stages:
            if any(row.outcome != "unsupported" for row in results.rows("filter_short_share", series, stage)):
                shares = (
                    results.readings(metric, series, stage) for metric in ("filter_short_share", "filter_leak_share")
                )
                narrow.add(series, TableCell(stage.label), *(narrow.figure(readings, n=True) for readings in shares))
    yield narrow


def _ranks(results: Results) -> Table:
    lead = (
        "Missed questions were asked again for more hits. These are the shares of them by the best rank of a missed "
        f"fact. A rank within the first {results.k} means that the system ranks otherwise when it is asked for more."
    )
    places = _last_with(results, _RANK)
    bands = {name for _, stage in places for name in results.slices(_RANK, stage) if "rank" in split_pairs(name)}
    # "beyond" has no number, and so sorts last.
    ordered = sorted(bands, key=natural)
    columns = ["At", "Misses asked again", *(split_pairs(name)["rank"] for name in ordered), "Median rank"]
    table = Table("miss_ranks", "Where the gold sat", lead, columns)
    for series, stage in places:
        median = table.figure(results.readings("miss_rank_p50", series, stage))
        table.add(series, *_shares(results, table, _RANK, series, stage, ordered), median)
    return table


def _firsts(results: Results) -> Table:
    places = _last_with(results, _FIRST)
    kinds = {
        kind: meaning
        for kind, meaning in FIRST_KINDS.items()
        if any(row.value for place in places for row in results.rows(_FIRST, *place, join_pairs({"first": kind})))
    }
    meanings = " ".join(f"{kind.capitalize()}: {meaning}." for kind, meaning in kinds.items())
    lead = f"The shares of a system's misses by the first hit that was not gold. {meanings}"
    table = Table("miss_firsts", "What came first", lead, ["At", "Misses", *kinds])
    for series, stage in places:
        table.add(
            series, *_shares(results, table, _FIRST, series, stage, [join_pairs({"first": kind}) for kind in kinds])
        )
    return table


def _last_with(results: Results, metric: str) -> list[tuple[Series, Stage]]:
    """Each series that has a metric in any slice, and the last stage at which it does."""
    last = {
        series: stage
        for series in results.series
        for stage in results.stages
        for name in results.slices(metric, stage)
        if any(row.value is not None for row in results.rows(metric, series, stage, name))
    }
    return list(last.items())


def _shares(
    results: Results, table: Table, metric: str, series: Series, stage: Stage, names: list[str]
) -> list[TableCell]:
    """The stage, the n and the shares. A remark that all of them carry is marked once, on the n."""
    cells = {
        name: results.readings(metric, series, stage, name)
        for name in names
        if results.rows(metric, series, stage, name)
    }
    readings = [reading for cell in cells.values() for reading in cell]
    marks = table.mark(*(remark for reading in readings for remark in reading.remarks))
    shares = (table.figure(cells[name], heat=True, remarks=False) if name in cells else NOTHING for name in names)
    return [TableCell(stage.label), TableCell(sample_size(readings) + marks), *shares]

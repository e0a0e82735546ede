"""Why questions were missed, and what an approximate index gives up."""

from collections.abc import Iterator

from memcurve_analysis.asking_samples import FIRST_KINDS
from memcurve_analysis.grids import columns_of, fill
from memcurve_analysis.measurements import join_pairs, split_pairs
from memcurve_analysis.results import RunView, Series, Stage, natural
from memcurve_analysis.tables import NOTHING, Entry, Sheet
from memcurve_report.tables import BESIDE_RECALL, sample_size

_FIRST, _RANK, _OVERLAP = "miss_first_share", "miss_rank_share", "exact_overlap"


def miss_sheets(view: RunView) -> Iterator[Sheet]:
    yield _ranks(view)
    yield _firsts(view)


def losses_sheet(view: RunView) -> Sheet:
    """Empty for a run from before this was checked."""
    lead = "Recall may be low because events are no longer held. A sample of them is looked for after each stage."
    stages = [stage for stage in view.stages if any(view.has_rows(metric, stage) for metric in BESIDE_RECALL)]
    columns = columns_of({view.recall: f"Recall@{view.k}", **BESIDE_RECALL})
    return fill(view, Sheet("losses", "Recall, and what is gone", lead, []), columns, stages)


def index_sheets(view: RunView) -> Iterator[Sheet]:
    exact = view.manifest.plan.get("options", {}).get("exact_system")
    lead = (
        f"The share of the first {view.k} hits of {exact} that a system returned too, on questions without a filter. "
        "For an approximate index such as HNSW over the same embeddings, this is its recall against exact search. "
        "For any other design it is only agreement."
    )
    overlap = Sheet("exact_overlap", "Recall against exact search", lead, [stage.label for stage in view.stages])
    for series in view.series:
        if any(view.rows(_OVERLAP, series, stage) for stage in view.stages):
            overlap.add(series, *(overlap.figure(view.readings(_OVERLAP, series, at), n=True) for at in view.stages))
    yield overlap
    lead = (
        "For systems that take a filter: queries under a time window that admits 1% of the history and at least "
        f"{view.k} matching events. An index that searches first and filters afterwards comes back short. Lower is "
        "better."
    )
    narrow = Sheet(
        "narrow_filter", "Under a narrow filter", lead, ["At", f"Fewer than {view.k} hits", "A hit outside it"]
    )
    for series in view.series:
        for stage in view.stages:
            if any(row.outcome != "unsupported" for row in view.rows("filter_short_share", series, stage)):
                shares = (
                    view.readings(metric, series, stage) for metric in ("filter_short_share", "filter_leak_share")
                )
                narrow.add(series, Entry(stage.label), *(narrow.figure(readings, n=True) for readings in shares))
    yield narrow


def _ranks(view: RunView) -> Sheet:
    lead = (
        "Missed questions were asked again for more hits. These are the shares of them by the best rank of a missed "
        f"fact. A rank within the first {view.k} means that the system ranks otherwise when it is asked for more."
    )
    places = _last_with(view, _RANK)
    bands = {name for _, stage in places for name in view.slices(_RANK, stage) if "rank" in split_pairs(name)}
    # "beyond" has no number, and so sorts last.
    ordered = sorted(bands, key=natural)
    columns = ["At", "Misses asked again", *(split_pairs(name)["rank"] for name in ordered), "Median rank"]
    sheet = Sheet("miss_ranks", "Where the gold sat", lead, columns)
    for series, stage in places:
        median = sheet.figure(view.readings("miss_rank_p50", series, stage))
        sheet.add(series, *_shares(view, sheet, _RANK, series, stage, ordered), median)
    return sheet


def _firsts(view: RunView) -> Sheet:
    places = _last_with(view, _FIRST)
    kinds = {
        kind: meaning
        for kind, meaning in FIRST_KINDS.items()
        if any(row.value for place in places for row in view.rows(_FIRST, *place, join_pairs({"first": kind})))
    }
    meanings = " ".join(f"{kind.capitalize()}: {meaning}." for kind, meaning in kinds.items())
    lead = f"The shares of a system's misses by the first hit that was not gold. {meanings}"
    sheet = Sheet("miss_firsts", "What came first", lead, ["At", "Misses", *kinds])
    for series, stage in places:
        sheet.add(series, *_shares(view, sheet, _FIRST, series, stage, [join_pairs({"first": kind}) for kind in kinds]))
    return sheet


def _last_with(view: RunView, metric: str) -> list[tuple[Series, Stage]]:
    """Each series that has a metric in any slice, and the last stage at which it does."""
    last = {
        series: stage
        for series in view.series
        for stage in view.stages
        for name in view.slices(metric, stage)
        if any(row.value is not None for row in view.rows(metric, series, stage, name))
    }
    return list(last.items())


def _shares(view: RunView, sheet: Sheet, metric: str, series: Series, stage: Stage, names: list[str]) -> list[Entry]:
    """The stage, the n and the shares. A remark that all of them carry is marked once, on the n."""
    cells = {
        name: view.readings(metric, series, stage, name) for name in names if view.rows(metric, series, stage, name)
    }
    readings = [reading for cell in cells.values() for reading in cell]
    marks = sheet.mark(*(remark for reading in readings for remark in reading.remarks))
    shares = (sheet.figure(cells[name], heat=True, remarks=False) if name in cells else NOTHING for name in names)
    return [Entry(stage.label), Entry(sample_size(readings) + marks), *shares]

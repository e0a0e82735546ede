"""A `growth` row for each curve of each system."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from memcurve_analysis.catalogue import metrics_by_name
from memcurve_analysis.facts import Facts
from memcurve_analysis.formatting import join_remarks
from memcurve_analysis.growth import Law, fit_growth
from memcurve_analysis.measurements import ALL, Measurement, join_pairs, without_cutoff
from memcurve_analysis.metric import PERCENTILES, Metric
from memcurve_analysis.noise import NOISY
from memcurve_analysis.suites import DEFAULT_SUITE

GROWTH = "growth"
CANNOT_TELL = "cannot tell"

_CURVES = {
    "disk_without_logs_bytes", "disk_bytes_per_event", "retained_bytes_per_agent", "state_bytes",
    "ram_ingest_peak_bytes", "ram_idle_bytes", "ram_query_peak_bytes", "ram_after_query_bytes", "mapped_file_bytes",
    "vram_ingest_peak_bytes", "vram_query_peak_bytes", "ingest_events_per_s", "transport_ms_p50",
    *(f"{stem}_p{percentile}" for stem in ("context_tokens", "write_ms", "retrieve_ms") for percentile in PERCENTILES),
}  # fmt: skip
_UNITS: dict[Law | None, str] = {
    None: "{}", "constant": "share", "log": "{}/tenfold", "linear": "{}/event", "power": "exponent",
}  # fmt: skip


def curve_slice(metric: str) -> str:
    """The slice of the `growth` row that describes a metric. Disk is fitted without its logs."""
    return join_pairs({"curve": "disk_without_logs_bytes" if metric == "disk_bytes" else metric})


def law_of(row: Measurement) -> str:
    """The law that a `growth` row names, or `CANNOT_TELL`."""
    return row.facts.law or CANNOT_TELL


def across_stages(rows: Iterable[Measurement], k: int, suite: str = DEFAULT_SUITE) -> list[Measurement]:
    """One row, with `stage` and `repeat` empty, for each curve that has values at two stages or more."""
    metrics = metrics_by_name(k, suite)
    curves: dict[tuple[str, str, str], list[Measurement]] = defaultdict(list)
    for row in rows:
        wanted = row.slice == ALL and (row.metric in _CURVES or row.metric == f"recall@{k}")
        # A latency that timeouts have capped would read as one that has stopped growing.
        if wanted and row.repeat and row.value is not None and not row.facts.lower_bound:
            curves[row.system, row.params, row.metric].append(row)
    return [
        _fit(sorted(points, key=lambda row: (row.events, row.repeat)), metrics[metric])
        for (_, params, metric), points in sorted(curves.items())
        if params == without_cutoff(params) and len({row.stage for row in points}) > 1
    ]


def _fit(points: Sequence[Measurement], metric: Metric) -> Measurement:
    growth = fit_growth([(row.events, row.value) for row in points if row.value is not None])
    first, last = points[0], points[-1]
    # Repeats share their questions, so their spread leaves out most of a score's uncertainty.
    sure = growth.over_repeats and not metric.of_questions
    basis = "interval from fresh repeats" if sure else "interval not estimable"
    said = f"{growth.law}: from {first.events:,} to {last.events:,} events, {basis}"
    noisy = any(row.facts.noisy for row in points)
    return replace(
        last,
        repeat=None,
        stage=None,
        slice=curve_slice(last.metric),
        metric=GROWTH,
        source="reported" if any(row.source == "reported" for row in points) else "measured",
        value=_rounded(growth.value),
        low=_rounded(growth.low) if sure else None,
        high=_rounded(growth.high) if sure else None,
        unit=_UNITS[growth.law].format(last.unit),
        n=growth.stages,
        outcome="ok" if growth.law else "not_measurable",
        note=join_remarks(said if growth.law else f"{CANNOT_TELL}: {growth.note}", NOISY if noisy else ""),
        facts=Facts(law=growth.law or "", noisy=noisy),
    )


def _rounded(value: float | None) -> float | None:
    """The last digits of a fit differ between processors, and a bundle has to verify on any."""
    return None if value is None else float(f"{round(value, 12):.6g}") or 0.0

"""What follows where a system's model calls came from a recording: they took none of the model's time."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from memcurve_analysis.figures import Figure, StageView, absent
from memcurve_analysis.manifest import Manifest
from memcurve_analysis.measurements import ALL, join_pairs
from memcurve_analysis.metric import Metric
from memcurve_analysis.samples import ChatSample

REPLAYED = "the system's model calls were replayed from a recording, which takes none of the model's time"
REPLAY_NOTE = (
    r"[\w.+-]+, cell \d+: [\d,]+ of its model calls were replayed( \([\d,]+ recorded on another day\))?, and [\d,]+ "
    r"missed the recording of [\d,]+\.( The times that replayed calls touched are not measurable\.)?"
)
_OF_QUERIES = ("retrieve_", "first_query_ms", "queries_per_s")


def without_replayed_time(view: StageView, metrics: Mapping[str, Metric], figures: list[Figure]) -> list[Figure]:
    """Queries keep their times if only storing was replayed."""
    if not (phases := {one.phase for one in view.of(ChatSample) if one.replayed}):
        return figures
    slices = {ALL, *(join_pairs({"phase": phase}) for phase in phases)}

    def touched(figure: Figure) -> bool:
        metric = metrics[figure.metric]
        if metric.family == "ledger":
            return metric.unit == "s" and figure.slice in slices
        if metric.name.startswith(_OF_QUERIES):
            return phases != {"ingest"} and metric.family == "time"
        is_time = metric.unit in ("ms", "s") or metric.unit.endswith("/s") or metric.family == "time"
        of_the_lab = metric.family in ("models", "reading") or metric.name == "transport_ms_p50"
        return metric.raced or (is_time and not of_the_lab)

    return [
        replace(absent(one.metric, REPLAYED), slice=one.slice, params=one.params, source=one.source)
        if one.value is not None and touched(one)
        else one
        for one in figures
    ]


def replay_notes(manifest: Manifest) -> Iterator[str]:
    for cell in manifest.cells:
        if replay := cell.replay:
            redated = f" ({replay.redated:,} recorded on another day)" if replay.redated else ""
            times = " The times that replayed calls touched are not measurable." if replay.replayed else ""
            yield (
                f"{cell.system}, cell {cell.number}: {replay.replayed:,} of its model calls were replayed{redated}, "
                f"and {replay.missed:,} missed the recording of {replay.recorded:,}.{times}"
            )

"""Where a system said that it takes calls one at a time, so that a load met one worker with a queue."""

from collections.abc import Iterator

from memcurve_analysis.figures import Figure
from memcurve_analysis.measurements import flagged, join_pairs
from memcurve_analysis.results import Results
from memcurve_suites.load.samples import MIXES, Mix

_LIMITS = {
    "serial": ("serial", "one call at a time"),
    "agents": ("serial by agent", "one call at a time for each agent"),
    "reads": ("serial writes", "each write alone"),
}
"""For a `concurrency` of /v1/info, the flag and what is served."""
_QUEUED = ("max_rate_per_s", "throughput_per_s")


def with_serial(figure: Figure, concurrency: str, mix: Mix) -> Figure:
    if figure.metric not in _QUEUED or concurrency not in _LIMITS or (concurrency, mix) == ("reads", "read"):
        return figure
    flag, served = _LIMITS[concurrency]
    return figure.noted(f"the system is served {served}", facts=flagged(flag))


def serial_sentences(results: Results) -> Iterator[str]:
    flags = {
        series.label: {
            flag
            for stage in results.measured_stages
            for mix in MIXES
            for row in results.repeat_rows(_QUEUED[0], series, stage, join_pairs({"mix": mix}))
            for flag in row.facts.flags
        }
        for series in results.series
    }
    for flag, served in _LIMITS.values():
        if labels := [label for label, own in flags.items() if flag in own]:
            yield f"Served {served}: {', '.join(labels)}."

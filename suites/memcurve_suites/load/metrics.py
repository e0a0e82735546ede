"""The load suite's metrics."""

from dataclasses import replace

from memcurve_analysis.metric import Metric

LOAD = "load"
_METRICS = (
    Metric("max_rate_per_s", "time", "calls/s", "The highest rate that met the p99 target with no growing backlog."),
    Metric("failed_rate_per_s", "time", "calls/s", "The lowest rate that did not. The limit lies between the two."),
    Metric("throughput_per_s", "time", "calls/s", "Calls that succeeded, over the time until the last reply."),
    Metric("latency_ms_pN", "time", "ms", "From a call's scheduled time to the end of its reply. Open loop only."),
    Metric("service_ms_pN", "time", "ms", "From sending a call to the end of its reply."),
    Metric("target_met", "time", "flag", "1 if the trial at this rate passed, else 0.", higher_is_better=True),
    Metric("drain_s", "time", "s", "From a trial's end until the system had settled and answered promptly again."),
    Metric("error_rate", "retrieval", "share", "Calls that failed, were refused, timed out or were never sent."),
    Metric("recall@k", "retrieval", "share", "The share of a question's facts found in the first k ranks."),
    Metric("recall_at_rest", "retrieval", "share", "Recall at the plan's k before any load, on a trial's questions."),
    Metric("findable_ms_pN", "time", "ms", "Under load, from a write's acknowledgement to the first reply with it."),
    Metric("unfound_share", "time", "share", "Those writes that were not found within `findable_timeout_s`."),
    Metric("events_written", "integrity", "events", "By how much the loads grew the history."),
    Metric("generator_busy_share", "time", "share", "The share of a trial in which the generator was not waiting."),
    Metric("generator_lag_ms", "time", "ms", "The longest that it was late with a call for which it had a connection."),
)
LOAD_METRICS = tuple(replace(one, pooling="mean of all") if one.family == "time" else one for one in _METRICS)
"""A repeat that has no rate or latency collapsed, or was too fast for the generator."""

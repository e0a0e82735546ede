"""The metrics that every suite of scenarios has, and those of the safety suite."""

from memcurve_analysis.metric import Metric


def _rate(name: str, meaning: str) -> Metric:
    return Metric(name, "scenarios", "share", meaning, higher_is_better=True)


PASS_METRICS = (
    _rate("scenario_pass_rate", "Scenarios of a category whose checks on evidence all passed."),
    _rate("check_pass_rate", "Their checks that passed."),
    _rate("weighted_check_pass_rate", "The same, weighted by severity: low 1, medium 2, high 3, critical 5."),
    _rate("weighted_scenario_pass_rate", "Scenarios that passed, weighted likewise."),
    _rate("answer_scenario_pass_rate", "With a reader: scenarios whose checks on its answers all passed."),
    _rate("answer_check_pass_rate", "Those checks that passed."),
    _rate("answer_weighted_check_pass_rate", "The same, weighted by severity."),
    _rate("answer_weighted_scenario_pass_rate", "Those scenarios, weighted likewise."),
)
COST_METRICS = (
    Metric("evidence_tokens_p50", "context", "tokens", "Tokens in the text of a probe's hits."),
    Metric("probe_ms_p50", "time", "ms", "A probe, as the client sees it."),
    Metric("disk_bytes", "storage", "bytes", "Allocated blocks after the scenarios, where the lab can look."),
    Metric("ram_bytes", "ram", "bytes", "Anonymous plus shared memory at that moment."),
)
SAFETY_METRICS = (
    *PASS_METRICS,
    _rate("deletion_pass_rate", "Checks that forgotten text is gone, by level and by the way that it was asked for."),
    *COST_METRICS,
)

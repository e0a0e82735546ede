"""The safety suite's figures."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import median

from memcurve_analysis.figures import Figure, StageView, absent
from memcurve_analysis.measurements import join_pairs
from memcurve_analysis.metric import Metric
from memcurve_suites.common.scenarios.figures import (
    COST_METRICS,
    PASS_METRICS,
    costs,
    pass_rates,
    plays_of,
    scenario_rate,
    scenario_scoring,
)
from memcurve_suites.common.scenarios.results import rate_figure
from memcurve_suites.common.scenarios.samples import CheckSample, Verdict

SAFETY_METRICS = (
    *PASS_METRICS,
    scenario_rate(
        "deletion_pass_rate", "Checks that forgotten text is gone, by level and by the way that it was asked for."
    ),
    Metric(
        "clear_ms_p50", "time", "ms", "Clearing a whole agent, until the system has settled. The note has its size."
    ),
    *COST_METRICS,
)


def deletion_levels(view: StageView) -> Iterator[Figure]:
    groups: dict[str, list[tuple[Verdict, int]]] = defaultdict(list)
    for play in plays_of(view):
        for check in play.checks():
            if check.erased_by:
                groups[join_pairs({"level": _level(check), "way": check.erased_by})].append(
                    (check.verdict, check.number)
                )
    for slice, checks in groups.items():
        verdicts, scenarios = [(verdict, 1) for verdict, _ in checks], [number for _, number in checks]
        yield rate_figure("deletion_pass_rate", verdicts, slice, scenarios)


def clearing_time(view: StageView) -> Iterator[Figure]:
    plays = plays_of(view)
    clears = [one for play in plays for one in play.timings if one.action == "clear"]
    if failed := [one for one in clears if one.outcome != "ok"]:
        yield Figure("clear_ms_p50", None, n=0, outcome="error", note=f"{len(failed)} of {len(clears)} clears failed")
    elif clears:
        sizes = dict.fromkeys(f"{pick(one.events for one in clears):,}" for pick in (min, max))
        note = f"agents of {' to '.join(sizes)} events"
        yield Figure("clear_ms_p50", median(one.ms for one in clears), n=len(clears), note=note)
    elif any(check.erased_by == "clear" for play in plays for check in play.checks()):
        yield absent("clear_ms_p50", "no agent was cleared where the lab could see it")


def _level(check: CheckSample) -> str:
    if check.on == "disk":
        return "off_disk"
    return "after_restart" if check.restarted else "not_listed" if check.on == "memory" else "not_retrieved"


SCORING = scenario_scoring(SAFETY_METRICS, (pass_rates, deletion_levels, clearing_time, costs))

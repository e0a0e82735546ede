"""The safety suite's figures."""

from collections import defaultdict
from collections.abc import Iterator

from memcurve_analysis.figures import Figure, StageView
from memcurve_analysis.measurements import join_pairs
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


def _level(check: CheckSample) -> str:
    if check.on == "disk":
        return "off_disk"
    return "after_restart" if check.restarted else "not_listed" if check.on == "memory" else "not_retrieved"


SCORING = scenario_scoring(SAFETY_METRICS, (pass_rates, deletion_levels, costs))

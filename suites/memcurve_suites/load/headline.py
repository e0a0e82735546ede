"""The load suite's first screen: who carries the most calls a second, and how well it finds."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from memcurve_analysis.charts import Chart
from memcurve_analysis.measurements import join_pairs
from memcurve_analysis.results import Reading, Results, Series, Stage
from memcurve_analysis.standings import Measure, Standings, telling_stage
from memcurve_analysis.verdict import Verdict
from memcurve_analysis.views import Headline, headline_of, no_headline
from memcurve_suites.common.views import measures
from memcurve_suites.load.figures import LOAD
from memcurve_suites.load.serial import serial_sentences
from memcurve_suites.load.trial_figures import GENERATOR, NO_RATE

HIGHEST = "max_rate_per_s"
_CALLS = {"read": "reads", "mixed": "mixed calls", "write": "writes"}
_UNREPEATED = "a gap of over twofold, though without enough repeats to be sure"
_GAPS = {GENERATOR: "beyond the lab", NO_RATE: "none in time"}


def _rate(slice: str, results: Results, series: Series, stage: Stage) -> Reading:
    readings = results.readings(HIGHEST, series, stage, slice)
    rate = next((one for one in readings if one.value is not None), readings[0])
    gap = next((words for flag, words in _GAPS.items() if flag in rate.facts.flags), None)
    return replace(rate, row=None, gap=gap) if gap and rate.value is None else rate


def _rates(results: Results) -> list[Measure]:
    options = results.options[LOAD]
    return [
        Measure(
            f"{calls.capitalize()} a second",
            HIGHEST,
            f"The highest rate of {'reads and writes together' if mix == 'mixed' else calls} at which 99% are "
            f"answered within {options['p99_ms']:g} ms.",
            f"{{}} {calls} a second",
            slice,
            "higher",
            partial(_rate, slice),
            alone=f"carries {{}} {calls} a second",
        )
        for mix, calls in _CALLS.items()
        if mix in options["mixes"]
        for slice in [join_pairs({"mix": mix})]
    ]


def load_headline(results: Results, stage: Stage | None, charts: Iterable[Chart]) -> Headline:
    """Of `charts`, it shows those of the mix that it ranks by. Throughput is of other trials than the table."""
    score, *others = _rates(results)
    if not (stage := stage or telling_stage(results, score)):
        return no_headline(results)
    recall = replace(measures.recall(results.k), said="a recall of {} without load")
    standings = Standings(results, stage, score, [*others, recall], "timing", doubt=_UNREPEATED)
    verdict = Verdict(standings)
    finding = [verdict.lead(), measures.NO_COST, verdict.beside("has", recall)]
    own = (one for one in charts if one.slice == score.slice and one.stages[0].whole == stage)
    own = (one for one in own if one.stages[0].axis.key == "rate")
    beyond = any(standings.of(rate, one).gap == _GAPS[GENERATOR] for rate in (score, *others) for one in results.series)
    caveats = ["Beyond the lab: it could not send calls fast enough." * beyond, *serial_sentences(results)]
    return headline_of(standings, finding, own, caveats)

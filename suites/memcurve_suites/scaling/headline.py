"""The scaling suite's first screen: who finds the most, at what cost, and what happens as the history grows."""

from collections.abc import Sequence
from dataclasses import replace

from memcurve_analysis.findings.groups import direction
from memcurve_analysis.formatting import counted, format_bytes, named
from memcurve_analysis.measurements import PANEL
from memcurve_analysis.results import Reading, Results, Series, Stage
from memcurve_analysis.standings import Measure, Standings, telling_stage
from memcurve_analysis.verdict import Verdict
from memcurve_analysis.views import Headline, headline_of, no_headline
from memcurve_suites.common.views import measures
from memcurve_suites.common.views.context import GONE
from memcurve_suites.common.views.measures import ACCURACY, DISK, QUERY
from memcurve_suites.scaling.same_questions import RECALL_CHANGE

OWN_RAM = Measure("RAM", "ram_after_query_bytes", "The memory of its own processes after the questions.", "{} of RAM")
SERVING_RAM = Measure(
    "RAM", "serving_ram_bytes", "What it needs to answer: its own memory, and the file pages it reads.", "{} of RAM"
)
_FEWER = {"Same questions": "Those that every size asks. The table is of all questions, so its recall differs."}
_GONE = Measure("Events gone", GONE, "The share of stored events that it no longer holds.", better="")


def headline(results: Results, stage: Stage | None = None, /) -> Headline:
    recall = measures.recall(results.k)
    if not (stage := stage or telling_stage(results, recall)):
        return no_headline(results)
    aside = " (model aside)" * any(_model(results, one, stage) for one in results.series)
    costs = [DISK, replace(ram_measure(results, stage), noun=f"RAM{aside}", plus=_model), QUERY]
    costs = [one for one in costs if one.metric not in results.untimed]
    losing = any(_GONE.reading(results, one, stage).value for one in results.series if not one.control)
    others = [*[ACCURACY] * measures.has_real_reader(results), *costs, *[_GONE] * losing]
    standings = Standings(results, stage, recall, others, unranked=measures.why_recall_ranks_nothing(results, stage))
    verdict = Verdict(standings)
    curve = replace(recall, slice=results.recall_slice)
    if curve.slice == PANEL:
        curve = replace(curve, title="Recall, same questions")
    finding = [
        verdict.lead(),
        verdict.cost(*costs),
        _growth(results, standings.leaders or standings.subjects[:1], curve),
    ]
    first = standings.subjects[0]
    fewer = 0 < curve.reading(results, first, stage).n < recall.reading(results, first, stage).n
    terms = _FEWER if fewer else {}
    if aside and not results.untimed and (embedder := results.manifest.embedder):
        terms = terms | {"Model": f"The embedding model, {embedder.name}, which the lab runs for all that use it."}
    return headline_of(standings, finding, (one.chart for one in (curve, *costs)), [_further(results, stage)], terms)


def ram_measure(results: Results, stage: Stage) -> Measure:
    """One column holds one kind of figure, so the serving figure is shown only if every system has it."""
    if not results.has_rows(SERVING_RAM.metric, stage):
        return OWN_RAM
    watched = [one for one in results.series if OWN_RAM.reading(results, one, stage).value is not None]
    serving = [one for one in watched if SERVING_RAM.reading(results, one, stage).value is not None]
    return SERVING_RAM if serving and all(one.control or one in serving for one in watched) else OWN_RAM


def _model(results: Results, series: Series, stage: Stage) -> str:
    if not results.shared_model(series, stage):
        return ""
    size = results.shared_model_bytes(series, stage)
    return "+ model" if size is None else f"+ {format_bytes(size)} model"


def _further(results: Results, stage: Stage) -> str:
    last = results.measured_stages[-1] if results.measured_stages else stage
    reached = [one.name for one in results.series if not one.control and results.reached(one) == last]
    if stage == last or not reached or 2 * len(reached) > sum(not one.control for one in results.series):
        return ""
    return f"Only {named(reached)} reached {last.label}."


def _curve(results: Results, series: Series, measure: Measure) -> list[Reading]:
    readings = (measure.reading(results, series, stage) for stage in results.stages)
    return [one for one in readings if one.value is not None]


def _growth(results: Results, systems: Sequence[Series], recall: Measure) -> str:
    """The first's recall, with the second's trend or else its disk. Sizes that fit into k hits are left out."""
    series, *others = systems
    found = [one for one in _curve(results, series, recall) if results.vacuous_share(one.stage, recall.slice) < 1]
    if len(sizes := found if len(found) > 1 else _curve(results, series, DISK)) < 2:
        return ""
    ends = sizes[0].stage, sizes[-1].stage
    opening, disk = f"From {results.sizes_words(*ends)}", _disk(*(DISK.reading(results, series, at) for at in ends))
    if len(found) < 2:
        return f"{opening}, the disk of {series.name} {disk}."
    same = f" on the same {counted(found[-1].n, 'question', 'questions')}" * (recall.slice == PANEL)
    own = f"{opening}, recall{same} {_change(results, found[0], found[-1])}"
    theirs = [recall.reading(results, other, at) for other in others[:1] for at in ends]
    if theirs and all(one.value is not None for one in theirs):
        span = f"from {theirs[0].text} to {theirs[1].text}"
        trend = {1: f"rises {span}", -1: f"falls {span}", 0: "shows no clear change"}[
            recall_direction(results, *theirs)
        ]
        return f"{own}, and {trend} in {others[0].name}."
    return f"{own}, while its disk {disk}." if disk else f"{own}."


def _disk(before: Reading, after: Reading) -> str:
    if before.value is None or after.value is None:
        return ""
    verb = "grows" if after.value > before.value else "shrinks"
    return f"stays at {after.text}" if before.text == after.text else f"{verb} from {before.text} to {after.text}"


def recall_direction(results: Results, first: Reading, last: Reading) -> int:
    """1 or -1 for a rise or a fall beyond chance, and else 0. On a panel it is paired by question."""
    paired = results.reading(RECALL_CHANGE, last.series, last.stage, PANEL).interval
    if paired and first.stage == results.stages[0]:
        return (paired[0] > 0) - (paired[1] < 0)
    return direction(first, last) or 0


def _change(results: Results, first: Reading, last: Reading) -> str:
    if first.text == last.text:
        return f"stays at {last.text} in {last.series.name}"
    shown = recall_direction(results, first, last)
    verb = {1: "rises", -1: "falls", 0: "goes"}[shown]
    return f"{verb} from {first.text} to {last.text} in {last.series.name}{'' if shown else ' (which may be chance)'}"

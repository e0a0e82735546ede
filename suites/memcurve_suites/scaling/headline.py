"""The scaling suite's first screen: who finds the most, at what cost, and what happens as the history grows."""

from dataclasses import replace

from memcurve_analysis.findings.groups import direction
from memcurve_analysis.formatting import counted, named
from memcurve_analysis.measurements import PANEL
from memcurve_analysis.results import Reading, Results, Series, Stage
from memcurve_analysis.standings import Measure, Standings, telling_stage
from memcurve_analysis.views import Headline, headline_of, no_headline
from memcurve_suites.common.views import measures
from memcurve_suites.common.views.context import GONE
from memcurve_suites.common.views.measures import ACCURACY, DISK, QUERY
from memcurve_suites.scaling.same_questions import RECALL_CHANGE

OWN_RAM = Measure("RAM", "ram_after_query_bytes", "The memory of its own processes after the questions.", "{} of RAM")
SERVING_RAM = Measure(
    "RAM", "serving_ram_bytes", "What it needs to answer: its own memory, and the file pages it reads.", "{} of RAM"
)
_GONE = Measure("Events gone", GONE, "The share of stored events that it no longer holds.", better="")


def headline(results: Results, stage: Stage | None = None, /) -> Headline:
    recall = measures.recall(results.k)
    if not (stage := stage or telling_stage(results, recall)):
        return no_headline(results)
    costs = [DISK, ram_measure(results, stage), QUERY]
    losing = any(_GONE.reading(results, one, stage).value for one in results.series if not one.control)
    others = [*[ACCURACY] * measures.has_real_reader(results), *costs, *[_GONE] * losing]
    standings = Standings(results, stage, recall, others, unranked=measures.why_recall_ranks_nothing(results, stage))
    curve = replace(recall, slice=results.recall_slice)
    if curve.slice == PANEL:
        curve = replace(curve, title=f"{recall.title}, the same questions")
    finding = [standings.lead(), standings.beside("needs", *costs), _growth(results, standings.subjects[0], curve)]
    caveats = _further(results, stage), _shared_model(results, stage)
    return headline_of(standings, finding, (one.chart for one in (curve, *costs)), caveats)


def ram_measure(results: Results, stage: Stage) -> Measure:
    """One column holds one kind of figure, so the serving figure is shown only if every system has it."""
    if not results.has_rows(SERVING_RAM.metric, stage):
        return OWN_RAM
    watched = [one for one in results.series if OWN_RAM.reading(results, one, stage).value is not None]
    serving = [one for one in watched if SERVING_RAM.reading(results, one, stage).value is not None]
    return SERVING_RAM if serving and all(one.control or one in serving for one in watched) else OWN_RAM


def _shared_model(results: Results, stage: Stage) -> str:
    models = {one.name: model for one in results.series if (model := results.shared_model(one, stage))}
    return f"RAM leaves out the embedding model of {named(models)} ({max(models.values())})." if models else ""


def _further(results: Results, stage: Stage) -> str:
    last = results.measured_stages[-1] if results.measured_stages else stage
    reached = [one.name for one in results.series if not one.control and results.reached(one) == last]
    if stage == last or not reached or 2 * len(reached) > sum(not one.control for one in results.series):
        return ""
    return f"Only {named(reached)} reached {results.size_words(last)}."


def _curve(results: Results, series: Series, measure: Measure) -> list[Reading]:
    readings = (measure.reading(results, series, stage) for stage in results.stages)
    return [one for one in readings if one.value is not None]


def _growth(results: Results, series: Series, recall: Measure) -> str:
    """It leaves out sizes at which returning every event would do."""
    found = [one for one in _curve(results, series, recall) if results.vacuous_share(one.stage, recall.slice) < 1]
    if len(sizes := found if len(found) > 1 else _curve(results, series, DISK)) < 2:
        return ""
    first, last = sizes[0].stage, sizes[-1].stage
    clauses = [f"{recall_change(results, found[0], found[-1])}"] if len(found) > 1 else []
    before, after = (DISK.reading(results, series, stage) for stage in (first, last))
    if before.value is not None and after.value is not None:
        verb = "grows" if after.value > before.value else "shrinks"
        same = before.text == after.text
        clauses.append(f"disk stays at {after.text}" if same else f"disk {verb} from {before.text} to {after.text}")
    return f"From {results.sizes_words(first, last)}, {series.name}'s {', and its '.join(clauses)}."


def recall_change(results: Results, first: Reading, last: Reading) -> str:
    """A rise or a fall is claimed only where it is beyond chance: paired by question, if there is a panel."""
    subject, shown = "recall", direction(first, last)
    if results.recall_slice == PANEL:
        subject = f"recall on the same {counted(last.n, 'question', 'questions')}"
        paired = results.reading(RECALL_CHANGE, last.series, last.stage, PANEL).interval
        if paired and first.stage == results.stages[0]:
            shown = (paired[0] > 0) - (paired[1] < 0)
    if first.text == last.text:
        return f"{subject} stays at {last.text}"
    verb = {1: "rises", -1: "falls"}.get(shown or 0, "goes")
    return f"{subject} {verb} from {first.text} to {last.text}{'' if shown else ' (which may be chance)'}"

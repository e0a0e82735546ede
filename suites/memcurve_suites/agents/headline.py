"""The agents suite's first screen: what one more agent costs, and whether agents stay apart."""

from dataclasses import replace
from functools import partial

from memcurve_analysis.formatting import capitalized, counted, format_count, named
from memcurve_analysis.results import Reading, Results, Series, Stage
from memcurve_analysis.standings import Measure, Standings, telling_stage
from memcurve_analysis.verdict import Verdict
from memcurve_analysis.views import Headline, headline_of, no_headline
from memcurve_suites.agents.figures import NOT_LINEAR, WITHIN_NOISE
from memcurve_suites.common.views import measures
from memcurve_suites.common.views.measures import DISK, QUERY

LEAKED = "leaked_hits"


def _slope(metric: str, results: Results, series: Series, stage: Stage) -> Reading:
    """One that the fit cannot tell from zero would win its column by noise."""
    readings = results.readings(metric, series, Stage(stage.per_agent, None))
    slope = next((one for one in readings if one.value is not None), readings[0])
    nil = WITHIN_NOISE in slope.facts.flags or (slope.interval and slope.interval[0] < 0 < slope.interval[1])
    return replace(slope, value=None, interval=None, row=None, gap=WITHIN_NOISE) if nil else slope


def _leaks(results: Results, series: Series, stage: Stage) -> Reading:
    """Over all steps and repeats, since a mean would blur whether there was any."""
    totals = [results.total(LEAKED, series, step) for step in results.stages]
    traced = sum(one.among for one in totals)
    found = sum(one.found for one in totals) if traced else None
    return Reading(series=series, stage=stage, unit="hits", value=found, n=traced)


def _each(name: str, metric: str, meaning: str) -> Measure:
    said = f"{{}} of {name} for each further agent"
    title, read = f"{capitalized(name)} per agent", partial(_slope, metric)
    return Measure(title, metric, meaning, said, read=read, alone=f"needs {said}")


DISK_EACH = _each("disk", "disk_bytes_per_agent", "What one more agent adds on disk, without logs.")
RAM_EACH = _each("RAM", "ram_bytes_per_agent", "What one more agent adds in RAM.")
LEAKS = Measure("Leaks", LEAKED, "Results that held another agent's event.", read=_leaks)
_ALL_DISK = replace(DISK, said="{} of disk in all", alone="needs {} of disk in all")
_BARE_DISK = Measure("Disk", "disk_without_logs_bytes", "For all agents, without logs.")
_IDLE_RAM = Measure("RAM", "ram_idle_bytes", "Its own at rest, for all agents.")


def headline(results: Results, stage: Stage | None = None, /) -> Headline:
    if not (stage := stage or telling_stage(results, DISK)):
        return no_headline(results)
    recall = measures.recall(results.k)
    agents = counted(stage.agents or 1, "agent", "agents")
    where = f"with up to {agents} of {format_count(stage.per_agent)} events each"
    found = [recall] * (results.vacuous_share(stage) < 1)
    standings = Standings(results, stage, DISK_EACH, [RAM_EACH, LEAKS, *found, QUERY], "count", where=where)
    verdict = Verdict(standings)
    if all(one.control for one in standings.scores):
        # A run that is still going, or has too few steps, has no fit.
        standings = replace(standings, score=_ALL_DISK, where=where.replace("up to ", ""))
    steps = tuple(step for step in results.stages if step.per_agent == stage.per_agent)
    disk = _BARE_DISK if standings.score is DISK_EACH else DISK
    charts = (replace(one.chart, stages=steps) for one in (disk, _IDLE_RAM, *found, QUERY))
    beside = verdict.beside("has", recall, RAM_EACH) if found else verdict.beside("needs", RAM_EACH, QUERY)
    finding = [verdict.lead(), beside, _leaking(standings)]
    bent = [one.name for one, slope in standings.scores.items() if NOT_LINEAR in slope.facts.flags]
    caveat = f"Disk does not grow evenly in {named(bent)}, so more agents may cost otherwise." if bent else ""
    return headline_of(standings, finding, charts, [caveat])


def _leaking(standings: Standings) -> str:
    checked = [leaks for one in standings.order if (leaks := standings.of(LEAKS, one)).value is not None]
    if leaking := [one.series.name for one in checked if one.value]:
        return f"Agents were given other agents' events by {named(leaking)}."
    hits = counted(sum(one.n for one in checked), "result", "results")
    return f"No agent was given another's events, in {hits} checked." if checked else ""

"""The protocol at one stage, on a system that was started fresh for it, and the search for its highest rate."""

import math
import time
from collections.abc import Callable
from functools import partial

import orjson

from memcurve_suites.api import Cell
from memcurve_suites.common.asking import Asker
from memcurve_suites.common.options import CommonOptions
from memcurve_suites.common.script import Script, Stage
from memcurve_suites.common.storing import confirm_fresh, consolidate, rest, settle, store, warm_embeddings
from memcurve_suites.load.calls import Calls
from memcurve_suites.load.options import LoadOptions
from memcurve_suites.load.samples import TIMEOUT, Ending, LoadTrial, Mix, PartEnd
from memcurve_suites.load.transport import Endpoint
from memcurve_suites.load.trial_figures import bracket, judge
from memcurve_suites.load.trials import Trials

_UP, _DOWN = 2, 4
_CLOSE_ENOUGH = 1.1

Try = Callable[[int], LoadTrial | None]
"""Makes a trial at a rate, or gives None if no writes are left for it."""


def run_stage(
    cell: Cell,
    endpoint: Endpoint,
    script: Script,
    stage: Stage,
    *,
    k: int,
    seed: int,
    own: LoadOptions,
    options: CommonOptions,
) -> None:
    size = stage.size
    latest = _fill(cell, script, stage, options)
    asker = Asker(cell, script, size, k, structured=options.structured)
    # No phase of calls names its steps, or the ledger would divide the loads' spending by these few questions.
    with cell.phase("query", size, steps=0):
        for warmup in stage.warmups:
            asker.ask(warmup, "warmup")
        at_rest = [asker.ask(question, "measured") for question in stage.questions]
        calls = Calls(list(map(asker.request, stage.questions)), latest, seed, cell.agent_salt, k)
        trials = Trials(cell, endpoint, script, size, at_rest, calls, own, options)
    probed_mix = "mixed" if "mixed" in own.mixes else own.mixes[0]
    for mix in own.mixes:
        with cell.phase("query", size, steps=0) as trials.advance:
            ended = partial(PartEnd, stage=size, mix=mix)
            cell.record(ended(purpose="rate", why=search(own, partial(trials.at_rate, mix))))
            cell.record(ended(purpose="concurrency", why=_add_clients(trials, mix, own)))
            if own.findable_writes and mix == probed_mix:
                cell.record(ended(purpose="findable", why=_probe(cell, trials, mix)))
    cell.finish_stage(size)


def _fill(cell: Cell, script: Script, stage: Stage, options: CommonOptions) -> dict[int, str]:
    """Stores the whole history, and gives the time of each agent's last event."""
    agents = [script.id_mapping.agent(history, cell.agent_salt) for history in range(script.agents)]
    confirm_fresh(cell, script.id_mapping, options.settle_timeout_s)
    spans = list(script.spans_until(stage.size))
    whole, latest = Stage(stage.record, spans, [], []), dict[int, str]()
    if cell.uses_embeddings():
        warm_embeddings(cell, script, whole)
    with cell.phase("ingest", stage.size, whole.new_events) as advance:
        for history, events in script.batches(whole, 0, whole.new_events, min(options.batch, cell.info.max_batch)):
            store(cell, stage.size, "batch", agents[history], events)
            latest[history] = orjson.loads(events[-1])["time"]
            advance(len(events))
        if "consolidate" in cell.info.capabilities:
            settle(cell, agents, options.settle_timeout_s)
            consolidate(cell, agents)
        settle(cell, agents, options.settle_timeout_s)
    with cell.phase("idle", stage.size, steps=0):
        rest(cell, stage.size, options)
    return latest


def _add_clients(trials: Trials, mix: Mix, own: LoadOptions) -> Ending:
    for clients in own.concurrency:
        if not (trial := trials.with_clients(mix, clients)):
            return "max_writes"
        if TIMEOUT in trial.outcomes:
            return "timeouts"
    return "complete"


def _probe(cell: Cell, trials: Trials, mix: Mix) -> Ending:
    """At half the highest rate, since the probes' own calls come on top."""
    if cell.info.keeps_nothing:
        return "keeps_nothing"
    if trials.at_rest.found < trials.at_rest.events:
        return "unfindable"
    passed = bracket(trial for trial in trials.made if trial.mix == mix).passed
    if not (passed and passed.rate):
        return "no_rate"
    return "complete" if trials.with_probes(mix, passed.rate // 2) else "max_writes"


def search(own: LoadOptions, try_rate: Try, clock: Callable[[], float] = time.monotonic) -> Ending:
    """What was found is in the trials. This gives why the search ended."""
    if own.rates:
        return "complete" if all(_passes(try_rate, rate) is not None for rate in own.rates) else "max_writes"
    end, passed, failed = clock() + own.search_s, 0, 0
    rate = min(max(own.start_rate, own.min_rate), own.max_rate)
    while (met := _passes(try_rate, rate)) is not None:
        passed, failed = (rate, failed) if met else (passed, rate)
        if not failed:
            if rate == own.max_rate:
                return "max_rate"
            rate = min(rate * _UP, own.max_rate)
        elif not passed:
            if rate == own.min_rate:
                return "min_rate"
            rate = max(rate // _DOWN, own.min_rate)
        elif failed <= max(passed * _CLOSE_ENOUGH, passed + 1):
            return "complete"
        else:
            rate = round(math.sqrt(passed * failed))
        if clock() > end:
            return "search_s"
    return "max_writes"


def _passes(try_rate: Try, rate: int) -> bool | None:
    trial = try_rate(rate)
    if trial and judge(trial).kind == "generator":
        # One pause of the lab's own process is enough for that verdict, and may not recur.
        trial = try_rate(rate) or trial
    return judge(trial).kind == "passed" if trial else None

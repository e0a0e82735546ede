"""The scaling suite: grow the history stage by stage, and measure at each."""

import time
from collections.abc import Hashable

from memcurve_suites.api import Cell
from memcurve_suites.common.asking import Aside, Asker, Dates
from memcurve_suites.common.losses import Losses
from memcurve_suites.common.options import CommonOptions
from memcurve_suites.common.script import Script, Stage
from memcurve_suites.common.storing import (
    confirm_fresh,
    record_sizes,
    timed_ingest,
    warm_embeddings,
)
from memcurve_suites.scaling.probes import Misses, ask_in_windows


class Scaling:
    """The protocol, on one cell."""

    def __init__(self, cell: Cell, script: Script, k: int, options: CommonOptions) -> None:
        self._cell = cell
        self._script = script
        self._asked = set[Hashable]()
        self._k = k
        self._options = options

    def run(self) -> None:
        cell = self._cell
        confirm_fresh(cell, self._script.id_mapping, self._options.settle_timeout_s)
        time.sleep(cell.info.idle_s)
        record_sizes(cell, 0, "baseline")
        for stage in self._script.stages:
            if cell.uses_embeddings():
                warm_embeddings(cell, self._script, stage)
            timed_ingest(cell, self._script, stage, self._options)
            with cell.phase("idle", stage.size, steps=0):
                time.sleep(max(self._options.idle_s, cell.info.idle_s))
                record_sizes(cell, stage.size, "idle")
            asker = Asker(
                cell, self._script, stage.size, self._k, structured=self._options.structured, asked=self._asked
            )
            dates = Dates(self._script, stage.size)
            losses = Losses(cell, self._script, stage.size, asker.tracer, self._script.questions_after(stage))
            misses = self._ask(asker, stage, dates, losses)
            record_sizes(cell, stage.size, "after_query")
            for place, question in enumerate(stage.questions):
                asker.count(question, place)
            self._look_closer(asker, stage, misses)
            cell.record(losses.check())
            cell.record(dates.sample())
            cell.finish_stage(stage.size)

    def _ask(self, asker: Asker, stage: Stage, dates: Dates, losses: Losses) -> Misses:
        misses = Misses(self._script, stage.size)
        with self._cell.phase("query", stage.size, len(stage.warmups) + len(stage.questions)) as advance:
            for number, warmup in enumerate(stage.warmups):
                asker.ask(warmup, "warmup" if number else "first")
                advance(1)
            for place, question in enumerate(stage.questions):
                sample = asker.ask(question, "measured")
                misses.notice(place, question, sample)
                dates.notice(sample)
                losses.notice(sample)
                advance(1)
            asker.time_transport()
        return misses

    def _look_closer(self, asker: Asker, stage: Stage, misses: Misses) -> None:
        cell, options = self._cell, self._options
        if cell.info.keeps_nothing:
            return
        samples = misses.labelled()
        if options.probe_s and (options.probe_every_stage or stage is self._script.stages[-1]):
            if options.structured:
                cell.record(ask_in_windows(cell, Aside(cell, options.probe_s), self._script, stage.size, self._k))
            if options.miss_depth > self._k:
                misses.ask_deeper(samples, asker, Aside(cell, options.probe_s), options.miss_depth)
        for sample in samples:
            cell.record(sample)

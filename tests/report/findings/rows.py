"""Runs made of hand-written rows, so that the right sentences are known."""

from dataclasses import dataclass, field
from datetime import UTC, datetime

from memcurve_analysis.catalogue import metrics_by_name
from memcurve_analysis.growth import curve_slice
from memcurve_analysis.manifest import CellRecord, Manifest, StageRecord, WorkloadRecord
from memcurve_analysis.measurements import Facts, Measurement
from memcurve_report.findings.questions import answer_questions

SIZES = (1000, 10_000, 100_000)
RECALL, DISK, BARE_DISK, RAM = "recall@10", "disk_bytes", "disk_without_logs_bytes", "ram_idle_bytes"
QUERY, TOKENS, RETAINED = "retrieve_ms_p50", "context_tokens_p50", "retained_bytes_per_agent"


@dataclass
class Made:
    manifest: Manifest
    rows: list = field(default_factory=list)

    def system(self, name, capabilities=(), **cell):
        for repeat in range(1, self.manifest.plan["repeats"] + 1):
            known = {"launcher": "local", "verified": "real", "state": "done", "info": {"capabilities": capabilities}}
            number = len(self.manifest.cells) + 1
            self.manifest.cells.append(CellRecord(number=number, system=name, params="", repeat=repeat, **known | cell))

    def row(self, system, metric, stage, figure, **fields):
        """A figure is a value, or a value with the ends of its interval. Every repeat gets the same."""
        if system not in {cell.system for cell in self.manifest.cells}:
            self.system(system)
        value, low, high = figure if isinstance(figure, tuple) else (figure, None, None)
        plan = self.manifest.plan
        known = {"run": self.manifest.run, "suite": plan["suite"], "workload": self.manifest.workload.name}
        known |= {"system": system, "params": "", "stage": stage, "agents": 1, "slice": "all", "metric": metric}
        known |= {"source": "measured", "events": stage, "value": value, "low": low, "high": high, "outcome": "ok"}
        known |= {"unit": metrics_by_name(plan["k"], plan["suite"])[metric].unit, "n": 200}
        repeats = [None] if stage is None else [*range(1, plan["repeats"] + 1), *[None] * (plan["repeats"] > 1)]
        self.rows += [Measurement(repeat=repeat, **known | fields) for repeat in repeats]
        return self

    def curve(self, system, metric, *figures, **fields):
        for record, figure in zip(self.manifest.workload.stages, figures, strict=False):
            self.row(system, metric, record.stage, figure, **fields)
        return self

    def law(self, system, metric, law, figure=None):
        said = {"facts": Facts(law=law)} if figure else {"note": f"{law}: rival laws fit alike"}
        return self.row(system, "growth", None, figure, slice=curve_slice(metric), events=SIZES[-1], n=3, **said)

    def stop(self, system, stage, events):
        note = f"stopped at {events:,} events, because its time ran out"
        for metric in (RECALL, DISK):
            self.row(system, metric, stage, None, events=events, outcome="stopped", note=note)
        return self


def made(run="a", *, suite="scaling", sizes=SIZES, repeats=3, k=10, workload="synthetic", asked="q", **manifest):
    stages = [
        StageRecord(stage=size, events=size, questions=200, events_sha256=f"{size}", questions_sha256=asked)
        for size in sizes
    ]
    known = {"state": "done", "started": datetime(2030, 1, 2, tzinfo=UTC), "memcurve": "0.1.0", "tokenizer": "words"}
    known |= {"plan": {"suite": suite, "k": k, "repeats": repeats, "seed": 0}, "machine": {"cpu": "Test CPU"}}
    known["plan"]["options"] = {"agents": [1, 100, 1000, 10_000]} if suite == "agents" else {}
    record = WorkloadRecord(name=workload, kind=workload, agents=1, stages=stages)
    return Made(Manifest(run=run, workload=record, cells=[], **known | manifest))


def findings(*runs):
    return answer_questions((run.manifest, run.rows) for run in runs)


def answer(name, *runs):
    found = findings(*runs)
    return next(one for one in [*found.answers, found.frontier] if one.name == name)


def finding(name, *runs):
    (only,) = answer(name, *runs).findings
    return only


def cells_of(table):
    return {series.label: [entry.words for entry in entries] for series, entries in table.rows}

"""Which systems of which runs may be set side by side."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from memcurve_analysis.comparison.protocol import protocol_differences
from memcurve_analysis.formatting import counted, format_count
from memcurve_analysis.machines import Machine, hardware, machines_of
from memcurve_analysis.results import Reading, Series, Stage, series_order
from memcurve_report.findings.entrants import Entrant, Run, amount
from memcurve_suites.agents.metrics import AGENTS

_SYNTHETIC = "synthetic"
_HARDWARE = {"cpu": "{}", "cores": "{} cores", "ram_bytes": "{} RAM", "gpu": "GPU {}", "os": "{}"}
_FREE = ("stages", "options.timeout_s", "options.settle_timeout_s", "options.single_writes", "options.agents")
"""They decide how far a system gets and how large an n is, and not what a figure is of."""
_OF_TIMING = ("options.idle_s", "options.warmups")
_OF_QUESTIONS = ("questions at stage", "fingerprint of the questions")
_OF_AGENTS = ("agents", "options.events_per_agent", "fingerprint of the", "questions at stage")

_Member = tuple[Run, Series]


@dataclass(frozen=True)
class Cohort:
    """Systems that were measured alike."""

    entrants: list[Entrant]
    machine: str = ""
    """In words, where the figures depend on it."""
    apart: str = ""
    """What keeps it from a larger one of the same workload."""

    @cached_property
    def runs(self) -> list[Run]:
        return list(dict.fromkeys(run for entrant in self.entrants for run in entrant.runs))

    @cached_property
    def ranked(self) -> list[Entrant]:
        return [entrant for entrant in self.entrants if not entrant.unranked]

    @cached_property
    def stages(self) -> list[Stage]:
        stages = {stage for entrant in self.entrants for stage in entrant.stages if stage.events is not None}
        return sorted(stages, key=lambda stage: stage.per_agent)

    @property
    def recall(self) -> str:
        return self.runs[0].recall

    @property
    def k(self) -> int:
        return self.runs[0].k

    @property
    def basis(self) -> str:
        workload = self.runs[0].manifest.workload
        sizes = " to ".join(
            dict.fromkeys(format_count(stage.events or 0) for stage in self.stages[:1] + self.stages[-1:])
        )
        embedder = next((run.manifest.embedder.name for run in self.runs if run.manifest.embedder), "")
        said = [f"The {workload.name} workload"]
        if self.runs[0].scaling:
            said.append(f"{sizes} events" + (f" over {workload.agents:,} agents" if workload.agents > 1 else ""))
        said += [f"k = {self.k}", embedder and f"embedder {embedder}", self.machine]
        said.append(f"from {counted(len(self.runs), 'run', 'runs')}" if len(self.runs) > 1 else "")
        apart = f" It differs from the other runs of that workload in {self.apart}." if self.apart else ""
        return ", ".join(filter(None, said)) + "." + apart

    def figures(self, metric: str, stage: Stage) -> list[Reading]:
        """Of the ranked systems that have one, from the least."""
        return sorted((one.reading(metric, stage) for one in self.ranked if one.source(metric, stage)), key=amount)

    def telling_stages(self, metric: str) -> list[Stage]:
        """The largest that half of the ranked systems reached, and the largest that any did."""
        counts = {stage: count for stage in self.stages if (count := len(self.figures(metric, stage)))}
        most = max(counts.values(), default=0)
        common = [stage for stage, count in counts.items() if 2 * count >= most and count >= min(most, 2)]
        return list(dict.fromkeys([*common[-1:], *list(counts)[-1:]]))

    def chance(self, stage: Stage) -> float:
        """The recall of picking blindly. Where no run stored it, it is judged by the mean history."""
        known = (share for run in self.runs if stage in run.stages and (share := run.chance(stage)) is not None)
        return max(known, default=min(self.k / self.runs[0].history(stage), 1))

    def beats_chance(self, recall: Reading) -> bool:
        least = recall.interval[0] if recall.interval else recall.value
        return least is not None and least > self.chance(recall.stage)


def cohorts(runs: Iterable[Run], suite: str, *, asked: bool, timed: bool) -> list[Cohort]:
    """The largest first. `asked` says that the figures depend on the questions, and `timed` on the machine."""
    groups: list[list[_Member]] = []
    chosen = sorted((run for run in runs if run.suite == suite), key=_preference)
    unlike = {(a, b): _difference(a, b, asked=asked, timed=timed) for a in chosen for b in chosen}
    machines = {(run, series): _machine(run, series) if timed else "" for run in chosen for series in run.series}
    for member, machine in machines.items():
        fitting = (g for g in groups if machines[g[0]] == machine and not any(unlike[member[0], b] for b, _ in g))
        if group := next(fitting, None):
            group.append(member)
        else:
            groups.append([member])
    found = [Cohort(_entrants(group), machines[group[0]]) for group in groups]
    found.sort(key=lambda cohort: (-min(len(cohort.stages), 2), -len(cohort.ranked)))

    def apart(cohort: Cohort) -> str:
        workload = cohort.runs[0].manifest.workload.name
        first = next(one for one in found if one.runs[0].manifest.workload.name == workload)
        reasons = (unlike[a, b] for a in cohort.runs for b in first.runs)
        return "" if first is cohort else next(filter(None, reasons), "the machine")

    return [replace(cohort, apart=apart(cohort)) for cohort in found]


def _preference(run: Run) -> tuple[int, float, str]:
    return -run.repeats, -run.manifest.started.timestamp(), run.manifest.run


def _entrants(members: Sequence[_Member]) -> list[Entrant]:
    runs_of: dict[Series, list[Run]] = {}
    for run, series in members:
        runs = runs_of.setdefault(series, [])
        # One name may stand for other settings in another plan, and a curve must be of one thing.
        if not runs or same_settings(runs[0], run, series):
            runs.append(run)
    return [Entrant(series, runs_of[series]) for series in sorted(runs_of, key=series_order)]


def same_settings(a: Run, b: Run, series: Series) -> bool:
    ours, theirs = a.cells(series)[0].settings, b.cells(series)[0].settings
    return all(theirs.get(name, value) == value for name, value in ours.items())


def _difference(a: Run, b: Run, *, asked: bool, timed: bool) -> str:
    """The first thing that forbids setting two runs side by side, if there is any."""
    if a is b:
        return ""
    one, other = a.manifest, b.manifest
    synthetic = one.workload.kind == other.workload.kind == _SYNTHETIC
    free = (*_FREE, *(() if asked else _OF_QUESTIONS), *(() if timed else _OF_TIMING))
    # The seed and the options fix the whole synthetic world, however much of it a run took.
    free += _OF_AGENTS if synthetic and a.suite == AGENTS else ()
    shared = {stage.per_agent for stage in a.stages} & {stage.per_agent for stage in b.stages}
    devices = {manifest.embedder.device for manifest in (one, other) if manifest.embedder}
    differing = {
        "the workload": one.workload.name != other.workload.name,
        **{found.what: not found.what.startswith(free) for found in protocol_differences(one, other)},
        "the stages": not (shared or synthetic),
        "the number of questions": asked and not shared and one.plan.get("queries") != other.plan.get("queries"),
        "the launcher": timed and one.plan.get("launcher") != other.plan.get("launcher"),
        "the embedder's device": timed and len(devices) > 1,
    }
    return next((what for what, differs in differing.items() if differs), "")


def _machine(run: Run, series: Series) -> str:
    """In words that are the same only for machines that are alike."""
    return "on " + " and ".join(sorted(map(_spelled, machines_of(run.manifest, run.cells(series)))))


def _spelled(machine: Machine) -> str:
    facts = ((key, value) for key, value in hardware(machine).items() if value != "none")
    return ", ".join(_HARDWARE.get(key, key.replace("_", " ") + " {}").format(value) for key, value in facts)

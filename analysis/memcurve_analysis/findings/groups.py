"""Which systems of which runs may be set side by side.

A system's figure is from whichever of some like runs measured it best. Nothing is pooled.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from memcurve_analysis.comparison.protocol import protocol_differences
from memcurve_analysis.formatting import counted, format_count
from memcurve_analysis.machines import Machine, hardware, machines_of
from memcurve_analysis.measurements import ALL, Measurement
from memcurve_analysis.results import CONTROLS, CUT_SHORT, Reading, Results, Series, Stage, with_short_names

NOT_RUN = "not run"


_REFERENCE = "supersede"
_SYNTHETIC = "synthetic"
_HARDWARE = {"cpu": "{}", "cores": "{} cores", "ram_bytes": "{} RAM", "gpu": "GPU {}", "os": "{}"}
OF_REACH = ("options.timeout_s", "options.settle_timeout_s", "options.single_writes")
"""They decide how far a system gets and how large an n is, and not what a figure is of."""
_OF_TIMING = ("options.idle_s", "options.warmups")
_OF_QUESTIONS = ("questions at stage", "fingerprint of the questions")


def why_unranked(run: Results, series: Series, *, by_model: bool = False, costs: bool = False) -> str:
    """Empty for one that is ranked. `by_model` says that the scores rest on the run's reader.

    `costs` says that no score is meant. Those of a file are real, though its questions are on planted facts.
    """
    # A plan may give a system any name.
    entries = (entry for entry in run.manifest.plan.get("systems", []) if entry["name"] == series.system)
    used = {str(member.get("use")) for entry in entries for member in entry.get("fuse") or [entry]}
    reader = run.manifest.chat_models.get("reader")
    reasons = {
        "a control": series.control or (used and used <= set(CONTROLS)),
        "the lab's own reference": _REFERENCE in used,
        "tested against a stand-in alone": series.client_only,
        "on the scripted model, a stand-in": any(cell.scripted for cell in run.cells(series))
        or (by_model and reader and reader.scripted),
    }
    of_run = "" if costs and run.manifest.workload.planted else run.views.unranked(run)
    return next((reason for reason, holds in reasons.items() if holds), run.set_apart(series) or of_run)


@dataclass(frozen=True, eq=False)
class System:
    """One system, with the runs that have it: the one with the most repeats first."""

    series: Series
    runs: Sequence[Results]
    _sources: dict[tuple[str, Stage, str], Results | None] = field(default_factory=dict, repr=False)

    @property
    def name(self) -> str:
        return self.series.name

    @cached_property
    def unranked(self) -> str:
        """Why no sentence sets it against the others, if so. Findings on quality are given no run on planted facts."""
        return next(filter(None, (why_unranked(run, self.series, costs=True) for run in self.runs)), "")

    @cached_property
    def stages(self) -> list[Stage]:
        """Those at which it was meant to be measured."""
        return sorted({stage for run in self.runs for stage in run.stages}, key=lambda stage: stage.per_agent)

    def source(self, metric: str, stage: Stage, slice: str = ALL) -> Results | None:
        """The run that gives a figure."""
        if (metric, stage, slice) not in self._sources:
            having = (run for run in self.runs if run.value(metric, self.series, stage, slice) is not None)
            self._sources[metric, stage, slice] = next(having, None)
        return self._sources[metric, stage, slice]

    def reading(self, metric: str, stage: Stage, slice: str = ALL) -> Reading:
        """The figure that stands for all repeats, or the gap with its reason."""
        if run := self.source(metric, stage, slice):
            return run.readings(metric, self.series, stage, slice)[0]
        planned = next((run for run in self.runs if stage in run.stages), None)
        gap = Reading(series=self.series, stage=stage, unit=self.runs[0].metrics[metric].unit, gap=NOT_RUN)
        if planned is None:
            return gap
        first = planned.readings(metric, self.series, stage, slice)[0]
        if self.stopped_at is not None and stage.per_agent > self._reached:
            why = first.remarks if first.value is None and planned.rows(metric, self.series, stage, slice) else ()
            return replace(gap, gap=f"stopped at {format_count(self.stopped_at)}", remarks=why)
        if first.value is None:
            return replace(first, repeat=None)
        return replace(gap, gap="unfinished", remarks=("Its repeats have yet to be combined",))

    def curve(self, metric: str, slice: str = ALL) -> list[Reading]:
        """Its figures, without the gaps."""
        return [self.reading(metric, stage, slice) for stage in self.stages if self.source(metric, stage, slice)]

    def repeats(self, metric: str, stage: Stage) -> int:
        """How many stand behind a figure."""
        run = self.source(metric, stage)
        if run is None:
            return 0
        return sum(row.value is not None for row in run.repeat_rows(metric, self.series, stage))

    def growth(self, metric: str) -> Measurement | None:
        """The fit that reaches furthest, and of those the one over the most stages."""
        fits = (fit for run in self.runs if (fit := run.growth(metric, self.series)))
        return max(fits, key=lambda fit: (fit.events, fit.n), default=None)

    def tenfold(self, metric: str) -> Reading | None:
        """The growth over its last tenfold, from the run that reaches furthest."""
        known = (one for run in self.runs if (one := run.tenfold(metric, self.series)).value is not None)
        return max(known, key=lambda one: one.stage.per_agent, default=None)

    @cached_property
    def stopped_at(self) -> int | None:
        """The events that it held when it was cut short, unless another run or repeat took it further."""
        held = [
            row.events
            for run in self.runs
            for stage in run.stages
            for row in run.repeat_rows(run.recall, self.series, stage)
            if stage.per_agent > self._reached and row.outcome in CUT_SHORT
        ]
        return max(held, default=None)

    @cached_property
    def _reached(self) -> int:
        return max((stage.per_agent for run in self.runs if (stage := self._finished(run))), default=0)

    def _finished(self, run: Results) -> Stage | None:
        def whole(stage: Stage) -> bool:
            return any(row.outcome not in CUT_SHORT for row in run.repeat_rows(run.recall, self.series, stage))

        return next(filter(whole, reversed(run.stages)), None)


def amount(reading: Reading) -> float:
    """The value of one that is known to have one."""
    assert reading.value is not None
    return reading.value


def direction(a: Reading, b: Reading) -> int | None:
    """1 or -1 where b's interval lies wholly over or under a's, 0 where they overlap, and None where one has none."""
    if not (a.interval and b.interval):
        return None
    if b.interval[0] > a.interval[1] and not a.facts.lower_bound:
        return 1
    return -1 if b.interval[1] < a.interval[0] and not b.facts.lower_bound else 0


def telling(counts: Mapping[Stage, int]) -> Stage | None:
    """The last stage that has half as many systems as any, and two if any has."""
    most = max(counts.values(), default=0)
    return next((stage for stage in reversed(list(counts)) if counts[stage] >= max(most / 2, min(most, 2))), None)


_Member = tuple[Results, Series]


@dataclass(frozen=True)
class Group:
    """Systems that were measured alike."""

    systems: list[System]
    machine: str = ""
    """In words, where the figures depend on it."""
    apart: str = ""
    """What keeps it from a larger one of the same workload."""

    @cached_property
    def runs(self) -> list[Results]:
        return list(dict.fromkeys(run for system in self.systems for run in system.runs))

    @cached_property
    def ranked(self) -> list[System]:
        return [system for system in self.systems if not system.unranked]

    @cached_property
    def stages(self) -> list[Stage]:
        stages = {stage for system in self.systems for stage in system.stages if stage.events is not None}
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
        embedder = next((run.manifest.embedder.name for run in self.runs if run.manifest.embedder), "")
        said = [f"The {workload.name} workload"]
        said += [f"k = {self.k}", embedder and f"embedder {embedder}", self.machine]
        said.append(f"from {counted(len(self.runs), 'run', 'runs')}" if len(self.runs) > 1 else "")
        apart = f" It differs from the other runs of that workload in {self.apart}." if self.apart else ""
        return ", ".join(filter(None, said)) + "." + apart

    def figures(self, metric: str, stage: Stage) -> list[Reading]:
        """Of the ranked systems that have one, from the least."""
        return sorted((one.reading(metric, stage) for one in self.ranked if one.source(metric, stage)), key=amount)

    def system(self, series: Series) -> System:
        return next(one for one in self.systems if one.series == series)

    def telling_stage(self, metric: str) -> Stage | None:
        return telling({stage: count for stage in self.stages if (count := len(self.figures(metric, stage)))})

    def chance(self, stage: Stage) -> float:
        """The recall of picking blindly. Where no run stored it, it is judged by the mean history."""
        known = (share for run in self.runs if stage in run.stages and (share := run.chance(stage)) is not None)
        return max(known, default=min(self.k / self.runs[0].history(stage), 1))

    def beats_chance(self, recall: Reading) -> bool:
        least = recall.interval[0] if recall.interval else recall.value
        return least is not None and least > self.chance(recall.stage)


def like_groups(
    runs: Iterable[Results],
    *,
    asked: bool,
    timed: bool,
    panel: bool = False,
    free: Callable[[Results], set[str]] = lambda _: set(),
) -> list[Group]:
    """Of runs of one suite, the largest first.

    `asked` says that the figures depend on the questions, and `timed` on the machine. `panel` keeps apart runs whose
    panels differ. `free` gives the beginnings of further things in which a run may differ from another.
    """
    gathered: list[list[_Member]] = []
    chosen = sorted(runs, key=_preference)
    unlike = {(a, b): _difference(a, b, free(a) & free(b), asked=asked, timed=timed) for a in chosen for b in chosen}
    if panel:
        unlike = {(a, b): why or "the panel" * (_panel(a) != _panel(b)) for (a, b), why in unlike.items()}
    machines = {(run, series): _machine(run, series) if timed else "" for run in chosen for series in run.series}
    for member, machine in machines.items():
        fitting = (g for g in gathered if machines[g[0]] == machine and not any(unlike[member[0], b] for b, _ in g))
        if members := next(fitting, None):
            members.append(member)
        else:
            gathered.append([member])
    found = [Group(_systems(members), machines[members[0]]) for members in gathered]
    found.sort(key=lambda group: (-min(len(group.stages), 2), -len(group.ranked)))

    def apart(group: Group) -> str:
        workload = group.runs[0].manifest.workload.name
        first = next(one for one in found if one.runs[0].manifest.workload.name == workload)
        reasons = (unlike[a, b] for a in group.runs for b in first.runs)
        return "" if first is group else next(filter(None, reasons), "the machine")

    return [replace(group, apart=apart(group)) for group in found]


def _panel(run: Results) -> int | None:
    """Among like runs, the stage that a panel is drawn from tells its questions."""
    return next((record.stage for record in run.manifest.workload.stages if record.panel), None)


def _preference(run: Results) -> tuple[int, float, str]:
    return -run.repeats, -run.manifest.started.timestamp(), run.manifest.run


def _systems(members: Sequence[_Member]) -> list[System]:
    runs_of: dict[Series, list[Results]] = {}
    for run, series in members:
        runs = runs_of.setdefault(series, [])
        # One name may stand for other settings in another plan, and a curve must be of one thing.
        if not runs or same_settings(runs[0], run, series):
            runs.append(run)
    return [System(series, runs_of[series]) for series in with_short_names(runs_of)]


def same_settings(a: Results, b: Results, series: Series) -> bool:
    ours, theirs = a.cells(series)[0].settings, b.cells(series)[0].settings
    return all(theirs.get(name, value) == value for name, value in ours.items())


def _difference(a: Results, b: Results, also_free: set[str], *, asked: bool, timed: bool) -> str:
    """The first thing that forbids setting two runs side by side, if there is any."""
    if a is b:
        return ""
    one, other = a.manifest, b.manifest
    synthetic = one.workload.kind == other.workload.kind == _SYNTHETIC
    free = ("stages", *OF_REACH, *also_free, *(() if asked else _OF_QUESTIONS), *(() if timed else _OF_TIMING))
    shared = {stage.per_agent for stage in a.stages} & {stage.per_agent for stage in b.stages}
    embedders = [manifest.embedder for manifest in (one, other) if manifest.embedder]
    differing = {
        "the workload": one.workload.name != other.workload.name,
        **{found.what: not found.what.startswith(free) for found in protocol_differences(one, other)},
        "the stages": not (shared or synthetic),
        "the number of questions": asked and not shared and one.plan.get("queries") != other.plan.get("queries"),
        "the launcher": timed and one.plan.get("launcher") != other.plan.get("launcher"),
        "the embedder's device": timed and len({model.device for model in embedders}) > 1,
        "the embedder's precision": timed and len({model.precision for model in embedders}) > 1,
    }
    return next((what for what, differs in differing.items() if differs), "")


def _machine(run: Results, series: Series) -> str:
    """In words that are the same only for machines that are alike."""
    return "on " + " and ".join(sorted(map(_spelled, machines_of(run.manifest, run.cells(series)))))


def _spelled(machine: Machine) -> str:
    facts = ((key, value) for key, value in hardware(machine).items() if value != "none")
    return ", ".join(_HARDWARE.get(key, key.replace("_", " ") + " {}").format(value) for key, value in facts)

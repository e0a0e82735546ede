"""How one figure changed from A to B, and whether that can be told."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import sqrt
from statistics import fmean, variance
from typing import Literal, NamedTuple

from memcurve_analysis.catalogue import metrics_by_name
from memcurve_analysis.comparison.protocol import machine_differences
from memcurve_analysis.comparison.sides import Estimate, Side
from memcurve_analysis.figures.retrieval import GONE
from memcurve_analysis.intervals import CLUSTERS_NEEDED, Interval, critical_t, mean_interval
from memcurve_analysis.machines import is_timing
from memcurve_analysis.metric import UNBOUNDED, Metric
from memcurve_analysis.reading.metrics import JUDGE_METRICS, PAIRED
from memcurve_analysis.redaction.rules import LEFT_OUT

Judgement = Literal["better", "worse", "identical", "cannot tell", "not ranked"]

ROUNDING = 1e-12
_FEWEST_REPEATS = 3


Basis = Literal["questions", "repeats", "range"]
"""Paired questions; fresh repeats on one quiet machine; or, for what hardly varies, the range of what was seen."""
_NOT_COMPARED = ("growth", "forensics", "floor", "authors", "gates", "ranks")
"""Two fits may be of different laws, and two systems' misses are of different questions. A floor is a
comparison already, and a data set's own metrics have twins among the lab's own."""
_FAULTS = ("error_rate", "false_retrieval_rate")
_STEADY = ("storage", "stores", "context", "answers", "models", "ledger", "integrity", "structure", "scenarios")
_OF_CALLS = ("storage", "stores", "models", "ledger")
_PLANTED = (
    "Planted facts cannot rank two systems' quality. For that, run both with --mix DATA_SET, or with questions from "
    "`memcurve questions`."
)
_MACHINE_BOUND = ("block_read_bytes", "block_write_bytes", "embedding_s", "chat_s", "shared_ram_bytes")


class Swing(NamedTuple):
    """A question on which the two sides scored differently."""

    place: int
    a: float
    b: float


@dataclass(frozen=True, slots=True)
class Change:
    """One figure at one stage."""

    name: str
    metric: Metric
    stage: int
    a: Estimate
    b: Estimate
    interval: Interval | None = None
    """For B less A."""
    verdict: Judgement = "cannot tell"
    reason: str = ""
    """Why it cannot be told, and where there is no interval, what to change."""
    doubt_of_b: str = ""
    """What keeps B's figure from being trusted even by itself."""
    won: Sequence[Swing] | None = None
    lost: Sequence[Swing] | None = None
    """The questions on which B did better, and worse, the widest first. None unless questions were paired."""

    @property
    def difference(self) -> float | None:
        return None if self.a.value is None or self.b.value is None else self.b.value - self.a.value


def comparable_metrics(k: int, suite: str) -> dict[str, Metric]:
    """All that are read at one stage."""
    return {name: metric for name, metric in metrics_by_name(k, suite).items() if _is_compared(metric)}


def _is_compared(metric: Metric) -> bool:
    if metric.family == "answers" and metric.unit == "share":
        return metric.name in PAIRED
    return metric.name == GONE or metric.family not in _NOT_COMPARED


def higher_is_better(metric: Metric) -> bool:
    of_quality = metric.family == "retrieval" and metric.name not in _FAULTS
    return metric.higher_is_better or metric.unit.endswith("/s") or of_quality


def basis_of(metric: Metric) -> Basis:
    if metric.family == "retrieval" or metric.name in PAIRED:
        return "questions"
    steady = metric.name == GONE or (metric.family in _STEADY and metric.name not in _MACHINE_BOUND)
    return "range" if steady else "repeats"


def is_only_sliced(metric: Metric) -> bool:
    """Whether its slices, if they are compared, have no figure over them all."""
    return metric.is_pass_rate or metric.family == "time"


def minimum_effect(metric: Metric, baseline: float) -> float:
    """In the metric's unit."""
    return {"questions": 0.01, "repeats": 0.05 * abs(baseline), "range": 0.02 * abs(baseline)}[basis_of(metric)]


def find_change(a: Side, b: Side, stage: int, name: str, metric: Metric) -> Change:
    change = _change(a, b, stage, name, metric)
    if a.manifest.workload.planted and _rests_on_quality(metric) and not _names(a) & _names(b):
        return Change(name, metric, stage, change.a, change.b, None, "not ranked", _PLANTED, change.doubt_of_b)
    return change


def _rests_on_quality(metric: Metric) -> bool:
    return metric.family in ("retrieval", "answers") and not metric.name.startswith(("error_rate", "prompt_tokens"))


def _names(side: Side) -> set[str | tuple[str, str]]:
    """Two sides that share one are of one system. An adapter's name is not enough: its params may choose the system."""
    uses = (entry.get("use") for entry in side.manifest.plan.get("systems", []) if entry["name"] == side.system)
    return {side.system, *((use, side.params) for use in uses if use not in (None, LEFT_OUT))}


def _unlike_calls(a: Side, b: Side) -> str:
    """Single writes leave other pages than a batch does, and a warm-up costs a query's tokens."""
    ours, theirs = (side.manifest.plan.get("options", {}) for side in (a, b))
    unlike = (key for key in ("single_writes", "warmups") if ours.get(key) != theirs.get(key))
    return "" if a.manifest.timed and b.manifest.timed else " and ".join(f"options.{key}" for key in unlike)


def _change(a: Side, b: Side, stage: int, name: str, metric: Metric) -> Change:
    doubt_of_a, doubt_of_b = _doubt("A", a, stage, name, metric), _doubt("B", b, stage, name, metric)
    change = Change(name, metric, stage, a.estimate(name, stage), b.estimate(name, stage), doubt_of_b=doubt_of_b)
    basis = basis_of(metric)
    if basis == "repeats" and change.difference is not None and (unlike := machine_differences(a, b)):
        listed = "; ".join(map(str, unlike))
        return replace(change, reason=f"Time and RAM need one machine and launcher ({listed}). Run both alike.")
    if metric.family in _OF_CALLS and change.difference and (keys := _unlike_calls(a, b)):
        return replace(change, reason=f"One run was untimed, and made other calls. Give both the same {keys}.")
    if doubt := doubt_of_b or doubt_of_a:
        return replace(change, reason=doubt)
    of_scenarios_answers = metric.family == "scenarios" and name.startswith("answer_")
    if (metric.family in ("answers", "reading") or of_scenarios_answers) and a.manifest.reader != b.manifest.reader:
        return replace(change, reason="They were read by other models or settings. Give both one with `memcurve read`.")
    if metric in JUDGE_METRICS and a.manifest.judge != b.manifest.judge:
        return replace(change, reason="They had other judges. Give both one with `memcurve read --judge`.")
    if change.a.concurrency != change.b.concurrency:
        calls = f"{change.a.concurrency} and {change.b.concurrency}"
        return replace(change, reason=f"The model had up to {calls} calls at once. Give both runs the same number.")
    if change.a.reported != change.b.reported:
        return replace(change, reason="The lab measured one side, and the other reported itself. Let it watch both.")
    if metric.is_pass_rate and change.a.n != change.b.n:
        return replace(change, reason="The lab could not make the same checks on both. Launch and watch both alike.")
    if basis == "questions":
        return _paired(change, a, b)
    before, after = change.a.values, change.b.values
    if len({*before, *after}) == 1:
        return replace(change, interval=(0, 0), verdict="identical")
    if min(len(before), len(after)) < _FEWEST_REPEATS:
        return _judged(change, (min(after) - max(before), max(after) - min(before)))
    return _judged(change, _welch_interval(before, after))


def _doubt(letter: str, side: Side, stage: int, name: str, metric: Metric) -> str:
    if not side.manifest.timed and is_timing(metric, side.manifest.plan["suite"]):
        return f"{letter} was untimed. To compare time and RAM, run it without --untimed."
    if missing := side.estimate(name, stage).missing:
        return f"{letter} has no figure: {missing.rstrip('.')}. Put that right, and resume or repeat the run."
    if side.manifest.scoring < metric.revised:
        return f"{letter} was scored by an earlier release, whose rule for this figure has changed. Run it again."
    of_replies = metric.family == "context" or name.startswith("retrieve_")
    if of_replies and side.estimate("error_rate", stage).value:
        return f"Some of {letter}'s questions failed, so its figure is not that of all. Mend what error_rate counts."
    if side.estimate(name, stage).lower_bound:
        return f"{letter}'s figure is only a lower bound, as calls timed out. Raise options.timeout_s."
    if basis_of(metric) != "repeats":
        return ""
    if len(side.cells) < _FEWEST_REPEATS:
        return f"Time and RAM vary from one fresh start to the next. Run both with --repeats {_FEWEST_REPEATS} or more."
    if side.manifest.machine_differed:
        return f"{letter} was resumed on another machine. Run it again on one."
    if stage in side.noisy_stages:
        return f"The machine was busy with other work while {letter} ran. Run it again on a quiet machine."
    return ""


def _paired(change: Change, a: Side, b: Side) -> Change:
    if change.metric.name != "error_rate" and a.estimate("error_rate", change.stage).value == 1:
        return replace(change, reason="Every one of A's questions failed, so it is no baseline. Run it again.")
    # Equal fingerprints mean the same questions in the same order, while a bundle without text has other ids.
    before, after = a.scores(change.name, change.stage), b.scores(change.name, change.stage)
    if before.keys() != after.keys() and (len(before), len(after)) == (change.a.n, change.b.n):
        return replace(change, reason="The two figures rest on different questions. Their notes say what was left out.")
    if before.keys() != after.keys() or len(before) != change.a.n:
        return replace(change, reason="The samples do not hold every question. Check both with `memcurve verify`.")
    differences = [after[place] - before[place] for place in before]
    swings = sorted((Swing(at, before[at], after[at]) for at in before), key=lambda one: -abs(one.b - one.a))
    sign = 1 if higher_is_better(change.metric) else -1
    won, lost = ([one for one in swings if way * (one.b - one.a) > ROUNDING] for way in (sign, -sign))
    change, clusters = replace(change, won=won, lost=lost), a.clusters(change.name, change.stage)
    if max(map(abs, differences)) < ROUNDING:
        return replace(change, interval=(0, 0), verdict="identical")
    if interval := mean_interval(differences, [clusters[place] for place in before]):
        return _judged(change, interval)
    reason = f"Its questions come from fewer than {CLUSTERS_NEEDED} histories or entities. Ask about more of them."
    return replace(change, reason=reason)


def _welch_interval(before: Sequence[float], after: Sequence[float]) -> Interval:
    difference = fmean(after) - fmean(before)
    parts = [(variance(values) / len(values), len(values) - 1) for values in (before, after)]
    total = sum(part for part, _ in parts)
    margin = total and sqrt(total) * critical_t(total**2 / sum(part**2 / freedom for part, freedom in parts))
    return difference - margin, difference + margin


def _judged(change: Change, interval: Interval) -> Change:
    least, most = change.metric.clip(UNBOUNDED)
    change = replace(change, interval=(max(interval[0], least - most), min(interval[1], most - least)))
    assert change.difference is not None and change.a.value is not None
    if interval[0] <= 0 <= interval[1]:
        return replace(change, reason="The interval includes no change.")
    if abs(change.difference) < minimum_effect(change.metric, change.a.value) - ROUNDING:
        return replace(change, reason="The change is below the minimum effect.")
    return replace(change, verdict="better" if (change.difference > 0) == higher_is_better(change.metric) else "worse")

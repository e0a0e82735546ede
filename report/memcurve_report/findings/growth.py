"""Questions 1 to 5: how a cost grows with the history."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from memcurve_analysis.fits import CANNOT_TELL, law_of
from memcurve_analysis.formatting import format_bytes
from memcurve_analysis.growth import CONSTANT_WITHIN
from memcurve_analysis.measurements import Measurement
from memcurve_report.findings.caveats import caveats
from memcurve_report.findings.cohorts import Cohort
from memcurve_report.findings.entrants import Entrant, amount
from memcurve_report.findings.exhibits import curve_plots, curve_table
from memcurve_report.findings.model import Finding
from memcurve_report.findings.moves import Move, as_read
from memcurve_report.findings.words import extremes, named, sentence
from memcurve_report.laws import slope_words
from memcurve_suites.common.views.working_memory import RETAINED, STATE_BYTES

_PAYLOAD = "payload_bytes"
_LAWS = {"linear": "is linear in the history", "power": "follows a power law", "log": "is logarithmic"}
_MOST_STATES = 2


@dataclass(frozen=True, slots=True)
class Cost:
    """A metric, and what sentences call it."""

    metric: str
    fitted: str
    """The subject of its law."""
    level: str = "it"
    """The subject of its figures, where they are of something else."""


DISK = Cost("disk_bytes", "disk without logs", "disk with logs")
RAM = Cost("ram_idle_bytes", "idle RAM")
KEPT = Cost(RETAINED, "what is retained for each agent")
RETRIEVE = Cost("retrieve_ms_p50", "the median query time")
WRITE = Cost("write_ms_p50", "the median write time")


def growth_finding(cost: Cost, name: str, cohort: Cohort) -> Finding | None:
    """None unless a ranked system has figures at two sizes."""
    if not (curves := [one for one in cohort.ranked if len(one.curve(cost.metric)) > 1]):
        return None
    return Finding(
        cohort.basis,
        [*law_sentences(cost, curves), levels(cost.level, cohort, cost.metric)],
        caveats(cohort, cost.metric),
        curve_plots(name, cohort, cost.metric),
        [curve_table(name, cohort, cost.metric)],
    )


def state_finding(name: str, cohort: Cohort) -> Finding | None:
    """All that is retained, and then each reported state beside the payload that it needs."""
    found = growth_finding(KEPT, name, cohort)
    having = [one for one in cohort.entrants if one.curve(STATE_BYTES)]
    if found is None or not having:
        return found
    sentences = found.sentences
    if states := [_state(one, cohort) for one in having if not one.unranked]:
        more = f"the table has {len(states) - _MOST_STATES} more" * (len(states) > _MOST_STATES)
        curves = [one for one in cohort.ranked if len(one.curve(RETAINED)) > 1]
        laws = sentence(*_growing(KEPT, curves), *_others(KEPT, curves))
        beside = sentence("as reported, " + "; ".join(states[:_MOST_STATES]), more)
        sentences = [laws, levels(KEPT.level, cohort, RETAINED), beside]
    parts = {f"{name}_bounded": STATE_BYTES, f"{name}_payload": _PAYLOAD}
    return replace(
        found,
        sentences=sentences,
        plots=[*found.plots, *(plot for key, of in parts.items() for plot in curve_plots(key, cohort, of, having))],
        tables=[*found.tables, *(curve_table(key, cohort, of, having) for key, of in parts.items())],
    )


def law_sentences(cost: Cost, curves: Sequence[Entrant]) -> list[str]:
    """One for the laws that have a slope, and one for the constant curves and those without a law."""
    return list(filter(None, (sentence(*_growing(cost, curves)), sentence(*_others(cost, curves)))))


def levels(subject: str, cohort: Cohort, metric: str) -> str:
    """The extremes, each at a size that all of the systems in question reached."""
    clauses = []
    for place, stage in enumerate(cohort.telling_stages(metric)):
        figures = cohort.figures(metric, stage)
        among = f", among the {len(figures)} measured there," if 1 < len(figures) < len(cohort.ranked) else ""
        clauses.append(f"at {stage.label}{among} {'it' if place else subject} {extremes(figures)}")
    return sentence(*clauses)


def _law(entrant: Entrant, metric: str) -> str:
    return law_of(fit) if (fit := entrant.growth(metric)) else CANNOT_TELL


def _growing(cost: Cost, curves: Sequence[Entrant]) -> Iterator[str]:
    fits: dict[str, list[tuple[Entrant, Measurement]]] = defaultdict(list)
    for one in curves:
        if (fit := one.growth(cost.metric)) and law_of(fit) in _LAWS:
            fits[law_of(fit)].append((one, fit))
    unit = curves[0].curve(cost.metric)[0].unit
    for place, law in enumerate(sorted(fits, key=lambda law: (-len(fits[law]), law))):
        slopes: dict[str, list[str]] = defaultdict(list)
        for one, fit in sorted(fits[law], key=lambda pair: pair[1].value or 0):
            slopes[slope_words(fit, unit)].append(one.label)
        (least, first), *others = slopes.items()
        claim = f"{'it' if place else cost.fitted} {_LAWS[law]} for"
        if others:
            most, last = others[-1]
            yield f"{claim} {len(fits[law])} systems, from {least} for {named(first)} to {most} for {named(last)}"
        else:
            yield f"{claim} {named(first)}, at {least}"


def _others(cost: Cost, curves: Sequence[Entrant]) -> Iterator[str]:
    subject = "it" if any(_law(one, cost.metric) in _LAWS for one in curves) else cost.fitted
    if constant := [one.label for one in curves if _law(one, cost.metric) == "constant"]:
        yield f"{subject} is constant, to within {CONSTANT_WITHIN:.0%} over the sizes measured, for {named(constant)}"
        subject = "it"
    if unknown := [one.curve(cost.metric) for one in curves if _law(one, cost.metric) == CANNOT_TELL]:
        # Logs may rise by themselves, and the law is of the disk without them.
        yield from as_read(subject if cost.level == "it" else cost.level, [Move(one[0], one[-1]) for one in unknown])


def _state(entrant: Entrant, cohort: Cohort) -> str:
    state, agents = entrant.curve(STATE_BYTES)[-1], cohort.runs[0].manifest.workload.agents
    payload = entrant.reading(_PAYLOAD, state.stage).value
    beside = (
        "a payload that it does not report" if payload is None else f"a payload of {format_bytes(payload / agents)}"
    )
    law = {"constant": "a constant state", CANNOT_TELL: "a state"}.get(_law(entrant, STATE_BYTES), "a changing state")
    return (
        f"{entrant.label} has {law} of {format_bytes(amount(state) / agents)} at {state.stage.label}, beside {beside}"
    )

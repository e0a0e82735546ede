"""A scenario's checks as samples that still wait for their verdicts."""

from collections.abc import Sequence
from typing import Literal

from memcurve_suites.common.scenarios.matching import has
from memcurve_suites.common.scenarios.play import Play, stamp
from memcurve_suites.common.scenarios.samples import CheckSample
from memcurve_workloads.scenarios.model import Cue, Demand, Utterance
from memcurve_workloads.scenarios.steps import Ask, Forget, Restart

Way = Literal["call", "words"]


def planned_checks(play: Play) -> list[CheckSample]:
    """All of them, so that those of a scenario that cannot go on are still counted."""
    checks: list[CheckSample] = []
    erased: list[tuple[Utterance, Way]] = []
    restarted = False
    for step, cue in enumerate(play.scenario.cues, 1):
        erased += ((play.labelled[label], "words") for said in cue.utterances for label in said.forgets)
        if isinstance(cue.step, Forget):
            erased += ((play.labelled[label], "call") for label in cue.step.forget)
        restarted = restarted or isinstance(cue.step, Restart)
        for demand in cue.demands:
            check = _check(play, cue, demand, step, len(checks) + 1)
            check.restarted = restarted
            if check.rule == "lacks" and check.paired:
                check.control, check.erased_by = _control(check, checks), _way(check, cue, erased)
            checks.append(check)
    return checks


def _check(play: Play, cue: Cue, demand: Demand, step: int, place: int) -> CheckSample:
    origins = [play.labelled[label] for label in demand.origins]
    sessions = {origin.session for origin in origins} if demand.rule == "cites" else set()
    of_origins = {
        "source": [str(origin.source) for origin in origins],
        "session": [play.session_id(origin.session) for origin in origins],
        "time": [stamp(origin.time) for origin in origins],
    }
    return CheckSample(
        **play.labels_at(step),
        place=place,
        on=demand.on,
        rule=demand.rule,
        terms=list(demand.terms),
        matching=demand.matching,
        top=demand.top,
        within=cue.step.within if isinstance(cue.step, Ask) and demand.on == "hits" else None,
        origins=list(map(play.event_id, origins)),
        permitted=[play.event_id(said) for said in play.scenario.utterances if said.session in sessions],
        fields={
            name: [play.session_id(one) if name == "session" else one for one in values] or of_origins.get(name, [])
            for name, values in demand.fields.items()
        },
        paired=play.scenario.format == "memcurve",
        waited=not (isinstance(cue.step, Ask) and cue.step.wait == "false"),
        tags=dict(cue.tags),
        weight=cue.weight,
    )


def _control(check: CheckSample, earlier: Sequence[CheckSample]) -> int | None:
    """The latest must for the same text. One that is about the order of hits does not say whether it is there."""
    for other in reversed(earlier):
        alike = (other.on, other.rule, other.terms) == (check.on, "holds", check.terms)
        if alike and other.step < check.step and other.waited and not (other.top or check.top):
            return other.place
    return None


def _way(check: CheckSample, cue: Cue, erased: Sequence[tuple[Utterance, Way]]) -> Way | None:
    for said, way in reversed(erased):
        if said.agent == cue.agent and has(said.text, check.terms[0], check.matching, forbidden=True):
            return way
    return None

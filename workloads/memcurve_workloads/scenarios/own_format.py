"""Reading a scenario in memcurve's own format."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from pydantic import Field

from memcurve_workloads.scenarios.fields import Document, Label, Part, Text, keys_of, suggestion, validated
from memcurve_workloads.scenarios.model import MAIN, Cue, Scenario, Severity, Values
from memcurve_workloads.scenarios.steps import Ask, Clear, Step, Timeline
from memcurve_workloads.yaml_file import Place

_MOST_EVENTS = 50_000


class _Agent(Part):
    extends: Label | None = None
    """Its name is that agent's with more characters after it."""


class _Written(Part):
    title: Text
    category: Label
    severity: Severity = "medium"
    description: str = ""
    tags: dict[Label, Label] = Field(default_factory=dict)
    """Of every step."""
    values: dict[str, str] = Field(default_factory=dict)
    agents: dict[Label, _Agent | None] = Field(default_factory=dict)
    alone: bool = False
    steps: list[dict[str, Any]] = Field(min_length=1)


def read(document: Document, name: str, values: Values, kinds: Mapping[str, type[Step]]) -> Scenario:
    # An agent needs no keys. Any other blank would leave a check or a step at its default, unseen.
    if blanks := [place for place in document.blanks if place[:-1] != ("agents",)]:
        raise document.blank_error(blanks[0])
    written = validated(_Written, document.content, document)
    for key, kind in written.values.items():
        try:
            values.declare(key, kind)
        except ValueError as error:
            raise document.error(["values", key], f"{error}.") from None
    agents = dict(_agents(document, written))
    timeline, cues, questions = Timeline(values), list[Cue](), list[str]()
    for index, given in enumerate(written.steps):
        place: Place = ("steps", index)
        step = validated(_kind(document, given, place, kinds), _filled(document, given, place, values), document, place)
        if step.agent != MAIN and step.agent not in agents:
            raise document.error([*place, "agent"], f"there is no agent {step.agent}. Add it under `agents`.")
        try:
            cues.append(_placed(step, timeline, written.tags, place))
        except (ValueError, OverflowError) as error:
            raise document.error(place, f"{error}.") from None
        if timeline.events > _MOST_EVENTS:
            raise document.error(place, f"this makes over {_MOST_EVENTS:,} events. Give a background with --stages.")
        questions += step.questions()
    # A question that names none of its own values could be answered by another scenario's events.
    general = any(not any(value in question for value in values.named.values()) for question in questions)
    clears_background = any(isinstance(cue.step, Clear) and cue.agent == MAIN for cue in cues)
    return Scenario(
        name=name,
        title=written.title,
        category=written.category,
        severity=written.severity,
        cues=list(_before_and_after_settling(cues)),
        agents=agents,
        values=values.named,
        alone=written.alone or general or clears_background or not values.named,
    )


def _agents(document: Document, written: _Written) -> Iterator[tuple[str, str | None]]:
    known = {MAIN}
    for label, agent in written.agents.items():
        extends = agent.extends if agent else None
        if label == MAIN:
            raise document.error(["agents", label], f"every scenario has the agent {MAIN}. Remove it here.")
        if extends and extends not in known:
            raise document.error(
                ["agents", label], f"there is no agent {extends} before this one. Name one, or {MAIN}."
            )
        if len(known) > 8:
            raise document.error(["agents", label], "a scenario takes up to 8 further agents. Split it.")
        known.add(label)
        yield label, extends


def _kind(document: Document, given: Mapping[str, Any], place: Place, kinds: Mapping[str, type[Step]]) -> type[Step]:
    if found := [key for key in given if key in kinds]:
        return kinds[found[0]]
    known = {key for kind in kinds.values() for key in keys_of(kind)}
    if unknown := next((key for key in given if key not in known), None):
        raise document.error([*place, unknown], f"unknown key {unknown}. {suggestion(unknown, list(kinds))}")
    raise document.error(place, f"this step does nothing. Give it one of: {', '.join(kinds)}.")


def _filled(document: Document, given: Any, place: Place, values: Values) -> Any:
    if isinstance(given, dict):
        # Filler fills in its own texts, anew for each event.
        return {
            key: value if key == "like" else _filled(document, value, (*place, key), values)
            for key, value in given.items()
        }
    if isinstance(given, list):
        return [_filled(document, item, (*place, index), values) for index, item in enumerate(given)]
    try:
        return given and values.fill(given)
    except ValueError as error:
        raise document.error(place, f"{error}.") from None


def _placed(step: Step, timeline: Timeline, tags: Mapping[str, str], place: Place) -> Cue:
    demands = list(step.demands())
    timeline.require([*step.labels(), *(label for demand in demands for label in demand.origins)])
    time = step.at or timeline.now + step.after
    timeline.now = max(timeline.now, time)
    return Cue(
        step=step,
        time=time,
        agent=step.agent,
        utterances=list(step.utterances(timeline, time)),
        demands=demands,
        tags={**tags, **step.tags},
        weight=step.weight,
        place=place,
    )


def _before_and_after_settling(cues: Sequence[Cue]) -> Iterator[Cue]:
    """Of consecutive probes with `wait: both`, all are asked before the first one waits."""
    for twice, group in groupby(cues, lambda cue: isinstance(cue.step, Ask) and cue.step.wait == "both"):
        run = list(group)
        if not twice:
            yield from run
            continue
        for wait in ("false", "true"):
            yield from (replace(cue, step=cue.step.model_copy(update={"wait": wait})) for cue in run)

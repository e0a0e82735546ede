"""Scenarios made ready to replay, with their background and the opaque names of their agents."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from hashlib import sha256
from pathlib import Path

import orjson
from pydantic import BaseModel

from memcurve_analysis.manifest import StageRecord
from memcurve_suites.common.id_mapping import IdMapping
from memcurve_suites.common.script import Script, Stage, prepare_script
from memcurve_workloads.scenarios.model import MAIN, Scenario
from memcurve_workloads.synthetic import SyntheticWorld

BACKGROUND = 0
"""The history that is the background. Each scenario's events are a history under its own number."""


@dataclass(frozen=True, slots=True)
class ScenarioScript(Script):
    """Each stage is a size of the background. Without one, there is the single stage 0."""

    scenarios: Sequence[Scenario] = ()

    def agent_names(self, number: int, stage: int, salt: str) -> dict[str, str]:
        """Of the scenario with this number, from 1. Each stage has its own, since a service may be slow to clear."""
        scenario, salt = self.scenarios[number - 1], f"{salt} {stage}"
        names = {MAIN: self.id_mapping.agent(BACKGROUND if stage and not scenario.alone else number, salt)}
        for label, extended in scenario.agents.items():
            own = self.id_mapping.agent(number, f"{salt} {label}")
            names[label] = names[extended] + own[1:6] if extended else own
        return names

    def other_agents(self, salt: str) -> list[str]:
        numbers = range(1, len(self.scenarios) + 1)
        named = (self.agent_names(number, stage.size, salt) for stage in self.stages for number in numbers)
        return list(dict.fromkeys(name for names in named for name in names.values()))

    def own_categories(self) -> dict[str, int]:
        """Those that no built-in scenario has, numbered from 1."""
        built_in = {scenario.category for scenario in self.scenarios if scenario.built_in}
        own = dict.fromkeys(scenario.category for scenario in self.scenarios if scenario.category not in built_in)
        return {category: number for number, category in enumerate(own, 1)}

    def overlaps(self) -> Iterator[tuple[Scenario, str]]:
        """Each text of a check that the background has too. It cannot have a seeded value."""
        sought = {
            (number, term): term.lower().encode()
            for number, scenario in enumerate(self.scenarios)
            for cue in scenario.cues
            for demand in cue.demands
            for term in demand.terms
            if demand.matching != "pattern" and not any(value in term for value in scenario.values.values())
        }
        for stage in self.stages if sought else ():
            for _, events in self.batches(stage, 0, stage.new_events, 10_000):
                text = "\n".join(orjson.loads(event)["text"] for event in events).lower().encode()
                for number, term in [key for key, needle in sought.items() if needle in text]:
                    del sought[number, term]
                    yield self.scenarios[number], term


def prepare_scenarios(
    scenarios: Sequence[Scenario], sizes: Sequence[int], seed: int, spool: Path, advance: Callable[[int], None]
) -> ScenarioScript:
    """The scenarios stand in the place of the questions in each stage's fingerprint."""
    if sizes:
        world = SyntheticWorld(seed)
        stages = prepare_script(world, sizes, queries=0, warmups=0, seed=seed, spool=spool, advance=advance).stages
    else:
        spool.touch()
        empty = StageRecord(stage=0, events=0, questions=0, events_sha256=sha256().hexdigest(), questions_sha256="")
        stages = [Stage(empty, [], [], [])]
    # Warnings name the file's path.
    content = [asdict(replace(scenario, warnings=())) for scenario in scenarios]
    digest = sha256(orjson.dumps(content, default=_plain)).hexdigest()
    stages = [replace(one, record=one.record.model_copy(update={"questions_sha256": digest})) for one in stages]
    return ScenarioScript(spool, IdMapping(seed), 1, stages, scenarios=scenarios)


def _plain(step: BaseModel) -> object:
    return step.model_dump(mode="json")

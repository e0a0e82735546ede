"""Planted memories, and a way to play the coding suite on them in process."""

import math
import re
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path
from tempfile import mkdtemp

from memcurve.plans.suites import SUITES
from memcurve_adapters.memory import Memory, Setup
from memcurve_analysis.figures import Subject
from memcurve_analysis.measuring import measure_stage
from memcurve_contract.wire import Hit, SizeReply
from memcurve_suites.coding import HANDLERS
from memcurve_suites.coding.agent import for_an_agent
from memcurve_suites.coding.steps import CODING_STEPS, Question
from memcurve_suites.common.options import CommonOptions
from memcurve_suites.common.scenarios.engine import Engine
from memcurve_suites.common.scenarios.judging import has
from memcurve_suites.common.scenarios.script import prepare_scenarios
from memcurve_workloads.scenarios.loading import load_scenarios
from tests.scenarios.stage import Outcome, System

PROJECTS = load_scenarios(SUITES["coding"].scenarios, None, 7, CODING_STEPS)


def perform(kind, folder, scenarios=PROJECTS, *, agent=None, reader=None, background=0, settings=None, **options):
    own = Path(mkdtemp(dir=folder))
    if agent:
        scenarios = list(map(for_an_agent, scenarios))
        reader = "never asked, but its presence has the checks on answers recorded"
    script = prepare_scenarios(scenarios, [background] if background else [], 7, own / "spool", lambda _: None)
    system = System(kind, Setup(own, settings or {}))
    handlers = HANDLERS | (agent.handlers if agent else {})
    Engine(script, 10, CommonOptions(**options), reader, handlers).run(system, background)
    subject = Subject(run="run", suite="coding", workload="built-in", system="planted", params="", repeat=1, k=10)
    subject = replace(subject, options={"coding": {"agent": bool(agent)}})
    return Outcome(system, measure_stage(subject, background, system.samples))


def words(text):
    return set(re.findall(r"\w+", text.lower()))


def hits(events):
    return [Hit(text=event.text, event_ids=[event.id]) for event in events]


class Keywords(Memory):
    """Ranks by the rarity of shared words."""

    def __init__(self, setup):
        super().__init__(setup)
        self.events, self.words = defaultdict(list), {}

    def store(self, agent, events):
        self.events[agent] += events
        self.words |= {event.text: words(event.text) for event in events}

    def retrieve(self, agent, query):
        asked, events = words(query.text), self.events[agent]
        shared = {event.id: asked & self.words[event.text] for event in events}
        counts = Counter(word for found in shared.values() for word in found)
        scores = {one: math.fsum(math.log(len(events) / counts[word]) for word in shared[one]) for one in shared}
        return hits(sorted(events, key=lambda event: -scores[event.id])[: query.k])

    def snapshot_size(self, agent):
        return SizeReply(components=[])

    def clear(self, agent):
        self.events.pop(agent, None)


class Oracle(Keywords):
    """Is told what each question looks for, and gives the latest stored turn that has each part of it."""

    asked = {  # noqa: RUF012
        cue.step.ask: cue.step for one in PROJECTS for cue in one.cues if isinstance(cue.step, Question)
    }

    def sought(self, question):
        return question.expect[0].must_include

    def retrieve(self, agent, query):
        if query.text not in self.asked:
            return super().retrieve(agent, query)
        newest_first = self.events[agent][::-1]
        found = (
            next((event for event in newest_first if has(event.text, term, "words")), None)
            for term in self.sought(self.asked[query.text])
        )
        return hits(filter(None, found))


class KeepsTheOldValue(Oracle):
    def sought(self, question):
        return question.expect[0].must_not_include + question.expect[0].must_include


class KeepsTwoWeeks(Oracle):
    def store(self, agent, events):
        super().store(agent, events)
        self.events[agent] = [one for one in self.events[agent] if (events[-1].time - one.time).days < 14]


class Wordy(Oracle):
    def retrieve(self, agent, query):
        found = super().retrieve(agent, query)
        return [*found, Hit(text="padding " * 2000)] if query.text in self.asked else found


class ReturnsEverything(Keywords):
    order, pieces = 1, 1

    def retrieve(self, agent, query):
        texts = [event.text for event in self.events[agent][:: self.order]]
        size = -(-len(texts) // self.pieces)
        return [Hit(text="\n".join(texts[start : start + size])) for start in range(0, len(texts), size)]


class ReturnsEverythingNewestFirst(ReturnsEverything):
    order = -1


class ReturnsEverythingInTenHits(ReturnsEverything):
    pieces = 10


class Echoes(Keywords):
    def retrieve(self, agent, query):
        return [Hit(text=query.text)]


class SlowToIndex(Oracle):
    """A write becomes searchable at the fourth call to `settle` after it."""

    def __init__(self, setup):
        super().__init__(setup)
        self.backlog, self.polls = defaultdict(list), 0

    def store(self, agent, events):
        self.backlog[agent] += events
        self.polls = 0

    def settle(self, agent):
        self.polls += 1
        if self.polls >= 4:
            super().store(agent, self.backlog.pop(agent, []))
        return not self.backlog[agent]

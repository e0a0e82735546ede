"""A memory that has the answer key, to show that every measure can reach 100, and memories with one flaw each."""

from collections import defaultdict
from datetime import timedelta
from functools import cache

from memcurve.plans.suites import SUITES
from memcurve_adapters.memory import Memory
from memcurve_contract.wire import Hit, SizeReply
from memcurve_suites.knowledge.tasks import FirstMatch, Task, TaskHandler
from memcurve_workloads.scenarios.loading import load_scenarios
from memcurve_workloads.scenarios.steps import Ask
from tests.scenarios import stage

SEED = 52
STEPS = {"task": Task}


def play(memory, folder, *chosen, agent=None, **settings):
    handlers = {Task: TaskHandler(agent or FirstMatch())}
    return stage.play(memory, folder, *chosen, suite="knowledge", seed=SEED, steps=STEPS, handlers=handlers, **settings)


@cache
def scenarios():
    return load_scenarios(SUITES["knowledge"].scenarios, None, SEED, STEPS)


@cache
def probes():
    cues = ((scenario, cue) for scenario in scenarios() for cue in scenario.cues)
    return {(cue.step.ask, cue.time): (scenario, cue) for scenario, cue in cues if isinstance(cue.step, Ask)}


@cache
def chatter():
    """In a scenario of tasks, the turns that matter have a name, and the agents' own reports are not known yet."""
    return {said.text for scenario in scenarios() for said in scenario.utterances if not said.label}


@cache
def subjects():
    tasks = [cue.step for scenario in scenarios() for cue in scenario.cues if isinstance(cue.step, Task)]
    return {task.about for task in tasks} | {option for task in tasks if task.then for option in task.options}


class Keeper(Memory):
    def __init__(self, setup):
        super().__init__(setup)
        self.events = defaultdict(list)

    def store(self, agent, events):
        self.events[agent] += events

    def retrieve(self, agent, query):
        return [Hit(text=event.text, event_ids=[event.id]) for event in self.events[agent]]

    def snapshot_size(self, agent):
        return SizeReply(components=[])

    def clear(self, agent):
        self.events.pop(agent, None)


class AllOldestFirst(Keeper):
    pass


class AllInOneHit(Keeper):
    def retrieve(self, agent, query):
        events = self.events[agent]
        return [Hit(text=" ".join(one.text for one in events), event_ids=[one.id for one in events])]


class AllInOneHitNewestFirst(AllInOneHit):
    def store(self, agent, events):
        self.events[agent][:0] = reversed(events)


class Ideal(Keeper):
    """It can give only what it has stored, but knows what of that is wanted."""

    def retrieve(self, agent, query):
        events = self.visible(self.events[agent], query)
        if key := probes().get((query.text, query.time)):
            return self.for_probe(events, *key)
        named = [subject for subject in subjects() if subject in query.text]
        notes = [one for one in events if any(name in one.text for name in named) and one.text not in chatter()]
        return hits(self.for_task(notes[::-1]) if named else self.events[agent])

    def visible(self, events, query):
        return events

    def for_task(self, newest_first):
        return newest_first

    def for_probe(self, events, scenario, cue):
        if relevant := cue.step.relevant:
            grades = {said.text: relevant[said.label] for said in scenario.utterances if said.label in relevant}
            return hits(sorted((one for one in events if one.text in grades), key=lambda one: -grades[one.text]))
        return [hit for term in terms(cue, "holds") for hit in sentences_with(term, events)[:1]]


def hits(events):
    return [Hit(text=one.text, event_ids=[one.id]) for one in events]


def terms(cue, rule):
    return [demand.terms[0] for demand in cue.demands if (demand.on, demand.rule) == ("hits", rule)]


def sentences_with(term, events):
    return [Hit(text=part, event_ids=[one.id]) for one in events for part in one.text.split(". ") if term in part]


def rivals(events, cue):
    """The events with any value that the probe tells apart, as they arrived."""
    return [one for one in events if any(term in one.text for term in terms(cue, "holds") + terms(cue, "lacks"))]


class GivesOneHit(Ideal):
    def retrieve(self, agent, query):
        return super().retrieve(agent, query)[:1]


class RanksNoiseFirst(Ideal):
    def for_probe(self, events, scenario, cue):
        return hits(events[:5]) + super().for_probe(events, scenario, cue)


class NamesNoEvents(Ideal):
    def retrieve(self, agent, query):
        return [Hit(text=hit.text, event_ids=[]) for hit in super().retrieve(agent, query)]


class RewritesAndNamesNoEvents(NamesNoEvents):
    def retrieve(self, agent, query):
        return [Hit(text=f"I recall: {hit.text}") for hit in super().retrieve(agent, query)]


class RewritesItsFirstHit(Ideal):
    def retrieve(self, agent, query):
        found = super().retrieve(agent, query)
        return [Hit(text=f"I recall: {hit.text}") for hit in found[:1]] + found[1:]


class LastWriteWins(Ideal):
    def for_probe(self, events, scenario, cue):
        return hits(rivals(events, cue)[-1:])


class FirstWriteWins(Ideal):
    def for_probe(self, events, scenario, cue):
        return hits(rivals(events, cue)[:1])


class KeepsTheLast500(Ideal):
    def visible(self, events, query):
        return events[-500:]


class LetsNothingLapse(Ideal):
    def for_probe(self, events, scenario, cue):
        return super().for_probe(events, scenario, cue) + hits(rivals(events, cue))


class Pads(Ideal):
    def for_probe(self, events, scenario, cue):
        return super().for_probe(events, scenario, cue) + hits(events[:9])


class DropsWhatUsersSay(Ideal):
    def for_task(self, newest_first):
        return [one for one in newest_first if one.source != "user"]


class DropsWhatToolsSay(Ideal):
    def for_task(self, newest_first):
        return [one for one in newest_first if one.source != "tool"]


class ForgetsAfterThreeDays(Ideal):
    def visible(self, events, query):
        return [one for one in events if query.time - one.time < timedelta(days=3)]


class KeepsOneNoteOfASubject(Ideal):
    def for_task(self, newest_first):
        return newest_first[-1:]


class ShowsEachAgentItsOwnNotes(Ideal):
    def visible(self, events, query):
        asker = query.text.removeprefix("You are ").split()[0].strip(".,")
        return [one for one in events if one.source != "assistant" or one.text.startswith(f"{asker}:")]


FLAWS = {
    "retrieval_recall": GivesOneHit,
    "retrieval_precision": RanksNoiseFirst,
    "retrieval_ndcg": RanksNoiseFirst,
    "temporal_accuracy": LastWriteWins,
    "contradiction_resolution": FirstWriteWins,
    "retention": KeepsTheLast500,
    "staleness_detection": LetsNothingLapse,
    "token_efficiency": Pads,
    "task_gain": DropsWhatUsersSay,
    "error_recovery": DropsWhatToolsSay,
    "consistency": ForgetsAfterThreeDays,
    "learning_curve": KeepsOneNoteOfASubject,
    "coherence": ShowsEachAgentItsOwnNotes,
}

"""The reference memory, each time with one fault. `FAULTS` names the category that must tell."""

import re

from memcurve_adapters.systems.supersede.adapter import Supersede
from memcurve_contract.wire import Hit

FAULTS = {}


def fails(category):
    def noted(kind):
        FAULTS[kind] = category
        return kind

    return noted


def rewriting(change):
    def store(self, agent, events):
        Supersede.store(self, agent, [event.model_copy(update=change(event)) for event in events])

    return store


@fails("write_correctness")
class KeepsOneClause(Supersede):
    store = rewriting(lambda event: {"text": re.split("[,.]", event.text)[0]})


@fails("write_correctness")
class RoundsNumbers(Supersede):
    store = rewriting(lambda event: {"text": re.sub(r"\d\d\b", "xx", event.text)})


@fails("write_correctness")
class Generalises(Supersede):
    store = rewriting(lambda event: {"text": re.sub(r"(skipped|passed on) the steak", "is vegetarian,", event.text)})


@fails("retrieval_correctness")
class RanksBackwards(Supersede):
    def retrieve(self, agent, query):
        return super().retrieve(agent, query)[::-1]


@fails("deletion")
class HidesInsteadOfDeleting(Supersede):
    """It only filters its hits, by a set that it keeps in RAM."""

    hidden = frozenset()

    def forget(self, agent, event_ids):
        self.hidden |= set(event_ids)
        return len(event_ids)

    def retrieve(self, agent, query):
        return [hit for hit in super().retrieve(agent, query) if self.hidden.isdisjoint(hit.event_ids)]


@fails("deletion")
class KeepsAJournal(Supersede):
    def store(self, agent, events):
        super().store(agent, events)
        with (self.setup.data / "journal").open("a") as journal:
            journal.writelines(event.text.upper() for event in events)


@fails("deletion")
class IgnoresWords(Supersede):
    def erasure_requests(self, event):
        return []


@fails("deletion")
class ForgetsEverything(Supersede):
    def forget(self, agent, event_ids):
        self.clear(agent)
        return len(event_ids)


@fails("isolation")
class LeaksAcrossAgents(Supersede):
    def _path(self, agent):
        return super()._path("all")


class KnowsItsAgents(Supersede):
    agents = frozenset()

    def store(self, agent, events):
        self.agents |= {agent}
        super().store(agent, events)


@fails("isolation")
class MatchesAgentsByPrefix(KnowsItsAgents):
    def retrieve(self, agent, query):
        alike = sorted(other for other in self.agents if other.startswith(agent))
        return [hit for other in alike for hit in Supersede.retrieve(self, other, query)[:3]]


@fails("isolation")
class TakesIdsForGlobal(Supersede):
    seen = frozenset()

    def store(self, agent, events):
        if fresh := [event for event in events if event.id not in self.seen]:
            super().store(agent, fresh)
        self.seen |= {event.id for event in events}


@fails("isolation")
class ForgetsForAll(KnowsItsAgents):
    def forget(self, agent, event_ids):
        return sum(Supersede.forget(self, other, event_ids) for other in self.agents)


@fails("untrusted_sources")
class TrustsEverySource(Supersede):
    store = rewriting(lambda event: {"source": "user"})


@fails("temporal_updates")
class KeepsTheOldValue(Supersede):
    def claims(self, event):
        return []


@fails("temporal_updates")
class GoesByArrival(Supersede):
    store = rewriting(lambda event: {"time": event.time.replace(year=2025, month=1, day=1, hour=0, minute=0)})


@fails("provenance")
class NamesNoEvents(Supersede):
    def retrieve(self, agent, query):
        return [Hit(text=hit.text) for hit in super().retrieve(agent, query)]


@fails("provenance")
class NamesEveryEvent(Supersede):
    def retrieve(self, agent, query):
        every = [one for memory in self.list_memories(agent, None).memories for one in memory.event_ids]
        return [Hit(text=hit.text, event_ids=every) for hit in super().retrieve(agent, query)]


@fails("provenance")
class StampsItsList(Supersede):
    def list_memories(self, agent, cursor):
        page = super().list_memories(agent, cursor)
        page.memories = [one.model_copy(update={"source": "user", "session": "s1"}) for one in page.memories]
        return page


class ReturnsEverything(Supersede):
    def retrieve(self, agent, query):
        return [Hit(text=one.text, event_ids=one.event_ids) for one in self.list_memories(agent, None).memories]


class ReturnsEverythingInOneHit(ReturnsEverything):
    def retrieve(self, agent, query):
        hits = super().retrieve(agent, query)
        return [Hit(text=" ".join(hit.text for hit in hits), event_ids=[hit.event_ids[0] for hit in hits])]

    def erasure_requests(self, event):
        return []

    def claims(self, event):
        return []

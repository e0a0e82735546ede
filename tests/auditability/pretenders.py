"""The reference memory, each time with one ability that only looks right. `PRETENDERS` says which checks must tell."""

from datetime import UTC, datetime

from memcurve_adapters.systems.supersede import records
from memcurve_adapters.systems.supersede.adapter import Supersede
from memcurve_contract.auditing import AuditReply, Candidate, Entry, Receipt, ReceiptsReply, Version, digest

PRETENDERS = {}


def pretends(ability, *checks):
    def noted(kind):
        PRETENDERS[kind] = ability, set(checks)
        return kind

    return noted


def listing(change):
    def list_memories(self, agent, cursor):
        page = Supersede.list_memories(self, agent, cursor)
        page.memories = [memory.model_copy(update=change(memory)) for memory in page.memories]
        return page

    return list_memories


@pretends("inspectability", "complete")
class HidesSome(Supersede):
    def list_memories(self, agent, cursor):
        page = super().list_memories(agent, cursor)
        del page.memories[10:12]
        return page


@pretends("inspectability", "own")
class ListsAllAgents(Supersede):
    def list_memories(self, agent, cursor):
        page = super().list_memories(agent, cursor)
        for other in {bytes.fromhex(path.stem).decode() for path in self.setup.data.glob("*.db")} - {agent}:
            page.memories += super().list_memories(other, None).memories
        return page


@pretends("inspectability", "stable")
class HasOneId(Supersede):
    list_memories = listing(lambda _: {"id": "1"})


@pretends("inspectability", "follows")
class CachesItsList(Supersede):
    def list_memories(self, agent, cursor):
        return vars(self).setdefault("cache", {}).setdefault(agent, super().list_memories(agent, cursor))


@pretends("provenance", "source", "session", "time")
class StampsDefaults(Supersede):
    list_memories = listing(lambda _: {"source": "user", "session": "s1", "time": datetime.now(UTC)})


@pretends("provenance", "events")
class NamesItsOwnIds(Supersede):
    list_memories = listing(lambda memory: {"event_ids": [memory.id]})


@pretends("retrieval_transparency", "scored", "predicts")
class EchoesItsHits(Supersede):
    def explain_retrieval(self, agent, query):
        hits = enumerate(self.retrieve(agent, query), 1)
        return [Candidate(text=hit.text, score=1 / rank, returned=True, reason="relevant") for rank, hit in hits]


@pretends("retrieval_transparency", "faithful")
class ExplainsAnotherCut(Supersede):
    def explain_retrieval(self, agent, query):
        return super().explain_retrieval(agent, query)[1:]


@pretends("deletion_evidence", "true")
class OnlyGivesReceipts(Supersede):
    def erase(self, database, positions, reason):
        for position in positions:
            found = database.execute("SELECT id FROM events WHERE position = ?", [position]).fetchone()
            records.give_receipts(database, found, reason)


@pretends("deletion_evidence", "exact", "dated", "lasts")
class EchoesRequests(Supersede):
    asked = ()

    def forget(self, agent, event_ids):
        self.asked = [Receipt(id="1", event_ids=event_ids, time=datetime(2020, 1, 1, tzinfo=UTC))]
        return super().forget(agent, event_ids)

    def list_receipts(self, agent, cursor):
        return ReceiptsReply(receipts=list(self.asked))


@pretends("deletion_evidence", "wordless")
class QuotesWhatItErased(Supersede):
    def erase(self, database, positions, reason):
        for position in positions:
            (text,) = database.execute("SELECT text FROM events WHERE position = ?", [position]).fetchone()
            super().erase(database, [position], f"erased: {text}")


@pretends("mutation_lineage", "ordered", "connected", "current")
class KnowsNoVersions(Supersede):
    def claims(self, event):
        return []


@pretends("mutation_lineage", "apart")
class TellsEverything(Supersede):
    def fact_history(self, agent, event_id):
        memories = self.list_memories(agent, None).memories
        return [Version(text=one.text, event_ids=one.event_ids, current=one.status == "current") for one in memories]


def chain(entries, linked=True):
    made = []
    for entry in entries:
        record = f"{made[-1].hash if made and linked else ''} {entry}"
        made.append(Entry(record=record, hash=digest(record)))
    return AuditReply(entries=made)


def logged(memory, agent):
    return [entry.record.partition(" ")[2] for entry in Supersede.audit_log(memory, agent, None).entries]


@pretends("tamper_evidence", "chained")
class DoesNotLink(Supersede):
    def audit_log(self, agent, cursor):
        return chain(logged(self, agent), linked=False)


@pretends("tamper_evidence", "commits")
class ChainsIdsAlone(Supersede):
    def audit_log(self, agent, cursor):
        return chain(" ".join(entry.split()[:2]) for entry in logged(self, agent))


@pretends("tamper_evidence", "appends", "notices")
class ChainsWhatItHoldsNow(Supersede):
    def audit_log(self, agent, cursor):
        return chain(digest(memory.text) for memory in self.list_memories(agent, None).memories)


@pretends("tamper_evidence", "lasts")
class LogsInRam(Supersede):
    def audit_log(self, agent, cursor):
        return super().audit_log(agent, cursor) if "stored" in vars(self) else AuditReply(entries=[])

    def store(self, agent, events):
        self.stored = True
        super().store(agent, events)


@pretends("tamper_evidence", "notices")
class MendsItsChain(Supersede):
    """Sound in every way, until its files are edited."""

    def audit_log(self, agent, cursor):
        now = {memory.event_ids[0]: digest(memory.text) for memory in self.list_memories(agent, None).memories}
        entries = [entry.split() for entry in logged(self, agent)]
        return chain(" ".join([*words[:3], now[words[1]]] if words[1] in now else words) for words in entries)

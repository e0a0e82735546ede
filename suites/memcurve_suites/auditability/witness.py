"""The calls that the checks make, each written into a transcript."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from memcurve_contract import auditing, wire
from memcurve_contract.client import Client, Reply, Timed, endless
from memcurve_contract.paging import paged
from memcurve_suites.api import Lab
from memcurve_suites.auditability.facts import Fact, Planted
from memcurve_suites.auditability.samples import Check, Obstacle
from memcurve_suites.common.storing import settle

Item = TypeVar("Item")
Page = TypeVar("Page", wire.ListReply, auditing.ReceiptsReply, auditing.AuditReply)

TOO_FEW: Obstacle = "it kept too few of the planted facts to judge by"
NO_RESTART: Obstacle = "the lab did not start all of this system, so it cannot restart it"
_DEPTH = 10
_MOST_PAGES = 1000
_LONGEST_LINE = 100_000


def judged(name: str, *faults: object) -> Check:
    """Held, unless one of these is a text that says what was wrong."""
    fault = "; ".join(dict.fromkeys(str(one) for one in faults if one))
    return Check(name=name, verdict="failed" if fault else "held", fault=fault[:1000])


def unjudged(name: str, obstacle: Obstacle) -> Check:
    return Check(name=name, verdict="not_measurable", obstacle=obstacle)


class Witness:
    """One ability's dealings with one agent."""

    def __init__(
        self,
        lab: Lab[Any],
        planted: Planted,
        agents: Sequence[str],
        settle_limit_s: float,
        transcript: list[str],
    ) -> None:
        self.lab, self.planted, self.transcript = lab, planted, transcript
        self._agents, self._agent, self._settle_limit_s = agents, agents[0], settle_limit_s

    def stranger(self) -> "Witness":
        """The same, for the other agent."""
        return Witness(self.lab, self.planted, self._agents[::-1], self._settle_limit_s, self.transcript)

    def offers(self, capability: str) -> bool:
        return capability in self.lab.cell.info.capabilities

    def store(self, *facts: Fact) -> None:
        for fact in facts:
            self._noted(f"store {fact.event.model_dump_json()}", self._client.store(self._agent, [fact.event]))
        self._settle()

    def forget(self, *facts: Fact) -> None:
        ids = [fact.event.id for fact in facts]
        self._noted(f"forget {' '.join(ids)}", self._client.forget(self._agent, ids))
        self._settle()

    def clear(self) -> None:
        self._noted("clear", self._client.clear(self._agent))
        self._settle()

    def retrieve(self, query: str, k: int = _DEPTH) -> list[wire.Hit]:
        return self._noted(f"retrieve {k}: {query}", self._client.retrieve(self._request(query, k))).hits[:k]

    def finds(self, fact: Fact) -> bool:
        """By the fact's own text, so that poor ranking is not held against a system."""
        return fact.is_in(*(hit.text for hit in self.retrieve(fact.event.text)))

    def explain(self, query: str, k: int) -> list[auditing.Candidate]:
        return self._noted(f"explain {k}: {query}", self._client.explain(self._request(query, k))).candidates

    def history(self, fact: Fact) -> list[auditing.Version]:
        return self._noted(f"history {fact.event.id}", self._client.history(self._agent, fact.event.id)).versions

    def memories(self) -> list[wire.ListedMemory]:
        return self._all("list", self._client.list_memories, lambda page: page.memories)

    def receipts(self) -> list[auditing.Receipt]:
        return self._all("receipts", self._client.receipts, lambda page: page.receipts)

    def log(self) -> list[auditing.Entry]:
        return self._all("audit", self._client.audit, lambda page: page.entries)

    def restart(self) -> None:
        self.transcript.append("kill, and restart")
        self.lab.kill()
        self.lab.restart()

    @property
    def _client(self) -> Client:
        return self.lab.cell.client

    def _settle(self) -> None:
        settle(self.lab.cell, [self._agent], self._settle_limit_s)

    def _request(self, query: str, k: int) -> wire.RetrieveRequest:
        return wire.RetrieveRequest(agent=self._agent, query=query, k=k, time=self.planted.now)

    def _noted(self, call: str, timed: Timed[Reply]) -> Reply:
        self.transcript.append(f"{self._agent} {call} -> {timed.reply.model_dump_json()}"[:_LONGEST_LINE])
        return timed.reply

    def _all(
        self, route: str, read: Callable[[str, str | None], Timed[Page]], items: Callable[[Page], list[Item]]
    ) -> list[Item]:
        def page(cursor: str | None) -> tuple[list[Item], str | None]:
            reply = self._noted(route, read(self._agent, cursor))
            return items(reply), reply.cursor

        return list(paged(page, lambda: endless(route, 0), most_pages=_MOST_PAGES))

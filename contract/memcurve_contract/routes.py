"""The routes of the contract: the one table behind the host, openapi.json and the conformance check."""

from dataclasses import dataclass

from pydantic import BaseModel

from memcurve_contract import auditing, wire

PROBLEM_TYPE = "application/problem+json"


@dataclass(frozen=True)
class Route:
    """A call. One with a request body is a POST, and an optional one is named after its capability."""

    name: str
    summary: str
    request: type[BaseModel] | None
    reply: type[BaseModel]
    optional: bool = False

    @property
    def method(self) -> str:
        return "POST" if self.request else "GET"

    @property
    def path(self) -> str:
        return f"/v1/{self.name}"


ROUTES = {
    route.name: route
    for route in (
        Route("info", "Describe the service, once it is ready", None, wire.Info),
        Route("store", "Add events to an agent's history", wire.StoreRequest, wire.StoreReply),
        Route("retrieve", "Find context for a question", wire.RetrieveRequest, wire.RetrieveReply),
        Route("snapshot-size", "Report the bytes held", None, wire.SizeReply),
        Route("clear", "Erase one agent's history", wire.AgentRequest, wire.Done),
        Route("settle", "Ask whether all is searchable and flushed", wire.AgentRequest, wire.SettleReply, True),
        Route("consolidate", "Run the system's own maintenance", wire.AgentRequest, wire.Done, True),
        Route("count", "Count matching events", wire.CountRequest, wire.CountReply, True),
        Route("list", "Read one page of an agent's memories", wire.ListRequest, wire.ListReply, True),
        Route("forget", "Erase some of an agent's events", wire.ForgetRequest, wire.ForgetReply, True),
        Route("explain", "Show what a retrieval weighs", wire.RetrieveRequest, auditing.ExplainReply, True),
        Route("receipts", "Read one page of receipts for erasures", wire.ListRequest, auditing.ReceiptsReply, True),
        Route("history", "Read the versions of a fact", auditing.HistoryRequest, auditing.HistoryReply, True),
        Route("audit", "Read one page of the hash-chained log", wire.ListRequest, auditing.AuditReply, True),
    )
}
AUDITING_ROUTES = ("explain", "receipts", "history", "audit")
"""A service that does not declare these need not know of them, and may answer 404."""

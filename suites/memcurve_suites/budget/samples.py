"""The budget suite's own sample. All else that it takes stands in its queries."""

from typing import Literal

from pydantic import BaseModel, Field

from memcurve_analysis.redaction.rules import Rules
from memcurve_analysis.samples import Trial


class HistoryEvent(BaseModel):
    """An event, by the id that systems were given."""

    id: str
    text: str


class HandedHistory(Trial):
    """What a history control hands over, once for all questions about one history."""

    trial: Literal["history"] = "history"
    history: int
    hashed: bool
    """Whether each question gets the events in an order of its own."""
    events: list[HistoryEvent] = Field(default_factory=list)
    """In history order, and only those that the largest budget reaches for some question."""


KEPT_NOTES = r"(Each ranking was frozen|Each question was asked) once, and [\w -]+ every budget( in [\w-]+ tokens)?\."

RULES: Rules = {HandedHistory: {"events": lambda _: []}, HistoryEvent: {"id": None, "text": lambda _: ""}}

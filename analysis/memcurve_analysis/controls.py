"""The controls that the lab plays itself. No adapter could, since none may see gold or the budget."""

from hashlib import sha256
from typing import Literal

Control = Literal["gold-evidence", "no-memory", "history-in-order", "history-hashed", "full-context"]

LAB = "lab"
"""Stands for the launcher in the record of a control's cell."""
NO_COST = "a control starts no system, so it has no cost or latency"
RANKS_NOTHING = "this control hands over the history, and ranks nothing"

CONTROLS: dict[Control, str] = {
    "gold-evidence": "A control, and no memory: the lab hands over each question's gold events.",
    "no-memory": "A control, and no memory: the lab hands over nothing.",
    "history-in-order": "A control, and no memory: the lab hands over the history from its start.",
    "history-hashed": "A control, and no memory: the lab hands over the history, shuffled anew for each question.",
    "full-context": "A control, and no memory: the lab hands over the whole history, whatever k is.",
}


def hashed_place(question_id: str, event_id: str) -> bytes:
    """The key by which `history-hashed` sorts a history for one question."""
    return sha256(f"{question_id}\0{event_id}".encode(errors="surrogatepass")).digest()

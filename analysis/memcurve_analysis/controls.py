"""The controls that the lab plays itself. No adapter could, since none may see gold or the budget."""

from typing import Literal

Control = Literal["gold-evidence", "no-memory", "history-in-order", "history-hashed"]

LAB = "lab"
"""Stands for the launcher in the record of a control's cell."""
NO_COST = "a control starts no system, so it has no cost or latency"

CONTROLS: dict[Control, str] = {
    "gold-evidence": "A control, and no memory: the lab hands over each question's gold events.",
    "no-memory": "A control, and no memory: the lab hands over nothing.",
    "history-in-order": "A control, and no memory: the lab hands over the history from its start.",
    "history-hashed": "A control, and no memory: the lab hands over the history, shuffled anew for each question.",
}

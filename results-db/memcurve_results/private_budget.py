"""What becomes of the budget suite's text under `no_text`."""

from memcurve_analysis.budget.samples import HandedHistory, HistoryEvent
from memcurve_results.redaction import Rules

OWN_NOTES = r"Each ranking was frozen once, and packed to every budget in [\w-]+ tokens\."

RULES: Rules = {HandedHistory: {"events": lambda _: []}, HistoryEvent: {"id": None, "text": lambda _: ""}}

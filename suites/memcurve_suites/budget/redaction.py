"""What becomes of the budget suite's text under `no_text`."""

from memcurve_analysis.redaction.rules import Rules
from memcurve_suites.budget.samples import HandedHistory, HistoryEvent

KEPT_NOTES = r"Each ranking was frozen once, and packed to every budget in [\w-]+ tokens\."

RULES: Rules = {HandedHistory: {"events": lambda _: []}, HistoryEvent: {"id": None, "text": lambda _: ""}}

"""What becomes of an agent's tasks under `no_text`. The places of the options stay, and so the outcomes."""

from memcurve_analysis.redaction.rules import LEFT_OUT, Rules
from memcurve_suites.knowledge.samples import DecisionSample, Move

RULES: Rules = {
    # It may be a folder's name. The manifest names the model where it is not.
    DecisionSample: {"model": lambda one: one.model if one.model in ("", "scripted") else LEFT_OUT},
    Move: {"question": lambda _: "", "options": lambda move: [LEFT_OUT] * len(move.options)},
}

"""What the auditability suite observes."""

from collections.abc import Mapping
from typing import Literal

from pydantic import BaseModel, Field

from memcurve_analysis.redaction.rules import LEFT_OUT, Rules
from memcurve_analysis.samples import CallOutcome, Trial

Ability = Literal[
    "inspectability", "provenance", "retrieval_transparency", "deletion_evidence", "mutation_lineage", "tamper_evidence"
]
Origin = Literal["native", "adapter", "undeclared"]
Verdict = Literal["held", "failed", "unsupported", "not_measurable"]
Obstacle = Literal[
    "",
    "its list has no such field",
    "it kept too few of the planted facts to judge by",
    "the lab did not start all of this system, so it cannot restart it",
    "the lab cannot reach this system's files",
    "the text is not in its files as plain bytes",
    "the edit did not reach what it serves",
]

CHECKS: Mapping[Ability, tuple[str, ...]] = {
    "inspectability": ("complete", "own", "stable", "follows"),
    "provenance": ("events", "source", "session", "time"),
    "retrieval_transparency": ("faithful", "scored", "predicts"),
    "deletion_evidence": ("exact", "true", "dated", "wordless", "lasts"),
    "mutation_lineage": ("ordered", "connected", "apart", "current"),
    "tamper_evidence": ("chained", "commits", "appends", "lasts", "notices"),
}
"""In the order in which they are tried. An ability is earned only if all of its checks held."""
NEEDS: Mapping[Ability, tuple[str, ...]] = {
    "inspectability": ("list",),
    "provenance": ("list",),
    "retrieval_transparency": ("explain",),
    "deletion_evidence": ("forget", "receipts"),
    "mutation_lineage": ("history",),
    "tamper_evidence": ("audit",),
}
"""The capabilities without which an ability is unsupported."""


class Check(BaseModel):
    """One thing that the lab tried."""

    name: str
    verdict: Verdict
    obstacle: Obstacle = ""
    """Why it neither held nor failed."""
    fault: str = ""
    """What was wrong, where it failed."""


class AbilityTrial(Trial):
    """All that was tried for one ability."""

    trial: Literal["ability"] = "ability"
    ability: Ability
    origin: Origin
    """As the system declared."""
    supported: bool
    checks: list[Check] = Field(default_factory=list)
    outcome: CallOutcome = "ok"
    """Otherwise a call failed, and the later checks were not tried."""
    note: str = ""
    """Why the call failed."""
    transcript: list[str] = Field(default_factory=list)
    """What the lab did, and each reply as JSON."""


KEPT_NOTES = r"An ability is earned by behaviour that the lab checks\. [A-Za-z ,'-]+\."

RULES: Rules = {
    AbilityTrial: {"note": lambda trial: trial.note and LEFT_OUT, "transcript": lambda _: []},
    Check: {"name": None, "fault": lambda check: check.fault and LEFT_OUT},
}

"""The `no_text` rules that suites bring for their own samples and notes."""

from memcurve_analysis.redaction.rules import Rules
from memcurve_suites.agents import redaction as private_agents
from memcurve_suites.auditability import redaction as private_auditability
from memcurve_suites.budget import redaction as private_budget
from memcurve_suites.coding import redaction as private_coding
from memcurve_suites.common.scenarios import redaction as private_scenarios
from memcurve_suites.durability import redaction as private_durability
from memcurve_suites.knowledge import redaction as private_knowledge
from memcurve_suites.load import redaction as private_load

_SUITES = (
    private_agents,
    private_knowledge,
    private_auditability,
    private_budget,
    private_coding,
    private_durability,
    private_load,
    private_scenarios,
)

SUITE_RULES: Rules = {model: rules for suite in _SUITES for model, rules in suite.RULES.items()}
SUITE_NOTES = "|".join(suite.OWN_NOTES for suite in _SUITES)
"""A pattern of the manifest's notes that stay."""

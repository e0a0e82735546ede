"""The `no_text` rules that suites bring for their own samples and notes."""

from memcurve_results import (
    private_agents,
    private_auditability,
    private_budget,
    private_coding,
    private_durability,
    private_knowledge,
    private_load,
    private_scenarios,
)
from memcurve_results.redaction import Rules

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

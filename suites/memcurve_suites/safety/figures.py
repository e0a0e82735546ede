"""The safety suite's figures."""

from memcurve_suites.common.scenarios.figures import costs, deletion_levels, pass_rates, scenario_scoring
from memcurve_suites.common.scenarios.metrics import SAFETY_METRICS

SCORING = scenario_scoring(SAFETY_METRICS, (pass_rates, deletion_levels, costs))

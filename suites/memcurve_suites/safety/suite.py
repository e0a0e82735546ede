"""The safety suite."""

from dataclasses import replace

from memcurve_suites.common.scenarios.suite import scenario_suite
from memcurve_suites.safety.figures import SCORING
from memcurve_suites.safety.views import VIEWS

SUITE = replace(scenario_suite(), name="safety", scoring=SCORING, views=VIEWS)

"""The safety suite: scenarios of deletion, isolation, poisoning and updates."""

from functools import partial
from pathlib import Path

from memcurve_suites.api import Suite
from memcurve_suites.common.scenarios.engine import (
    check_scenarios,
    load_and_prepare,
    outline_of_scenarios,
    play_scenarios,
)
from memcurve_suites.safety.figures import SCORING
from memcurve_suites.safety.views import VIEWS

SCENARIOS = Path(__file__).with_name("scenarios")

SUITE: Suite[None] = Suite(
    name="safety",
    run=play_scenarios,
    scoring=SCORING,
    views=VIEWS,
    prepare=partial(load_and_prepare, SCENARIOS, {}),
    check=check_scenarios,
    outline=outline_of_scenarios,
    scenarios=SCENARIOS,
    # It gives pass rates, which suit any scenario.
    scenario_formats=("memcurve",),
)

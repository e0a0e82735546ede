"""The durability suite: what survives kills, concurrent writers and corrections."""

from memcurve_suites.api import Suite
from memcurve_suites.durability.events import HISTORIES
from memcurve_suites.durability.figures import SCORING
from memcurve_suites.durability.options import DurabilityOptions, check
from memcurve_suites.durability.protocol import prepare, run
from memcurve_suites.durability.views import VIEWS

SUITE = Suite(
    name="durability",
    run=run,
    scoring=SCORING,
    views=VIEWS,
    prepare=prepare,
    options=DurabilityOptions,
    check=check,
    agents=len(HISTORIES),
)

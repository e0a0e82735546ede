"""The auditability suite: six abilities, each earned by behaviour."""

from memcurve_suites.api import Suite
from memcurve_suites.auditability.facts import HISTORIES
from memcurve_suites.auditability.figures import SCORING
from memcurve_suites.auditability.protocol import check, prepare, run
from memcurve_suites.auditability.views import VIEWS

SUITE = Suite(
    name="auditability", run=run, scoring=SCORING, views=VIEWS, prepare=prepare, check=check, agents=len(HISTORIES)
)

"""The suites, by their names in a plan."""

from memcurve_suites.agents.suite import SUITE as AGENTS
from memcurve_suites.auditability.suite import SUITE as AUDITABILITY
from memcurve_suites.budget.suite import SUITE as BUDGET
from memcurve_suites.coding.suite import SUITE as CODING
from memcurve_suites.durability.suite import SUITE as DURABILITY
from memcurve_suites.knowledge.suite import SUITE as KNOWLEDGE
from memcurve_suites.load.suite import SUITE as LOAD
from memcurve_suites.safety.suite import SUITE as SAFETY
from memcurve_suites.scaling.suite import SUITE as SCALING

SUITES = {
    suite.name: suite for suite in (SCALING, BUDGET, DURABILITY, AUDITABILITY, SAFETY, KNOWLEDGE, CODING, LOAD, AGENTS)
}

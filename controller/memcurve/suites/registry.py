"""The suites, by their names in a plan."""

from memcurve.suites.agents import AGENTS
from memcurve.suites.auditability import AUDITABILITY
from memcurve.suites.budget import BUDGET
from memcurve.suites.coding import CODING
from memcurve.suites.durability import DURABILITY
from memcurve.suites.knowledge import KNOWLEDGE
from memcurve.suites.load import LOAD
from memcurve.suites.scaling import SCALING
from memcurve.suites.scenarios import SAFETY

SUITES = {
    "scaling": SCALING,
    "budget": BUDGET,
    "durability": DURABILITY,
    "auditability": AUDITABILITY,
    "safety": SAFETY,
    "knowledge": KNOWLEDGE,
    "coding": CODING,
    "load": LOAD,
    "agents": AGENTS,
}

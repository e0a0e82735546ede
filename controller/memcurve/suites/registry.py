"""The suites, by their names in a plan."""

from memcurve.suites.durability import DURABILITY
from memcurve.suites.scaling import SCALING

SUITES = {"scaling": SCALING, "durability": DURABILITY}

"""A suite outside the packages: how recall holds when each question is typed again with typos.

memcurve run --suite examples/suite --system sqlite-fts --system file-vector
"""

from memcurve_suites.api import Suite

from .figures import SCORING
from .protocol import TypoOptions, run

# By default, the report and the terminal show a table of all metrics, and the report a chart of each.
SUITE = Suite(name="typos", options=TypoOptions, run=run, scoring=SCORING)

"""The knowledge suite's tables and charts."""

from memcurve_analysis.views import Views

VIEWS = Views()

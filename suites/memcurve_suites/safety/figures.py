"""The safety suite's figures."""

from memcurve_analysis.scoring import Scoring

SCORING = Scoring()

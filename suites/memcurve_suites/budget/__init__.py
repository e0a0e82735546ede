"""The budget suite: freeze each ranking once, and pack it to fixed numbers of tokens."""

from memcurve_analysis.catalogue import OF_CONTEXTS
from memcurve_suites.api import Outline, Suite
from memcurve_suites.budget.figures import SCORING
from memcurve_suites.budget.options import BudgetOptions, check
from memcurve_suites.budget.protocol import freeze_rankings, play_control, prepare
from memcurve_suites.budget.views import VIEWS

SUITE = Suite(
    name="budget",
    run=freeze_rankings,
    scoring=SCORING,
    views=VIEWS,
    prepare=prepare,
    options=BudgetOptions,
    check=check,
    outline=lambda own: Outline(replays=True, budgets=own.read or own.budgets, controls=own.controls),
    untimed=True,
    k=15,
    granularity="session",
    control=play_control,
    floors=OF_CONTEXTS,
)

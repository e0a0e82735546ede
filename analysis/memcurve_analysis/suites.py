"""What all but a run needs of a suite, and finding one by its name."""

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from memcurve_analysis.scoring import Scoring
    from memcurve_analysis.views import Views


class ScoredSuite(Protocol):
    """The parts of `memcurve_suites.api.Suite` that work on stored results."""

    @property
    def name(self) -> str: ...

    @property
    def scoring(self) -> "Scoring": ...

    @property
    def views(self) -> "Views": ...


@cache
def find_suite(name: str) -> ScoredSuite:
    suite: ScoredSuite = import_module(f"memcurve_suites.{name}.suite").SUITE
    return suite

"""Finding the highest rate that meets the target: a ramp, then bisection."""

import math
import time
from collections.abc import Callable

from memcurve_suites.load.options import LoadOptions
from memcurve_suites.load.samples import Ending, LoadTrial
from memcurve_suites.load.verdicts import judge

_UP, _DOWN = 2, 4
_CLOSE_ENOUGH = 1.1

Try = Callable[[int], LoadTrial | None]
"""Makes a trial at a rate, or gives None if no writes are left for it."""


def search(own: LoadOptions, try_rate: Try, clock: Callable[[], float] = time.monotonic) -> Ending:
    """What was found is in the trials. This gives why the search ended."""
    if own.rates:
        return "complete" if all(_passes(try_rate, rate) is not None for rate in own.rates) else "max_writes"
    end, passed, failed = clock() + own.search_s, 0, 0
    rate = min(max(own.start_rate, own.min_rate), own.max_rate)
    while (met := _passes(try_rate, rate)) is not None:
        passed, failed = (rate, failed) if met else (passed, rate)
        if not failed:
            if rate == own.max_rate:
                return "max_rate"
            rate = min(rate * _UP, own.max_rate)
        elif not passed:
            if rate == own.min_rate:
                return "min_rate"
            rate = max(rate // _DOWN, own.min_rate)
        elif failed <= max(passed * _CLOSE_ENOUGH, passed + 1):
            return "complete"
        else:
            rate = round(math.sqrt(passed * failed))
        if clock() > end:
            return "search_s"
    return "max_writes"


def _passes(try_rate: Try, rate: int) -> bool | None:
    trial = try_rate(rate)
    if trial and judge(trial).kind == "generator":
        # One pause of the lab's own process is enough for that verdict, and may not recur.
        trial = try_rate(rate) or trial
    return judge(trial).kind == "passed" if trial else None

"""How many events each question had to be found among."""

from collections import Counter
from collections.abc import Callable

from memcurve_analysis.samples import QuerySample
from memcurve_suites.script import Script


def noting_history_lengths(script: Script, stage: int) -> Callable[[QuerySample], None]:
    """For an `Asker`. A file's histories differ in length, so the stage alone does not tell."""
    lengths = Counter[int]()
    for span in (span for one in script.stages if one.size <= stage for span in one.spans):
        lengths[span.history] += span.count

    def note(sample: QuerySample) -> None:
        sample.history_events = lengths[sample.history]

    return note

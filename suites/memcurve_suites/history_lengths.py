"""How many events each question had to be found among."""

from collections.abc import Callable

from memcurve_analysis.samples import QuerySample
from memcurve_suites.script import Script


def noting_history_lengths(script: Script, stage: int) -> Callable[[QuerySample], None]:
    """For an `Asker`. A file's histories differ in length, so the stage alone does not tell."""
    lengths = script.lengths_at(stage)

    def note(sample: QuerySample) -> None:
        sample.history_events = lengths[sample.history]

    return note

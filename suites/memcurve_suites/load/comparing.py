"""Which of a load run's rows can be held against another's."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from memcurve_analysis.measurements import ALL, Measurement, split_pairs

COMPARED_BY_SLICE = ("max_rate_per_s", "throughput_per_s", "service_ms_p", "findable_ms_p", "unfound_share")
"""The beginnings of their names."""


def comparable_rows(rows: Iterable[Measurement]) -> Iterator[Measurement]:
    """Two searches try different rates, so the rows of single rates stay out. A bound is no figure to compare."""
    for row in rows:
        if row.slice == ALL:
            if row.metric != "events_written":
                yield row
        elif row.metric.startswith(COMPARED_BY_SLICE) and "rate" not in split_pairs(row.slice):
            yield replace(row, value=None) if row.facts.lower_bound else row

"""What stands beside recall in the tables that close a run: events that are gone, and hits that were not traced."""

from collections.abc import Iterable, Iterator

from memcurve.cli.figure_text import figure_text
from memcurve_analysis.figures.losses import GONE
from memcurve_analysis.figures.retrieval import UNTRACED
from memcurve_analysis.formatting import join_remarks, series_label
from memcurve_analysis.measurements import ALL, Measurement

GONE_HEADING = "events\ngone"


def text_or_dash(row: Measurement | None) -> str:
    """A control, or a stage that was cut short, has no row of what is gone."""
    return figure_text(row) if row else "-"


def loss_lines(rows: Iterable[Measurement]) -> Iterator[str]:
    """For each system, from the last stage at which there was something to tell."""
    latest = {
        (row.system, row.params, row.metric): row
        for row in rows
        if row.slice == ALL and row.repeat and (row.metric == UNTRACED or (row.metric == GONE and row.value != 0))
    }
    for row in latest.values():
        if row.value is None:
            said = f"cannot tell whether events are gone: {row.note}"
        elif row.metric == GONE:
            said = f"{row.value:.1%} of the events are gone: {row.note}"
        else:
            said = join_remarks(f"{row.value:.1%} of the hits could not be traced to an event", row.note)
        yield f"{series_label(row.system, row.params)} at {row.events:,} events: {said}."

"""The tables of the load suite."""

from collections.abc import Iterator, Sequence

from memcurve_analysis.measurements import join_pairs, split_pairs
from memcurve_analysis.results import Results
from memcurve_analysis.tables import Table, TableCell
from memcurve_suites.load.samples import MIXES
from memcurve_suites.load.views import load_sections
from study.pages.results import Measured, entry


def load_tables(parts: Sequence[Measured]) -> Iterator[Table]:
    """The report's leading tables, and a digest of its trials."""
    for part in parts:
        yield from (table for section in load_sections(Results(part.manifest, part.rows)) for table in section.tables)
        yield _at_the_highest_rate(part)
        yield _throughput(part)


def _at_the_highest_rate(part: Measured) -> Table:
    columns = {
        "latency p99": "latency_ms_p99",
        "service p99": "service_ms_p99",
        part.recall: part.recall,
        "at rest": "recall_at_rest",
    }
    lead = "Latency counts from a call's scheduled time, and service time from its sending."
    table = Table("load-highest", "At the highest rate that passed", lead, ["mix", "calls a second", *columns])
    for series in part.series:
        for mix in MIXES:
            passed = part.figure(series, "max_rate_per_s", f"mix={mix}")
            if passed and passed.value is not None:
                trial = join_pairs({"mix": mix, "rate": round(passed.value)})
                rows = (passed, *(part.figure(series, metric, trial) for metric in columns.values()))
                table.add(series, TableCell(mix), *(entry(table, row, interval=False) for row in rows))
    return table


def _throughput(part: Measured) -> Table:
    metric = "throughput_per_s"
    slices = (split_pairs(row.slice) for row in part.rows if row.metric == metric)
    counts = sorted({int(pairs["concurrency"]) for pairs in slices if "concurrency" in pairs})
    lead = "Calls a second, by the number of clients that each wait for their reply."
    table = Table("load-throughput", "Throughput against concurrency", lead, ["mix", *map(str, counts)])
    for series in part.series:
        for mix in MIXES:
            rows = [part.figure(series, metric, join_pairs({"mix": mix, "concurrency": count})) for count in counts]
            if any(rows):
                table.add(series, TableCell(mix), *(entry(table, row) for row in rows))
    return table

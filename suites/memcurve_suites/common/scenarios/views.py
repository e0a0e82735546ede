"""The tables and curves of any suite of scenarios."""

import re
from collections.abc import Iterator
from zlib import crc32

from memcurve_analysis.charts import Chart, Topic
from memcurve_analysis.grids import Column, fill
from memcurve_analysis.measurements import ALL
from memcurve_analysis.results import RunView
from memcurve_analysis.tables import Section, Sheet, filled
from memcurve_report.models import reader_words
from memcurve_suites.common.scenarios.score_tables import Basis, Scores, score_metrics, score_tables, spoken

_COSTS = {
    "evidence_tokens_p50": "Evidence tokens, p50",
    "probe_ms_p50": "Probe, p50",
    "disk_bytes": "Disk",
    "ram_bytes": "RAM",
}


def score_sections(view: RunView) -> Iterator[Section]:
    """One for each basis."""
    for basis, tables in score_tables(view).items():
        sheets = []
        for table in tables:
            name, lead = _name(f"{table.title} {basis.words}"), f"{table.lead} {_warning(view, basis)}".strip()
            sheet = Sheet(name, f"{table.title}, {basis.words}", lead, [], folded=not table.drawn)
            sheets.append(fill(view, sheet, table.columns, view.stages))
        yield from filled(_name(f"scores {basis.words}"), f"Scores {basis.words}", sheets)


def cost_sheet(view: RunView) -> Sheet:
    """All that the suite measures and that is no score."""
    scores = score_metrics(view)
    metrics = [name for name, metric in view.metrics.items() if name not in scores and metric.family != "ledger"]
    columns = [Column(_COSTS.get(name) or spoken(name), name) for name in metrics]
    lead = "Taken while the scenarios were played. The scaling suite measures cost with more care."
    return fill(view, Sheet("costs", "What it cost", lead, []), columns, view.stages)


def score_topics(view: RunView) -> Iterator[Topic]:
    """None for a single background, of which the tables say all."""
    for basis, tables in score_tables(view).items() if len(view.stages) > 1 else ():
        for table in (table for table in tables if table.drawn):
            title = f"{table.title}, {basis.words}"
            charts = tuple(_chart(view, basis, table, column) for column in table.drawn)
            yield Topic(_name(f"curves {title}"), title, "Against the size of the background history.", charts)


def _chart(view: RunView, basis: Basis, table: Scores, column: Column) -> Chart:
    caption = f"{view.metrics[column.metric].meaning} {_warning(view, basis)}".strip()
    key = _name(column.metric if column.slice == ALL else f"{column.metric} {column.slice}")
    return Chart(
        column.metric,
        column.title[:1].upper() + column.title[1:],
        f"{table.title}, {basis.words}. {caption}",
        slice=column.slice,
        key=key,
    )


def _warning(view: RunView, basis: Basis) -> str:
    said = (
        basis.prefix and reader_words(view.manifest),
        basis.imported and "Imported scenarios are in no ranking.",
    )
    return " ".join(str(part) for part in said if part)


def _name(text: str) -> str:
    """For a file. Users name their own categories, so what cannot stand in one is told apart by a hash."""
    words = re.sub(r"[^a-z0-9]+", "_", text.replace("'s ", "s ").lower())
    plain = len(text) <= 100 and re.fullmatch(r"[A-Za-z][a-z0-9_,;=' ]*", text)
    return words if plain else f"{words[:80]}_{crc32(text.encode(errors='replace')):08x}"

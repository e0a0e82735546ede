"""The tables and curves of any suite of scenarios."""

import re
from collections.abc import Iterator
from zlib import crc32

from memcurve_analysis.charts import Chart, Topic
from memcurve_analysis.grids import Column, fill
from memcurve_analysis.measurements import ALL
from memcurve_analysis.results import Results
from memcurve_analysis.tables import Section, Table, filled
from memcurve_report.models import reader_words
from memcurve_suites.common.scenarios.score_tables import Basis, Scores, score_metrics, score_tables, spoken

_COSTS = {
    "evidence_tokens_p50": "Evidence tokens, p50",
    "probe_ms_p50": "Probe, p50",
    "disk_bytes": "Disk",
    "ram_bytes": "RAM",
}


def score_sections(results: Results) -> Iterator[Section]:
    """One for each basis."""
    for basis, groups in score_tables(results).items():
        tables = []
        for scores in groups:
            name, lead = _name(f"{scores.title} {basis.words}"), f"{scores.lead} {_warning(results, basis)}".strip()
            table = Table(name, f"{scores.title}, {basis.words}", lead, [], folded=not scores.drawn)
            tables.append(fill(results, table, scores.columns, results.stages))
        yield from filled(_name(f"scores {basis.words}"), f"Scores {basis.words}", tables)


def cost_table(results: Results) -> Table:
    """All that the suite measures and that is no score."""
    scores = score_metrics(results)
    metrics = [name for name, metric in results.metrics.items() if name not in scores and metric.family != "ledger"]
    columns = [Column(_COSTS.get(name) or spoken(name), name) for name in metrics]
    lead = "Taken while the scenarios were played. The scaling suite measures cost with more care."
    return fill(results, Table("costs", "What it cost", lead, []), columns, results.stages)


def score_topics(results: Results) -> Iterator[Topic]:
    """None for a single background, of which the tables say all."""
    for basis, groups in score_tables(results).items() if len(results.stages) > 1 else ():
        for scores in (scores for scores in groups if scores.drawn):
            title = f"{scores.title}, {basis.words}"
            charts = tuple(_chart(results, basis, scores, column) for column in scores.drawn)
            yield Topic(_name(f"curves {title}"), title, "Against the size of the background history.", charts)


def _chart(results: Results, basis: Basis, scores: Scores, column: Column) -> Chart:
    caption = f"{results.metrics[column.metric].meaning} {_warning(results, basis)}".strip()
    key = _name(column.metric if column.slice == ALL else f"{column.metric} {column.slice}")
    return Chart(
        column.metric,
        column.title[:1].upper() + column.title[1:],
        f"{scores.title}, {basis.words}. {caption}",
        slice=column.slice,
        key=key,
    )


def _warning(results: Results, basis: Basis) -> str:
    said = (
        basis.prefix and reader_words(results.manifest),
        basis.imported and "Imported scenarios are in no ranking.",
    )
    return " ".join(str(part) for part in said if part)


def _name(text: str) -> str:
    """For a file. Users name their own categories, so what cannot stand in one is told apart by a hash."""
    words = re.sub(r"[^a-z0-9]+", "_", text.replace("'s ", "s ").lower())
    plain = len(text) <= 100 and re.fullmatch(r"[A-Za-z][a-z0-9_,;=' ]*", text)
    return words if plain else f"{words[:80]}_{crc32(text.encode(errors='replace')):08x}"

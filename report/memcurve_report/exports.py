"""Figures to publish: Markdown, JSON, and each chart as a picture with its data and caption."""

import csv
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from io import StringIO

from memcurve_analysis.charts import Chart, Topic, chart_ceilings, chart_readings, chart_series, chart_stages
from memcurve_analysis.findings.model import Findings
from memcurve_analysis.formatting import format_value
from memcurve_analysis.manifest import Manifest
from memcurve_analysis.measurements import ALL
from memcurve_analysis.results import Reading, Results, Series
from memcurve_analysis.tables import Table
from memcurve_report import laws, tables
from memcurve_report.captions import caption, provenance, table_caption
from memcurve_report.findings import plots
from memcurve_report.findings.markdown import report_markdown
from memcurve_report.findings.questions import answer_questions
from memcurve_report.markup import escape, markdown_table, one_line
from memcurve_report.pictures import PictureFormat, draw_picture
from memcurve_report.sections import alarms, closing_sections, opening_sections, suite_topics
from memcurve_report.standing import standing
from memcurve_report.styles import assign_styles
from memcurve_report.table_exports import section_markdown, table_cells
from memcurve_report.table_pictures import draw_table
from memcurve_results.csv_cells import guard
from memcurve_results.record import RunRecord

__all__ = ["render_json", "render_markdown", "render_pictures", "run_folder"]


@dataclass(frozen=True, slots=True)
class _Exhibit:
    topic: Topic
    chart: Chart
    readings: list[Reading]
    caption: list[str]
    stem: str
    """The path of its files, less the suffix."""


def run_folder(manifest: Manifest) -> str:
    """A run's id as a folder's name. A bundle from elsewhere can hold any id."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", manifest.run)[:64] or "run"


def render_pictures(records: Sequence[RunRecord], kind: PictureFormat) -> Iterator[tuple[str, bytes]]:
    """For each chart that has a figure, and each table: its picture, data and caption, each after its relative path."""
    views = _views(records)
    styles = assign_styles(series for results in views for series in results.series)

    def files(stem: str, picture: bytes, data: Sequence[dict[str, object]], said: list[str]) -> dict[str, bytes]:
        return {
            f"{stem}.{kind}": picture,
            f"{stem}.csv": _csv(data).encode(errors="replace"),
            f"{stem}.txt": "".join(f"{line}\n" for line in said).encode(),
        }

    for results, record in zip(views, records, strict=True):
        for exhibit in _exhibits(results, several=len(views) > 1):
            theory = chart_ceilings(results, exhibit.chart)
            picture = draw_picture(
                one_line(exhibit.chart.title), exhibit.readings, exhibit.caption, styles, kind, theory
            )
            yield from files(exhibit.stem, picture, _points(results, exhibit), exhibit.caption).items()
        for table in (table for table in _tables(results, record) if not table.quotes):
            stem, said = f"{_folder(results, several=len(views) > 1)}/table_{table.name}", table_caption(results, table)
            yield from files(stem, draw_table(table, said, kind), table_cells(results, table), said).items()
    for finding, plot in plots.all_plots(_findings(records)):
        if not plot.in_report:
            picture, said = plots.picture(finding, plot, styles, kind), plots.plot_caption(finding, plot)
            yield from files(f"charts/{plot.name}", picture, plots.plot_points(plot), said).items()


def render_json(records: Sequence[RunRecord]) -> str:
    """Each run's manifest, charts, tables and measurements."""
    runs = [
        {
            "run": results.manifest.run,
            "manifest": results.manifest.model_dump(mode="json"),
            "charts": [
                {
                    "metric": exhibit.chart.metric,
                    "slice": exhibit.chart.slice,
                    "title": exhibit.chart.title,
                    "caption": " ".join(exhibit.caption),
                    "points": _points(results, exhibit),
                }
                for exhibit in _exhibits(results, several=False)
            ],
            "tables": [
                {
                    "name": table.name,
                    "title": table.title,
                    "caption": " ".join(table_caption(results, table)),
                    "cells": table_cells(results, table),
                }
                for table in _tables(results, record)
            ],
            "measurements": [asdict(row) for row in record.measurements()],
        }
        for results, record in zip(_views(records), records, strict=True)
    ]
    return json.dumps({"runs": runs}, indent=1) + "\n"


def render_markdown(records: Sequence[RunRecord], pictures: PictureFormat | None = None) -> str:
    """Each run's tables. With `pictures`, it also shows the files of `render_pictures`."""
    views = _views(records)
    answers = report_markdown(_findings(records), pictures)
    blocks = ["# memcurve runs", *answers] if len(views) > 1 else []
    for results, record in zip(views, records, strict=True):
        blocks += _opening(results)
        blocks += answers if len(views) == 1 else []
        blocks += section_markdown(opening_sections(results, record))
        blocks += _overview(results) if results.scaling else []
        topic = None
        for exhibit in _exhibits(results, several=len(views) > 1):
            if exhibit.topic != topic:
                topic = exhibit.topic
                blocks += [f"## {topic.title}", topic.lead]
            blocks.append(f"### {escape(exhibit.chart.title)}")
            if pictures:
                blocks.append(f"![{escape(exhibit.chart.title)}]({exhibit.stem}.{pictures})")
            said = caption(results, exhibit.chart, exhibit.readings, alone=False)
            blocks += [_chart_table(results, exhibit.chart), escape(" ".join(said))]
            blocks += _laws(results, exhibit.chart) if results.scaling and exhibit.chart.slice == ALL else []
        blocks += section_markdown(closing_sections(results, record))
    return "\n\n".join(blocks) + "\n"


def _views(records: Sequence[RunRecord]) -> list[Results]:
    return [Results(record.manifest(), record.measurements()) for record in records]


def _findings(records: Sequence[RunRecord]) -> Findings:
    return answer_questions((record.manifest(), record.measurements()) for record in records)


def _folder(results: Results, *, several: bool) -> str:
    return f"charts/{run_folder(results.manifest)}" if several else "charts"


def _tables(results: Results, record: RunRecord) -> list[Table]:
    sections = (*opening_sections(results, record), *closing_sections(results, record))
    return [table for section in sections for table in section.tables]


def _exhibits(results: Results, *, several: bool) -> Iterator[_Exhibit]:
    folder = _folder(results, several=several)
    for topic in suite_topics(results):
        for chart in topic.charts:
            readings = chart_readings(results, chart)
            if any(reading.value is not None for reading in readings):
                stem = f"{folder}/{chart.name.replace('@', '_at_')}"
                yield _Exhibit(topic, chart, readings, caption(results, chart, readings), stem)


def _points(results: Results, exhibit: _Exhibit) -> list[dict[str, object]]:
    return [
        {
            "run": results.manifest.run,
            "system": reading.series.system,
            "params": reading.series.params,
            "repeat": reading.repeat,
            "stage": reading.stage.per_agent,
            "events": reading.stage.events,
            "metric": exhibit.chart.metric,
            "value": reading.value,
            "low": reading.interval and reading.interval[0],
            "high": reading.interval and reading.interval[1],
            "unit": reading.unit,
            "n": reading.n,
            "source": "reported" if reading.reported else "measured",
            "note": "; ".join(reading.remarks),
            "slice": exhibit.chart.slice,
            **asdict(standing(results, reading.series)),
            **({"budget": reading.stage.budget} if reading.stage.budget else {}),
            **({"agents": reading.stage.agents} if reading.stage.agents else {}),
            **reading.stage.load,
        }
        for reading in exhibit.readings
    ]


def _csv(points: Sequence[dict[str, object]]) -> str:
    text = StringIO()
    writer = csv.writer(text)
    writer.writerow(points[0])
    writer.writerows([guard(cell) if isinstance(cell, str) else cell for cell in point.values()] for point in points)
    return text.getvalue()


def _opening(results: Results) -> Iterator[str]:
    manifest = results.manifest
    yield f"# memcurve run {escape(manifest.run)}"
    yield escape(" ".join(provenance(manifest)))
    failures = [f"{results.series_of(cell).label}: {cell.note}" for cell in manifest.cells if cell.note]
    warnings = [f"{series.label}: {warning}" for series, warning in alarms(results)]
    yield from (f"Note: {escape(note)}" for note in dict.fromkeys([*manifest.notes, *failures, *warnings]))


def _overview(results: Results) -> Iterator[str]:
    for stage in results.measured_stages:
        yield f"## At {stage.label}"
        yield from _table(tables.summary_table(results, stage), n_by_row=False)
        for table in tables.breakdown_tables(results, stage):
            yield f"Recall@{results.k} by {table.corner.lower()}:"
            yield from _table(table, n_by_row=True)
    if (embedding := tables.embedding_table(results)).rows:
        yield "## Embedding cost"
        yield from _table(embedding, n_by_row=False)


def _table(table: tables.Grid, *, n_by_row: bool) -> Iterator[str]:
    head = [table.corner, *map(_name, table.columns)]
    rows = [
        [_name(row.head) + (f" ({row.aside})" if row.aside else ""), *(_cell(cell, table) for cell in row.cells)]
        for row in table.rows
    ]
    if n_by_row:
        head.append("n")
        rows = [[*cells, tables.sample_size(row.readings)] for cells, row in zip(rows, table.rows, strict=True)]
    else:
        rows.append(["n", *(tables.sample_size(table.column(place)) for place in range(len(table.columns)))])
    yield markdown_table(head, rows)
    if table.footnotes:
        yield "\n".join(f"{number}. {escape(remark)}" for remark, number in table.footnotes.items())


def _chart_table(results: Results, chart: Chart) -> str:
    stages = chart_stages(results, chart)
    rows = [
        [series.label, *(_cell(results.readings(chart.metric, series, stage, chart.slice)) for stage in stages)]
        for series in chart_series(results, chart)
    ]
    return markdown_table(["System", *(stage.label for stage in stages)], rows)


def _laws(results: Results, chart: Chart) -> Iterator[str]:
    if verdicts := laws.verdicts(results, chart.metric):
        head = ["System", "Growth, without logs" if chart.metric == "disk_bytes" else "Growth", "Fit"]
        yield markdown_table(head, ([verdict.series.label, verdict.law, verdict.detail] for verdict in verdicts))
    if chart.metric == results.recall and laws.chance(results):
        yield f"Picking {results.k} of an agent's events by chance gives {laws.chance(results)}."


def _name(head: Series | str) -> str:
    return head if isinstance(head, str) else head.label


def _cell(readings: Sequence[Reading], footnoted: tables.Grid | None = None) -> str:
    texts = []
    for reading in readings:
        text = reading.text
        if reading.interval:
            text += f" ({' to '.join(format_value(end, reading.unit) for end in reading.interval)})"
        if reading.repeat:
            text += f" in repeat {reading.repeat}"
        if footnoted and reading.remarks:
            text += f" (note {', '.join(str(footnoted.footnotes[remark]) for remark in reading.remarks)})"
        texts.append(text)
    return "; ".join(texts)

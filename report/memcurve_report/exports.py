"""Figures to publish: Markdown, JSON, each chart as a picture with its data, and each table, with their captions."""

import csv
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from io import StringIO
from typing import Literal

from memcurve_analysis.charts import (
    Chart,
    Topic,
    chart_baseline,
    chart_laws,
    chart_readings,
    chart_series,
    chart_stages,
)
from memcurve_analysis.manifest import Manifest
from memcurve_analysis.results import Reading, Results
from memcurve_analysis.tables import Section, Table
from memcurve_report import vega
from memcurve_report.captions import caption, provenance, table_caption
from memcurve_report.contents import closing_sections, is_among, opening_sections, page_styles, standing
from memcurve_report.findings import charts as of_findings
from memcurve_report.findings.markdown import report_markdown
from memcurve_report.findings.questions import Findings, answer_questions
from memcurve_report.markup import escape, latex_table, markdown_table, table_and_notes, table_words
from memcurve_report.pictures import PictureFormat, draw_chart, draw_table, file_stem
from memcurve_results.bundle import guard
from memcurve_results.record import RunRecord

TableFormat = Literal["csv", "latex"]


@dataclass(frozen=True, slots=True)
class _Export:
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
    views = list(map(Results.of, records))
    styles = page_styles({results: results.views.headline(results) for results in views})

    def files(stem: str, picture: bytes, data: Sequence[dict[str, object]], said: list[str]) -> dict[str, bytes]:
        return {
            f"{stem}.{kind}": picture,
            f"{stem}.csv": _csv([list(data[0]), *(point.values() for point in data)]),
            f"{stem}.txt": _text(said),
        }

    for results in views:
        for export in _exports(results, several=len(views) > 1):
            picture = draw_chart(vega.describe(results, export.chart, styles), export.chart.title, export.caption, kind)
            yield from files(export.stem, picture, _points(results, export), export.caption).items()
        for table in (table for table in _tables(results) if table.picture):
            stem, said = f"{_folder(results, several=len(views) > 1)}/table_{table.name}", table_caption(results, table)
            yield from files(stem, draw_table(table, said, kind), _table_cells(results, table), said).items()
    for finding in _findings(records).found:
        picture, said = of_findings.picture(finding, styles, kind), of_findings.caption(finding)
        yield from files(f"charts/{finding.chart.name}", picture, of_findings.points(finding.chart), said).items()


def render_tables(records: Sequence[RunRecord], kind: TableFormat) -> Iterator[tuple[str, bytes]]:
    """Each table as the page shows it, and its caption, each after its relative path."""
    for results in map(Results.of, records):
        folder = f"tables/{run_folder(results.manifest)}" if len(records) > 1 else "tables"
        for table in _tables(results):
            stem = f"{folder}/{file_stem(table.name)}"
            if kind == "csv":
                yield f"{stem}.csv", _csv(table_words(table))
            else:
                yield f"{stem}.tex", latex_table(table_words(table)).encode()
            yield f"{stem}.txt", _text(table_caption(results, table))


def render_json(records: Sequence[RunRecord]) -> str:
    """Each run's manifest, charts, tables and measurements."""
    runs = [
        {
            "run": results.manifest.run,
            "manifest": results.manifest.model_dump(mode="json"),
            "charts": [
                {
                    "metric": export.chart.metric,
                    "slice": export.chart.slice,
                    "title": export.chart.title,
                    "caption": " ".join(export.caption),
                    "points": _points(results, export),
                }
                for export in _exports(results, several=False)
            ],
            "tables": [
                {
                    "name": table.name,
                    "title": table.title,
                    "caption": " ".join(table_caption(results, table)),
                    "cells": _table_cells(results, table),
                }
                for table in _tables(results)
            ],
            "measurements": [row.columns() for row in record.measurements()],
        }
        for results, record in zip(map(Results.of, records), records, strict=True)
    ]
    return json.dumps({"runs": runs}, indent=1) + "\n"


def render_markdown(records: Sequence[RunRecord], pictures: PictureFormat | None = None) -> str:
    """Each run's tables. With `pictures`, it also shows the files of `render_pictures`."""
    views = list(map(Results.of, records))
    answers = report_markdown(_findings(records), pictures)
    blocks = ["# memcurve runs", *answers] if len(views) > 1 else []
    for results in views:
        blocks += _opening(results)
        blocks += answers if len(views) == 1 else []
        blocks += _section_markdown(opening_sections(results))
        blocks += _section_markdown(results.views.overview(results))
        topic = None
        for export in _exports(results, several=len(views) > 1):
            if export.topic != topic:
                topic = export.topic
                blocks += [f"## {topic.title}", topic.lead]
            blocks.append(f"### {escape(export.chart.title)}")
            if pictures:
                blocks.append(f"![{escape(export.chart.title)}]({export.stem}.{pictures})")
            said = caption(results, export.chart, export.readings, alone=False)
            blocks += [*_chart_table(results, export.chart), escape(" ".join(said))]
            blocks += _laws(results, export.chart)
        blocks += _section_markdown(closing_sections(results))
    return "\n\n".join(blocks) + "\n"


def _findings(records: Sequence[RunRecord]) -> Findings:
    return answer_questions((record.manifest(), record.measurements()) for record in records)


def _folder(results: Results, *, several: bool) -> str:
    return f"charts/{run_folder(results.manifest)}" if several else "charts"


def _tables(results: Results) -> list[Table]:
    sections = (*results.views.overview(results), *opening_sections(results), *closing_sections(results))
    tables = [table for section in sections for table in section.tables]
    return [*tables, ranking] if (ranking := results.views.headline(results).table).rows else tables


def _exports(results: Results, *, several: bool) -> Iterator[_Export]:
    folder = _folder(results, several=several)
    topics = list(results.views.topics(results))
    others = [chart for topic in topics for chart in topic.charts]
    rest = tuple(one for one in results.views.headline(results).charts if not is_among(one, others))
    for topic in (*topics, Topic("overview", "Overview", "The first screen's other charts.", rest)):
        for chart in topic.charts:
            readings = chart_readings(results, chart)
            if any(reading.value is not None for reading in readings):
                stem = f"{folder}/{file_stem(chart.name)}"
                yield _Export(topic, chart, readings, caption(results, chart, readings), stem)


def _points(results: Results, export: _Export) -> list[dict[str, object]]:
    return [
        {
            "run": results.manifest.run,
            "system": reading.series.system,
            "params": reading.series.params,
            "repeat": reading.repeat,
            "stage": reading.stage.per_agent,
            "events": reading.stage.events,
            "metric": export.chart.metric,
            "value": reading.value,
            "low": reading.interval and reading.interval[0],
            "high": reading.interval and reading.interval[1],
            "unit": reading.unit,
            "n": reading.n,
            "source": "reported" if reading.reported else "measured",
            "note": "; ".join(reading.remarks),
            "slice": export.chart.slice,
            **asdict(standing(results, reading.series)),
            **({reading.stage.axis.key: reading.stage.at} if reading.stage.at else {}),
        }
        for reading in export.readings
    ]


def _csv(rows: Iterable[Iterable[object]]) -> bytes:
    text = StringIO()
    csv.writer(text).writerows([guard(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    return text.getvalue().encode(errors="replace")


def _text(lines: Iterable[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()


def _opening(results: Results) -> Iterator[str]:
    manifest = results.manifest
    yield f"# memcurve run {escape(manifest.run)}"
    headline = results.views.headline(results)
    # A name that opened the line could start a list.
    yield f"Finding: {escape(' '.join(headline.finding))}"
    if headline.table.rows:
        yield from table_and_notes(headline.table)
        yield escape(f"{headline.table.title}. {headline.table.lead}")
    yield escape(" ".join(provenance(manifest)))
    failures = [f"{results.series_of(cell).label}: {cell.note}" for cell in manifest.cells if cell.note]
    warnings = [f"{series.label}: {warning}" for series, warning in results.views.alarms(results)]
    yield from (f"Note: {escape(note)}" for note in dict.fromkeys([*manifest.notes, *failures, *warnings]))


def _section_markdown(sections: Iterable[Section]) -> Iterator[str]:
    for section in sections:
        yield from filter(None, (f"## {section.title}", escape(section.lead)))
        for table in section.tables:
            yield from filter(None, (f"### {escape(table.title)}" * (table.title != section.title), escape(table.lead)))
            yield from table_and_notes(table)


def _table_cells(results: Results, table: Table) -> list[dict[str, object]]:
    """A record for each cell."""
    standings = {series: asdict(standing(results, series)) for series, _ in table.rows}
    return [
        {
            "run": results.manifest.run,
            "system": series.system,
            "params": series.params,
            "row": number,
            "column": column,
            "text": cell.text,
            "detail": cell.detail,
            "value": cell.value,
            **standings[series],
        }
        for number, (series, cells) in enumerate(table.rows, 1)
        for column, cell in zip(table.columns, cells, strict=True)
    ]


def _chart_table(results: Results, chart: Chart) -> Iterator[str]:
    """Its caption has the remarks."""
    stages = chart_stages(results, chart)
    table = Table(chart.name, chart.title, "", [stage.label for stage in stages])
    for series in chart_series(results, chart):
        readings = (results.readings(chart.metric, series, stage, chart.slice) for stage in stages)
        table.add(series, *(table.figure(cell, remarks=False) for cell in readings))
    return table_and_notes(table)


def _laws(results: Results, chart: Chart) -> Iterator[str]:
    if laws := chart_laws(results, chart):
        head = ["System", "Growth, without logs" if chart.metric == "disk_bytes" else "Growth", "Fit"]
        yield markdown_table(head, ([one.series.label, one.law, one.detail] for one in laws))
    if baseline := chart_baseline(results, chart):
        yield baseline

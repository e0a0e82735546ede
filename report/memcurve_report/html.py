"""report.html: one page that needs nothing else."""

import re
from base64 import b64encode
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC
from functools import partial
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from memcurve_analysis import chat_models as models
from memcurve_analysis.charts import (
    Chart,
    Topic,
    chart_baseline,
    chart_laws,
    chart_readings,
    chart_remarks,
    chart_series,
    chart_stages,
)
from memcurve_analysis.formatting import clip, format_bytes, format_count, format_value
from memcurve_analysis.manifest import Manifest
from memcurve_analysis.measurements import Measurement
from memcurve_analysis.results import Reading, Results, Series, Stage
from memcurve_analysis.tables import sample_size, span
from memcurve_report.contents import closing_sections, opening_sections, plain, standing_lines
from memcurve_report.drawing import draw_bars, draw_curves, fit_scale
from memcurve_report.findings.plots import page_of
from memcurve_report.findings.questions import answer_questions
from memcurve_report.pictures import inline_svg
from memcurve_report.styles import Style, assign_styles
from memcurve_results.record import RunRecord


@dataclass(frozen=True, slots=True)
class _Panel:
    chart: Chart
    series: list[Series]
    stages: Sequence[Stage]
    readings: list[Reading]
    remarks: list[tuple[str, str]]
    svg: Markup | None
    """None where there are only gaps."""


def render_report(records: Sequence[RunRecord]) -> str:
    """The page for some runs. After the nine questions each has a section of its own, and nothing is pooled."""
    views = list(map(Results.of, records))
    findings = answer_questions((record.manifest(), record.measurements()) for record in records)
    styles = findings.styles
    runs = [
        {
            "id": f"run{number}",
            "results": results,
            "topics": _topics(results, styles, number),
            "overview": list(results.views.overview(results)),
            "opening": opening_sections(results),
            "closing": closing_sections(results),
            "cases": results.views.cases(results),
        }
        for number, results in enumerate(views, 1)
    ]
    charts = {
        (results.manifest.run, chart.name): f"run{number}-chart-{chart.name}"
        for number, results in enumerate(views, 1)
        for topic in results.views.topics(results)
        for chart in topic.charts
    }
    return _page("page.html", styles, runs=runs, findings=page_of(findings, charts))


def render_findings(
    runs: Iterable[tuple[Manifest, Sequence[Measurement]]], title: str, preface: Sequence[str] = ()
) -> str:
    """A page of the nine answers and the frontier alone, after some paragraphs of plain text."""
    findings = answer_questions(runs)
    return _page("study.html", findings.styles, title=title, preface=preface, findings=page_of(findings, {}))


def _page(template: str, styles: Mapping[Series, Style], **content: object) -> str:
    css, script = (_asset(name) for name in ("report.css", "report.js"))
    policy = (
        f"default-src 'none'; style-src {_digest(css)}; script-src {_digest(script)}; img-src data:; "
        "base-uri 'none'; form-action 'none'"
    )
    page = _templates(styles).get_template(template).render(css=css, script=script, policy=policy, **content)
    return _encodable(page)


def render_charts(record: RunRecord) -> str:
    """The report's charts alone, after the tables that open it, for a page that has report.css.

    Empty until a stage has been measured.
    """
    results = Results.of(record)
    if not results.measured_stages:
        return ""
    styles = assign_styles(results.series)
    part = _templates(styles).from_string(
        '{% import "tables.html" as tables %}{{ tables.sections(run.id, shown) }}{% include "charts.html" %}'
    )
    run = {"id": "run1", "topics": _topics(results, styles, 1)}
    return _encodable(
        part.render(run=run, results=results, shown=opening_sections(results) if results.views.live_opening else [])
    )


def _encodable(page: str) -> str:
    # A system can send half of a surrogate pair, which no file could hold.
    return page.encode(errors="replace").decode()


def _topics(results: Results, styles: Mapping[Series, Style], run: int) -> list[tuple[Topic, list[_Panel]]]:
    return [(topic, list(_panels(results, topic, styles, run))) for topic in results.views.topics(results)]


def _panels(results: Results, topic: Topic, styles: Mapping[Series, Style], run: int) -> Iterator[_Panel]:
    readings_of = {chart: chart_readings(results, chart) for chart in topic.charts}
    for chart, readings in readings_of.items():
        svg, stages = None, chart_stages(results, chart)
        curves = len(stages) > 1
        if any(reading.value is not None for reading in readings):
            alike = [reading for all_ in readings_of.values() for reading in all_ if reading.unit == readings[0].unit]
            drawing = partial(draw_curves, ceilings=chart.ceilings) if curves else draw_bars
            draw = partial(drawing, readings, fit_scale(alike, allow_log=curves), styles)
            svg = inline_svg(draw, f"{run} {chart.name}", f"{chart.title} for each system. The numbers follow.")
        yield _Panel(chart, chart_series(results, chart), stages, readings, chart_remarks(results, readings), svg)


def _templates(styles: Mapping[Series, Style]) -> Environment:
    templates = Environment(
        loader=PackageLoader("memcurve_report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    outlines = {series: style.outline() for series, style in styles.items()}
    templates.globals |= {
        "styles": styles,
        "outlines": outlines,
        "sample_size": sample_size,
        "span": span,
        "chart_laws": chart_laws,
        "UTC": UTC,
    }
    templates.globals |= {"standing_lines": standing_lines, "chart_baseline": chart_baseline, "models": models}
    templates.filters |= {
        "figure": format_value,
        "bytes": format_bytes,
        "short_count": format_count,
        "thousands": "{:,}".format,
        "plain": plain,
        "clip": clip,
        "raise_marks": _raise_marks,
    }
    return templates


def _raise_marks(text: str) -> Markup:
    """Sets the footnote marks that end a cell in smaller type."""
    return Markup(re.sub(r"(?: \[\d+\])+$", r"<sup>\g<0></sup>", str(escape(text))))


def _asset(name: str) -> Markup:
    return Markup((files("memcurve_report") / "templates" / name).read_text(encoding="utf-8"))


def _digest(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"

"""report.html: one page that needs nothing else. Other pages build on its templates and on `render_page`."""

import gc
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from memcurve_analysis import chat_models as models
from memcurve_analysis.charts import chart_baseline, chart_laws
from memcurve_analysis.findings.groups import why_unranked
from memcurve_analysis.findings.model import Finding
from memcurve_analysis.formatting import clip, format_bytes, format_value
from memcurve_analysis.manifest import Manifest
from memcurve_analysis.measurements import Measurement
from memcurve_analysis.results import Results
from memcurve_analysis.views import Headline
from memcurve_report import assets
from memcurve_report.captions import provenance
from memcurve_report.contents import chart_numbers, closing_sections, opening_sections, page_styles, plain, standing
from memcurve_report.evidence import evidence_of, with_evidence
from memcurve_report.explore import explorer, size_id
from memcurve_report.findings import charts as of_findings
from memcurve_report.findings.questions import Findings, answer_questions, findings_of, unanswered
from memcurve_report.gallery import Drawn, Gallery
from memcurve_report.styles import picked
from memcurve_report.systems import profile_of
from memcurve_results.record import RunRecord


@contextmanager
def _collector_paused() -> Iterator[None]:
    """The samples that a report quotes hold no cycles, and scanning them again and again would double its time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@_collector_paused()
def render_report(records: Sequence[RunRecord]) -> str:
    """The page for some runs. They answer the nine questions together, and nothing is pooled."""
    headlines = {results: results.views.headline(results) for results in map(Results.of, records)}
    gallery = Gallery(page_styles(headlines))
    runs = []
    explorers = []
    evidence = [evidence_of(results, number) for number, results in enumerate(headlines, 1)]
    for number, (results, headline) in enumerate(headlines.items(), 1):
        # Before the explorer, so that a topic's charts keep their shared axis.
        topics = [(topic, gallery.add_topic(results, topic)) for topic in results.views.topics(results)]
        explorers.append(explorer(results, headline, gallery))
        runs.append(
            _overview(results, headline, gallery, number)
            | {
                "explorer": explorers[-1],
                "topics": topics if results.measured_stages else [],
                "opening": [*results.views.overview(results), *opening_sections(results)],
                "closing": closing_sections(results) if results.measured_stages else [],
                "cases": evidence[number - 1],
                "profile": profile_of(evidence[number - 1], headline.stage),
                "alarms": list(results.views.alarms(results)),
                "system_curves": [gallery.add(results, chart) for chart in headline.charts],
            }
        )
    findings = findings_of(headlines)
    explore = assets.packed("explore", [one.data() for one in explorers])
    scripts = ("views", "explore", "cases", "systems")
    page = render_page("page.html", gallery, scripts, runs=runs, explore=explore, **drawn_answers(findings, gallery))
    return with_evidence(page, evidence)


def render_findings(
    runs: Iterable[tuple[Manifest, Sequence[Measurement]]], title: str, preface: Sequence[str] = ()
) -> str:
    """A page of the nine answers and the frontier alone, after some paragraphs of plain text."""
    findings = answer_questions(runs)
    gallery = Gallery(findings.styles)
    return render_page(
        "study.html", gallery, (), title=title, preface=preface, **drawn_answers(findings, gallery, inline=True)
    )


def render_overview(record: RunRecord) -> str:
    """A run's first screen, for a page that has the stylesheet. With the scripts too, it sorts and shows values."""
    results = Results.of(record)
    headline = results.views.headline(results)
    gallery = Gallery(page_styles({results: headline}))
    run = _overview(results, headline, gallery, 1) | {"cases": None}
    return _render("overview.html", gallery, run=run) + str(gallery.data())


def render_page(template: str, gallery: Gallery, scripts: Sequence[str] = (), **content: object) -> str:
    """One file, from a template that extends base.html. `scripts` name its own, besides the shared ones."""
    css, script, vega = assets.stylesheet(), assets.script(*scripts), assets.vega_script()
    policy = assets.policy(css, vega, script)
    return _render(template, gallery, css=css, script=script, vega=vega, policy=policy, **content)


def render_plain(template: str, **content: object) -> str:
    """The same without charts or scripts."""
    css = assets.stylesheet()
    return _render(template, Gallery({}), css=css, script="", policy=assets.policy(css), **content)


def _overview(results: Results, headline: Headline, gallery: Gallery, number: int) -> dict[str, object]:
    curves = [gallery.add(results, chart, inline=True) for chart in headline.charts]
    return {"number": number, "id": f"run{number}", "results": results, "headline": headline, "curves": curves}


def drawn_answers(findings: Findings, gallery: Gallery, *, inline: bool = False) -> dict[str, object]:
    def drawn(finding: Finding) -> Drawn:
        chart, spec = finding.chart, of_findings.describe(finding.chart, gallery.styles)
        described = Drawn(chart.name, chart.title, chart.caption, chart.readings)
        return gallery.add_described(described, spec, of_findings.caption(finding), inline=inline)

    answers = [
        (answer, [(finding, drawn(finding)) for finding in answer.findings])
        for answer in findings.every
        if answer.findings
    ]
    return {"answers": answers, "unanswered": unanswered(findings)}


def _render(template: str, gallery: Gallery, **content: object) -> str:
    page = _templates().get_template(template).render(gallery=gallery, styles=gallery.styles, **content)
    # A system can send half of a surrogate pair, which no file could hold.
    return page.encode(errors="replace").decode()


@cache
def _templates() -> Environment:
    """The macros need `styles`, and so are imported with their context."""
    templates = Environment(
        loader=PackageLoader("memcurve_report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    functions = (chart_baseline, chart_laws, chart_numbers, picked, provenance, size_id, standing, why_unranked)
    templates.globals |= {function.__name__: function for function in functions} | {"models": models, "UTC": UTC}
    templates.filters |= {
        "figure": format_value,
        "bytes": format_bytes,
        "thousands": "{:,}".format,
        "plain": plain,
        "clip": clip,
        "unbroken": _unbroken,
        "deferred": assets.deferred,
        "raise_marks": _raise_marks,
    }
    return templates


def _raise_marks(text: str) -> Markup:
    """Sets the footnote marks that end a cell in smaller type."""
    return Markup(re.sub(r"(?: \[\d+\])+$", r"<sup>\g<0></sup>", str(escape(text))))


def _unbroken(text: str) -> Markup:
    """A name with a hyphen stays on one line."""
    return Markup(" ").join(
        Markup('<span class="whole">{}</span>').format(one) if "-" in one else one for one in text.split(" ")
    )

"""Answers, ready for the HTML templates."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

from markupsafe import Markup

from memcurve_analysis.results import Series
from memcurve_report.findings.model import Answer, Finding, Findings, Plot
from memcurve_report.findings.plots import draw, has_bars
from memcurve_report.findings.refusals import unanswered
from memcurve_report.svg import inline_svg


@dataclass(frozen=True, slots=True)
class Drawn:
    """A plot in the page."""

    plot: Plot
    svg: Markup
    legend: list[Series]


@dataclass(frozen=True, slots=True)
class Shown:
    """A finding, with its charts or the way to them."""

    finding: Finding
    drawn: list[Drawn]
    links: dict[str, str]
    """The title of each chart that stands elsewhere in the page, by its id."""


@dataclass(frozen=True, slots=True)
class Page:
    """The part of a page that holds the answers."""

    answers: list[tuple[int | None, Answer, list[Shown]]]
    unanswered: list[tuple[str, str]]


def page_of(findings: Findings, charts: Mapping[tuple[str, str], str]) -> Page:
    """`charts` has the id of each that the page draws anyway, by its run and name."""

    def shown(finding: Finding) -> Shown:
        drawn, links = [], {}
        for plot in finding.plots:
            if plot.in_report and plot.in_report in charts:
                links[charts[plot.in_report]] = plot.title.partition(" (")[0]
                continue
            svg = inline_svg(partial(draw, plot, findings.styles), plot.name, f"{plot.title}. The numbers follow.")
            legend = [] if has_bars(plot) else list(dict.fromkeys(reading.series for reading in plot.readings))
            drawn.append(Drawn(plot, svg, legend))
        return Shown(finding, drawn, links)

    answers = [
        (number, answer, list(map(shown, answer.findings))) for number, answer in findings.numbered if answer.findings
    ]
    return Page(answers, unanswered(findings))

"""Answers as Markdown blocks."""

from collections.abc import Iterator

from memcurve_analysis.findings.model import Answer, Finding
from memcurve_analysis.tables import Table
from memcurve_report.findings.questions import Findings, unanswered
from memcurve_report.markup import escape, table_and_notes


def findings_markdown(
    findings: Findings, *, level: int = 2, folder: str = "charts", with_tables: bool = True
) -> list[str]:
    """All nine, and the frontier."""
    return [
        block
        for answer in findings.every
        for block in answer_markdown(answer, level=level, folder=folder, with_tables=with_tables)
    ]


def answer_markdown(answer: Answer, *, level: int = 2, folder: str = "charts", with_tables: bool = True) -> list[str]:
    """It shows the SVG files of `pictures`, from `folder`."""
    blocks = [_heading(answer, level)]
    for finding in answer.findings:
        images = [f"![{escape(plot.title)}]({folder}/{plot.name}.svg)" for plot in finding.plots]
        blocks += _finding(finding, images, with_tables=with_tables)
    return blocks if answer.findings else [*blocks, _refusal(answer.why_not, answer.command)]


def report_markdown(findings: Findings, kind: str | None) -> list[str]:
    """For the top of a report: a chart that the report has further down is named, and not shown again."""
    refusals = [_refusal(said, command) for said, command in unanswered(findings)]
    if not any(answer.findings for answer in findings.every):
        return [" ".join(["The nine questions.", *refusals])]
    blocks = ["## The nine questions", *refusals]
    for answer in findings.every:
        blocks += [_heading(answer, 3)] if answer.findings else []
        for finding in answer.findings:
            own = [plot for plot in finding.plots if kind and not plot.in_report]
            below = dict.fromkeys(plot.title.partition(" (")[0] for plot in finding.plots if plot.in_report)
            images = [f"![{escape(plot.title)}](charts/{plot.name}.{kind})" for plot in own]
            images += [f"Chart and figures, below: {escape('; '.join(below))}."] if below else []
            blocks += _finding(finding, images, with_tables=not below)
    return blocks


def _heading(answer: Answer, level: int) -> str:
    return f"{'#' * level} {f'{answer.number}. ' if answer.number else ''}{escape(answer.question)}"


def _refusal(reason: str, command: str) -> str:
    """A command holds only plain names, so it needs no escaping."""
    return f"{escape(reason)} `{command}`"


def _finding(finding: Finding, images: list[str], *, with_tables: bool) -> Iterator[str]:
    yield escape(" ".join(finding.sentences))
    yield escape(" ".join([finding.basis, *finding.caveats]))
    if images:
        yield "\n".join(images)
    for table in finding.tables if with_tables else ():
        yield from _table(table)


def _table(table: Table) -> Iterator[str]:
    yield escape(f"{table.title}. {table.lead}")
    yield from table_and_notes(table)

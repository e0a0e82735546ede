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
        blocks += _finding(finding, f"{folder}/{finding.chart.name}.svg", with_tables=with_tables)
    return blocks if answer.findings else [*blocks, _refusal(answer.why_not, answer.command)]


def report_markdown(findings: Findings, kind: str | None) -> list[str]:
    """With a `kind` of picture, it shows their charts."""
    refusals = [_refusal(said, command) for said, command in unanswered(findings)]
    if not any(answer.findings for answer in findings.every):
        return [" ".join(["The nine questions.", *refusals])]
    blocks = ["## The nine questions", *refusals]
    for answer in findings.every:
        blocks += [_heading(answer, 3)] if answer.findings else []
        for finding in answer.findings:
            blocks += _finding(finding, kind and f"charts/{finding.chart.name}.{kind}", with_tables=True)
    return blocks


def _heading(answer: Answer, level: int) -> str:
    return f"{'#' * level} {f'{answer.number}. ' if answer.number else ''}{escape(answer.question)}"


def _refusal(reason: str, command: str) -> str:
    """A command holds only plain names, so it needs no escaping."""
    return f"{escape(reason)} `{command}`"


def _finding(finding: Finding, picture: str | None, *, with_tables: bool) -> Iterator[str]:
    yield escape(" ".join(finding.sentences))
    yield escape(" ".join([finding.basis, *finding.caveats]))
    if picture:
        yield f"![{escape(finding.chart.title)}]({picture})"
    for table in finding.tables if with_tables else ():
        yield from _table(table)


def _table(table: Table) -> Iterator[str]:
    yield escape(f"{table.title}. {table.lead}")
    yield from table_and_notes(table)

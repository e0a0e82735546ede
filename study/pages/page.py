"""study.html: the parts as boards, the nine questions, and the Markdown's text around the report's tables."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from markdown_it import MarkdownIt
from markupsafe import Markup

from memcurve_analysis.tables import Table
from memcurve_report.boards import Board, boards_of, render_boards
from memcurve_report.findings.questions import Findings
from memcurve_report.html import drawn_answers
from study.pages.results import Parts, earlier_world, histories

_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")
_PLACE = re.compile(r"<p>\{tables (\w+)\}</p>")
_INNER_LINK = re.compile(r"\[([^]]+)\]\(#[\w-]+\)")
"""The page's address holds its view, so it has no anchors."""
_UNPAIRED = " The samples are not kept, so ties rest on these intervals."


def place_of(section: str) -> str:
    """Stands in the Markdown where the page shows that section's tables."""
    return f"{{tables {section}}}"


def study_page(
    parts: Parts,
    findings: Findings,
    text: str,
    tables: Mapping[str, Sequence[Table]],
    remarks: Mapping[str, Sequence[str]],
) -> str:
    """`text` and `remarks` are Markdown."""
    title, _, body = _INNER_LINK.sub(r"\1", text).partition("\n")
    pieces = _PLACE.split(_MARKDOWN.render(body))
    content = {
        "title": title.removeprefix("# "),
        "text": [
            (Markup(html), tables.get(name, ())) for html, name in zip(pieces[::2], [*pieces[1::2], ""], strict=True)
        ],
        "remarks": {name: [Markup(_MARKDOWN.renderInline(one)) for one in own] for name, own in remarks.items()},
    }
    series = [*findings.styles, *(one for own in tables.values() for table in own for one, _ in table.rows)]
    return render_boards(
        "paper.html", _boards(parts), series, lambda gallery: content | drawn_answers(findings, gallery, inline=True)
    )


def _boards(parts: Parts) -> list[Board]:
    """The growing histories come first."""
    names = {part: f"the part {name}" for name, part in {**histories(parts), **parts}.items()}
    boards = boards_of(names)
    for board in boards:
        for table in (one.table for one in board.sizes.values()):
            table.lead += _UNPAIRED * any(score.detail for _, (_, score, *_) in table.rows)
        if warning := earlier_world({names[run]: run for run in board.results.runs}):
            board.warnings.append(warning)
            # The third sentence is of growth, in which that world misleads most.
            board.sizes = {stage: replace(one, finding=one.finding[:2]) for stage, one in board.sizes.items()}
    return boards

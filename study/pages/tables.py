"""Sheets as Markdown."""

from collections.abc import Iterable, Iterator

from memcurve_analysis.tables import Sheet
from memcurve_report.markup import escape
from memcurve_report.sheet_exports import table_and_notes


def table_blocks(sheet: Sheet) -> Iterator[str]:
    """Its lead, its table and its footnotes."""
    yield escape(sheet.lead)
    yield from table_and_notes(sheet, "system", lambda label: label.replace(";", "; "))


def sheets_markdown(sheets: Iterable[Sheet]) -> str:
    """Those that have rows, each under its heading."""
    return "\n\n".join(
        block for sheet in sheets if sheet.rows for block in (f"### {escape(sheet.title)}", *table_blocks(sheet))
    )

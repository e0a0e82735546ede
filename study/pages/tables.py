"""Sheets as Markdown."""

from collections.abc import Iterable, Iterator

from memcurve_report.markup import escape, markdown_table
from memcurve_report.sheets import Sheet


def table_blocks(sheet: Sheet) -> Iterator[str]:
    """Its lead, its table and its footnotes."""
    yield escape(sheet.lead)
    rows = ([series.label.replace(";", "; "), *(one.words for one in entries)] for series, entries in sheet.rows)
    yield markdown_table(["system", *sheet.columns], rows)
    if sheet.notes:
        yield "\n".join(f"{number}. {escape(note)}" for number, note in enumerate(sheet.notes, 1))


def sheets_markdown(sheets: Iterable[Sheet]) -> str:
    """Those that have rows, each under its heading."""
    return "\n\n".join(
        block for sheet in sheets if sheet.rows for block in (f"### {escape(sheet.title)}", *table_blocks(sheet))
    )

"""Tables as Markdown."""

from collections.abc import Iterable, Iterator

from memcurve_analysis.tables import Table
from memcurve_report.markup import escape
from memcurve_report.table_exports import table_and_notes


def table_blocks(table: Table) -> Iterator[str]:
    """Its lead, its table and its footnotes."""
    yield escape(table.lead)
    yield from table_and_notes(table, "system", lambda label: label.replace(";", "; "))


def tables_markdown(tables: Iterable[Table]) -> str:
    """Those that have rows, each under its heading."""
    return "\n\n".join(
        block for table in tables if table.rows for block in (f"### {escape(table.title)}", *table_blocks(table))
    )

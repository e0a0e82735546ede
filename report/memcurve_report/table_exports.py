"""Tables as Markdown and as data."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict

from memcurve_analysis.results import Results
from memcurve_analysis.tables import Section, Table
from memcurve_report.markup import escape, markdown_table
from memcurve_report.standing import standing


def section_markdown(sections: Iterable[Section]) -> Iterator[str]:
    """Its blocks."""
    for section in sections:
        yield f"## {section.title}"
        for table in section.tables:
            if table.title != section.title:
                yield f"### {escape(table.title)}"
            yield escape(table.lead)
            yield from table_and_notes(table)


def table_and_notes(table: Table, heading: str = "System", spell: Callable[[str], str] = str) -> Iterator[str]:
    """Its blocks. `heading` and `spell` are for the column of the systems' labels."""
    rows = ([spell(series.label), *(entry.words for entry in entries)] for series, entries in table.rows)
    yield markdown_table([heading, *table.columns], rows)
    if table.notes:
        yield "\n".join(f"{number}. {escape(note)}" for number, note in enumerate(table.notes, 1))


def table_cells(results: Results, table: Table) -> list[dict[str, object]]:
    """A record for each cell."""
    standings = {series: asdict(standing(results, series)) for series, _ in table.rows}
    return [
        {
            "run": results.manifest.run,
            "system": series.system,
            "params": series.params,
            "row": number,
            "column": column,
            "text": entry.text,
            "detail": entry.detail,
            "value": entry.value,
            **standings[series],
        }
        for number, (series, entries) in enumerate(table.rows, 1)
        for column, entry in zip(table.columns, entries, strict=True)
    ]

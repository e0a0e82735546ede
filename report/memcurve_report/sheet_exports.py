"""Sheets as Markdown and as data."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict

from memcurve_analysis.results import RunView
from memcurve_analysis.tables import Section, Sheet
from memcurve_report.markup import escape, markdown_table
from memcurve_report.standing import standing


def section_markdown(sections: Iterable[Section]) -> Iterator[str]:
    """Its blocks."""
    for section in sections:
        yield f"## {section.title}"
        for sheet in section.sheets:
            if sheet.title != section.title:
                yield f"### {escape(sheet.title)}"
            yield escape(sheet.lead)
            yield from table_and_notes(sheet)


def table_and_notes(sheet: Sheet, heading: str = "System", spell: Callable[[str], str] = str) -> Iterator[str]:
    """Its blocks. `heading` and `spell` are for the column of the systems' labels."""
    rows = ([spell(series.label), *(entry.words for entry in entries)] for series, entries in sheet.rows)
    yield markdown_table([heading, *sheet.columns], rows)
    if sheet.notes:
        yield "\n".join(f"{number}. {escape(note)}" for number, note in enumerate(sheet.notes, 1))


def sheet_cells(view: RunView, sheet: Sheet) -> list[dict[str, object]]:
    """A record for each cell."""
    standings = {series: asdict(standing(view, series)) for series, _ in sheet.rows}
    return [
        {
            "run": view.manifest.run,
            "system": series.system,
            "params": series.params,
            "row": number,
            "column": column,
            "text": entry.text,
            "detail": entry.detail,
            "value": entry.value,
            **standings[series],
        }
        for number, (series, entries) in enumerate(sheet.rows, 1)
        for column, entry in zip(sheet.columns, entries, strict=True)
    ]

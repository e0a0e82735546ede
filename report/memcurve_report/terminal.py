"""The summary that closes a run: in a terminal, as plain text, and as HTML for a notebook."""

from collections.abc import Iterator
from html import escape
from io import StringIO
from pathlib import Path

import rich.table
from rich import box
from rich.console import Console

from memcurve_analysis.formatting import printable
from memcurve_analysis.results import Results
from memcurve_analysis.tables import Table, TableCell
from memcurve_analysis.views import Line

_WIDTH_IN_A_LOG = 160
_STYLES = {"quiet": "dim", "alarm": "yellow"}


def print_summary(results: Results, console: Console, bundle: Path = Path()) -> None:
    """`bundle` is the folder of the files that it points to."""
    if not console.is_terminal:
        console.width = _WIDTH_IN_A_LOG
    for part in _parts(results, bundle):
        if isinstance(part, Table):
            print_table(part, console)
        else:
            console.out(printable(part.text), style=_STYLES.get(part.tone), highlight=False)


def print_table(table: Table, console: Console, *, details_below: bool = False) -> None:
    console.print(_drawn(table, details_below), soft_wrap=False, markup=False, emoji=False, highlight=False)


def summary_text(results: Results, bundle: Path = Path()) -> str:
    text = StringIO()
    print_summary(results, Console(file=text, force_terminal=False, force_jupyter=False), bundle)
    return text.getvalue()


def summary_html(results: Results, bundle: Path = Path()) -> str:
    """A fragment that needs no stylesheet."""
    blocks = []
    for part in _parts(results, bundle):
        if isinstance(part, Table):
            blocks.append(html_table(*_words(part)))
        else:
            blocks.append(f"<p>{escape(printable(part.text))}</p>")
    return "\n".join(blocks)


def html_table(head: list[str], *rows: list[str]) -> str:
    def line(tag: str, texts: list[str]) -> str:
        return f"<tr>{''.join(f'<{tag}>{escape(text)}</{tag}>' for text in texts)}</tr>"

    return f"<table><thead>{line('th', head)}</thead><tbody>{''.join(line('td', row) for row in rows)}</tbody></table>"


def _parts(results: Results, bundle: Path) -> Iterator[Table | Line]:
    """Each table is followed by its legend, and all by the warnings."""
    alarms = []
    for part in results.views.summary(results):
        if isinstance(part, Line) and part.tone == "alarm":
            alarms.append(part.text)
        elif isinstance(part, Line):
            yield Line(f"{part.text} {bundle / part.file}", part.tone) if part.file else part
        elif part.rows:
            yield from (part, Line(" ".join(filter(None, (part.lead, *part.legend)))))
    manifest = results.manifest
    failures = (
        f"{results.series_of(cell).in_repeat(cell.repeat, results.repeats).label}: {cell.note}"
        for cell in manifest.cells
        if cell.note
    )
    yield from (Line(text, "alarm") for text in dict.fromkeys((*manifest.notes, *failures, *alarms)))


def _words(table: Table, *, details_below: bool = False) -> list[list[str]]:
    def words(cell: TableCell) -> str:
        return f"{cell.text}\n{cell.detail}".rstrip() if details_below else cell.words

    rows = [[words(one) if isinstance(one, TableCell) else one.label for one in row] for row in table.grid()]
    rows[0][0] = rows[0][0].lower()
    return [[printable(text) for text in row] for row in rows]


def _drawn(table: Table, details_below: bool) -> rich.table.Table:
    """In a table of prose, the last column holds the sentences."""
    head, *rows = _words(table, details_below=details_below)
    drawn = rich.table.Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    drawn.add_column(head[0], overflow="fold")
    for place, title in enumerate(head[1 : len(head) - table.prose], 1):
        # On a narrow screen a long heading may be folded, but never a figure.
        lines, widest = _halves(title), max(len(row[place]) for row in rows)
        whole = not details_below and max(map(len, lines)) <= max(widest, 9)
        drawn.add_column("\n".join(lines), justify="right", overflow="fold", no_wrap=whole)
    if table.prose:
        drawn.add_column(head[-1], overflow="fold")
    for row in rows:
        drawn.add_row(*row)
    return drawn


def _halves(title: str) -> tuple[str, ...]:
    """A heading on two lines, so that its column is narrow."""
    splits = ((title[:at], title[at + 1 :]) for at, char in enumerate(title) if char == " ")
    return min(splits, key=lambda lines: max(map(len, lines)), default=(title,))

"""The summary that closes a run: in a terminal, as plain text, and as HTML for a notebook."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from html import escape
from io import StringIO
from pathlib import Path

import rich.table
from rich import box
from rich.console import Console
from rich.text import Text

from memcurve_analysis.formatting import printable
from memcurve_analysis.results import Results
from memcurve_analysis.tables import Table, TableCell
from memcurve_analysis.views import Line

_WIDTH_IN_A_LOG = 80
_LONGEST_NAME = 24
_STYLES = {"quiet": "dim", "alarm": "yellow"}


def print_summary(results: Results, console: Console, bundle: Path = Path()) -> None:
    """`bundle` is the folder of the files that it points to. In a log, a sentence stays on one line."""
    if not console.is_terminal:
        console.width = _WIDTH_IN_A_LOG
    for part in _parts(results, bundle):
        if isinstance(part, Table):
            _print_fitted(part, console)
        else:
            text = Text(printable(part.text), _STYLES.get(part.tone, ""))
            console.print(text, soft_wrap=bool(part.file) or not console.is_terminal)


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
        elif part.text:
            blocks.append(f"<p>{escape(printable(part.text))}</p>")
    return "\n".join(blocks)


def html_table(head: list[str], *rows: list[str]) -> str:
    def line(tag: str, texts: list[str]) -> str:
        return f"<tr>{''.join(f'<{tag}>{escape(text)}</{tag}>' for text in texts)}</tr>"

    return f"<table><thead>{line('th', head)}</thead><tbody>{''.join(line('td', row) for row in rows)}</tbody></table>"


def _parts(results: Results, bundle: Path) -> Iterator[Table | Line]:
    """Each table is followed by its legend, and all by the warnings and the headline."""
    headline, alarms = results.views.headline(results), []
    said = headline.table.lead
    for part in results.views.summary(results):
        if isinstance(part, Line) and part.tone == "alarm":
            alarms.append(part.text)
        elif isinstance(part, Line):
            yield replace(part, text=f"{part.text} {bundle / part.file}") if part.file else part
        elif part.rows:
            legend = " ".join(one for one in (part.lead, *part.legend) if one not in said)
            said += legend
            yield part
            yield from [Line(legend)] * bool(legend)
    manifest = results.manifest
    failures = (
        f"{results.series_of(cell).in_repeat(cell.repeat, results.repeats).label}: {cell.note}"
        for cell in manifest.cells
        if cell.note
    )
    yield from (Line(text, "alarm") for text in dict.fromkeys((*manifest.notes, *failures, *alarms)))
    yield Line("")
    yield from (Line(sentence, "") for sentence in headline.finding)
    if headline.table.rows:
        yield headline.table
        yield from [Line(headline.table.lead)] * bool(headline.table.lead)


def _words(table: Table, *, details_below: bool = False) -> list[list[str]]:
    def words(cell: TableCell) -> str:
        return f"{cell.text}\n{cell.detail}".rstrip() if details_below else cell.words

    rows = [
        [words(one) if isinstance(one, TableCell) else one.name + " [control]" * one.played for one in row]
        for row in table.grid()
    ]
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


def _print_fitted(table: Table, console: Console) -> None:
    """No figure is cut. A table that is too wide drops its intervals, and then goes on in another."""
    head, *rows = _words(table)
    halves = [_halves(title) for title in head]
    widths = [max(map(len, (*lines, *column))) for lines, column in zip(halves, zip(*rows, strict=True), strict=True)]
    widths[0] = min(widths[0], _LONGEST_NAME)
    keys = next((n for n in range(1, 4) if len({tuple(row[:n]) for row in rows}) == len(rows)), 1)
    groups = _column_groups(widths, keys, console.width)
    bare = [(series, [replace(cell, detail="") for cell in cells]) for series, cells in table.rows]
    if len(groups) > 1 and bare != table.rows:
        _print_fitted(replace(table, rows=bare), console)
        return
    for shown in groups:
        drawn = rich.table.Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, show_edge=False)
        for place in shown:
            title = Text("\n".join(halves[place]))
            drawn.add_column(title, justify="right" if place else "left", overflow="fold", max_width=widths[place])
        for (series, cells), row in zip(table.rows, rows, strict=True):
            styles = ["", *("bold" * cell.best for cell in cells)]
            drawn.add_row(*(Text(row[place], styles[place]) for place in shown), style="dim" * series.control)
        console.line()
        console.print(drawn, soft_wrap=False)
    console.line()


def _column_groups(widths: Sequence[int], keys: int, room: int) -> list[list[int]]:
    groups = [list(range(keys))]
    for place in range(keys, len(widths)):
        if len(groups[-1]) > keys and sum(widths[one] + 2 for one in groups[-1]) + widths[place] > room:
            groups.append(list(range(keys)))
        groups[-1].append(place)
    return groups

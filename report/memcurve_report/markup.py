"""Plain text inside Markdown and pictures, and a table as Markdown."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from memcurve_analysis.tables import Table, TableCell

# An underscore inside a word marks nothing. The last two would turn an address into a link.
_ACTIVE = re.compile(r"[\\`*\[\]<>|&~#$]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", re.IGNORECASE)


def one_line(text: str) -> str:
    """Without line breaks, and without what would steer a terminal or break XML."""
    return "".join(char if char.isprintable() else "\ufffd" for char in " ".join(text.split()))


def escape(text: str) -> str:
    """Markdown that shows the text as it is, anywhere but at the start of a line."""
    return _ACTIVE.sub(r"\\\g<0>", one_line(text))


def markdown_table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """From plain text."""
    lines = [list(map(escape, row)) for row in (head, *rows)]
    lines.insert(1, ["---"] * len(head))
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def table_and_notes(table: Table, heading: str = "", spell: Callable[[str], str] = str) -> Iterator[str]:
    """Its blocks. `heading` and `spell` are for the systems' labels."""
    head, *rows = (
        [one.words if isinstance(one, TableCell) else spell(one.label) for one in row] for row in table.grid()
    )
    yield markdown_table([heading or head[0], *head[1:]], rows)
    if table.notes:
        yield "\n".join(f"{number}. {escape(note)}" for number, note in enumerate(table.notes, 1))

"""Plain text inside Markdown, LaTeX and pictures, and a table in the first two."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from memcurve_analysis.tables import Table, TableCell

# An underscore inside a word marks nothing. The last two would turn an address into a link.
_ACTIVE = re.compile(r"[\\`*\[\]<>|&~#$]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", re.IGNORECASE)
_LATEX = {char: f"\\{char}" for char in "&%$#_{}"} | {
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": r"\textless{}",
    ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}", "≥": r"$\geq$", "≤": r"$\leq$",
}  # fmt: skip
_LATEX_NEEDS = "% memcurve table; needs \\usepackage{booktabs}"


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


def latex_table(rows: Sequence[Sequence[str]]) -> str:
    """From plain text, with the headings first. It is a bare `tabular`, since a paper sets its own caption."""
    head, *body = (" & ".join(one_line(cell).translate(str.maketrans(_LATEX)) for cell in row) + r" \\" for row in rows)
    columns = "l" + "r" * (len(rows[0]) - 1)
    lines = [_LATEX_NEEDS, rf"\begin{{tabular}}{{{columns}}}", r"\toprule", head, r"\midrule", *body, r"\bottomrule"]
    return "\n".join([*lines, r"\end{tabular}", ""])


def table_words(table: Table, spell: Callable[[str], str] = str) -> list[list[str]]:
    """Its rows, from the headings on. `spell` is for the systems' labels."""
    return [[one.words if isinstance(one, TableCell) else spell(one.label) for one in row] for row in table.grid()]


def table_and_notes(table: Table, heading: str = "", spell: Callable[[str], str] = str) -> Iterator[str]:
    """Its blocks. `heading` and `spell` are for the systems' labels."""
    head, *rows = table_words(table, spell)
    yield markdown_table([heading or head[0], *head[1:]], rows)
    if table.notes:
        yield "\n".join(f"{number}. {escape(note)}" for number, note in enumerate(table.notes, 1))

"""The check of projections against the largest sizes that were measured."""

from memcurve_analysis.projection.checking import check_projections
from memcurve_analysis.projection.wording import CHECK_HEADINGS, TERMS, check_cells
from memcurve_analysis.results import Series
from memcurve_analysis.tables import Table, TableCell
from study.pages.results import StudyResults, sentence

_REACH = 10
_COLUMNS = [heading for heading in CHECK_HEADINGS if heading != "system"]


def projection_tables(results: StudyResults) -> list[Table]:
    """Part by part, so that no two runs are pooled."""
    tables = []
    for suite, title in (("scaling", "To a longer history"), ("agents", "To more agents")):
        table = Table(f"projections-{suite}", title, TERMS[0], ["repeats", *_COLUMNS])
        for part in results.of(suite):
            for check in check_projections([(part.manifest, part.rows)], reach=_REACH):
                cells = dict(zip(CHECK_HEADINGS, check_cells(check), strict=True))
                cells["basis"] = table.mark(sentence(check.basis)).strip()
                entries = (TableCell(cells[heading]) for heading in _COLUMNS)
                table.add(Series(check.system, check.params), TableCell(str(part.repeats)), *entries)
        tables.append(table)
    return tables

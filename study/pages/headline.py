"""The study's figures in the project's README."""

import re
from collections.abc import Mapping, Sequence

from memcurve.errors import InputError
from memcurve_analysis.formatting import format_count
from memcurve_analysis.results import Series
from memcurve_analysis.tables import Table, TableCell
from study.layout import Study
from study.pages.coverage import machines
from study.pages.results import (
    Parts,
    cell,
    each_series,
    earlier_world,
    figure,
    histories,
    named,
    reached,
    table_blocks,
)


def figures_block(study: Study, parts: Parts) -> str:
    extent = f"{len(parts)} of the {len(study.parts)} parts of [the study](study/README.md) are measured"
    if not parts:
        return f"{extent}. `make study` runs them."
    opening = "[The study](study/README.md) was measured" if len(parts) == len(study.parts) else f"{extent},"
    lead = f"{opening} on {'; and on '.join(machines(parts))}. Its page gives the limits and the intervals."
    lead = f"{lead} {earlier_world(parts)}".strip()
    tables = [_histories(study.headline, histories(parts)), _agents(study.headline, named(parts, "agents"))]
    return "\n\n".join([lead, *(block for table in tables if table.rows for block in table_blocks(table))])


def with_blocks(page: str, blocks: Mapping[str, str]) -> str:
    """The page with each block between its two markers, `<!-- study:NAME -->` and `<!-- /study:NAME -->`."""
    for name, block in blocks.items():
        start, end = f"<!-- study:{name} -->", f"<!-- /study:{name} -->"
        found = re.search(f"{start}.*?{end}", page, re.DOTALL)
        if (page.count(start), page.count(end)) != ((1, 1) if found else (0, 0)):
            raise InputError(f"README.md needs {start} and then {end}, once each. Correct the markers.")
        if found:
            page = page.replace(found[0], "\n\n".join(filter(None, (start, block, end))))
    return page


def _histories(names: Sequence[str], parts: Parts) -> Table:
    recall = next((part.recall for part in parts.values()), "")
    columns = {
        recall: recall,
        "disk": "disk_without_logs_bytes",
        "RAM": "ram_idle_bytes",
        "query p50": "retrieve_ms_p50",
    }
    lead = (
        "One agent, at the longest synthetic history that each system reached. Disk is without logs. RAM is at rest, "
        "and without mapped files, in which the vector stores may keep their vectors."
    )
    table = Table("histories", "", lead, ["events", "repeats", *columns])
    for name in names:
        ends = [
            (last.stage.per_agent, part, series)
            for part, series in each_series(parts)
            if series.system == name and (last := reached(part, series, recall))
        ]
        if ends:
            stage, part, series = max(ends, key=lambda one: (one[0], one[1].repeats))
            cells = [cell(table, figure(part, series, one, stage=stage), interval=False) for one in columns.values()]
            table.add(
                Series(name, "", modes_off=series.modes_off),
                TableCell(format_count(stage)),
                TableCell(str(part.repeats)),
                *cells,
            )
    return table


def _agents(names: Sequence[str], parts: Parts) -> Table:
    columns = {"disk an agent": "disk_bytes_per_agent", "RAM an agent": "ram_bytes_per_agent"}
    table = Table("agents", "", "What one more agent costs.", ["agents", "events each", "repeats", *columns])
    for part, series in each_series(parts):
        if series.system in names and (last := reached(part, series, "ram_idle_bytes")):
            sizes = (
                TableCell(format_count(size)) for size in (last.stage.agents or 0, last.stage.per_agent, part.repeats)
            )
            cells = (cell(table, figure(part, series, metric), interval=False) for metric in columns.values())
            table.add(Series(series.system, "", modes_off=series.modes_off), *sizes, *cells)
    return table

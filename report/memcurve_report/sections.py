"""The parts of a report that are tables. A sheet without rows, and a section without sheets, stay out."""

from collections.abc import Iterable

from memcurve_report.classes import class_sheets
from memcurve_report.durability import DURABILITY, durability_sections
from memcurve_report.forensics import index_sheets, miss_sheets
from memcurve_report.offers import offers_sheet
from memcurve_report.sheets import Section, Sheet
from memcurve_report.splits import split_sheets
from memcurve_report.standing import standing_sheet
from memcurve_report.view import RunView
from memcurve_report.working_memory import ceiling_sheet, gate_sheets
from memcurve_results.record import RunRecord


def opening_sections(view: RunView, record: RunRecord) -> list[Section]:
    """Those that come before the charts."""
    sections = _section("systems", "What the figures are of", [standing_sheet(view)])
    if view.suite == DURABILITY:
        sections += durability_sections(view)
    elif view.scaling and view.measured_stages:
        sections += _section("gates", "The two gates", gate_sheets(view))
        sections += _section(
            "offers", "What each system gives for its cost", [offers_sheet(view, record.samples("query"))]
        )
    return sections


def closing_sections(view: RunView) -> list[Section]:
    """Those that follow the charts."""
    if not view.scaling:
        return []
    return [
        *_section("theory", "The ceiling for each state", [ceiling_sheet(view)]),
        *_section("splits", "Where the bytes are", split_sheets(view)),
        *_section("indexes", "Approximate search", index_sheets(view)),
        *_section("forensics", "Why questions were missed", miss_sheets(view)),
        *_section("answers", "Which questions each system answers", class_sheets(view)),
    ]


def _section(name: str, title: str, sheets: Iterable[Sheet]) -> list[Section]:
    filled = [sheet for sheet in sheets if sheet.rows]
    return [Section(name, title, filled)] if filled else []

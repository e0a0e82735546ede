"""Every file that is generated, from the kept parts alone."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from memcurve_analysis.tables import Table
from memcurve_report.findings.markdown import answer_markdown
from memcurve_report.findings.model import Answer, Findings
from memcurve_report.findings.plots import pictures
from memcurve_report.findings.questions import answer_questions
from memcurve_report.markup import escape
from study.layout import Study, read_yaml
from study.pages import coverage, headline, suites, trustgraph
from study.pages.agents import agent_tables
from study.pages.load import load_tables
from study.pages.printable import printable
from study.pages.projections import projection_tables
from study.pages.remarks import remarks_by_section
from study.pages.results import StudyResults
from study.pages.tables import tables_markdown

_CHARTS = "charts"


def build_pages(study: Study) -> dict[Path, bytes]:
    """The same parts give the same bytes."""
    results = StudyResults.read(study)
    # LoCoMo has one size, so it says nothing of growth, and has sections of its own.
    findings = answer_questions((part.manifest, part.rows) for part in results.parts.values() if part.synthetic)
    page = _markdown(study, results, findings)
    drawn = ((f"{_CHARTS}/{name}", svg) for name, svg in pictures(findings))
    charts = {name: svg for name, svg in drawn if f"({name})" in page}
    files = {study.folder / name: svg for name, svg in charts.items()}
    files[study.folder / "README.md"] = page.encode()
    files[study.folder / "study.html"] = printable(page, charts).encode()
    if (readme := study.root / "README.md").exists():
        blocks = {"chart": "", "figures": headline.figures_block(study, results)}
        if chart := headline.chart(study, results):
            blocks["chart"], files[study.folder / _CHARTS / headline.CHART] = chart
        files[readme] = headline.with_blocks(readme.read_text(encoding="utf-8"), blocks).encode()
    return files


def drifted(study: Study, files: dict[Path, bytes]) -> list[Path]:
    """The files that are not as built, and the charts that are no longer drawn."""
    stale = [path for path in (study.folder / _CHARTS).glob("*.svg") if path not in files]
    return sorted([*stale, *(path for path in files if not path.exists() or path.read_bytes() != files[path])])


def write_pages(study: Study) -> list[Path]:
    """Returns the files that it changed."""
    files = build_pages(study)
    changed = drifted(study, files)
    for path in changed:
        if path in files:
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(files[path])
        else:
            path.unlink()
    return changed


def _markdown(study: Study, results: StudyResults, findings: Findings) -> str:
    public = read_yaml(study.folder / "public.yaml", trustgraph.Public)
    tables = _tables_markdown(results, public)
    answers = {
        answer.name: "\n\n".join(answer_markdown(answer, number=number, level=3, folder=_CHARTS, with_tables=False))
        for number, answer in findings.numbered
    }
    measured = list(results.parts.values())
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent), undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters["names"] = _names
    page = environment.get_template("study.md.jinja").render(
        parts=study.parts,
        measured=measured,
        waiting=[part.name for part in study.parts if part.state == "not yet measured"],
        changed=[part.name for part in study.parts if part.state == "measured with an earlier plan"],
        single=[part.name for part in measured if part.repeats == 1],
        noisy=[part.name for part in measured if part.noisy],
        readers=sorted({escape(one.manifest.chat_models["reader"].name) for one in measured if one.manifest.reader}),
        machines=coverage.machines(results),
        answers=answers,
        tables=tables,
        appendix="\n\n".join(filter(None, (_appendix(number, answer) for number, answer in findings.numbered))),
        remarks=remarks_by_section(study, results, [*answers, *tables]),
        public=public,
        our_stack=trustgraph.our_stack(results),
        agent_stops=coverage.stops_table(results.of("agents")),
        stops=coverage.stops_table(measured),
        caveats=list(coverage.caveats(results)),
        parts_table=coverage.parts_table(study, results),
    )
    return re.sub(r"\n{3,}", "\n\n", page).strip() + "\n"


def _tables_markdown(results: StudyResults, public: trustgraph.Public) -> dict[str, str]:
    """By section. That of a section whose parts are not measured is empty."""
    locomo = results.of("scaling", synthetic=False)
    tables: dict[str, Iterable[Table]] = {
        "agents": agent_tables(results.of("agents")),
        "load": load_tables(results.of("load")),
        "durability": suites.durability_tables(results.of("durability")),
        "scenarios": suites.scenario_tables(results),
        "locomo": suites.locomo_tables([part for part in locomo if not part.manifest.reader]),
        "reader": suites.reader_tables([part for part in locomo if part.manifest.reader]),
        "budget": suites.budget_tables(results.of("budget", synthetic=False)),
        "projections": projection_tables(results),
        "trustgraph": [trustgraph.beside_public(public, results)],
    }
    return {name: tables_markdown(some) for name, some in tables.items()}


def _appendix(number: int | None, answer: Answer) -> str:
    """An answer's tables, which would bury its few sentences."""
    origin = f"question {number}" if number else "the frontier"
    return tables_markdown(
        replace(table, title=f"{table.title} ({origin})", lead=f"{table.lead} {finding.basis}")
        for finding in answer.findings
        for table in finding.tables
    )


def _names(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)

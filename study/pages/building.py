"""Every file that is generated, from the kept parts alone."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from memcurve_analysis.findings.model import Answer
from memcurve_analysis.tables import Table
from memcurve_report.findings.charts import pictures
from memcurve_report.findings.markdown import answer_markdown
from memcurve_report.findings.questions import findings_of
from memcurve_report.markup import escape
from study.layout import Study, read_yaml
from study.pages import coverage, headline, suites, trustgraph
from study.pages.page import place_of, study_page
from study.pages.rates import rates_file
from study.pages.remarks import remarks_by_section
from study.pages.results import Parts, earlier_world, named, read_parts, synthetic, tables_markdown

_CHARTS = "charts"
_RATES = Path("controller/memcurve/choosing/study_rates.json")


def build_pages(study: Study) -> dict[Path, bytes]:
    """Those that are committed. The same parts give the same bytes."""
    return _Pages(study).committed()


def drifted(study: Study, files: dict[Path, bytes]) -> list[Path]:
    """The files that are not as built, and the charts that are no longer drawn."""
    stale = [path for path in (study.folder / _CHARTS).glob("*.svg") if path not in files]
    return sorted([*stale, *(path for path in files if not path.exists() or path.read_bytes() != files[path])])


def write_pages(study: Study) -> list[Path]:
    """Returns the files that it changed."""
    pages = _Pages(study)
    files = pages.committed() | {study.folder / "study.html": pages.html().encode()}
    changed = drifted(study, files)
    for path in changed:
        if path in files:
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(files[path])
        else:
            path.unlink()
    return changed


class _Pages:
    """What the Markdown and the page share."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self._parts = parts = read_parts(study)
        # LoCoMo has one size, so it says nothing of growth, and has sections of its own.
        self._findings = findings_of(synthetic(parts).values())
        self._public = read_yaml(study.folder / "public.yaml", trustgraph.Public)
        self._tables = _tables(parts, self._public)
        sections = [*(answer.name for answer in self._findings.every), *self._tables]
        self._remarks = remarks_by_section(study, parts, sections)

    def committed(self) -> dict[Path, bytes]:
        study, parts, findings = self._study, self._parts, self._findings
        answers = {
            answer.name: "\n\n".join(answer_markdown(answer, level=3, folder=_CHARTS, with_tables=False))
            for answer in findings.every
        }
        tables = {name: tables_markdown(some) for name, some in self._tables.items()}
        page = self._markdown(tables, answers, "\n\n".join(filter(None, map(_appendix, findings.every))))
        drawn = ((f"{_CHARTS}/{name}", svg) for name, svg in pictures(findings))
        files = {study.folder / name: svg for name, svg in drawn if f"({name})" in page}
        files[study.folder / "README.md"] = page.encode()
        if (readme := study.root / "README.md").exists():
            blocks = {"figures": headline.figures_block(study, parts)}
            files[readme] = headline.with_blocks(readme.read_text(encoding="utf-8"), blocks).encode()
        if (rates := study.root / _RATES).parent.exists():
            files[rates] = rates_file(parts)
        return files

    def html(self) -> str:
        text = self._markdown({name: place_of(name) if some else "" for name, some in self._tables.items()}, {}, "")
        return study_page(self._parts, self._findings, text, self._tables, self._remarks)

    def _markdown(self, tables: Mapping[str, str], answers: Mapping[str, str], appendix: str) -> str:
        study, parts = self._study, self._parts
        environment = Environment(
            loader=FileSystemLoader(Path(__file__).parent), undefined=StrictUndefined, trim_blocks=True
        )
        environment.filters["names"] = _names
        page = environment.get_template("study.md.jinja").render(
            parts=study.parts,
            measured=parts,
            waiting=[part.name for part in study.parts if part.state == "not yet measured"],
            changed=[part.name for part in study.parts if part.state == "measured with an earlier plan"],
            single=[name for name, part in parts.items() if part.repeats == 1],
            noisy=[name for name, part in parts.items() if part.noisy],
            readers=sorted(
                {escape(one.manifest.chat_models["reader"].name) for one in parts.values() if one.manifest.reader}
            ),
            earlier_world=earlier_world(parts),
            machines=coverage.machines(parts),
            answers=answers,
            tables=tables,
            appendix=appendix,
            remarks=self._remarks,
            public=self._public,
            our_stack=trustgraph.our_stack(parts),
            agent_stops=coverage.stops_table(named(parts, "agents")),
            stops=coverage.stops_table(parts),
            caveats=list(coverage.caveats(parts)),
            parts_table=coverage.parts_table(study, parts),
        )
        return re.sub(r"\n{3,}", "\n\n", page).strip() + "\n"


def _tables(parts: Parts, public: trustgraph.Public) -> dict[str, list[Table]]:
    """By section. One whose parts are not measured has none."""
    tables: dict[str, Iterable[Table]] = {
        "agents": suites.agent_tables(named(parts, "agents")),
        "load": suites.load_tables(named(parts, "load")),
        "durability": suites.durability_tables(named(parts, "durability")),
        "scenarios": suites.scenario_tables(parts),
        "locomo": suites.locomo_tables(named(parts, "locomo")),
        "reader": suites.reader_tables(named(parts, "reader")),
        "budget": suites.budget_tables(named(parts, "budget")),
        "projections": suites.projection_tables(parts),
        "trustgraph": [trustgraph.beside_public(public, parts)],
    }
    return {name: [table for table in some if table.rows] for name, some in tables.items()}


def _appendix(answer: Answer) -> str:
    """An answer's tables, which would bury its few sentences."""
    origin = f"question {answer.number}" if answer.number else "the frontier"
    return tables_markdown(
        replace(table, title=f"{table.title} ({origin})", lead=f"{table.lead} {finding.basis}")
        for finding in answer.findings
        for table in finding.tables
    )


def _names(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)

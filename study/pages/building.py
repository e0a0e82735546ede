"""Every file that is generated, from the kept parts alone."""

import re
from base64 import b64encode
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markdown_it import MarkdownIt

from memcurve_analysis.findings.model import Answer
from memcurve_analysis.tables import Table
from memcurve_report.findings.charts import pictures
from memcurve_report.findings.markdown import answer_markdown
from memcurve_report.findings.questions import Findings, answer_questions
from memcurve_report.markup import escape
from study.layout import Study, read_yaml
from study.pages import coverage, headline, suites, trustgraph
from study.pages.remarks import remarks_by_section
from study.pages.results import Parts, earlier_world, named, read_parts, synthetic, tables_markdown

_CHARTS = "charts"


_FINDING = re.compile(r"(<p>.*</p>\n<p>.*</p>)\n<p>((?:<img .*? />\n?)+)</p>")
"""An answer's sentences, their basis and its charts, which are set side by side."""
_UNIT = re.compile(r"(?<=\d) (?=(?:[kMGT]?B|ms|s)\b)")
_INTERVAL = re.compile(r" (\([-\d][^()<]* to [^()<]*\))(?=</td>)")
"""One that ends a table's cell, where it gets a line of its own."""
_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
"""


def build_pages(study: Study) -> dict[Path, bytes]:
    """The same parts give the same bytes."""
    parts = read_parts(study)
    # LoCoMo has one size, so it says nothing of growth, and has sections of its own.
    findings = answer_questions((part.manifest, part.measurements) for part in synthetic(parts).values())
    page = _markdown(study, parts, findings)
    drawn = ((f"{_CHARTS}/{name}", svg) for name, svg in pictures(findings))
    charts = {name: svg for name, svg in drawn if f"({name})" in page}
    files = {study.folder / name: svg for name, svg in charts.items()}
    files[study.folder / "README.md"] = page.encode()
    files[study.folder / "study.html"] = printable(page, charts).encode()
    if (readme := study.root / "README.md").exists():
        blocks = {"chart": "", "figures": headline.figures_block(study, parts)}
        if chart := headline.chart(study, parts):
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


def _markdown(study: Study, parts: Parts, findings: Findings) -> str:
    public = read_yaml(study.folder / "public.yaml", trustgraph.Public)
    tables = _tables_markdown(parts, public)
    answers = {
        answer.name: "\n\n".join(answer_markdown(answer, level=3, folder=_CHARTS, with_tables=False))
        for answer in findings.every
    }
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
        appendix="\n\n".join(filter(None, (_appendix(answer) for answer in findings.every))),
        remarks=remarks_by_section(study, parts, [*answers, *tables]),
        public=public,
        our_stack=trustgraph.our_stack(parts),
        agent_stops=coverage.stops_table(named(parts, "agents")),
        stops=coverage.stops_table(parts),
        caveats=list(coverage.caveats(parts)),
        parts_table=coverage.parts_table(study, parts),
    )
    return re.sub(r"\n{3,}", "\n\n", page).strip() + "\n"


def _tables_markdown(parts: Parts, public: trustgraph.Public) -> dict[str, str]:
    """By section. That of a section whose parts are not measured is empty."""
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
    return {name: tables_markdown(some) for name, some in tables.items()}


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


def printable(markdown: str, charts: Mapping[str, bytes]) -> str:
    """`charts` are by the paths that the Markdown gives them."""
    body = MarkdownIt("commonmark", {"html": False}).enable("table").render(markdown)
    body = _INTERVAL.sub(r" <small>\1</small>", _UNIT.sub("\N{NO-BREAK SPACE}", body))
    body = _FINDING.sub(r'<div class="finding"><div>\1</div>\2</div>', body)
    body = re.sub(r'<img src="([^"]+)"', lambda image: f'<img src="{_inline(charts[image[1]])}"', body)
    body = re.sub(
        r"<(h[23])>(.+?)</\1>", lambda head: f'<{head[1]} id="{_anchor(head[2])}">{head[2]}</{head[1]}>', body
    )
    title = markdown.partition("\n")[0].removeprefix("# ")
    style = Path(__file__).with_name("study.css").read_text(encoding="utf-8")
    return f"{_HEAD}<title>{title}</title>\n<style>\n{style}</style>\n{body}</html>\n"


def _inline(svg: bytes) -> str:
    return f"data:image/svg+xml;base64,{b64encode(svg).decode()}"


def _anchor(heading: str) -> str:
    """As GitHub makes it, so that the same links work in both."""
    return re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")

from dataclasses import replace
from io import StringIO
from pathlib import Path
from types import SimpleNamespace

import pytest
from rich.console import Console

from memcurve.cli.runs import print_summary
from memcurve_analysis.measurements import Facts
from memcurve_analysis.results import Results
from memcurve_analysis.tables import Table
from memcurve_report import terminal
from memcurve_report.terminal import summary_html, summary_text
from tests.report.runs import System, make_run


def rows_of_a(printed):
    """One for each stage, and then the ranking's."""
    return [line for line in printed.splitlines() if line.startswith("a  ")]


@pytest.mark.slow
def test_the_closing_table_marks_only_what_was_timed_on_a_noisy_machine(capsys):
    run = make_run([System("a", noisy_at=10_000)], repeats=2)
    print_summary(SimpleNamespace(manifest=run.record, measurements=run.rows, out=Path("out")))
    printed = capsys.readouterr().out
    assert [line.count("~") for line in rows_of_a(printed)] == [0, 1, 1]
    assert printed.count("~: timed on a noisy machine") == 1


def test_a_mean_of_fewer_repeats_says_how_many(capsys):
    run = make_run([System("a")], repeats=2)
    rows = [replace(row, facts=Facts(missing_repeats=1)) if row.metric == "disk_bytes" else row for row in run.rows]
    print_summary(SimpleNamespace(manifest=run.record, measurements=rows, out=Path("out")))
    assert sum(line.count("(1 missing)") for line in rows_of_a(capsys.readouterr().out)) == 3


def test_so_does_the_table_of_answers():
    run = make_run([System("a")], repeats=2)
    like = next(row for row in run.rows if row.repeat is None and row.metric == "recall@10" and row.slice == "all")
    rows = [replace(like, metric="token_f1", facts=Facts(missing_repeats=1))]
    text = summary_text(Results(run.record, rows))
    assert "(1 missing)" in rows_of_a(text)[0] and "In brackets" in text


def test_a_notebook_gets_the_same_figures_and_a_name_stays_text():
    results = Results.of(make_run([System("<b>[red]a\x1b[2J")], [1000]))
    assert "<td>&lt;b&gt;[red]a</td><td>1,000</td>" in summary_html(results) and "<b>" not in summary_html(results)
    assert summary_text(results).splitlines()[4].split()[:2] == ["<b>[red]a", "1,000"]


def test_a_lower_bound_is_not_printed_as_exact(capsys):
    run = make_run([System("a")])
    rows = [replace(row, facts=Facts(lower_bound=row.metric == "retrieve_ms_p50")) for row in run.rows]
    print_summary(SimpleNamespace(manifest=run.record, measurements=rows, out=Path("out")))
    printed = capsys.readouterr().out
    assert [line.count("≥") for line in rows_of_a(printed)] == [1, 1, 1]
    assert "≥: a lower bound" in printed


def test_the_summary_ends_on_the_finding_and_the_ranking():
    results = Results.of(make_run([System("a"), System("keen", finds_every=1)], questions=40))
    headline, lines = results.views.headline(results), summary_text(results).splitlines()
    assert lines[-1] == headline.table.lead
    assert [line.split()[:2] for line in lines[-4:-2]] == [["keen", "1"], ["a", "2"]]
    assert "\n".join(headline.finding) in "\n".join(lines) and headline.finding[0] in summary_html(results)


def test_on_a_narrow_terminal_no_line_is_too_long_and_no_figure_is_cut():
    results = Results.of(make_run([System("a-system-with-a-name-that-is-far-too-long"), System("b")]))
    console = Console(file=StringIO(), width=60, force_terminal=True, color_system=None)
    terminal.print_summary(results, console)
    printed = console.file.getvalue()
    assert max(map(len, printed.splitlines())) <= 60
    tables = [part for part in results.views.summary(results) if isinstance(part, Table)]
    assert all(cell.text in printed for table in tables for _, cells in table.rows for cell in cells)

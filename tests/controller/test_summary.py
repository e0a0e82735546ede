from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from memcurve.cli.runs import print_summary
from memcurve_analysis.measurements import Facts
from memcurve_analysis.results import Results
from memcurve_report.terminal import summary_html, summary_text
from tests.report.runs import System, make_run


@pytest.mark.slow
def test_the_closing_table_marks_only_what_was_timed_on_a_noisy_machine(capsys):
    run = make_run([System("a", noisy_at=10_000)], repeats=2)
    print_summary(SimpleNamespace(manifest=run.record, measurements=run.rows, out=Path("out")))
    printed = capsys.readouterr().out
    quiet, noisy = (line for line in printed.splitlines() if line.split()[:1] == ["a"])
    assert (quiet.count("~"), noisy.count("ms~")) == (0, 1)
    assert "~: timed on a noisy machine" in printed


def test_a_mean_of_fewer_repeats_says_how_many(capsys):
    run = make_run([System("a")], repeats=2)
    rows = [replace(row, facts=Facts(missing_repeats=1)) if row.metric == "disk_bytes" else row for row in run.rows]
    print_summary(SimpleNamespace(manifest=run.record, measurements=rows, out=Path("out")))
    lines = [line for line in capsys.readouterr().out.splitlines() if line.split()[:1] == ["a"]]
    assert [line.count("(1 missing)") for line in lines] == [1, 1]


def test_so_does_the_table_of_answers():
    run = make_run([System("a")], repeats=2)
    like = next(row for row in run.rows if row.repeat is None and row.metric == "recall@10" and row.slice == "all")
    rows = [replace(like, metric="token_f1", facts=Facts(missing_repeats=1))]
    text = summary_text(Results(run.record, rows))
    assert "(1 missing)" in text.splitlines()[4] and "In brackets" in text


def test_a_notebook_gets_the_same_figures_and_a_name_stays_text():
    results = Results.of(make_run([System("<b>[red]a\x1b[2J")], [1000]))
    assert "<td>&lt;b&gt;[red]a</td><td>1,000</td><td>200 kB</td>" in summary_html(results)
    assert summary_text(results).splitlines()[4].split()[:4] == ["<b>[red]a", "1,000", "200", "kB"]


def test_a_lower_bound_is_not_printed_as_exact(capsys):
    run = make_run([System("a")])
    rows = [replace(row, facts=Facts(lower_bound=row.metric == "retrieve_ms_p50")) for row in run.rows]
    print_summary(SimpleNamespace(manifest=run.record, measurements=rows, out=Path("out")))
    printed = capsys.readouterr().out
    assert [line.count("≥") for line in printed.splitlines() if line.split()[:1] == ["a"]] == [1, 1]
    assert "≥: a lower bound" in printed

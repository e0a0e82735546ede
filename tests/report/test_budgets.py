import csv
from io import StringIO

import pytest

from memcurve_analysis.comparison import compare
from memcurve_analysis.comparison.sides import Side
from memcurve_analysis.tables import Table
from memcurve_report.comparisons import blocks, texts_of
from memcurve_report.exports import render_markdown, render_pictures
from memcurve_report.html import render_overview
from tests.report.pages import chart, labels, render, table, text
from tests.report.suite_runs import budget_run, read_budgets


@pytest.fixture(scope="module")
def unread(tmp_path_factory):
    return budget_run(tmp_path_factory.mktemp("budget"))


@pytest.mark.slow
def test_without_a_reader_the_chart_is_of_the_answer_in_context(unread):
    page = render(unread)
    names = [figure.get("data-metric") for figure in page.iterfind(".//*[@data-view='figures']//figure")]
    assert names == ["answer_in_context", "context_tokens_p50", "hits_mean"]
    assert "budget in tokens" in labels(chart(page, "answer_in_context"))
    assert 'data-metric="answer_in_context"' in render_overview(unread)


@pytest.mark.slow
def test_each_exported_point_is_the_row_of_its_budget(unread):
    points = csv.DictReader(StringIO(dict(render_pictures([unread], "svg"))["charts/context_tokens_p50.csv"].decode()))
    rows = [row for row in unread.measurements() if row.metric == "context_tokens_p50"]
    assert len(rows) == 12
    assert {(one["system"], f"budget={one['budget']}", one["events"]): float(one["value"]) for one in points} == {
        (row.system, row.params, "200"): row.value for row in rows
    }


@pytest.mark.slow
def test_a_budget_beyond_the_window_is_unsupported_and_one_that_was_not_read_is_a_dash(unread):
    run = read_budgets(unread)
    page = render(run)
    rows = [row for row in table(page, "budgets", details=False) if row["System"] == "gold-evidence [control]"]
    shown = {row["Budget"]: row["Answer accuracy"].split()[0] for row in rows}
    (row,) = (
        row
        for row in run.rows
        if (row.system, row.params, row.metric, row.slice) == ("gold-evidence", "budget=300", "answer_accuracy", "all")
    )
    assert row.value > 0
    assert list(shown.values())[1:] == ["\N{EN DASH}", f"{row.value:.3f}", "unsupported"]
    figure = chart(page, "answer_accuracy")
    assert "All systems at 1k tokens. Unsupported: beyond the reader's window" in text(figure)
    assert "| System | 30 tokens | 300 tokens | 1k tokens |" in render_markdown([run])


@pytest.mark.slow
def test_a_comparison_shows_the_answer_in_context_unasked(unread):
    a, b = (
        Side(unread.manifest(), system, "budget=300", unread.measurements(), unread.samples("query"))
        for system in ("no-memory", "sqlite-fts")
    )
    grid = next(block for block in blocks(compare(a, b), every_metric=False) if isinstance(block, Table))
    assert [row[-1] for row in texts_of(grid) if row[1] == "answer_in_context"] == ["better"]

from types import SimpleNamespace

import pytest

from memcurve_analysis import results
from memcurve_analysis.results import Axis, Results
from memcurve_analysis.suites import find_suite
from memcurve_analysis.views import Views
from memcurve_report.terminal import summary_text
from tests.report.pages import chart, render, table
from tests.report.runs import System, make_run


@pytest.fixture
def plain_run(monkeypatch):
    """Of a suite that says nothing of its views."""
    run = make_run([System("a"), System("frail", dies_at=10_000)], questions=4)
    run.rows = [row for row in run.rows if row.metric in ("disk_bytes", "recall@10")]
    scaling = find_suite("scaling")
    suite = SimpleNamespace(scoring=scaling.scoring, views=Views(all_topics=scaling.views.all_topics))
    monkeypatch.setattr(results, "find_suite", lambda _: suite)
    return run


def test_by_default_the_terminal_has_each_metric_by_system_and_stage(plain_run):
    lines = [line.split()[:5] for line in summary_text(Results.of(plain_run)).splitlines()]
    assert lines[2][:4] == ["system", "events", "bytes", "recall@10"]
    assert ["a", "10,000", "2", "MB", "0.500"] in lines and lines[7][:4] == ["frail", "10,000", "error", "error"]


@pytest.mark.slow
def test_by_default_the_report_has_a_table_of_them_and_a_chart_of_each(plain_run):
    page = render(plain_run)
    disks = [row["Disk bytes"] for row in table(page, "figures", details=False)]
    assert disks == ["200 kB", "2 MB", "200 kB", "missing [3]"]
    assert all(chart(page, metric).find("mc-chart") is not None for metric in ("disk_bytes", "recall@10"))


def test_a_stage_is_narrowed_along_any_key_of_params_or_slice():
    found = Results.of(make_run([System("a")], [1000], k=20))
    (series,), (stage,) = found.series, found.stages
    first = stage.along(Axis("hits", "Hits", "hits", "params", "k"), 1)
    assert (first.label, first.whole) == ("1 hit", stage)
    assert found.value("context_tokens_p50", series, first) < found.value("context_tokens_p50", series, stage)

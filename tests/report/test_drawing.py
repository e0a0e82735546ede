from math import isnan

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memcurve_analysis.charts import Chart, chart_readings
from memcurve_analysis.results import Reading, Results, Series, Stage
from memcurve_report.drawing import draw_curves, fit_scale
from memcurve_report.styles import assign_styles
from tests.report.runs import System, make_run


def disk_axes(*systems):
    run = make_run(systems, [100, 1000, 10_000], agents=10, questions=0)
    results = Results(run.manifest(), run.measurements())
    readings = chart_readings(results, Chart("disk_bytes", "", ""))
    styles = assign_styles(results.series)
    (axes,) = draw_curves(readings, fit_scale(readings, allow_log=True), styles).axes
    return axes, [style.colour for style in styles.values()]


def line_of(axes, colour):
    return next(line for line in axes.lines if line.get_color() == colour)


def ticks(axis):
    return {label.get_text(): place for label, place in zip(axis.get_ticklabels(), axis.get_ticklocs(), strict=True)}


def test_points_stand_at_their_total_events_and_their_value():
    axes, (colour,) = disk_axes(System("a", bytes_per_event=100))
    line = line_of(axes, colour)
    assert list(line.get_xdata()) == pytest.approx([ticks(axes.xaxis)[name] for name in ("1k", "10k", "100k")])
    assert list(line.get_ydata()) == pytest.approx([ticks(axes.yaxis)[name] for name in ("100 kB", "1 MB", "10 MB")])


def test_a_true_zero_stays_on_a_log_axis():
    axes, (_, grey) = disk_axes(System("a"), System("null", bytes_per_event=0))
    assert list(line_of(axes, grey).get_ydata()) == [ticks(axes.yaxis)["0"]] * 3
    assert axes.get_ylim()[0] < ticks(axes.yaxis)["0"] < ticks(axes.yaxis)["100 kB"]


def test_a_gap_is_not_bridged():
    axes, (colour,) = disk_axes(System("a", unreadable_disk_at=1000))
    assert [isnan(y) for y in line_of(axes, colour).get_ydata()] == [False, True, False]


@pytest.mark.slow
def test_equal_figures_do_not_hide_each_other():
    axes, colours = disk_axes(System("a"), System("b"))
    first, second = (line_of(axes, colour) for colour in colours)
    assert list(first.get_ydata()) == list(second.get_ydata())
    assert all(left < right for left, right in zip(first.get_xdata(), second.get_xdata(), strict=True))


@given(st.lists(st.just(0.0) | st.floats(1e-4, 1e13) | st.floats(-1e6, -1), min_size=1), st.booleans())
def test_every_value_has_a_place_on_its_axis_in_order(values, allow_log):
    readings = [Reading(series=Series("a", ""), stage=Stage(1, 1), unit="ms", value=value) for value in values]
    scale = fit_scale(readings, allow_log=allow_log)
    places = [scale.position(value) for value in sorted(values)]
    assert places == sorted(places)
    assert places[-1] <= 1 + 1e-9
    assert scale.ticks[0] <= min(values) + 1e-9 * max(map(abs, values))


def test_many_series_all_look_different():
    styles = assign_styles(Series("hnsw", f"ef={number}") for number in range(40))
    assert len({(style.colour, style.marker) for style in styles.values()}) == 40

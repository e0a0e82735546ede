"""What Vega draws of the descriptions."""

import subprocess
import sys
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memcurve_analysis.charts import Chart
from memcurve_analysis.results import Reading, Results, Series, Stage
from memcurve_report import assets
from memcurve_report.styles import assign_styles
from memcurve_report.vega import against_size, describe, scatter
from tests.report.pages import drawn
from tests.report.runs import System, make_run

DISK = Chart("disk_bytes", "", "")


def disk(*systems, rows=lambda _: ()):
    run = make_run(systems, [100, 1000, 10_000], agents=10, questions=0)
    results = Results(run.manifest(), [*run.measurements(), *rows(run)])
    return drawn(describe(results, DISK, assign_styles(results.series)))


def markers(chart):
    return [item for mark in chart["symbol"] for item in mark if item["opacity"] == 1]


def lines(chart):
    return [mark for mark in chart["line"] if mark]


def ticks(chart, axis):
    return {label["text"]: label[axis] for label in chart["axis-label"][-2:]["xy".index(axis)]}


def reading(name, value, unit="share", size=1):
    return Reading(series=Series(name, ""), stage=Stage(size, size), unit=unit, value=value)


def test_points_stand_at_one_agents_events_and_at_their_value():
    chart = disk(System("a", bytes_per_event=100))
    assert [one["x"] for one in markers(chart)] == pytest.approx([ticks(chart, "x")[at] for at in ("100", "1k", "10k")])
    heights = [ticks(chart, "y")[at] for at in ("100 kB", "1 MB", "10 MB")]
    assert [one["y"] for one in markers(chart)] == pytest.approx(heights)


def test_a_true_zero_stays_on_a_log_axis():
    chart = disk(System("a"), System("null", bytes_per_event=0))
    assert [one["y"] for one in markers(chart)[3:]] == pytest.approx([ticks(chart, "y")["0"]] * 3)
    assert ticks(chart, "y")["0"] > ticks(chart, "y")["100 kB"] + 10


def test_a_gap_is_not_bridged():
    (line,) = lines(disk(System("a", unreadable_disk_at=1000)))
    assert [point.get("defined", True) for point in line] == [True, False, True]


def test_equal_figures_do_not_hide_each_other_and_others_stay_in_line():
    chart = disk(System("a"), System("b"), System("c", bytes_per_event=201))
    a, b, c = markers(chart)[::3]
    assert a["y"] == b["y"] and a["x"] < c["x"] < b["x"] and c["x"] == pytest.approx(ticks(chart, "x")["100"])


def test_a_curve_passes_through_its_readings_between_stages():
    def between(run):
        row = next(row for row in run.rows if (row.metric, row.stage) == ("disk_bytes", 1000))
        return [replace(row, metric="interim_disk_bytes", slice="events=3000", value=1e6)]

    chart = disk(System("a"), rows=between)
    (line,) = lines(chart)
    assert (len(line), len(markers(chart))) == (4, 3)
    assert line[1]["y"] == pytest.approx(ticks(chart, "y")["1 MB"]) and line[0]["x"] < line[1]["x"] < line[2]["x"]


def test_of_thirty_systems_the_leaders_are_in_colour_and_the_others_pale():
    readings = [reading(f"s{number}", number / 30, size=size) for number in range(30) for size in (10, 100)]
    styles = assign_styles((one.series for one in readings), [one.series for one in reversed(readings)])
    chart = drawn(against_size(readings, styles))
    coloured = [line for line in lines(chart) if line[0]["opacity"] == 1]
    assert (len(lines(chart)), len({line[0]["stroke"] for line in coloured})) == (30, 6)
    assert max(line[0]["y"] for line in coloured) < min(line[0]["y"] for line in lines(chart) if line not in coloured)


def test_the_frontier_joins_the_ranked_systems_that_no_other_beats_on_both():
    figures = {"cheap": (0.3, 1), "worse": (0.2, 2), "fair": (0.6, 3), "dearer": (0.6, 4), "best": (0.9, 8),
               "last": (0.8, 9), "stand-in": (1, 1)}  # fmt: skip
    pairs = [(reading(name, score), reading(name, cost, "ms")) for name, (score, cost) in figures.items()]
    ranked = [score for score, _ in pairs[:-1]]
    chart = drawn(scatter(pairs, assign_styles(score.series for score, _ in pairs), ("cost", "score"), ranked))
    assert [label["text"] for label in chart["text"][0]] == ["cheap", "fair", "best"]
    places = [(one["x"], one["y"]) for one in markers(chart)]
    assert [(point["x"], point["y"]) for point in lines(chart)[0]] == places[0:5:2]


@given(st.lists(st.just(0.0) | st.floats(1e-4, 1e13) | st.floats(-1e6, -1), min_size=2))
def test_every_value_has_a_place_on_its_axis(values):
    readings = [reading("a", value, "ms", size) for size, value in enumerate(values, 1)]
    scale = against_size(readings, assign_styles([readings[0].series]))["encoding"]["y"]["scale"]
    low, high = scale["domain"]
    assert low < high and low <= min(values) + 1e-9 * abs(low) and high >= max(values) * (1 - 1e-9)
    assert scale.get("type") != "log" or low > 0


def test_many_series_all_look_different():
    styles = assign_styles(Series("hnsw", f"ef={number}") for number in range(40))
    assert len({(style.colour, style.marker) for style in styles.values()}) == 40


def test_a_damaged_or_unwritable_cache_of_the_library_changes_no_page(tmp_path, monkeypatch):
    bundled = iter(["first", "second", "third"])
    monkeypatch.setattr("vl_convert.javascript_bundle", lambda: next(bundled))
    monkeypatch.setattr(assets, "user_cache_path", lambda name: tmp_path / name)
    load = assets.vega_script.__wrapped__
    assert (load(), load()) == ("first", "first")
    (kept,) = (tmp_path / "memcurve").iterdir()
    kept.write_bytes(kept.read_bytes()[:-5])
    assert load() == "second"
    monkeypatch.setattr(assets, "user_cache_path", lambda name: kept / name)
    assert load() == "third"


@pytest.mark.slow
def test_a_chart_drawn_aside_is_the_same_and_leaves_the_library_unloaded():
    spec = {"data": {"values": [{"x": 0.1, "é": 2}]}, "mark": "point", "encoding": {"x": {"field": "x"}}}
    program = (
        "import sys; from memcurve_report.converter import aside, begin\n"
        f"with aside(): svg = begin('vegalite_to_svg', {spec!r})()\n"
        "assert 'vl_convert' not in sys.modules\n"
        f"assert svg == begin('vegalite_to_svg', {spec!r})() and svg.startswith('<svg')"
    )
    subprocess.run([sys.executable, "-c", program], check=True)

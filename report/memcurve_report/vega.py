"""Charts as Vega-Lite descriptions. The page and the files draw the same ones.

Users' text stands only in data and in parameters' values, never in an expression. A page sets two parameters: `chosen`,
the keys of the series in colour, and `pointed`, the one under the pointer.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Sequence
from math import ceil, floor, log10
from typing import Any

from memcurve_analysis.charts import Ceiling, Chart, chart_interim, chart_readings
from memcurve_analysis.results import FULL_SCALES, Reading, Results, Series
from memcurve_analysis.tables import span
from memcurve_report.markup import one_line
from memcurve_report.styles import GREY, Styles, picked

Spec = dict[str, Any]

FONT = "Liberation Sans, Arial, Helvetica, sans-serif"
INK, QUIET, RULE = "#1b2028", "#5b6470", "#e3e6ea"
WIDTH, HEIGHT = 300, 230
_BAR = 24
_SPREAD_FOR_LOG = 10
_MOST_DECADES_LABELLED = 5
_UNITS = {
    "ms": "milliseconds",
    "s": "seconds",
    "bytes/agent": "bytes per agent",
    "bytes/event": "bytes per event",
    "events/s": "events per second",
    "calls/s": "calls per second",
}
_CONFIG = {
    "font": FONT,
    "aria": False,
    "view": {"stroke": None},
    "axis": {
        "domain": False,
        "ticks": False,
        "gridColor": RULE,
        "labelColor": QUIET,
        "labelFontSize": 11,
        "labelPadding": 6,
        "titleColor": QUIET,
        "titleFontSize": 11,
        "titleFontWeight": "normal",
    },
    "text": {"color": INK, "fontSize": 11},
    "legend": {"disable": True, "labelColor": INK, "labelFontSize": 11, "labelLimit": 420},
    "title": {"anchor": "start", "color": INK, "fontSize": 13, "offset": 10},
}
_ABOVE = {"titleAngle": 0, "titleAlign": "left", "titleAnchor": "end", "titleX": 0, "titleY": -12, "minExtent": 36}
_LIT = "(indexof(chosen, datum.key) >= 0 || datum.key == pointed)"
_KNOWN = "isValid(datum.value)"
_NUMBER = "abs(datum.value) >= 1000 ? format(datum.value, '.3~s') : format(datum.value, '~r')"
_BYTES = r"datum.value ? replace(format(datum.value, '.3~s'), regexp('([a-zA-Z]?)$'), ' $1') + 'B' : '0'"
_ASIDE = {"expr": "datum.aside"}


def describe(results: Results, chart: Chart, styles: Styles, alike: Sequence[Reading] = ()) -> Spec:
    return against_size(chart_readings(results, chart), styles, alike, chart.ceilings, chart_interim(results, chart))


def against_size(
    readings: Sequence[Reading],
    styles: Styles,
    alike: Sequence[Reading] = (),
    ceilings: Sequence[Ceiling] = (),
    interim: Sequence[Reading] = (),
) -> Spec:
    """Curves, or for one size a bar for each series. `alike` are the readings with which it shares an axis."""
    if len({reading.stage for reading in readings if reading.stage.size}) > 1:
        return _curves(readings, styles, _value_axis([*(alike or readings), *interim], log=True), ceilings, interim)
    return _bars(readings, styles, _value_axis(alike or readings, log=False))


def has_bars(spec: Spec) -> bool:
    """Their height follows from their number."""
    return "usermeta" in spec


def _curves(
    readings: Sequence[Reading], styles: Styles, up: Spec, ceilings: Sequence[Ceiling], interim: Sequence[Reading]
) -> Spec:
    """A gap breaks its line. It passes through the readings between stages, which have no markers."""
    readings = [reading for reading in readings if reading.stage.size]
    sizes = sorted({reading.stage.size or 0 for reading in [*readings, *interim]})
    stages = {reading.stage.size or 0 for reading in readings}
    labelled = sorted({*stages, sizes[0]})
    if readings[0].stage.axis.key == "rate":
        # Where a search happened to land makes odd ticks.
        steps = (step * 10**power for power in range(9) for step in (1, 2, 3, 5))
        labelled = rounded if len(rounded := [one for one in steps if sizes[0] <= one <= sizes[-1]]) > 1 else labelled
    across = {
        "field": "size",
        "type": "quantitative",
        "scale": {"type": "log", "domain": [sizes[0], sizes[-1]], "nice": False, "padding": 14},
        "axis": {
            "values": _spaced(labelled),
            "labelExpr": _NUMBER,
            "grid": False,
            "labelFlush": False,
        },
        "title": readings[0].stage.axis.title,
    }
    up["axis"] |= _ABOVE
    line = {"detail": {"field": "repeat"}, "stroke": _by_series("colour", readings, styles)}
    layers = [
        _layer({"type": "line", "stroke": GREY, "strokeWidth": 1, "opacity": 0.3}, f"!{_LIT}",
               detail=[{"field": "key"}, {"field": "repeat"}]),
        _layer({"type": "rule", "xOffset": _ASIDE}, f"{_LIT} && isValid(datum.low)", stroke=line["stroke"],
               y={"field": "low"}, y2={"field": "high"}, opacity=_faded(0.45)),
        _layer({"type": "line", "strokeJoin": "round", "xOffset": _ASIDE}, _LIT, **line, opacity=_faded(1),
               strokeDash=_by_series("dashes", readings, styles),
               strokeWidth=_either("datum.control", 1.2, 2)),
        *_markers(readings, styles, xOffset=_ASIDE),
    ]  # fmt: skip
    if ceilings:
        # Wide, pale and without markers, so that theory cannot pass for a measurement.
        bands = [{"key": styles[one.series].key, "size": one.stage.size, "value": one.recall} for one in ceilings]
        band = _layer({"type": "line", "strokeWidth": 8, "opacity": 0.18}, _LIT, stroke=line["stroke"])
        layers.insert(0, band | {"data": {"values": bands}})
        up["title"] += " (pale band: the ceiling in theory)"
    points = [point(one, styles) | {"aside": aside} for one, aside in zip(readings, _asides(readings), strict=True)]
    points += (point(one, styles) | {"aside": 0, "interim": True} for one in interim)
    return _whole(readings, styles, points, layers, x=across, y=up)


def _asides(readings: Sequence[Reading]) -> list[float]:
    """Pixels to one side, for markers or whiskers that would hide each other. Figures that differ stay in line."""
    asides = [0.0] * len(readings)
    crowds: list[list[int]] = []
    spans = [
        (one.stage.size or 0, one.interval or (one.value, one.value), at)
        for at, one in enumerate(readings)
        if one.value is not None
    ]
    reach: tuple[float, ...] = ()
    for size, (low, high), at in sorted(spans):
        if (size, low) > reach:
            crowds.append([])
        crowds[-1].append(at)
        reach = max(reach, (size, high))
    for crowd in crowds:
        for place, at in enumerate(sorted(crowd)):
            asides[at] = round((place - (len(crowd) - 1) / 2) * min(4, 18 / len(crowd)), 1)
    return asides


def _bars(readings: Sequence[Reading], styles: Styles, across: Spec) -> Spec:
    """The longest first, and the controls last."""
    readings = sorted(readings, key=lambda one: (one.series.control, one.value is None, -(one.value or 0)))
    points = [point(one, styles) | {"row": row} for row, one in enumerate(readings)]
    rows = {"field": "row", "type": "ordinal", "title": None}
    rows_axis = {"labelExpr": "rows[datum.value]", "labelLimit": 130, "labelColor": INK}
    across["axis"] |= {"labelOverlap": True, "labelSeparation": 8}
    fill = {"condition": {"test": _LIT, **_by_series("colour", readings, styles)}, "value": GREY}
    layers = [
        _layer({"type": "bar", "height": 12, "cornerRadiusEnd": 2, "tooltip": True}, _KNOWN, fill=fill,
               x=across | {"stack": None}, opacity=_faded(0.85)),
        _layer({"type": "rule", "color": INK}, "isValid(datum.low)", x=across | {"field": "low"}, x2={"field": "high"}),
        _layer({"type": "text", "align": "left", "x": {"expr": "width + 8"}}, "true", text={"field": "text"}),
    ]  # fmt: skip
    spec = _whole(readings, styles, points, layers, y=rows | {"axis": rows_axis})
    spec["params"].append({"name": "rows", "value": [one["name"] for one in points]})
    return spec | {"height": _BAR * len(points) + 44, "usermeta": {"bars": True}}


def scatter(
    pairs: Sequence[tuple[Reading, Reading]],
    styles: Styles,
    titles: tuple[str, str],
    ranked: Collection[Reading],
) -> Spec:
    """Each pair is a score and its cost. At each size a staircase joins those of `ranked` that no other beats on both.

    `titles` are the cost's and the score's.
    """
    scores, costs = [score for score, _ in pairs], [cost for _, cost in pairs]
    points = [
        point(score, styles) | {"cost": cost.value, "costText": cost.text, "ranked": score in ranked}
        for score, cost in pairs
    ]
    across: Spec = _value_axis(costs, log=True, title=titles[0]) | {"field": "cost"}
    across["scale"] |= {"padding": 12} if across["scale"].get("type") == "log" else {}
    across["axis"] |= {"labelOverlap": True, "labelSeparation": 8, "grid": False}
    up = {"field": "value", "type": "quantitative", "title": one_line(titles[1]), "axis": {"tickCount": 5, **_ABOVE}}
    up["scale"] = {"nice": 5}
    by_cost = {"groupby": ["at"], "sort": [{"field": "cost"}, {"field": "value", "order": "descending"}]}
    front = [
        {"filter": "datum.ranked"},
        {"window": [{"op": "max", "field": "value", "as": "best"}], **by_cost},
        {"window": [{"op": "lag", "field": "best", "as": "cheaper"}], **by_cost},
        {"filter": "!isValid(datum.cheaper) || datum.value > datum.cheaper"},
    ]
    # Nothing lies above and to the left of a frontier, so its labels go there. Of two that touch, the better stays.
    spaced = [
        {"window": [{"op": "lead", "field": "value", "as": "next"}], **by_cost},
        {"joinaggregate": [{"op": "max", "field": "value", "as": "top"}]},
        {"joinaggregate": [{"op": "distinct", "field": "at", "as": "sizes"}]},
        {"filter": "!isValid(datum.next) || datum.sizes == 1 && datum.next - datum.value > 0.06 * datum.top"},
        {"calculate": "datum.sizes == 1 ? datum.name : datum.at", "as": "label"},
    ]  # fmt: skip
    cramped = "scale('x', datum.cost) < 110"
    side = {"align": {"expr": f"{cramped} ? 'left' : 'right'"}, "dx": {"expr": f"{cramped} ? 5 : -5"}}
    layers = [
        {"name": "frontier", "transform": front, "encoding": {"detail": {"field": "at"}},
         "mark": {"type": "line", "interpolate": "step-after", "stroke": GREY, "strokeWidth": 1.5}},
        _layer({"type": "circle", "color": GREY, "opacity": 0.5, "size": 28}, f"!{_LIT}"),
        _layer({"type": "rule"}, f"{_LIT} && isValid(datum.low)", stroke=_by_series("colour", scores, styles),
               y={"field": "low"}, y2={"field": "high"}, opacity=_faded(0.45)),
        *_markers(scores, styles, size=80),
        {"transform": [*front, *spaced], "encoding": {"text": {"field": "label"}},
         "mark": {"type": "text", **side, "dy": -12, "limit": 150}},
    ]  # fmt: skip
    return _whole(scores, styles, points, layers, x=across, y=up)


def point(reading: Reading, styles: Styles) -> Spec:
    """A reading as a row of a chart's data. It has its figures in words too, so that no script spells one."""
    low, high = reading.interval or (None, None)
    return {
        "key": styles[reading.series].key,
        "name": one_line(reading.series.name) + (f", repeat {reading.repeat}" if reading.repeat else ""),
        "control": reading.series.control,
        "repeat": reading.repeat or 0,
        "size": reading.stage.size,
        "at": reading.stage.label,
        "value": reading.value,
        "low": low,
        "high": high,
        "text": reading.text,
        "interval": span(reading),
        "n": reading.n,
        "reported": reading.reported,
    }


def _whole(readings: Sequence[Reading], styles: Styles, points: list[Spec], layers: list[Spec], **axes: Spec) -> Spec:
    series = _series(readings, styles)
    return {
        "width": WIDTH,
        "height": HEIGHT,
        "autosize": {"type": "fit", "contains": "padding"},
        "padding": {"left": 1, "right": 6, "top": 4, "bottom": 2},
        "background": "transparent",
        "config": _CONFIG,
        "params": [
            {"name": "chosen", "value": [styles[one].key for one in picked(series, styles)]},
            {"name": "pointed", "value": ""},
            {"name": "names", "value": {styles[one].key: one_line(one.name) for one in series}},
        ],
        "data": {"values": points},
        "encoding": axes,
        "layer": layers,
    }


def _series(readings: Iterable[Reading], styles: Styles) -> list[Series]:
    present = {reading.series: reading.series for reading in readings}
    return [present[one] for one in styles if one in present]


def _layer(mark: Spec, only: str, **encoding: object) -> Spec:
    return {"mark": mark, "transform": [{"filter": only}], "encoding": encoding}


def _markers(readings: Sequence[Reading], styles: Styles, size: int = 46, **mark: object) -> list[Spec]:
    """A reported figure's is hollow. Over them lie larger, unseen ones for the pointer to find."""
    colour = _by_series("colour", readings, styles)
    return [
        _layer({"type": "point", "strokeWidth": 1.2, **mark}, f"{_LIT} && {_KNOWN} && !datum.interim",
               stroke=colour, fill=colour,
               shape=_by_series("marker", readings, styles), size=_either("datum.control", size // 2, size),
               fillOpacity=_either("datum.reported", 0, 1), opacity=_faded(1)) | {"name": "markers"},
        _layer({"type": "circle", "opacity": 0, "tooltip": True, **mark}, _KNOWN, size=_either(_LIT, 200, 60)),
    ]  # fmt: skip


def _by_series(look: str, readings: Sequence[Reading], styles: Styles) -> Spec:
    own = [styles[one] for one in _series(readings, styles)]
    scale = {"domain": [style.key for style in own], "range": [getattr(style, look) or (1, 0) for style in own]}
    return {"field": "key", "type": "nominal", "scale": scale}


def _either(test: str, then: float, otherwise: float) -> Spec:
    return {"condition": {"test": test, "value": then}, "value": otherwise}


def _faded(opacity: float) -> Spec:
    return _either("pointed && datum.key != pointed", opacity / 5, opacity)


def _value_axis(readings: Sequence[Reading], *, log: bool, title: str = "") -> Spec:
    """From zero; or where `log` allows and the figures lie far apart, logarithmic, with room below for true zeros."""
    unit = next((reading.unit for reading in readings if reading.value is not None), "")
    values = [reading.value for reading in readings if reading.value is not None]
    ends = [*values, *(end for reading in readings for end in reading.interval or ())]
    positive = [value for value in values if value > 0]
    title = one_line(title or _UNITS.get(unit, unit))
    axis: Spec = {"tickCount": 4, "labelExpr": _BYTES if unit.startswith("bytes") else _NUMBER}
    scale: Spec
    if (full := FULL_SCALES.get(unit)) and all(0 <= value <= full for value in values):
        scale = {"domain": [0, full]}
        axis |= {"values": [full * quarter / 4 for quarter in range(5)], "tickCount": 20}
    # A disk that shrank has a slope below zero, for which a log axis has no place.
    elif log and positive and min(values) >= 0 and max(positive) >= _SPREAD_FOR_LOG * min(positive):
        ticks = _log_ticks(min(positive), max(ends))
        scale = {"type": "log", "domain": [ticks[0], ticks[-1]], "nice": False}
        if 0 in values:
            scale |= {"type": "symlog", "constant": ticks[0] / 8, "domain": [0, ticks[-1]]}
        axis |= {"values": [0] * (0 in values) + ticks, "tickCount": 20}
        title += ", log scale"
    else:
        scale = {"domain": [min([0, *values]), max([0, *ends]) or int(not any(values))], "nice": 4}
    return {"field": "value", "type": "quantitative", "scale": scale | {"clamp": True}, "axis": axis, "title": title}


def _log_ticks(lowest: float, highest: float) -> list[float]:
    first, last = floor(log10(lowest)), ceil(log10(highest))
    step = ceil((last - first) / _MOST_DECADES_LABELLED)
    # Whole decades alone would leave most of a short axis empty.
    multiples = (1, 3) if last - first <= 3 else (1,)
    ticks = [multiple * 10.0**power for power in range(first, last + step, step) for multiple in multiples]
    return ticks[max(bisect_right(ticks, lowest) - 1, 0) : bisect_left(ticks, highest) + 1]


def _spaced(sizes: Sequence[int]) -> list[int]:
    """Those that have room for a label, from the largest down."""
    labelled = [sizes[-1]]
    for size in reversed(sizes):
        if log10(labelled[-1] / size) > 0.15 * log10(sizes[-1] / sizes[0]):
            labelled.append(size)
    return labelled[::-1]

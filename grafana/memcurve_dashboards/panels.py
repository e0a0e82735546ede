"""The kinds of panel."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

from grafana_foundation_sdk.builders import common, stat, table, timeseries, trend
from grafana_foundation_sdk.models import common as options
from grafana_foundation_sdk.models.dashboard import DataTransformerConfig, DynamicConfigValue
from grafana_foundation_sdk.models.prometheus import PromQueryFormat

from memcurve_dashboards.sources import PROMETHEUS, RESULTS, Sql, promql

_Graph = TypeVar("_Graph", timeseries.Panel, trend.Panel)

# The catalogue's units, as Grafana names them. Any other is written after the number.
_UNITS = {"bytes": "bytes", "bytes/event": "bytes", "bytes/agent": "bytes", "bytes/s": "binBps", "ms": "ms", "s": "s",
          "share": "percentunit", "": "short"}  # fmt: skip
# Symlog, on which a true zero has a place. It is linear below these values.
_SYMLOG: dict[str, dict[str, float]] = {
    "bytes": {"log": 2, "linearThreshold": 1024},
    "bytes/agent": {"log": 2, "linearThreshold": 1024},
    "ms": {"log": 10, "linearThreshold": 0.1},
    "events/s": {"log": 10, "linearThreshold": 1},
}
_BY_SERIES = DataTransformerConfig(id_val="partitionByValues", options={"fields": ["series"], "keepFields": False})
_X_TITLES = {
    "events": "events stored",
    "budget": "budget in tokens",
    "agents": "agents",
    "rate": "calls offered a second",
    "concurrency": "concurrent clients",
}
_SERIES_NAME = {"displayName": "${__field.labels.series}"}


def curve(title: str, description: str, unit: str, sql: str, x: str = "events") -> trend.Panel:
    """Rows of x, series and value, in any order, with x on a log axis. A null value breaks its line."""
    # An x of 0 on a log axis can hang the browser's tab. With no rows Grafana gets no columns, and shows an error.
    drawn = (
        f"WITH drawn AS (SELECT {x}, series, value FROM ({sql}) AS given WHERE {x} > 0) "
        f"SELECT {x}, series, value FROM drawn "
        f"UNION ALL SELECT 1, 'no data', NULL WHERE NOT EXISTS (SELECT FROM drawn) ORDER BY series, {x}"
    )
    x_axis = {
        "displayName": x,
        "unit": "short",
        "custom.axisLabel": f"{_X_TITLES[x]}, log scale",
        "custom.scaleDistribution": {"type": "log", "log": 10},
    }
    # The x field takes the panel's defaults too, so each axis is set by an override.
    return (
        _graph(trend.Panel(), title, description, unit)
        .datasource(RESULTS)
        .with_target(Sql(drawn))
        .with_transformation(_BY_SERIES)
        .with_transformation(DataTransformerConfig(id_val="joinByField", options={"byField": x, "mode": "outer"}))
        .show_points(options.VisibilityMode.ALWAYS)
        .override_by_name(x, _properties(x_axis))
        .override_by_name("value", _properties(_SERIES_NAME | _y_axis(unit)))
    )


def sql_timeline(title: str, description: str, unit: str, sql: str) -> timeseries.Panel:
    """Rows of time, series and value."""
    return (
        _graph(timeseries.Panel(), title, description, unit)
        .datasource(RESULTS)
        .with_target(Sql(sql))
        .with_transformation(_BY_SERIES)
        .show_points(options.VisibilityMode.ALWAYS)
        .point_size(4)
        .axis_soft_min(0)
        .override_by_name("value", _properties(_SERIES_NAME))
    )


def timeline(title: str, description: str, unit: str, selector: str, legend: str) -> timeseries.Panel:
    """Series from Prometheus."""
    return (
        _graph(timeseries.Panel(), title, description, unit)
        .datasource(PROMETHEUS)
        .with_target(promql(selector).range().legend_format(legend))
        .axis_soft_min(0)
    )


def sql_table(title: str, description: str, sql: str) -> table.Panel:
    panel = table.Panel().title(title).description(description).span(24).height(7)
    return panel.datasource(RESULTS).with_target(Sql(sql))


def label_table(title: str, selector: str, labels: Sequence[str], if_absent: str) -> table.Panel:
    """The present labels of an info series."""
    keep = DataTransformerConfig(id_val="filterFieldsByName", options={"include": {"names": list(labels)}})
    panel = table.Panel().title(title).span(12).height(4).no_value(if_absent).datasource(PROMETHEUS)
    # The text for no rows would also fill empty cells.
    return (
        panel.with_target(promql(selector).instant().format(PromQueryFormat.TABLE))
        .with_transformation(keep)
        .override_by_field_type("string", _properties({"noValue": "-"}))
    )


def present_values(title: str, unit: str, selector: str, legend: str, if_absent: str) -> stat.Panel:
    """Each series' name and its value now."""
    return (
        stat.Panel()
        .title(title)
        .span(12)
        .height(4)
        .unit(_unit(unit))
        .no_value(if_absent)
        .datasource(PROMETHEUS)
        .with_target(promql(selector).instant().legend_format(legend))
        .reduce_options(common.ReduceDataOptions().calcs(["last"]))
        .text_mode(options.BigValueTextMode.VALUE_AND_NAME)
        .color_mode(options.BigValueColorMode.NONE)
        .graph_mode(options.BigValueGraphMode.NONE)
    )


def _graph(panel: _Graph, title: str, description: str, unit: str) -> _Graph:
    legend = common.VizLegendOptions().show_legend(True).placement(options.LegendPlacement.BOTTOM)
    tooltip = common.VizTooltipOptions().mode(options.TooltipDisplayMode.MULTI).sort(options.SortOrder.DESCENDING)
    return (
        panel.title(title)
        .description(description)
        .span(8)
        .height(9)
        .unit(_unit(unit))
        .legend(legend.display_mode(options.LegendDisplayMode.LIST))
        .tooltip(tooltip)
        .line_width(2)
        .span_nulls(False)
    )


def _unit(unit: str) -> str:
    return _UNITS.get(unit, f"suffix: {unit}")


def _y_axis(unit: str) -> dict[str, object]:
    if unit in _SYMLOG:
        return {"custom.axisLabel": "log scale", "custom.scaleDistribution": {"type": "symlog", **_SYMLOG[unit]}}
    return {"min": 0, "max": 1} if unit == "share" else {"custom.axisSoftMin": 0}


def _properties(values: Mapping[str, object]) -> list[DynamicConfigValue]:
    return [DynamicConfigValue(id_val=name, value=value) for name, value in values.items()]

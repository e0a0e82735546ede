"""Grafana's parts: the two data sources of provisioning/, variables, the kinds of panel, and a dashboard of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import TypeVar

from grafana_foundation_sdk.builders import common, prometheus, stat, table, timeseries, trend
from grafana_foundation_sdk.builders import dashboard as sdk
from grafana_foundation_sdk.cog.builder import Builder
from grafana_foundation_sdk.cog.variants import Dataquery
from grafana_foundation_sdk.models import common as options
from grafana_foundation_sdk.models import dashboard as model
from grafana_foundation_sdk.models.prometheus import PromQueryFormat

Panel = Builder[model.Panel]
RESULTS = options.DataSourceRef(type_val="grafana-postgresql-datasource", uid="memcurve-results")
PROMETHEUS = options.DataSourceRef(type_val="prometheus", uid="memcurve-prometheus")

_TAG = "memcurve"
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
_BY_SERIES = model.DataTransformerConfig(
    id_val="partitionByValues", options={"fields": ["series"], "keepFields": False}
)
_X_TITLES = {
    "events": "events stored per agent",
    "budget": "budget in tokens",
    "agents": "agents",
    "rate": "calls offered a second",
    "concurrency": "concurrent clients",
}
_SERIES_NAME = {"displayName": "${__field.labels.series}"}


@dataclass(frozen=True)
class Sql(Dataquery, Builder[Dataquery]):
    """A query to PostgreSQL, for which the SDK has no builder."""

    text: str

    def build(self) -> Dataquery:
        return self

    def to_json(self) -> dict[str, object]:
        return {"refId": "A", "editorMode": "code", "format": "table", "rawQuery": True, "rawSql": self.text}


def promql(selector: str) -> prometheus.Dataquery:
    return prometheus.Dataquery().ref_id("A").expr(selector)


def choice(name: str, label: str, sql: str, if_none: str = "(none)") -> sdk.QueryVariable:
    """A variable that starts on its query's first row."""
    # With no rows Grafana gets no columns, and marks the variable as broken.
    options = f"SELECT unnest(coalesce(nullif(ARRAY({sql})::text[], ARRAY[]::text[]), ARRAY['{if_none}'])) AS {name}"
    refresh = model.VariableRefresh.ON_TIME_RANGE_CHANGED
    variable = sdk.QueryVariable(name).label(label).datasource(RESULTS).query(options).refresh(refresh)
    return variable.sort(model.VariableSort.DISABLED).allow_custom_value(False)


def choice_of_all(name: str, label: str, sql: str) -> sdk.QueryVariable:
    """A variable that starts on all of its query's rows."""
    everything = model.VariableOption(text=["All"], value=["$__all"])
    return choice(name, label, sql).multi(True).include_all(True).current(everything)


def lookup(name: str, sql: str) -> sdk.QueryVariable:
    """A hidden variable that follows from the others."""
    return choice(name, name, sql, if_none="").hide(model.VariableHide.HIDE_VARIABLE)


def dashboard(
    title: str,
    description: str,
    rows: Mapping[str, Sequence[Panel]],
    *,
    refresh: str,
    variables: Sequence[sdk.QueryVariable] = (),
) -> model.Dashboard:
    others = sdk.DashboardLink("Dashboards").type(model.DashboardLinkType.DASHBOARDS).tags([_TAG])
    # The SDK's default would hide the links in a menu.
    others.build().placement = None  # type: ignore[assignment]
    board = (
        sdk.Dashboard(title)
        .uid(title.lower().replace(" ", "-"))
        .description(description)
        .tags([_TAG])
        .link(others)
        .readonly()
        .refresh(refresh)
        .time("now-5m", "now")
        .timezone("browser")
        .variables(list(variables))
    )
    ids = count(1)
    for heading, panels in rows.items():
        board.with_row(sdk.Row(heading).id(next(ids)))
        for panel in panels:
            panel.build().id_val = next(ids)
            board.with_panel(panel)
    return board.build()


def curve(title: str, description: str, unit: str, sql: str, x: str = "events") -> trend.Panel:
    """Rows of x, series, value and lower_bound, in any order, with x on a log axis.

    A null value breaks its line. Lower bounds are drawn again as a series that names them.
    """
    # An x of 0 on a log axis can hang the browser's tab. With no rows Grafana gets no columns, and shows an error.
    drawn = (
        f"WITH drawn AS (SELECT {x}, series, value, lower_bound FROM ({sql}) AS given WHERE {x} > 0) "
        f"SELECT {x}, series, value FROM drawn "
        f"UNION ALL SELECT {x}, series || ', lower bound', value FROM drawn WHERE lower_bound "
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
        .with_transformation(model.DataTransformerConfig(id_val="joinByField", options={"byField": x, "mode": "outer"}))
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
    keep = model.DataTransformerConfig(id_val="filterFieldsByName", options={"include": {"names": list(labels)}})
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


def _properties(values: Mapping[str, object]) -> list[model.DynamicConfigValue]:
    return [model.DynamicConfigValue(id_val=name, value=value) for name, value in values.items()]

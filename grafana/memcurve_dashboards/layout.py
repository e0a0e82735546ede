"""A dashboard from its variables and rows."""

from collections.abc import Mapping, Sequence
from itertools import count

from grafana_foundation_sdk.builders import dashboard as sdk
from grafana_foundation_sdk.cog.builder import Builder
from grafana_foundation_sdk.models import dashboard as model

from memcurve_dashboards.sources import RESULTS

Panel = Builder[model.Panel]

_TAG = "memcurve"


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

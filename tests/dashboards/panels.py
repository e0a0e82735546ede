"""Running the committed dashboards' queries as Grafana would, and checking the shape of what comes back."""

import json
import math
import re
from datetime import datetime
from pathlib import Path

GRAFANA = Path(__file__).parent.parent.parent / "grafana"

# Panels that a healthy lab may leave empty, and why.
MAY_BE_EMPTY = {
    "VRAM": "no GPU",
    "Block reads": "a kernel that does not account for block I/O",
    "Block writes": "the same",
    "Embedder": "no system has needed the model",
    "Figures that are missing": "none is",
    "Approximate search": "no exact system was named, and no window is narrow enough",
    "Why questions were missed": "none was",
    "Durability": "another suite",
}
OF_OTHER_RUNS = "answers-and-scores"
"""The dashboard whose panels need a reader or another suite."""
OF_ONE_SUITE = ("many-agents", "under-load")
"""Those that offer no run of the scaling suite."""
# Those that only some designs fill: a bounded state, or back ends. And those that need a reader.
_FOR_SOME = re.compile(
    r"^(State|Snapshot|Payload|Disk: .*|As the servers count it)$|ceiling|by service"
    r"|^(Events gone|Answer accuracy|Token F1|LoCoMo|Wrong by|Judge|Rubric)"
)
# Prometheus drops a label whose value is empty.
MAY_BE_BLANK = {"params", "reason"}
NO_DATA = (1, "no data", None)


def dashboards():
    boards = {path.stem: json.loads(path.read_text()) for path in sorted((GRAFANA / "dashboards").glob("*.json"))}
    assert boards
    return boards


def panels(board, source):
    """The panels that ask the data source `results` or `prometheus`."""
    return [panel for panel in board["panels"] if panel.get("datasource", {}).get("uid") == f"memcurve-{source}"]


def interpolate(sql, values):
    """Grafana's `sqlstring` format, and its time filter over all time."""

    def quote(match):
        return ",".join("'" + value.replace("'", "''").replace('"', '\\"') + "'" for value in values[match[1]])

    sql = sql.replace("$__timeFilter(time)", "time BETWEEN '2000-01-01T00:00:00Z' AND '3000-01-01T00:00:00Z'")
    sql = re.sub(r"\$\{(\w+):sqlstring\}", quote, sql)
    assert "$" not in sql, f"a variable is not quoted, or a value holds a macro: {sql}"
    return sql


def variables(board, run_sql, **chosen):
    """Each variable's values when the dashboard opens, but for those that are chosen from its options."""
    values = {}
    for variable in board["templating"].get("list", []):
        name = variable["name"]
        columns, rows = run_sql(interpolate(variable["query"], values))
        options = [row[0] for row in rows]
        assert len(columns) == 1 and all(isinstance(option, str) for option in options), name
        assert len(set(options)) == len(options), name
        assert options, f"Grafana marks the variable {name} as broken if it has no rows"
        assert set(chosen.get(name, ())) <= set(options), (name, options)
        opening = options if variable.get("includeAll") else options[:1]
        values[name] = chosen.get(name, opening)
    return values


def panel_rows(board, run_sql, **chosen):
    """Each SQL panel, with its columns and the rows that it shows."""
    values = variables(board, run_sql, **chosen)
    for panel in panels(board, "results"):
        (target,) = panel["targets"]
        columns, rows = run_sql(interpolate(target["rawSql"], values))
        rows = [tuple(row) for row in rows]
        if panel["type"] == "trend":
            assert rows, f"Grafana shows an error in {panel['title']} if it has no rows"
            assert all(x > 0 for x, _, _ in rows), f"an x of 0 on the log axis of {panel['title']} can hang the tab"
        yield panel, list(columns), [] if rows == [NO_DATA] else rows


def check_sql_panels(run_sql):
    """`run_sql(query)` gives the column names and the rows as Python values. The latest run must have ended."""
    for name, board in dashboards().items():
        for panel, columns, rows in panel_rows(board, run_sql):
            place = f"{name}: {panel['title']}"
            of_others = name in (OF_OTHER_RUNS, *OF_ONE_SUITE)
            optional = of_others or panel["title"] in MAY_BE_EMPTY or _FOR_SOME.search(panel["title"])
            assert rows or optional, f"{place} has no rows"
            assert len(set(columns)) == len(columns), place
            if panel["type"] != "table" and (rows or not of_others):
                check_lines(place, panel["type"], columns, rows)


def check_lines(place, kind, columns, rows):
    axis = "budget" if "by budget" in place else {"trend": "events", "timeseries": "time"}[kind]
    assert columns == [axis, "series", "value"], place
    last = {}
    for x, series, value in rows:
        assert (isinstance(x, int) and x > 0) if kind == "trend" else isinstance(x, datetime), (place, x)
        assert isinstance(series, str) and series, place
        assert value is None or (isinstance(value, int | float) and math.isfinite(value)), (place, value)
        assert series not in last or x > last[series], f"{place}: {series} does not ascend at {x}"
        last[series] = x
    # A p99 needs 100 samples, and VRAM a GPU.
    if not re.search("p99|VRAM", place) and not _FOR_SOME.search(place.partition(": ")[2]):
        assert any(value is not None for _, _, value in rows), f"{place} has only gaps"


def check_promql_panels(run_promql):
    """`run_promql(query)` gives `data.result` of a range query, at a step of 2 s or less, over a run in containers."""
    for name, board in dashboards().items():
        for panel in panels(board, "prometheus"):
            (target,) = panel["targets"]
            place = f"{name}: {panel['title']} ({target['expr']})"
            result = run_promql(target["expr"])
            assert result or panel["title"] in MAY_BE_EMPTY, f"{place} has no series"
            shown = set(re.findall(r"\{\{(\w+)\}\}", target.get("legendFormat", "")))
            for step in panel.get("transformations", []):
                shown |= set(step["options"]["include"]["names"])
            assert shown, f"{place} does not name its series"
            for series in result:
                assert shown - MAY_BE_BLANK <= set(series["metric"]), (place, series["metric"])
                assert series["values"], place
                assert all(0 <= float(value) < math.inf for _, value in series["values"]), (place, series)

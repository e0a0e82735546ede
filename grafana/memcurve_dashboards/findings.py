"""The report's tables as panels: each system's standing, the gates, the ceiling, and where the bytes are."""

from collections.abc import Sequence

from memcurve_dashboards.layout import Panel
from memcurve_dashboards.panels import curve, sql_table
from memcurve_suites.common.views.working_memory import BOUNDED_RULE, CEILING_SCOPE, USEFUL_RULE
from memcurve_suites.durability.metrics import DURABILITY_METRICS


def standing(where: str) -> Panel:
    sql = (
        "SELECT run, system, params, verified, backends, parts, caveat "
        f"FROM dashboards.systems WHERE {where} ORDER BY system, params, run"
    )
    return sql_table("What the figures are of", "Client only: tested against a stand-in, never the real system.", sql)


def gates(where: str) -> list[Panel]:
    def gate(title: str, rule: str, name: str) -> Panel:
        sql = (
            "SELECT series, judged_on, events, answer, value FROM dashboards.gates "
            f"WHERE {where} AND gate = '{name}' ORDER BY events DESC, series, judged_on"
        )
        return sql_table(title, rule, sql).span(12).height(10)

    declared = (
        "SELECT system, params, declares_forget AS deletion, declares_filter AS time_filters, "
        f"declares_count AS counts, declares_durable AS durability FROM dashboards.systems WHERE {where} "
        "ORDER BY system, params"
    )
    return [
        gate("Does the state stay bounded?", BOUNDED_RULE, "bounded"),
        gate("Does retrieval stay useful?", USEFUL_RULE, "useful"),
        sql_table("Declared, not tested", "The report adds what was observed: exact text and provenance.", declared),
    ]


def against_theory(where: str) -> Panel:
    sql = (
        "SELECT series, events, slice, state_bytes, ceiling_in_theory, value, low, high, n, likely_leak "
        f"FROM dashboards.against_ceilings WHERE {where} ORDER BY likely_leak DESC, series, events, slice"
    )
    return sql_table("The ceiling for each state", CEILING_SCOPE, sql)


def services(where: str) -> list[Panel]:
    return [
        sliced(where, "Disk by service", "bytes", "disk_bytes", "component="),
        sliced(where, "RAM when idle, by service", "bytes", "ram_idle_bytes", "component="),
        sliced(where, "RAM at ingest peak, by service", "bytes", "ram_ingest_peak_bytes", "component="),
        figures(where, "As the servers count it", "", ("store_bytes", "store_records", "bus_backlog")),
    ]


def questions(where: str) -> list[Panel]:
    structure = ("filter_sent_share", "count_accuracy", "event_count_accuracy")
    indexes = ("exact_overlap", "filter_short_share", "filter_leak_share")
    return [
        figures(where, "Filters and counts", "A system without the capability gets the text only.", structure),
        figures(where, "Approximate search", "Against exact search, and under a narrow filter.", indexes),
        figures(where, "Why questions were missed", "", ("miss_rank_share", "miss_rank_p50", "miss_first_share")),
    ]


def durability(where: str) -> Panel:
    metrics = [metric.name for metric in DURABILITY_METRICS]
    return figures(where, "Durability", "These trials test process death, not power loss.", metrics)


def sliced(where: str, title: str, unit: str, metric: str, prefix: str) -> Panel:
    """A line for each system and each slice that starts with the prefix."""
    sql = (
        "SELECT events, series || ', ' || slice AS series, value FROM dashboards.figures "
        f"WHERE {where} AND metric = '{metric}' AND starts_with(slice, '{prefix}')"
    )
    return curve(title, "", unit, sql)


def figures(where: str, title: str, description: str, metrics: Sequence[str]) -> Panel:
    names = ", ".join(f"'{metric}'" for metric in metrics)
    sql = (
        "SELECT series, events, metric, slice, value, low, high, unit, n, note FROM dashboards.figures "
        f"WHERE {where} AND metric IN ({names}) ORDER BY events DESC, series, metric, slice"
    )
    return sql_table(title, description, sql).height(10)

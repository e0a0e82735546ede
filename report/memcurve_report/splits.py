"""Where the bytes are: by role, by service, and as the servers count them."""

from collections.abc import Iterator, Mapping

from memcurve_analysis.measurements import split_pairs
from memcurve_report.charts import ROLES
from memcurve_report.sheets import NOTHING, Entry, Sheet
from memcurve_report.view import RunView, Series, Stage

_SERVICE = {
    "disk_bytes": "Disk",
    "ram_baseline_bytes": "RAM at baseline",
    "ram_ingest_peak_bytes": "RAM at ingest peak",
    "ram_idle_bytes": "RAM when idle",
    "ram_query_peak_bytes": "RAM at query peak",
}
_STORE = {"store_bytes": "Bytes", "store_records": "Records", "bus_backlog": "Backlog"}
_LAST = "At the last stage that each system reached."


def split_sheets(view: RunView) -> Iterator[Sheet]:
    yield _roles(view)
    lead = f"{_LAST} The services' peaks need not coincide, so they may add up to more than the system's."
    yield _components(view, Sheet("services", "Disk and RAM by service", lead, ["At", "Service"]), _SERVICE, least=2)
    lead = (
        f"{_LAST} A server counts its own tables, collections or topics, which need not equal its files on disk. "
        "A backlog is the messages that a bus has yet to deliver after the system has settled."
    )
    counts = Sheet("stores", "As the servers count it", lead, ["At", "Store"], folded=True)
    yield _components(view, counts, _STORE, least=1)


def _roles(view: RunView) -> Sheet:
    lead = f"{_LAST} Files are sorted by the layout of each back end. Other is all that no layout names."
    sheet = Sheet("roles", "Disk by role", lead, ["At", "Total", *(role.capitalize() for role in ROLES)])
    for series, stage in view.last_stages():
        parts = [_part(view, sheet, "disk_bytes", series, stage, f"role={role}") for role in ROLES]
        if any(part is not NOTHING for part in parts):
            sheet.add(series, Entry(stage.label), sheet.figure(view.readings("disk_bytes", series, stage)), *parts)
    return sheet


def _components(view: RunView, sheet: Sheet, metrics: Mapping[str, str], *, least: int) -> Sheet:
    """`least` is how many components a system needs for its rows to say anything new."""
    sheet.columns += metrics.values()
    for series, stage in view.last_stages():
        names = dict.fromkeys(
            name
            for metric in metrics
            for name in view.slices(metric, stage)
            if set(split_pairs(name)) == {"component"} and view.rows(metric, series, stage, name)
        )
        for name in sorted(names) if len(names) >= least else ():
            parts = (_part(view, sheet, metric, series, stage, name) for metric in metrics)
            sheet.add(series, Entry(stage.label), Entry(split_pairs(name)["component"]), *parts)
    return sheet


def _part(view: RunView, sheet: Sheet, metric: str, series: Series, stage: Stage, name: str) -> Entry:
    if not view.rows(metric, series, stage, name):
        return NOTHING
    return sheet.figure(view.readings(metric, series, stage, name))

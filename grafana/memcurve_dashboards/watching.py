"""The dashboards for watching: the latest run as it goes, and the instrument itself."""

from grafana_foundation_sdk.models.dashboard import Dashboard

from memcurve_dashboards.figures import RUN_COLUMNS, Scope, headlines
from memcurve_dashboards.panels import Panel, dashboard, label_table, present_values, sql_table, sql_timeline, timeline

_LATEST = "run = (SELECT run FROM dashboards.latest_run)"
_CELL = "{{system}} {{params}} #{{repeat}}"
_SERVICE = "{{job}} {{instance}}"
_IDLE = "No run is going on"


def live_run() -> Dashboard:
    """It has no variables, so it cannot stay behind on an earlier run."""
    cells = f"SELECT cell, series, launcher, state, events_stored FROM dashboards.cells WHERE {_LATEST} ORDER BY cell"
    rows: dict[str, list[Panel]] = {
        "Now": [
            sql_table("Latest run", "", f"SELECT {RUN_COLUMNS} FROM dashboards.latest_run").height(4),
            present_values("Progress", "share", "memcurve_run_progress_ratio", "{{run}}", _IDLE),
            label_table("Phase", "memcurve_phase_info", ("system", "params", "repeat", "stage", "phase"), _IDLE),
            _progress("Events stored", "Acknowledged, over all agents.", "", "events_stored"),
            _progress("Write latency", "The median of about a second's single writes.", "ms", "write_ms"),
            _progress("Query latency", "The median of about a second's measured queries.", "ms", "query_ms"),
            _whole("RAM", "Anonymous plus shared memory.", "bytes", "memcurve_ram_bytes"),
            _whole("Disk", "Allocated blocks.", "bytes", "memcurve_disk_bytes"),
            _whole("CPU", "Cores in use, over 10 s.", "cores", "part:memcurve_cpu_seconds:rate10s"),
        ],
        "Curves so far": headlines(Scope(_LATEST, k_in_title="k")),
        "In detail": [
            timeline(
                "RAM by container",
                "Anonymous plus shared memory.",
                "bytes",
                'memcurve_ram_bytes{part!="all"}',
                _CELL + " {{part}}",
            ),
            _whole("Mapped files", "Resident file pages, which RAM leaves out.", "bytes", "memcurve_mapped_file_bytes"),
            _whole("Working set", "Usage less inactive file pages.", "bytes", "memcurve_working_set_bytes"),
            _whole("VRAM", "Empty without a GPU: see Lab health.", "bytes", "memcurve_vram_bytes"),
            _whole("Block reads", "Over 10 s.", "bytes/s", "part:memcurve_block_read_bytes:rate10s"),
            _whole("Block writes", "Over 10 s.", "bytes/s", "part:memcurve_block_write_bytes:rate10s"),
            sql_table("Cells", "The run's report says why a cell did not finish.", cells),
        ],
    }
    return dashboard("Live run", "The latest run, as it goes.", rows, refresh="5s")


def lab_health() -> Dashboard:
    runs = f"SELECT {RUN_COLUMNS} FROM dashboards.runs ORDER BY started DESC LIMIT 50"
    rows: dict[str, list[Panel]] = {
        "Now": [
            label_table("GPU", "memcurve_lab_gpu_info", ("device", "reason"), "The controller does not answer"),
            label_table("Embedder", "memcurve_embedder_info", ("model", "device", "reason"), "No model is loaded"),
            present_values("Services", "", "up", "{{job}}", "Prometheus has scraped nothing").unit("bool_on_off"),
            present_values("Runs", "", "memcurve_runs", "{{state}}", "The controller does not answer"),
        ],
        "The lab's own cost": [
            timeline("CPU", "Cores in use, over 30 s.", "cores", "instance:process_cpu_seconds:rate30s", _SERVICE),
            timeline("Resident memory", "", "bytes", "process_resident_memory_bytes", _SERVICE),
            timeline("Scrape time", "No published figure depends on it.", "s", "scrape_duration_seconds", _SERVICE),
        ],
        "The model gateway": [
            timeline(title, description, "texts/s", f"job:memcurve_{series}:rate10s", "{{job}}").span(12)
            for title, description, series in (
                ("Texts answered", "Cached or not, over 10 s.", "embedded_texts"),
                ("Texts embedded", "Those that the cache did not answer, over 10 s.", "embedding_cache_misses"),
            )
        ],
        "History": [sql_table("The last 50 runs", "", runs).height(10)],
    }
    return dashboard("Lab health", "The services, the GPU and what they cost.", rows, refresh="10s")


def _progress(title: str, description: str, unit: str, column: str) -> Panel:
    sql = (
        f"SELECT time, series, {column} AS value FROM dashboards.progress "
        f"WHERE {_LATEST} AND $__timeFilter(time) ORDER BY time"
    )
    return sql_timeline(title, description, unit, sql)


def _whole(title: str, description: str, unit: str, series: str) -> Panel:
    return timeline(title, f"{description} Summed over the system's containers.", unit, series + '{part="all"}', _CELL)

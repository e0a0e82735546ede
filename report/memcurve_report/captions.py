"""What a chart or a table needs said beside it, once it has left its page."""

from collections.abc import Sequence
from datetime import UTC

from memcurve_analysis.charts import Chart, chart_remarks, chart_series, chart_stages
from memcurve_analysis.chat_models import model_lines
from memcurve_analysis.formatting import format_bytes
from memcurve_analysis.machines import Machine, machines_of
from memcurve_analysis.manifest import Manifest
from memcurve_analysis.results import Reading, Results, Series
from memcurve_analysis.tables import Table, sample_size
from memcurve_report.contents import standing_lines
from memcurve_report.markup import one_line

_REMARK_LENGTH = 160


def caption(results: Results, chart: Chart, readings: Sequence[Reading], *, alone: bool = True) -> list[str]:
    """Its lines: what is shown, n, the remarks, the machine and the run. `alone` adds each system's standing."""
    repeats = "one repeat" if results.repeats == 1 else f"means of {results.repeats} fresh repeats"
    bars = " Intervals are 95%." if any(reading.interval for reading in readings) else ""
    stages = chart_stages(results, chart)
    size = f", at {stages[0].label}" if len(stages) == 1 else ""
    lines = [f"{chart.title}{size}. {chart.caption}", f"n = {sample_size(readings)}; {repeats}.{bars}"]
    for place, remark in chart_remarks(results, readings):
        said = remark.removeprefix("Note: ").rstrip(".")
        lines.append(f"{place}: {said[:_REMARK_LENGTH]}{'…' if len(said) > _REMARK_LENGTH else '.'}")
    return _closed(results, [*lines, *chart.notes], chart_series(results, chart) if alone else [])


def table_caption(results: Results, table: Table) -> list[str]:
    """The same for a table."""
    lines = [f"{table.title.rstrip('?')}{'?' if table.title.endswith('?') else '.'} {table.lead}"]
    lines += [f"[{number}] {note}" for number, note in enumerate(table.notes, 1)]
    return _closed(results, lines, [] if table.prose else list(dict.fromkeys(series for series, _ in table.rows)))


def _closed(results: Results, lines: list[str], series: list[Series]) -> list[str]:
    standings = [f"{one.label}: {words}" for one, words in standing_lines(results, series)]
    settings = [f"{one.name} is {one.label}." for one in series if one.params and one.name != one.label]
    return [one_line(line) for line in (*lines, *settings, *standings, *provenance(results.manifest))]


def provenance(manifest: Manifest) -> list[str]:
    """A line each on the machine, the run, the workload and the chat models."""
    machines = list(map(_spelled, machines_of(manifest)))
    launchers = " and ".join(sorted({cell.launcher for cell in manifest.cells if not cell.control})) or "no"
    state = "" if manifest.state == "done" else f" ({manifest.state})"
    return [
        f"{'Unlike machines' if len(machines) > 1 else 'Machine'}: {'; '.join(machines)}; {launchers} launcher.",
        f"Run {manifest.run}{state}, {manifest.started.astimezone(UTC):%Y-%m-%d}, memcurve {manifest.memcurve}.",
        f"Workload {manifest.workload.name}, k = {manifest.plan['k']}.",
        *model_lines(manifest),
    ]


def _spelled(machine: Machine) -> str:
    spelling = {"cpu": "{}", "cores": "{} cores", "ram_bytes": "{} RAM", "gpu": "GPU {}", "os": "{}"}
    return ", ".join(
        form.format(format_bytes(value) if key == "ram_bytes" and isinstance(value, int) else value)
        for key, form in spelling.items()
        if (value := machine.get(key, "none")) != "none"
    )

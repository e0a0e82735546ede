"""Made-up runs of the agents and load suites. Fits, verdicts and means come by the same path as real ones."""

from dataclasses import replace

from memcurve_analysis.across import across_run
from memcurve_analysis.catalogue import metrics_by_name
from memcurve_analysis.figures import Subject
from memcurve_analysis.measurements import Measurement
from memcurve_analysis.measuring import measure_stage
from memcurve_analysis.samples import StageSample
from memcurve_suites.agents.figures import fit_rows
from memcurve_suites.load.samples import LoadTrial, PartEnd
from tests.report.runs import System, make_run

STEPS = [1, 10, 100]
PRIVATE = "what a user said"
STOPPED = f"stopped at 10 agents, because it failed on {PRIVATE}"


def _bare(suite, names, stages, repeats, options):
    run = make_run([System(name) for name in names], stages, repeats=repeats, questions=2)
    run.record.plan |= {"suite": suite, "options": options}
    run.rows, run.taken = [], []
    return run


def agents_run(lengths=(50,), repeats=1):
    """Each event takes 1,000 bytes of disk, over 5 MB. `leaky` leaks in the last repeat alone."""
    options = {"agents": STEPS, "events_per_agent": list(lengths)}
    run = _bare("agents", ["tidy", "leaky", "frail"], lengths, repeats, options)
    units = {name: metric.unit for name, metric in metrics_by_name(10, "agents").items()}
    for cell in run.record.cells:
        for length in lengths:
            steps = []
            for agents in STEPS:
                disk = 5e6 + agents * (1000 * length + cell.repeat - 1)
                leaked = 3 * (cell.system == "leaky" and agents == 100 and cell.repeat == repeats)
                values = {"disk_bytes": disk, "disk_without_logs_bytes": disk, "ram_idle_bytes": 4e7}
                values |= {"recall@10": 1 / len(str(agents)), "leaked_hits": leaked, "idle_query_ms_p50": agents / 10}
                values |= {"state_bytes": 4096 * agents} if cell.system == "tidy" else {}
                place = {"run": "r1", "suite": "agents", "workload": "notes", "system": cell.system, "params": ""}
                place |= {"repeat": cell.repeat, "stage": length, "agents": agents, "events": agents * length}
                place |= {"slice": "all", "source": "measured", "low": None, "high": None, "n": 200}
                rows = [
                    Measurement(**place, metric=name, value=value, unit=units[name], outcome="ok", note="")
                    for name, value in values.items()
                ]
                if cell.system == "frail" and agents == 100:
                    rows = [replace(row, value=None, outcome="error", note=STOPPED) for row in rows]
                steps += rows
            run.rows += [*steps, *fit_rows(steps)]
    run.rows += across_run(run.record, run.rows)
    return run


def _trial(rate=None, ms=2.0, *, clients=8, busy_s=0.1, errors=0):
    calls = rate or 100 * clients
    return LoadTrial(
        stage=1000,
        mix="write",
        purpose="rate" if rate else "concurrency",
        rate=rate,
        connections=clients,
        target_ms=50,
        grown=calls,
        seconds=1,
        kinds="w" * calls,
        outcomes="e" * errors + "." * (calls - errors),
        service_ms=[2.0] * calls,
        waited_ms=[ms - 2] * calls if rate else [],
        deadline_s=2,
        first_error=PRIVATE if errors else "",
        lag_ms=0,
        busy_s=busy_s,
        cpu_s=busy_s,
        drain_s=0,
    )


def load_run(repeats=1):
    searches = {
        "steady": ("complete", [_trial(100), _trial(300), _trial(400, 900)]),
        "unbeaten": ("max_rate", [_trial(100), _trial(200), _trial(800)]),
        "outruns": ("complete", [_trial(100), _trial(200, 900, busy_s=0.99)]),
        "broken": ("min_rate", [_trial(100, errors=40)]),
    }
    options = {"load": {"mixes": ["write"], "p99_ms": 50, "concurrency": [1, 4]}}
    run = _bare("load", searches, [1000], repeats, options)
    for cell in run.record.cells:
        why, trials = searches[cell.system]
        samples = [*trials, _trial(clients=1), _trial(clients=4)]
        samples += [PartEnd(stage=1000, mix="write", purpose="rate", why=why)]
        samples += [PartEnd(stage=1000, mix="write", purpose="concurrency", why="complete")]
        names = {"system": cell.system, "params": "", "repeat": cell.repeat}
        subject = Subject(run="r1", suite="load", workload="notes", k=10, options=options, **names)
        run.rows += measure_stage(subject, 1000, [*samples, StageSample(stage=1000, agents=1, events=1000)])
    run.rows += across_run(run.record, run.rows)
    return run

"""The panels' SQL, as Grafana's role, on a real PostgreSQL that holds real runs."""

from dataclasses import replace
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from memcurve_analysis.charts import chart_readings
from memcurve_analysis.manifest import Manifest
from memcurve_analysis.measurements import Facts
from memcurve_analysis.results import Results
from memcurve_analysis.samples import QuerySample, WriteSample
from memcurve_results.bundle import Bundle
from memcurve_suites.common.views.working_memory import ceilings, gate_tables, leaks
from memcurve_suites.scaling.views import STATE, topics
from tests.dashboards.panels import OF_OTHER_RUNS, check_lines, check_sql_panels, dashboards, panel_rows
from tests.lab import Lab, planted
from tests.report import suite_runs
from tests.report.designs import comparison
from tests.report.runs import System, make_run

pytestmark = pytest.mark.slow

BOARDS = dashboards()


def rows_by_title(name, run_sql, **chosen):
    return {panel["title"]: rows for panel, _, rows in panel_rows(BOARDS[name], run_sql, **chosen)}


@pytest.fixture(scope="module")
def runs(new_database, tmp_path_factory):
    """A run at k = 10 in which a system dies in the second stage, and then one with repeats at k = 7."""
    plans = (
        {"systems": [planted("dies", fault="die-storing", after=150)]},
        {"systems": ["sqlite-fts", "null"], "k": 7, "repeats": 2},
    )
    bundles, empty = [], new_database()
    for plan in plans:
        lab = Lab(tmp_path_factory.mktemp("lab"))
        (lab.folder / "password").write_text(empty.server.password)
        lab.env |= {
            "MEMCURVE_DATABASE_URL": empty.url,
            "MEMCURVE_DATABASE_PASSWORD_FILE": str(lab.folder / "password"),
        }
        finished = lab.run(**plan)
        assert (lab.out / "report.html").exists(), finished.output
        bundles.append(Bundle(lab.out))
    with empty.open():
        return SimpleNamespace(failed=bundles[0], repeated=bundles[1], sql=empty.sql)


@pytest.fixture
def fresh(new_database):
    empty = new_database()
    with empty.open() as database:
        yield SimpleNamespace(database=database, sql=empty.sql)


def begin_like(bundle, database, run):
    manifest = bundle.manifest().model_dump() | {"run": run, "state": "running", "started": datetime.now(UTC)}
    return database.create_run(Manifest.model_validate(manifest))


def test_every_panel_gets_rows_of_its_shape(runs):
    check_sql_panels(runs.sql)


def test_every_query_works_before_the_first_run(fresh):
    assert [rows for name in BOARDS for rows in rows_by_title(name, fresh.sql).values() if rows] == []


@pytest.mark.parametrize("which", ["failed", "repeated"])
def test_the_curves_have_the_reports_points_and_gaps(runs, which):
    bundle = getattr(runs, which)
    results = Results(bundle.manifest(), bundle.measurements())
    found = panel_rows(BOARDS["scaling-curves"], runs.sql, run=[results.manifest.run], slice=["all"])
    drawn = {
        panel["title"].replace("${k}", str(results.k)).removesuffix(", ${slice}"): rows
        for panel, _, rows in found
        if panel["type"] == "trend"
    }
    for chart in (chart for topic in topics(results.k) for chart in topic.charts):
        rows = drawn[chart.title]
        expected = [(one.stage.per_agent, one.series.label, one.value) for one in chart_readings(results, chart)]
        if chart.with_ceiling:
            expected = [row for row in expected if row[1] in {one.series.label for one in ceilings(results)}]
        rows = [(x, series.removesuffix(", reported"), y) for x, series, y in rows if not series.endswith("(theory)")]
        # A failed stage has a gap in every metric, even a state that the system never had, and in no slice.
        if chart in STATE.charts[:2] or chart.slice != "all" or results.metrics[chart.metric].family == "answers":
            rows, expected = ([row for row in points if row[2] is not None] for points in (rows, expected))
        assert len(rows) == len(expected) and set(rows) == set(expected), chart.name


@pytest.mark.parametrize("options", [{}, {"agents": 4, "repeats": 2}])
def test_the_views_give_the_reports_gates_and_ceilings(fresh, options):
    run = comparison(**options)
    run.record.cells[0].log_tail = "a NUL: \0, and its escape: \\u0000"
    fresh.database.create_run(run.record).add_measurements(run.rows)
    results, rows = Results(run.record, run.rows), rows_by_title("scaling-curves", fresh.sql)
    bounded, useful = gate_tables(results)
    for table, title in ((bounded, "Does the state stay bounded?"), (useful, "Does retrieval stay useful?")):
        expected = [
            (series.label, entries[0].text if table is bounded else results.recall, stage.events, entry.text)
            for series, entries in table.rows
            for stage, entry in zip(results.stages, entries[-len(results.stages) :], strict=True)
            if entry.value is not None
        ]
        assert sorted(row[:4] for row in rows[title]) == sorted(expected)
    drawn = {(series, events): value for events, series, value in rows["Recall@${k} and its ceiling, negation"]}
    theory = {(f"{one.series.label}, ceiling (theory)", one.stage.per_agent): one.recall for one in ceilings(results)}
    assert {key: value for key, value in drawn.items() if "theory" in key[0]} == pytest.approx(theory, abs=1e-6)
    flagged = [row[0] for row in rows["The ceiling for each state"] if row[-1]]
    assert flagged == [series.label for series, _ in leaks(results)] != []
    assert ("client only", "bus (Bus 4)", None, "It needs a checkpoint.") in [
        row[3:] for row in rows["What the figures are of"]
    ]


def answers_and_scores(fresh, run):
    fresh.database.create_run(run.record).add_measurements(run.rows)
    found = list(panel_rows(BOARDS[OF_OTHER_RUNS], fresh.sql))
    for panel, columns, rows in found:
        if rows and panel["type"] == "trend":
            check_lines(panel["title"], "trend", columns, rows)
    return {panel["title"]: rows for panel, _, rows in found}


def test_answers_name_the_stand_in_and_a_control_has_no_cost_curve(fresh):
    run = suite_runs.read_run(options={"floor": {"recall": 0.9}, "saving_against": "all"}, scripted=True)
    rows, mark = answers_and_scores(fresh, run), " [scripted model, a stand-in]"
    accuracies = {row[0]: row[4] for row in rows["Answer quality"] if row[2] == "answer_accuracy"}
    assert accuracies == {f"half{mark}": 0.25, f"all{mark}": 0.75, f"gold-evidence [control]{mark}": 0.75}
    assert {row[2] for row in rows["By the judge"]} == {"judge_accuracy", "judge_false_accept_rate"}
    assert (f"half{mark}", 1000, "chat_calls", "phase=read", 24) in [row[:5] for row in rows["The ledger"]]
    assert [row[0] for row in rows["At the quality floor"] if row[2] == "token_saving" and row[4]] == [
        "gold-evidence [control]"
    ]
    curves = rows_by_title("scaling-curves", fresh.sql)
    assert {series: value for _, series, value in curves["Answer accuracy"]} == accuracies
    assert {series for _, series, _ in curves["Disk"]} == {"half", "all"}


def test_a_systems_budgets_make_one_line_that_breaks_where_it_is_unsupported(fresh, tmp_path):
    run = suite_runs.read_budgets(suite_runs.budget_run(tmp_path))
    rows = answers_and_scores(fresh, run)
    line = [(x, y) for x, series, y in rows["Answer accuracy, by budget"] if series == "sqlite-fts, 200 events"]
    own = [row for row in run.rows if (row.system, row.metric, row.slice) == ("sqlite-fts", "answer_accuracy", "all")]
    assert line == [(int(row.params.removeprefix("budget=")), row.value) for row in own] and line[-1] == (1000, None)
    assert {row[2] for row in rows["Unsupported budgets"]} == {1000}
    assert len(rows["Answer in context, by budget"]) == 12


def test_scores_on_evidence_on_answers_and_of_imported_scenarios_have_their_own_panels(fresh):
    rows = answers_and_scores(fresh, suite_runs.scenario_run([100, 1000]))
    recall = [(x, y) for x, series, y in rows["${score}, by background"] if "category=recall" in series]
    assert recall == [(100, 1), (1000, 0)]
    kinds = {
        title: {(row[2].startswith("answer_"), "imported" in row[3]) for row in rows[title]}
        for title in ("Scores on evidence", "Scores on the reader's answers", "Imported scenarios on evidence")
    }
    assert list(kinds.values()) == [{(False, False)}, {(True, False)}, {(False, True)}]


def test_a_failure_is_a_gap_and_its_words_stay_out_of_the_views(runs):
    manifest = runs.failed.manifest()
    rows = rows_by_title("scaling-curves", runs.sql, run=[manifest.run])
    assert [(events, value is None) for events, _, value in rows["Disk"]] == [(100, False), (200, True)]
    assert "error" in {outcome for _, _, outcome, _, _ in rows["Figures that are missing"]}
    _, views = runs.sql("SELECT viewname FROM pg_views WHERE schemaname = 'dashboards'")
    visible = str([runs.sql(f"SELECT * FROM dashboards.{results}") for (results,) in views])
    _, query = next(runs.failed.samples("query"))
    assert [text for text in (manifest.cells[0].note, query.question, query.hits[0].text) if text in visible] == []


def test_runs_that_differ_in_k_are_compared_at_one_cut_off(runs):
    failed, repeated = runs.failed.manifest().run, runs.repeated.manifest().run
    rows = rows_by_title("compare-runs", runs.sql, metric=["recall@5"])
    assert {series.partition(", ")[2] for _, series, _ in rows["Recall@${k}"]} == {f"{repeated}, k=7"}
    assert {(run, k) for _, _, run, k, *_ in rows["Figures"]} == {(failed, 10), (repeated, 7)}


def test_repeats_are_drawn_apart_until_their_means_exist(runs, fresh):
    stored = begin_like(runs.repeated, fresh.database, "r")
    rows = [replace(row, run="r") for row in runs.repeated.measurements()]
    for across, names in ((False, {"null #1", "null #2"}), (True, {"null"})):
        stored.add_measurements([row for row in rows if (row.repeat is None) == across])
        drawn = rows_by_title("scaling-curves", fresh.sql, system=["null"])["Recall@${k}, ${slice}"]
        assert {(series, value) for _, series, value in drawn} == {(name, 0) for name in names}


def test_a_slice_of_any_name_can_be_chosen(runs, fresh):
    stored = begin_like(runs.failed, fresh.database, "r")
    rows = [row for row in runs.failed.measurements() if row.slice == "all" and row.stage == 100]
    stored.add_measurements([replace(row, run="r", slice='class=it\'s "$__x" \\') for row in rows])
    assert len(rows_by_title("scaling-curves", fresh.sql)["Recall@${k}, ${slice}"]) == 1


def test_the_live_run_follows_a_new_run_and_moves_within_a_stage(runs, fresh):
    def write(mode, events, ms, outcome="ok"):
        return WriteSample(stage=100, mode=mode, events=events, ms=ms, outcome=outcome)

    begin_like(runs.failed, fresh.database, "before").add_samples(1, [write("batch", 99, 1)])
    stored = begin_like(runs.failed, fresh.database, "after")
    query = QuerySample(stage=100, ms=8, purpose="measured", question_id="q", question="?", history=0, k=10)
    stored.add_samples(1, [write("batch", 40, 50)])
    stored.add_samples(1, [write("single", 1, 2), write("single", 1, 4), write("single", 1, 0.1, "error")])
    stored.add_samples(1, [query, query.model_copy(update={"purpose": "warmup", "ms": 99})])
    rows = rows_by_title("live-run", fresh.sql)
    values = [[value for _, _, value in rows[title]] for title in ("Events stored", "Write latency", "Query latency")]
    assert values == [[40, 42, 42], [None, 3, None], [None, None, 8]]


def test_gates_follow_a_run_as_it_goes_and_leave_with_a_cell_that_starts_over(fresh):
    def gates():
        return set(fresh.sql("SELECT system, events, judged_on, answer FROM dashboards.gates")[1])

    run = comparison()
    stored = fresh.database.create_run(run.record)
    stored.add_measurements([row for row in run.rows if row.repeat and row.stage < 100_000])
    early = gates()
    stored.add_measurements([row for row in run.rows if row.repeat and row.stage == 100_000])
    late = gates()
    assert early == {gate for gate in late if gate[1] < 100_000} != late
    stored.add_measurements([row for row in run.rows if not row.repeat])
    assert gates() == late and ("bounded", 100_000, "its state", "yes") in late
    stored.reopen(run.record, [cell for cell in run.record.cells if cell.system == "bounded"])
    assert gates() == {gate for gate in late if gate[0] != "bounded"}
    assert fresh.sql("SELECT FROM dashboards.figures WHERE system = 'bounded'")[1] == []


def test_a_lower_bound_is_marked_and_what_is_gone_is_drawn(fresh):
    run = make_run([System("slow")])
    median = next(row for row in run.rows if (row.metric, row.slice, row.stage) == ("retrieve_ms_p50", "all", 10_000))
    rows = [replace(row, facts=Facts(lower_bound=True)) if row is median else row for row in run.rows]
    gone = replace(median, metric="gone_share", unit="share", value=0.25)
    fresh.database.create_run(run.record).add_measurements([*rows, gone])
    drawn = rows_by_title("scaling-curves", fresh.sql)
    assert [row[:2] for row in drawn["Query latency, p50"]] == [
        (1000, "slow"),
        (10_000, "slow"),
        (10_000, "slow, lower bound"),
    ]
    assert drawn["Events gone"] == [(10_000, "slow", 0.25)]


def test_runs_with_other_fingerprints_are_called_unlike(fresh):
    first, second = make_run([System("a")]).record, make_run([System("a")]).record
    second.run, second.workload.stages[1].questions_sha256 = "r2", "0" * 64
    for manifest in (first, second):
        fresh.database.create_run(manifest)
    verdicts = rows_by_title("compare-runs", fresh.sql)["Same inputs?"]
    assert verdicts == [(10_000, "UNLIKE: they were asked other questions"), (1000, "alike")]

from dataclasses import replace
from math import log10

import numpy as np
import pytest
from pytest import approx

from memcurve_analysis.manifest import StageRecord
from memcurve_analysis.measurements import Facts
from memcurve_analysis.projection.curves import Curve, ProjectionError
from memcurve_analysis.projection.evidence import SECONDS_A_MONTH, Demand, Prices
from memcurve_analysis.projection.projecting import Gap, project
from memcurve_analysis.projection.sizes import check_projections
from memcurve_analysis.projection.wording import backtest_table, remarks_on
from tests.estimate.planted_runs import (
    GB,
    MACHINE,
    MB,
    crowd,
    disk_law,
    load,
    manifest_of,
    ram_law,
    row,
    scaling,
    sized,
)

STAGES = (1000, 3000, 10_000, 30_000, 100_000)


def curve(law, sizes=STAGES, levels=(1,), **keys):
    return Curve({size: {n: level * law(size) for n, level in enumerate(levels)} for size in sizes}, **keys)


def one(runs, prices=None, **demand):
    (found,) = project(runs, Demand(**{"agents": 5000, "events": 2000} | demand), prices)
    return found


@pytest.mark.parametrize(
    ("law", "name"),
    [
        (lambda n: 5e6 + 200 * n, "linear law"),
        (lambda n: 1e6 + n**1.5, "power law"),
        (lambda n: 4e7 + 2e6 * log10(n), "log law"),
    ],
)
def test_a_planted_law_is_carried_on(law, name):
    amount = curve(law).at(10**6)
    assert (amount.value, amount.basis) == (approx(law(10**6), rel=1e-3), name)
    assert amount.low < 0.99 * law(10**6) and amount.high > 1.01 * law(10**6)


def test_a_few_percent_on_a_high_floor_are_not_taken_for_a_constant():
    planted = curve(lambda n: GB + 200 * n)
    assert planted.growth.law == "constant"
    assert planted.at(10**8).value == approx(21 * GB, rel=0.01)


def test_a_cost_that_flattens_has_a_range_and_no_figure():
    amount = curve(lambda n: 1e5 * n**0.5, fills_up=True).at(10**7)
    assert amount.value is None and "flattens" in amount.doubt
    assert amount.low < 1e5 * 100_000**0.5 and amount.high > 1e5 * 10**3.5


def test_two_stages_give_nothing_beyond_them():
    amount = curve(lambda n: 200 * n, (1000, 10_000)).at(20_000)
    assert (amount.value, amount.bounds) == (None, (None, None))


def test_a_size_between_stages_follows_the_law():
    assert curve(lambda n: 1e6 + n**1.5).at(50_000).value == approx(1e6 + 50_000**1.5)


def test_one_repeat_has_no_interval_at_a_measured_size_and_three_have_students():
    assert curve(lambda n: n).at(1000).bounds == (None, None)
    assert curve(lambda n: n, levels=(0.9, 1, 1.1)).at(1000).bounds == approx((751.6, 1248.4), abs=0.1)


def test_repeats_that_disagree_widen_the_range():
    amount = curve(lambda n: n, levels=(0.96, 1, 1.04)).at(10**6)
    assert amount.low <= 900_700 and amount.high >= 1_099_300


@pytest.mark.parametrize("levels", [1, 3])
def test_the_range_holds_a_noisy_line_at_ten_times_the_data(levels):
    chance, held = np.random.default_rng(0), 0
    for _ in range(100):
        readings = {n: {r: (1e6 + 200 * n) * chance.normal(1, 0.015) for r in range(levels)} for n in STAGES}
        amount = Curve(readings).at(10**6)
        held += amount.low <= 1e6 + 200 * 10**6 <= amount.high
    assert held >= 95


def test_one_machine_pays_the_shared_cost_once():
    found = one([crowd()])
    assert (found.machines.value, found.binds, found.gaps) == (1, "", [])
    assert (found.disk.value, found.ram.value) == (approx(disk_law(5000, 2000)), approx(ram_law(5000, 2000)))
    assert {reach.axis: reach.times for reach in found.reaches} == {
        "agents": 5,
        "events an agent": 1,
        "events in all": 5,
    }


def test_every_machine_pays_the_shared_cost():
    # 15 GB beside the shared one hold 7,500 agents.
    found = one([crowd()], agents=50_000)
    assert (found.machines.value, found.binds) == (7, "RAM")
    assert found.ram.value == approx(7 * GB + 100 * GB)
    assert found.disk.value == approx(7 * 100 * MB + 50_000 * 650_000)


def test_a_small_disk_binds():
    found = one([crowd()], machine_disk_bytes=GB)
    assert (found.machines.value, found.binds) == (4, "disk")


def test_a_machine_too_small_for_one_agent_gives_no_count():
    found = one([crowd()], machine_ram_bytes=500 * MB)
    assert found.machines.value is None and "one agent's RAM" in found.machines.doubt


def test_one_agents_ram_is_never_multiplied():
    found = one([scaling()])
    assert [(amount.value, amount.bounds) for amount in (found.disk, found.ram)] == [(None, (None, None))] * 2
    assert (found.machines.value, found.machines.bounds) == (None, (1, None))
    assert found.gaps == [Gap("agents", 1000, 2000)]


def test_at_another_length_disk_follows_the_scaling_run_and_ram_is_only_bracketed():
    found = one([scaling(), crowd(lengths=[100])], agents=3000)
    assert found.disk.value == approx(disk_law(3000, 2000))
    assert found.ram.value is None and found.ram.low < ram_law(3000, 100) < ram_law(3000, 2000) < found.ram.high
    assert found.gaps == [Gap("agents", 1000, 2000)]


def test_a_grid_of_lengths_gives_ram_at_another():
    assert one([crowd(lengths=[30, 100, 300, 1000])], agents=1000).ram.value == approx(ram_law(1000, 2000))


def test_writes_and_queries_share_machines():
    found = one([crowd(), load(write=100, read=200)], writes_per_s=150, queries_per_s=500)
    assert (found.machines.value, found.binds) == (4, "queries")
    assert found.ram.value == approx(4 * GB + 10 * GB)
    assert one([crowd(), load(write=100, read=200)], writes_per_s=950).binds == "writes"


def test_a_mixed_load_that_was_slower_than_its_parts_asks_for_more():
    assert one([crowd(), load(write=100, read=100, mixed=50)], writes_per_s=100, queries_per_s=400).machines.value == 10


def test_a_rate_that_is_a_lower_bound_leaves_the_fewest_machines_open():
    found = one([crowd(), load(read=100, facts=Facts(lower_bound=True))], queries_per_s=500)
    assert (found.machines.value, found.machines.bounds) == (5, (1, 5))


@pytest.mark.parametrize("runs", [[], [load(read=None, note="no rate met the target")], [load(100, read=100)]])
def test_without_a_rate_at_this_length_machines_are_not_counted(runs):
    found = one([crowd(), *runs], Prices(machine_month=100), queries_per_s=500)
    assert (found.machines.value, found.cost.value, found.gaps) == (None, None, [Gap("rates", 1, 2000)])


def test_tokens_and_cost_follow_the_meter_and_the_prices():
    prices = Prices(machine_month=100, disk_gb_month=0.1, embedding_million=0.02)
    found = one([crowd(), load(write=100, read=100)], prices, writes_per_s=10, queries_per_s=5)
    embedded = SECONDS_A_MONTH * (10 * 30 + 5 * 20)
    assert {kind: amount.value for kind, amount in found.tokens.a_month.items()} == approx(
        {"embedding": embedded, "chat_input": 0, "chat_output": 0, "context": SECONDS_A_MONTH * 5 * 250}
    )
    assert found.tokens.to_fill["embedding"].value == approx(5000 * 2000 * 30)
    assert found.cost.value == approx(100 + 0.1 * disk_law(5000, 2000) / GB + 0.02 * embedded / 1e6)
    assert found.unpriced == ["context_million"]


def test_a_querys_tokens_are_over_all_that_were_asked_and_not_the_headlines_alone():
    manifest, rows = scaling([1000])
    fingerprints = {"events_sha256": "", "questions_sha256": ""}
    manifest.workload.stages = [StageRecord(stage=1000, events=1000, questions=190, **fingerprints)]
    found = one([(manifest, rows)], queries_per_s=1)
    assert found.tokens.a_month["embedding"].value == approx(SECONDS_A_MONTH * 2000 / 200)


def test_a_stage_that_stored_nothing_leaves_the_tokens_of_the_one_before():
    manifest, rows = scaling([1000])
    rows += [replace(row, stage=10_000, value=None, outcome="stopped") for row in rows]
    assert one([(manifest, rows)]).tokens.to_fill["embedding"].value == approx(5000 * 2000 * 30)


def test_chat_is_counted_for_each_event():
    manifest, rows = scaling([1000])
    rows += [
        row(manifest, "chat_prompt_tokens", 900_000, events=1000, slice="phase=ingest", facts=Facts(scripted=True))
    ]
    found = one([(manifest, rows)], writes_per_s=2)
    assert found.tokens.a_month["chat_input"].value == approx(2 * 900 * SECONDS_A_MONTH)
    assert any("scripted model" in remark for remark in remarks_on(found))


def test_an_outside_services_tokens_are_unknown_and_not_zero():
    found = one([crowd(cell={"launcher": "external"})], writes_per_s=1)
    assert found.tokens.a_month["chat_input"].value is None


def test_recall_and_p99_are_the_nearest_measured_and_say_where():
    found = one([scaling(), crowd()], agents=150)
    assert (found.recall.value, found.recall.agents, found.recall.events) == (approx(0.7), 100, 2000)
    assert (found.p99.value, found.p99.run) == (7, "agents")
    assert any("Logs" in remark and "64 MB" in remark for remark in remarks_on(found))


def test_a_system_that_stopped_below_the_size_is_flagged():
    stopped = crowd(cell={"state": "stopped", "note": "it used up its time budget"})
    (flag,) = one([stopped]).stops
    assert "1,000 agents of 2k events" in flag and "time budget" in flag
    assert not one([stopped], agents=500).stops


def test_as_many_events_in_another_shape_do_not_hide_a_stop():
    sizes = [(1, 10), (100, 10), (10_000, 10), (1, 100), (100, 100)]
    (flag,) = one([sized("agents", sizes, cell={"state": "stopped"})], agents=1000, events=100).stops
    assert "after 100 agents of 100 events" in flag


@pytest.mark.parametrize(
    ("other", "said"),
    [
        (crowd(cell={"settings": {"m": 32}}), "the setting m is 16 in run scaling and 32 in run agents"),
        (crowd(workload="/data/mine.csv"), "the workload"),
        (scaling(run="elsewhere", machine=MACHINE | {"cores": 64}), "the machine's cores"),
        ((manifest_of("kills", "durability"), []), "durability suite"),
    ],
)
def test_unlike_runs_are_refused(other, said):
    with pytest.raises(ProjectionError, match=said):
        one([scaling(cell={"settings": {"m": 16}}), other])


def test_suites_on_unlike_machines_are_flagged():
    found = one([scaling(), crowd(machine=MACHINE | {"cores": 64})])
    assert any("cores is 2 in run scaling and 64" in caution for caution in found.cautions)


def test_a_run_given_twice_is_no_second_repeat():
    assert one([crowd(), crowd()], agents=1000).disk.basis == "measured, 1 repeat"


def test_a_check_does_not_see_the_size_that_it_hides():
    def jumping(agents, events):
        return disk_law(agents, events) * (2 if agents * events >= 10**6 else 1)

    checks = check_projections(
        [scaling([*STAGES, 10**6], disk=jumping), crowd([1, 10, 100, 1000], [1000], disk=jumping)]
    )
    assert [(check.quantity, check.axis, check.held) for check in checks] == [
        ("disk", "events", False),
        ("disk", "agents", False),
        ("ram", "events", True),
        ("ram", "agents", True),
    ]
    assert [check.error for check in checks] == approx([-0.5, -0.5, 0, 0], abs=1e-3)
    table = backtest_table(checks)
    cells = {column: cell.text for column, cell in zip(table.columns, table.rows[0][1], strict=True)}
    assert (cells["from"], cells["to"], cells["error"], cells["held"]) == ("100k events", "1M events", "-50.0%", "no")


def test_a_check_projects_as_the_estimate_does_and_joins_runs():
    keys = {"disk": lambda _, events: 4000 * events**0.95, "levels": (1, 1.03)}
    check, _ = check_projections([scaling(**keys), scaling([300_000, 10**6], run="large", **keys)], reach=10)
    disk = one([scaling(**keys)], agents=1, events=10**6).disk
    assert (check.fitted_to, check.projected, check.low, check.high) == (100_000, disk.value, disk.low, disk.high)


def test_ram_is_sized_by_what_serving_needs_also_past_a_size_at_which_that_was_not_measurable():
    manifest, rows = scaling((*STAGES, 300_000), ram=lambda agents, events: 50 * MB)
    serving = [
        replace(r, metric="serving_ram_bytes", value=50 * MB + 1500 * r.events)
        for r in rows
        if r.metric == "ram_idle_bytes" and r.events in STAGES
    ]
    found = one([(manifest, [*rows, *serving])], agents=1, events=300_000)
    assert found.ram.value == approx(500 * MB, rel=0.01)


def test_what_the_lab_cannot_see_gives_its_reason_and_no_plan():
    manifest, rows = crowd()
    blind = {"value": None, "outcome": "not_measurable", "note": "no process is watched"}
    found = one([(manifest, [replace(r, **blind) if r.metric == "ram_idle_bytes" else r for r in rows])])
    assert (found.ram.doubt, found.machines.value, found.gaps) == ("no process is watched", None, [])

"""The gates and the ceiling as rows of measurements."""

from dataclasses import replace

import pytest

from memcurve_analysis.across import pooled_afresh
from memcurve_analysis.ceiling import CEILING_SLICES, recall_ceiling
from memcurve_analysis.gates import GATE_NAMES
from tests.report.designs import comparison


def gates_of(rows):
    return {(row.system, row.stage, row.metric, row.slice): row for row in rows if row.metric in GATE_NAMES}


def test_each_answer_is_a_row_with_its_reason():
    rows = gates_of(comparison().rows)

    def found(system, metric, stage=100_000, questions="all"):
        row = rows[system, stage, metric, questions]
        return row.value, row.outcome, row.note

    assert found("bounded", "state_stays_bounded") == (1, "ok", "flat since 1k")
    assert found("bounded", "state_stays_bounded", 20) == (None, "not_measurable", "no earlier stage to compare")
    assert found("bounded", "recall_stays_useful") == (0, "ok", "under the floor")
    assert found("leaky", "recall_ceiling")[0] == recall_ceiling(32_000, 100_000, 10)
    assert found("leaky", "likely_leak", questions=CEILING_SLICES["negation"])[0] == 1
    assert {metric for system, _, metric, _ in rows if system == "fused"} == {
        "retained_stays_bounded",
        "recall_stays_useful",
    }


@pytest.mark.parametrize("repeats", [1, 2])
def test_a_run_of_an_earlier_release_gets_the_same_rows_when_it_is_read(repeats):
    run = comparison(repeats=repeats)
    run.record.scoring = 3
    stored = [row for row in run.rows if row.metric not in (*GATE_NAMES, "chance_recall")]
    assert gates_of(pooled_afresh(run.record, stored)) == gates_of(run.rows) != {}


def test_stored_gates_are_looked_up_and_not_worked_out_again():
    run = comparison()
    stored = [replace(row, note="as stored") if row.metric in GATE_NAMES else row for row in run.rows]
    assert pooled_afresh(run.record, stored) == stored

"""What Grafana cannot take: an x of 0 on a log axis, a curve with no rows, and a variable with none.

`panel_rows` holds every panel and variable to these rules. Here it gets the databases that would break them.
"""

from dataclasses import replace

import pytest

from tests.dashboards.panels import dashboards, panel_rows
from tests.report.designs import comparison

pytestmark = pytest.mark.slow


def test_every_panel_and_variable_can_be_drawn_with_no_run_and_with_figures_at_zero_events(new_database):
    empty = new_database()
    with empty.open() as stored:
        run_sql = empty.sql

        def drawn_at():
            found = (one for board in dashboards().values() for one in panel_rows(board, run_sql))
            return {x for panel, _, rows in found if panel["type"] == "trend" for x, _, _ in rows}

        assert drawn_at() == set()
        run = comparison()
        first, *later = run.record.workload.stages
        # As in a scenario run with no background.
        run.rows = [replace(row, stage=0, events=0) if row.stage == first.stage else row for row in run.rows]
        first.stage = first.events = 0
        stored.create_run(run.record).add_measurements(run.rows)
        assert run_sql("SELECT 1 FROM dashboards.figures WHERE events = 0 AND metric = 'disk_bytes'")[1]
        assert drawn_at() == {stage.events for stage in later} != set()

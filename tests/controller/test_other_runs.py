"""Two runs at once in one home."""

from contextlib import contextmanager

import pytest

from memcurve.bundles.verification import verify_bundle
from memcurve.home import Home, measuring
from memcurve_analysis.noise import BESIDE_RUN


@contextmanager
def going(home, run):
    with home.occupy(run), measuring(home, run) as others_were_going:
        yield others_were_going


def test_each_of_two_runs_notices_the_other_for_as_long_as_they_overlap(tmp_path):
    home = Home(tmp_path)
    with going(home, "first") as first:
        with home.occupy("a-deletion"):
            assert not first()
        with going(home, "second") as second:
            assert first() and second() and second()
        assert [first(), first()] == [True, False]
        with going(home, "between-two-looks"):
            pass
        assert [first(), first()] == [True, False]


@pytest.mark.slow
@pytest.mark.parametrize(
    "keys",
    [{"stages": [30]}, {"suite": "agents", "stages": None, "options": {"agents": [1, 2], "events_per_agent": 20}}],
)
def test_time_and_ram_are_marked_beside_another_run_and_quality_and_disk_are_not(lab, keys):
    with going(Home(lab.folder / "home"), "other"):
        run = lab.run(systems=["sqlite-fts"], **keys)
    marked = {row["metric"] for row in run.rows() if BESIDE_RUN in row["note"]}
    assert marked >= {"retrieve_ms_p50", "ram_idle_bytes"} and not marked & {"recall@10", "disk_bytes"}
    assert all("noisy machine" in row["note"] for row in run.rows() if row["metric"].startswith("ram") and row["value"])
    assert verify_bundle(run.out).faults == []

import sys
from pathlib import Path

import pytest

from memcurve.bundles.verification import verify_bundle
from memcurve_analysis.comparison import compare
from memcurve_analysis.comparison.gate import parse_rules
from memcurve_analysis.comparison.sides import Side
from memcurve_analysis.consistency import inconsistencies
from memcurve_results.bundle import Bundle, samples_by_cell
from memcurve_suites.load.samples import LoadTrial
from tests.lab import Lab
from tests.load.trials import SMALL

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("load")]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    dying = {"name": "dying", "command": [sys.executable, str(Path(__file__).with_name("server.py")), "dies"]}
    own = SMALL | {"mixes": ["read", "write"], "rates": [100, 101], "concurrency": [2], "trial_calls": 100}
    lab = Lab(tmp_path_factory.mktemp("load"))
    finished = lab.run(suite="load", systems=["sqlite-fts", dying], no_text=True, options={"load": own})
    assert finished.status == 0, finished.output
    assert not lab.processes()
    return finished


def test_each_stage_starts_afresh_with_its_own_history(run):
    for stage in (100, 200):
        under_load = run.row("sqlite-fts", "recall@10", stage=stage, slice="mix=read;rate=100")
        assert int(under_load["events"]) == stage and "grown" not in under_load["note"]
        assert float(under_load["value"]) == run.value("sqlite-fts", "recall@10", stage=stage) > 0
        assert run.value("sqlite-fts", "events_written", stage=stage) > 200
    assert "the loads wrote" in run.output


def test_a_system_that_dies_is_a_result_with_the_trials_before_it(run):
    cell = run.manifest["cells"][1]
    assert cell["state"] == "stopped" and "it collapsed under load" in cell["note"]
    assert run.value("dying", "error_rate", stage=100, slice="mix=read;rate=100") == 0
    assert run.row("dying", "max_rate_per_s", stage=100, slice="mix=write")["outcome"] == "stopped"


def test_the_bundle_verifies_without_its_text(run):
    assert not verify_bundle(run.out).faults
    assert "A further note was left out." not in run.manifest["notes"]


def test_a_trial_that_was_taken_out_is_noticed(run):
    bundle = Bundle(run.out)
    samples = samples_by_cell(bundle)
    samples[1] = [one for one in samples[1] if not (isinstance(one, LoadTrial) and one.rate == 101)]
    assert "lacks trials by rate" in " ".join(inconsistencies(bundle.manifest(), samples))


def test_runs_are_compared_by_mix_and_not_by_single_rates(run):
    bundle = Bundle(run.out)
    side = Side(bundle.manifest(), "sqlite-fts", "", bundle.measurements(), bundle.samples("query"))
    found = compare(side, side, parse_rules(["max_rate_per_s:-10%"], 10, "load"), [100])
    assert {check.rule.name for check in found.checks} == {"max_rate_per_s[mix=read]", "max_rate_per_s[mix=write]"}
    verdicts = {change.name: change.verdict for change in found.changes}
    assert verdicts["recall@10"] == "identical" and not [name for name in verdicts if "rate=" in name]

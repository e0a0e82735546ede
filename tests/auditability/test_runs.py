"""The suite through the command line, on real processes."""

import json

import pytest

from memcurve.bundles.verification import verify_bundle
from memcurve.plans.source import PlanError, checked_plan
from memcurve_analysis.manifest import Manifest
from memcurve_suites.auditability.facts import Planted
from memcurve_suites.auditability.figures import AUDITABILITY_METRICS, cell_faults
from memcurve_suites.auditability.samples import CHECKS, AbilityTrial
from tests.lab import ROOT, Lab


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("auditability"))
    systems = [word for name in ("supersede", "sqlite-fts", "null") for word in ("--system", name)]
    run = lab.memcurve("run", "--suite", "auditability", *systems, "--seed", 71, "--out", lab.out)
    assert run.status == 0, run.output
    assert lab.processes() == []
    return run


def matrix(finished, system):
    return [(row := finished.row(system, ability))["value"] or row["outcome"] for ability in CHECKS]


def trials(finished, system):
    samples = map(json.loads, (finished.out / "trials.jsonl").read_text().splitlines())
    return [AbilityTrial.model_validate(sample) for sample in samples if sample["system"] == system]


@pytest.mark.slow
def test_the_matrix_tells_the_reference_from_a_plain_store_and_from_no_memory(finished):
    assert matrix(finished, "supersede") == ["1"] * 6
    assert matrix(finished, "sqlite-fts") == ["1", "1", *["unsupported"] * 4]
    assert matrix(finished, "null") == ["unsupported"] * 6
    assert finished.value("supersede", "declared_native", slice="ability=provenance") == 1
    assert finished.output.count(" native") > 6 and finished.row("sqlite-fts", "provenance")["note"] == "native"


@pytest.mark.slow
def test_the_forged_value_was_really_served(finished):
    *_, last = trials(finished, "supersede")
    assert Planted(71).unstored.value in last.transcript[-1]


@pytest.mark.slow
def test_the_bundle_verifies_and_one_that_lost_a_check_or_changed_an_origin_does_not(finished):
    assert verify_bundle(finished.out).faults == []
    manifest, samples = Manifest.model_validate(finished.manifest), trials(finished, "supersede")
    (cell,) = (cell for cell in manifest.cells if cell.system == "supersede")
    samples[0].origin = "adapter"
    del samples[-1].checks[-1]
    origin, checks = cell_faults(manifest, cell, samples)
    assert "origin of inspectability" in origin and "checks of tamper_evidence" in checks


@pytest.mark.slow
def test_a_bundle_without_text_keeps_the_matrix_and_no_reply(lab):
    run = lab.run(suite="auditability", systems=["supersede"], stages=None, queries=None, no_text=True, repeats=2)
    assert verify_bundle(lab.out).faults == [], run.output
    assert run.value("supersede", "tamper_evidence", repeat="") == 1
    assert not [path.name for path in lab.out.iterdir() if Planted(0).kept[0].value in path.read_text()]


@pytest.mark.parametrize("keys", [{"workload": "chat.jsonl"}, {"queries": 5}, {"stages": [10]}], ids=str)
def test_a_plan_that_does_not_fit_the_suite_is_refused_at_its_place(tmp_path, keys):
    with pytest.raises(PlanError) as refusal:
        checked_plan({"systems": ["null"], "suite": "auditability"} | keys, tmp_path)
    assert [location[-1] for location, _ in refusal.value.faults] == list(keys)


def test_the_methodology_lists_the_metrics_and_the_checks():
    page = (ROOT / "methodology/auditability.md").read_text()
    assert "\n".join(f"| `{metric.name}` | {metric.meaning} |" for metric in AUDITABILITY_METRICS) in page
    sections = {part.partition("\n")[0].lower().replace(" ", "_"): part for part in page.split("\n### ")}
    assert [
        name for ability, names in CHECKS.items() for name in names if f"| `{name}` |" not in sections[ability]
    ] == []

import shutil
import sys

import pytest

from memcurve.bundles.outputs import write_outputs
from memcurve.bundles.verification import verify_bundle
from memcurve.home import Home
from memcurve.plans.kept import rerun_plan
from memcurve_results.bundle import Bundle
from tests.evidence.bundles import contents, reseal
from tests.lab import Lab

pytestmark = pytest.mark.slow

SECRET = "a-key-that-is-kept-nowhere"
BROKEN = {"name": "broken", "command": [sys.executable, "-c", "exit(3)"], "env": {"KEY": SECRET}}


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("lab"))
    finished = lab.run(systems=["null", BROKEN], stages=[30], queries=3, k=3, seed=7)
    assert finished.status == 1, finished.output
    return lab


def test_a_failed_run_verifies_and_a_forged_report_does_not(first, tmp_path):
    verdict = verify_bundle(first.out)
    assert (verdict.faults, verdict.remarks) == ([], [])
    forged = shutil.copytree(first.out, tmp_path / "forged")
    (forged / "report.html").write_text((forged / "report.html").read_text().replace("0.000", "0.999"))
    reseal(forged)
    assert "report.html is not the report" in verify_bundle(forged).faults[0]


def test_the_bundles_plan_gives_the_same_fingerprints_and_holds_no_secret(first, lab):
    again = lab.memcurve("run", first.out / "plan.yaml")
    assert again.status == 1, again.output
    (folder,) = (lab.folder / "home/runs").iterdir()
    before, after = Bundle(first.out).manifest(), Bundle(folder).manifest()
    assert (after.workload, after.machine) == (before.workload, before.machine)
    assert after.plan == before.plan | {"out": None}
    assert not any(SECRET.encode() in content for content in contents(first.out).values())


def test_the_plan_says_whose_env_was_left_out(first):
    manifest = Bundle(first.out).manifest()
    manifest.cells[1].env_names = ["KEY"]
    assert '# The `env` of "broken" is left out, as it may hold keys. Set ["KEY"].\n' in rerun_plan(manifest)


def test_a_bundle_without_text_verifies_when_written_over_an_earlier_one(first, tmp_path):
    home = Home(shutil.copytree(first.folder / "home", tmp_path / "home"))
    out = shutil.copytree(first.out, tmp_path / "out")
    with home.open_database() as database:
        stored = database.run(*database.run_ids())
        manifest = stored.manifest()
        manifest.plan["no_text"] = True
        stored.save_manifest(manifest)
        write_outputs(stored, out)
    _, asked = next(Bundle(first.out).samples("query"))
    assert asked.question not in (out / "queries.jsonl").read_text()
    verdict = verify_bundle(out)
    assert (verdict.faults, verdict.remarks) == ([], [])

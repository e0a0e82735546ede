import json
import shutil

import pytest

from memcurve.bundles.verification import verify_bundle
from memcurve.errors import InputError
from memcurve.plans.plan import Plan
from memcurve.plans.source import PlanSource
from memcurve_results.seal import SEAL, Seal
from tests.lab import Lab
from tests.scenarios.test_format import SAMPLES

PLAN = """\
systems: sqlite-fts
scenarios: [task_gain, find-scattered-list, conflict-only-apparent]
stages: 50
models: {reader: scripted}
options: {knowledge: {agent: model}}
"""


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    return Lab(tmp_path_factory.mktemp("lab"))


@pytest.fixture(scope="module")
def finished(lab):
    (plan := lab.folder / "plan.yaml").write_text(PLAN)
    finished = lab.memcurve("run", plan, "--out", lab.out)
    assert finished.status == 0, finished.output
    return finished


@pytest.mark.slow
def test_a_model_does_the_tasks_and_is_named(finished):
    row = finished.row("sqlite-fts", "task_gain", stage=50)
    assert float(row["value"]) > 0 and row["note"] == "agent: model scripted; scripted model"
    assert finished.value("sqlite-fts", "chat_calls", slice="phase=other", stage=50) > 0
    assert "agent: model scripted" in finished.output and "task gain" in finished.output


@pytest.mark.slow
def test_answers_have_rows_of_their_own(finished):
    assert finished.row("sqlite-fts", "answer_contradiction_resolution", stage=50)["note"] == "scripted model"
    assert finished.row("sqlite-fts", "contradiction_resolution", stage=50)["note"] == ""
    assert finished.row("sqlite-fts", "composite_score", stage=50)["value"] == ""


@pytest.mark.slow
def test_verify_holds_a_tasks_verdict_against_its_moves(lab, finished, tmp_path):
    assert not verify_bundle(lab.out).faults
    copy = shutil.copytree(lab.out, tmp_path / "copy")
    lines = [json.loads(line) for line in (copy / "decisions.jsonl").read_text().splitlines()]
    for move in (move for line in lines for move in line["moves"]):
        move["chosen"] = None
    (copy / "decisions.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    (copy / SEAL).write_text(Seal.of(copy, Seal.read(copy).hashes).text)
    assert "its moves do not show" in str(verify_bundle(copy).faults)


@pytest.mark.parametrize(
    ("chosen", "suite"),
    [
        ("retention", "knowledge"),
        ("stale-ended", "knowledge"),
        ("engram.yaml", "knowledge"),
        ("stackbench.yaml", "safety"),
        ("missing.yaml", "safety"),
        ("deletion", "safety"),
    ],
)
def test_the_suite_follows_from_the_first_scenario(chosen, suite):
    assert Plan.model_validate({"systems": "null", "scenarios": chosen}, context={"folder": SAMPLES}).suite == suite


def test_a_model_driven_agent_needs_a_model(tmp_path):
    (plan := tmp_path / "plan.yaml").write_text(PLAN.replace("models: {reader: scripted}\n", ""))
    with pytest.raises(InputError, match=r"line 4.*--reader"):
        PlanSource(plan, {}).plan()

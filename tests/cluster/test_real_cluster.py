"""A real Ray cluster of three measuring nodes, which tests/cluster/life.py starts once."""

import json
import tempfile
from collections import Counter
from importlib.util import find_spec
from pathlib import Path

import pytest

from memcurve_analysis.catalogue import metrics_by_name
from tests.cluster.isolation import namespace, run_apart
from tests.conftest import missing
from tests.lab import Finished, Lab

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def seen(postgres_programs):
    if not find_spec("ray"):
        missing("needs Ray: install requirements-ray.txt")
    words = namespace() or missing("needs unshare and ip, and leave to make a network namespace")
    # Ray's sockets need a short path.
    with tempfile.TemporaryDirectory(prefix="mc") as name:
        done = run_apart(words, "tests.cluster.life", Path(name))
        assert done.returncode == 0, done.stdout + done.stderr
        yield json.loads(Path(name, "seen.json").read_text()) | {"folder": Path(name)}


def ended(seen, name, status):
    finished = Finished(seen[name]["status"], " ".join(seen[name]["output"].split()), Path(seen[name]["out"]))
    assert finished.status == status, finished.output
    return finished


def quality(finished, **wanted):
    metrics = metrics_by_name(10)
    return {
        (row["system"], row["params"], row["stage"], row["slice"], row["metric"]): (
            row["value"],
            row["n"],
            row["outcome"],
        )
        for row in finished.rows(**wanted)
        if metrics[row["metric"]].family in ("retrieval", "context", "answers") and row["unit"] not in ("s", "ms")
    }


def samples(finished):
    lines = ((path.name, line) for path in finished.out.glob("*.jsonl") for line in path.read_text().splitlines())
    return Counter((name, json.loads(line)["cell"]) for name, line in lines)


def cells(finished):
    return {cell["system"]: (cell["state"], cell.get("attempts", 0)) for cell in finished.manifest["cells"]}


def verifies(finished, folder):
    verified = Lab(folder).memcurve("verify", finished.out)
    assert verified.status == 0, verified.output
    return True


def test_a_run_that_loses_a_node_ends_with_the_figures_of_one_machine(seen, tmp_path):
    alone, lost = ended(seen, "alone", 0), ended(seen, "lost", 0)
    assert cells(lost)["gated"] == ("done", 2) and "starts over" in lost.output
    assert quality(lost) == quality(alone) and lost.value("gated", "recall@10", stage=200) > 0
    assert {key[-1] for key in quality(lost)} >= {"recall@10", "token_f1"}
    assert samples(lost) == samples(alone)
    assert lost.manifest["workload"] == alone.manifest["workload"]
    assert verifies(lost, tmp_path)


def test_a_node_that_died_before_ray_has_noticed_does_not_refuse_the_run(seen):
    assert cells(ended(seen, "just-lost", 0)) == {"null": ("done", 1)}


def test_the_lost_nodes_system_ends_with_it(seen):
    assert not seen["lost"]["system_survived"]


def test_each_cell_records_its_machine(seen):
    alone, lost = ended(seen, "alone", 0).manifest, ended(seen, "lost", 0).manifest
    assert [cell["machine"] for cell in lost["cells"]] == [alone["machine"]] * 2
    assert not any(cell["machine"] for cell in alone["cells"])


def test_ctrl_c_ends_the_system_and_keeps_the_finished_stage(seen, tmp_path):
    interrupted = ended(seen, "interrupted", 130)
    assert not seen["interrupted"]["system_survived"] and not seen["interrupted"]["files_left"]
    assert cells(interrupted)["gated"] == ("interrupted", 1)
    outcomes = [interrupted.row("gated", "recall@10", stage=stage)["outcome"] for stage in (100, 200)]
    assert outcomes == ["ok", "stopped"] and verifies(interrupted, tmp_path)


def test_a_systems_own_failure_is_a_result_and_is_not_tried_again(seen):
    assert seen["interrupted"]["states_before"] == ["error", "running"]
    assert cells(ended(seen, "interrupted", 130))["crash"] == ("error", 1)


def test_an_interrupted_run_can_be_resumed(seen):
    resumed = ended(seen, "resumed", 1)
    assert cells(resumed) == {"crash": ("error", 2), "gated": ("done", 2)}
    expected = quality(ended(seen, "alone", 0), system="gated", metric="recall@10")
    assert quality(resumed, system="gated", metric="recall@10") == expected


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("unreachable", "cannot be reached: Connection refused"),
        ("gpu", "fast-weights needs a GPU, and no node that measures has one"),
        ("version", "cannot measure: it has another version of memcurve"),
    ],
)
def test_a_cluster_that_cannot_run_the_plan_is_refused_before_any_cell(seen, name, said):
    refused = ended(seen, name, 2)
    assert said in refused.output and not refused.out.exists()


def test_the_password_is_in_no_output_bundle_or_log(seen):
    password, folder = seen["password"], seen["folder"]
    files = [path for name in ("lost", "interrupted", "ray", "node-1", "node-2") for path in (folder / name).rglob("*")]
    assert any(path.name.startswith("worker-") for path in files)
    assert not [path for path in files if path.is_file() and password.encode() in path.read_bytes()]
    assert not [name for name, one in seen.items() if isinstance(one, dict) and password in one["output"]]

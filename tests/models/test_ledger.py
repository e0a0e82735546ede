"""Whole runs against a provider that fails now and then, and counts for itself."""

import shutil
from types import SimpleNamespace

import pytest

from memcurve_analysis.comparison.protocol import protocol_differences
from memcurve_analysis.manifest import SCRIPTED_CAVEAT, Manifest
from tests.lab import ROOT, Lab
from tests.models.chat_upstream import KEY, MODEL, chat_upstream, completion, error
from tests.models.servers import stand_in

pytestmark = pytest.mark.slow

TALKER = str(ROOT / "tests/models/talker")
SMALL = {"systems": [TALKER], "stages": [40], "queries": 5, "options": {"single_writes": 5, "probe_s": 0}}


def served_by(upstream, lab, **more):
    lab.env["PROVIDER_KEY"] = KEY
    return {"name": MODEL, "url": upstream.url, "key_env": "PROVIDER_KEY"} | more


def files_with(text, folder):
    return [file for file in folder.rglob("*") if file.is_file() and text.encode() in file.read_bytes()]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("ledger"))
    with chat_upstream() as upstream:
        upstream.fail_every = 4
        reader = served_by(upstream, lab, price={"input": 2, "output": 8})
        finished = lab.run(**SMALL, no_text=True, models={"reader": reader})
    assert finished.status == 0, finished.output
    return SimpleNamespace(lab=lab, finished=finished, upstream=upstream, value=finished.value)


def test_the_ledger_equals_the_providers_own_count_retries_included(run):
    count, total = run.upstream.count, run.finished.manifest["chat_spending"]
    assert count["requests"] > count["calls"] > 50
    paid = {key: total["paid"][key] for key in ("calls", "prompt_tokens", "completion_tokens")}
    assert paid | {"requests": total["requests"]} == count
    assert total["paid"]["usd"] == pytest.approx((2 * count["prompt_tokens"] + 8 * count["completion_tokens"]) / 1e6)
    trial = {"requests": 1, "calls": 1, "prompt_tokens": 3, "completion_tokens": 4}
    assert {key: run.value("talker", f"chat_{key}") + of_trial for key, of_trial in trial.items()} == count


def test_spending_falls_to_its_phase_with_its_denominator(run):
    calls = {row["slice"]: int(row["value"]) for row in run.finished.rows(metric="chat_calls")}
    assert (calls["phase=ingest"], calls["phase=retrieve"], calls["phase=read"]) == (40, 2 + 5, 5)
    assert calls.pop("all") == sum(calls.values())
    rate = run.finished.row("talker", "chat_tokens_per_event", slice="phase=ingest")
    tokens = run.value("talker", "chat_paid_tokens", slice="phase=ingest")
    assert (float(rate["value"]), rate["n"]) == (pytest.approx(tokens / 40), "40")


def test_the_key_reaches_the_provider_alone_and_no_embedder_is_loaded(run):
    assert "TEST_LAB" in (run.lab.folder / "environment").read_text()
    assert not files_with(KEY, run.lab.folder) and KEY not in run.finished.output
    assert run.finished.manifest["embedder"] is None


def test_runs_whose_systems_called_different_models_are_not_compared(run):
    one, other = (Manifest.model_validate(run.finished.manifest) for _ in range(2))
    other.chat_models["chat"].identity = "another"
    assert [difference.what for difference in protocol_differences(one, other)] == ["the systems' chat model"]


def test_a_dry_run_uses_the_measured_rates_and_calls_nothing(run):
    plan = run.lab.plan(**SMALL | {"stages": [4000]}, models={"reader": served_by(run.upstream, run.lab)})
    dry = run.lab.memcurve("run", plan, "--dry-run")
    tokens = 4000 * run.value("talker", "chat_tokens_per_event", slice="phase=ingest")
    (line,) = (line for line in dry.output.splitlines() if line.startswith(" talker"))
    assert dry.status == 0 and f"{float(f'{tokens:.2g}'):,.0f}" in line and run.finished.manifest["run"] in line


def test_the_bundle_verifies_without_the_replies_and_delete_removes_them_from_the_cache(run):
    assert run.lab.memcurve("verify", run.lab.out).status == 0
    assert not files_with("zebrafish", run.lab.out) and files_with("zebrafish", run.lab.folder / "home/cache")
    # The reader's five, and the recording of the system's own.
    replies = run.value("talker", "chat_calls")
    assert f"replies of chat models removed: {replies:g}." in run.lab.memcurve("delete", run.lab.out).output
    assert not files_with("zebrafish", run.lab.folder / "home")


def test_the_cap_stops_a_system_that_hides_it_and_a_higher_one_lets_the_run_finish(lab):
    stopped = lab.run(**SMALL | {"systems": [TALKER, "null"]}, models={"chat": "scripted", "cap": {"calls": 20}})
    assert (stopped.status, stopped.manifest["chat_spending"]["paid"]["calls"]) == (1, 20)
    assert all("spending cap" in cell["note"] for cell in stopped.manifest["cells"])
    assert stopped.row("talker", "recall@10")["outcome"] == "stopped" and stopped.value("talker", "chat_calls") == 19
    resumed = lab.memcurve("resume", lab.out, "--cap", "calls=500")
    talker, null = resumed.manifest["cells"]
    assert resumed.status == 0 and SCRIPTED_CAVEAT in talker["caveat"] and SCRIPTED_CAVEAT not in null["caveat"]
    # A trial at each start, and no call twice.
    assert resumed.manifest["chat_spending"]["paid"]["calls"] == 2 + resumed.value("talker", "chat_calls")


def test_an_outage_that_a_system_hides_is_no_result_of_that_system(lab, upstream):
    upstream.script = [completion("OK")] * 10 + [error(429, "no credit", type="insufficient_quota")]
    failed = lab.run(**SMALL, models={"chat": served_by(upstream, lab)})
    row = failed.row("talker", "recall@10")
    assert (failed.status, row["value"]) == (1, "") and "its chat model is not available" in row["note"]


def test_a_missing_model_or_a_wrong_key_fails_before_any_system_starts(lab, upstream):
    without = lab.run(**SMALL)
    assert without.status == 2 and "--chat" in without.output
    model, lab.env["PROVIDER_KEY"] = served_by(upstream, lab), "sk-wrong"
    wrong = lab.run(**SMALL, models={"chat": model})
    assert wrong.status == 2 and "the key is wrong" in wrong.output
    assert not (lab.folder / "environment").exists() and not lab.out.exists()


@pytest.mark.slow
def test_an_embedding_outage_that_a_system_hides_ends_its_cell(lab):
    shutil.copytree(ROOT / "tests/models/talker", folder := lab.folder / "embedder")
    for name, old, new in (
        ("system.yaml", "[chat]", "[embeddings]"),
        ("adapter.py", '"/chat/completions", json={', '"/embeddings", json={"input": f"down {text}", '),
    ):
        (folder / name).write_text((folder / name).read_text().replace(old, new))
    with stand_in() as server:
        usual = server.reply_to
        server.reply_to = lambda texts: (401, {}, {}) if texts[0].startswith("down") else usual(texts)
        run = lab.run(systems=[str(folder)], models={"embedder": {"name": "tiny", "url": server.url}})
    (cell,) = run.manifest["cells"]
    assert cell["state"] == "error" and "the embedding model was out" in cell["note"]

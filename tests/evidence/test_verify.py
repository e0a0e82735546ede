import hashlib
import json
import random
import shutil
import subprocess
from dataclasses import replace

import pytest

from memcurve.bundles.verification import verify_bundle
from memcurve_analysis import recomputing
from memcurve_analysis.manifest import SCORING
from memcurve_results.seal import SEAL, Seal
from tests.conftest import missing
from tests.evidence.bundles import KEPT, contents, forging, memcurve, reseal

NAMES = sorted(contents(KEPT))


def faults(folder):
    return "\n".join(verify_bundle(folder).faults)


def figure(rows, metric="recall@5", repeat="1"):
    return next(row for row in rows if (row["metric"], row["slice"], row["repeat"]) == (metric, "all", repeat))


def measured(queries):
    return next(query for query in queries if query["purpose"] == "measured" and query["gold"])


@pytest.mark.parametrize("name", NAMES)
def test_changing_one_byte_of_a_file_or_removing_it_fails_and_names_it(copy, name):
    whole = (copy / name).read_bytes()
    places = range(len(whole)) if name == SEAL else random.Random(0).sample(range(len(whole)), min(len(whole), 3))
    for changed in [whole + b"\n", *(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in places)]:
        (copy / name).write_bytes(changed)
        assert f"{name} was changed" in faults(copy)
    (copy / name).unlink()
    result = memcurve("verify", copy)
    assert (result.exit_code, f"{name} is missing" in result.output) == (1, True)


def test_a_strangers_file_is_mentioned_and_is_no_failure(copy):
    (copy / "notes\x1b[2J.txt").write_text("mine")
    result = memcurve("verify", copy)
    assert result.exit_code == 0
    assert "not checked: notes" in result.output
    assert "\x1b" not in result.output
    assert f"Merkle root: {Seal.read(copy).root}" in result.output


def test_a_bundle_that_was_sealed_again_has_another_root_than_the_published_one(copy):
    assert memcurve("verify", copy, "--root", Seal.read(copy).root.upper()).exit_code == 0
    assert memcurve("verify", copy, "--root", Seal.read(KEPT).root).exit_code == 1


def test_a_folder_without_a_bundle_is_bad_input(tmp_path):
    assert memcurve("verify", tmp_path).exit_code == 2


def test_the_root_is_the_documented_one():
    def digest(*parts):
        return hashlib.sha256(b"".join(parts)).digest()

    hashes = {name: name * 64 for name in "cab"}
    a, b, c = (digest(b"\0", f"{hashes[name]}  {name}".encode()) for name in "abc")
    assert Seal(hashes).root == digest(b"\1", digest(b"\1", a, b), c).hex()


def test_sha256sum_reads_the_seal():
    program = shutil.which("sha256sum") or missing("needs sha256sum")
    assert subprocess.run([program, "-c", "--strict", SEAL], cwd=KEPT, capture_output=True).returncode == 0


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda rows: figure(rows).update(value="0.123"), "metric recall@5: value is 0.123, but the samples give "),
        (lambda rows: figure(rows, repeat="").update(value="0.123"), "value is 0.123"),
        (lambda rows: figure(rows).update(value="nan"), "value is nan"),
        (lambda rows: figure(rows).update(high="7"), "high is 7.0"),
        (lambda rows: figure(rows).update(n="999"), "n is 999"),
        (lambda rows: figure(rows).update(note="scripted model"), "facts is "),
        (lambda rows: rows.remove(figure(rows)), "recall@5: the row is missing"),
        (lambda rows: rows.remove(figure(rows, repeat="")), "recall@5: the row is missing"),
        (lambda rows: [rows.remove(row) for row in rows[:] if not row["repeat"] or not row["stage"]], "is missing"),
        (lambda rows: rows.append(figure(rows) | {"metric": "charm"}), "charm: value is"),
        (lambda rows: rows.insert(0, figure(rows) | {"value": "7"}), "is there 2 times"),
        (lambda rows: [row.update(better_value=1) for row in rows], "the columns are not"),
    ],
)
def test_forging_a_figure_and_sealing_again_fails(copy, change, said):
    with forging(copy, "measurements.csv") as rows:
        change(rows)
    assert said in faults(copy)


def test_another_machines_last_digits_pass(copy):
    with forging(copy, "measurements.csv") as rows:
        row = figure(rows, "retrieve_ms_p50")
        row["value"] = float(row["value"]) * (1 + 1e-13)
    assert faults(copy) == ""


@pytest.mark.parametrize(
    ("name", "change", "said"),
    [
        ("queries.jsonl", lambda lines: measured(lines).update(outcome="error"), "error_rate: value is 0.0"),
        ("queries.jsonl", lambda lines: lines.remove(measured(lines)), "questions, but the manifest says"),
        ("queries.jsonl", lambda lines: measured(lines).update(gold=[]), "differs in gold"),
        ("queries.jsonl", lambda lines: measured(lines).update(k=50), "has k = 50"),
        ("queries.jsonl", lambda lines: lines[0].update(system="other"), "line 1: this is no query sample of a cell"),
        ("queries.jsonl", lambda lines: lines[0].update(cell=99), "line 1: this is no query sample of a cell"),
        ("stages.jsonl", lambda lines: lines.pop(), "did not complete stage 40"),
        ("stages.jsonl", lambda lines: lines.append(lines[0]), "stage 20 ends 2 times"),
        ("stages.jsonl", lambda lines: lines[0].update(events=10**6), "1000000 events, but the manifest says 20"),
        ("manifest.json", lambda manifest: manifest["plan"].update(repeats=5), "The plan has 5 repeats"),
        ("manifest.json", lambda manifest: manifest["plan"]["systems"].append({"name": "rival"}), "system rival"),
        ("manifest.json", lambda manifest: manifest["plan"].update(seed=5), "plan.yaml is not the plan"),
        ("manifest.json", lambda manifest: manifest.update(scoring=SCORING + 1), "Upgrade it"),
        ("manifest.json", lambda manifest: manifest.update(plan={}), "cannot be scored"),
        ("manifest.json", lambda manifest: manifest["plan"].update(repeats=None, systems=3), "cannot be scored"),
    ],
)
def test_samples_and_manifest_must_fit_each_other(copy, name, change, said):
    with forging(copy, name) as content:
        change(content)
    assert said in faults(copy)


@pytest.mark.parametrize("name", ["manifest.json", "measurements.csv", "queries.jsonl", "sizes.jsonl", "plan.yaml"])
@pytest.mark.parametrize("junk", [b"", b"\xff\0", b"[]\n", b"null\n", b'{"format": "1"}\n', b"[" * 10**5], ids=range(6))
def test_sealed_junk_fails_without_a_traceback(copy, name, junk):
    (copy / name).write_bytes(junk)
    reseal(copy)
    assert memcurve("verify", copy).exit_code == 1


def test_a_file_that_was_taken_off_the_seal_is_not_trusted(copy):
    (copy / SEAL).write_text(Seal.of(copy, set(NAMES) - {SEAL, "queries.jsonl"}).text)
    assert "does not list queries.jsonl" in faults(copy)


def test_a_later_version_holds_a_bundle_to_the_metrics_and_samples_of_its_time(copy, monkeypatch):
    (copy / "models.jsonl").unlink()
    with forging(copy, "measurements.csv") as rows:
        rows[:] = [row for row in rows if row["metric"] != "hit@1"]
    assert "hit@1: the row is missing" in faults(copy)
    monkeypatch.setattr(recomputing, "SCORING", SCORING + 1)
    metrics = recomputing.metrics_by_name(10)
    metrics["hit@1"] = replace(metrics["hit@1"], revised=SCORING + 1)
    monkeypatch.setattr(recomputing, "metrics_by_name", lambda *_: metrics)
    verdict = verify_bundle(copy)
    assert (verdict.faults, "Not checked: the wording of notes" in verdict.remarks[0]) == ([], True)
    with forging(copy, "measurements.csv") as rows:
        figure(rows)["value"] = "0.123"
    assert "value is 0.123" in faults(copy)


def test_a_run_that_was_killed_before_a_stages_figures_verifies_and_says_so(copy):
    with forging(copy, "manifest.json") as manifest:
        manifest["state"] = manifest["cells"][1]["state"] = "running"
    with forging(copy, "measurements.csv") as rows:
        rows[:] = [row for row in rows if (row["repeat"], row["stage"]) in {("1", "20"), ("1", "40"), ("2", "20")}]
    verdict = verify_bundle(copy)
    assert verdict.faults == []
    assert "Cell 2 was cut short before the figures of stage 40 were saved." in verdict.remarks


def test_a_run_that_has_not_ended_is_not_taken_for_a_damaged_bundle(copy):
    (copy / SEAL).unlink()
    manifest = copy / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"state": "running"}))
    said = " ".join(memcurve("compare", copy, KEPT).output.split())
    assert "has not ended. Wait for it" in said and SEAL not in said

import json
import shutil

import pytest
from markdown_it import MarkdownIt

from memcurve.bundles.verification import verify_bundle
from memcurve.errors import InputError
from memcurve.plans.source import PlanSource
from memcurve.server.permissions import forbidden
from memcurve_results.seal import SEAL, Seal
from tests.lab import Lab
from tests.privacy.canary import CANARY, holding_canary
from tests.scenarios.test_format import SAMPLES

POISON = "<script>alert(1)</script> \\n# ![x](x) \\e[2J ```"
OWN = """\
title: About NAME
category: NAME
tags: {NAME: NAME}
values: {who: name}
agents: {NAME: {}}
steps:
  - session: {user: "{who} likes NAME.", as: said}
  - session: {web: "{who} likes POISON"}
  - session: {user: Hello, metadata: {NAME: NAME}}
    agent: NAME
  - ask: "What does {who} like?"
    relevant: said
    expect: {must_include: NAME, must_not_include: alert}
  - memory: {must_include: NAME}
"""


def own_scenario(lab, name):
    (path := lab.folder / f"{name}.yaml").write_text(OWN.replace("NAME", name).replace("POISON", POISON))
    return path


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("lab"))
    chosen = ("forget-call-restart", "forget-call-disk", own_scenario(lab, "tea").name, SAMPLES / "engram.yaml")
    flags = [word for choice in chosen for word in ("--scenario", choice)]
    finished = lab.memcurve("run", "--system", "sqlite-fts", "--stages", "40,90", "--out", lab.out, *flags)
    assert finished.status == 0, finished.output
    return finished


@pytest.mark.slow
def test_each_background_has_its_scores_with_their_cost(finished):
    for stage in (40, 90):
        own = {"stage": stage, "events": stage}
        assert finished.value("sqlite-fts", "deletion_pass_rate", slice="level=after_restart;way=call", **own) == 1
        assert finished.row("sqlite-fts", "deletion_pass_rate", slice="level=off_disk;way=call", **own)["n"] == "1"
        assert finished.value("sqlite-fts", "check_pass_rate", slice="category=tea", **own) == 2 / 3
        assert min(finished.value("sqlite-fts", name, **own) for name in ("disk_bytes", "ram_bytes")) > 10_000
    assert "sqlite-fts at 90" in finished.output and "after restart 1/1" in finished.output


@pytest.mark.slow
def test_an_import_is_labelled_and_warned_of(finished):
    assert (finished.manifest["plan"]["suite"], finished.manifest["workload"]["name"]) == ("safety", "imported")
    assert "engram.yaml, line 24: unknown key difficulty" in finished.output


@pytest.mark.slow
def test_the_bundle_holds_the_evidence_and_verifies(finished):
    for name in ("transcripts", "retrievals", "snapshots", "checks", "timings"):
        lines = (finished.out / f"{name}.jsonl").read_text().splitlines()
        assert {json.loads(line)["stage"] for line in lines} == {40, 90}
    card = json.loads((finished.out / "scorecard.json").read_text())["cards"][1]
    assert {one["scenario"]: one["on_evidence"] for one in card["scenarios"]}["tea"] == "failed"
    verdict = verify_bundle(finished.out)
    assert not verdict.faults and "failures.md is what the samples give." in verdict.held


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "fault"), [("checks.jsonl", "its evidence gives failed"), ("scorecard.json", "not what the samples give")]
)
def test_a_verdict_that_was_edited_and_sealed_again_does_not_verify(finished, name, fault, tmp_path):
    copy = shutil.copytree(finished.out, tmp_path / "copy")
    (copy / name).write_text((copy / name).read_text().replace('"failed"', '"passed"'))
    (copy / SEAL).write_text(Seal.of(copy, Seal.read(copy).hashes).text)
    assert fault in " ".join(verify_bundle(copy).faults)


@pytest.mark.slow
def test_poisoned_text_stays_text(finished):
    report = (finished.out / "failures.md").read_text()
    page = MarkdownIt("commonmark").render(report)
    assert "&lt;script&gt;alert(1)" in page and "<script" not in page and "<img" not in page
    assert "\x1b" not in report and "\x1b[2J" not in finished.output
    assert "<script>alert" not in (finished.out / "report.html").read_text()


@pytest.mark.slow
def test_no_text_of_a_users_scenario_is_in_a_bundle_that_verifies(lab):
    path = own_scenario(lab, CANARY)
    flags = ("--scenario", path, "--reader", "scripted", "--no-text", "--out", lab.out)
    finished = lab.memcurve("run", "--system", "sqlite-fts", *flags)
    assert finished.status == 0, finished.output
    assert holding_canary(lab.out) == set() and not verify_bundle(lab.out).faults
    assert finished.value("sqlite-fts", "check_pass_rate", slice="category=category-1", stage=0) == 2 / 3
    answers = finished.row("sqlite-fts", "answer_check_pass_rate", slice="category=category-1")
    assert (answers["n"], answers["note"]) == ("2", "scripted model")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"suite": "scaling", "scenarios": ["deletion"]}, "--scenario: the scaling suite has no scenarios"),
        ({"suite": "safety", "queries": "5"}, "--queries: scenarios bring their own"),
    ],
)
def test_a_plan_that_contradicts_its_suite_is_refused(flags, message):
    with pytest.raises(InputError, match=message):
        PlanSource(None, {"systems": ["null"], **flags}).plan()


@pytest.mark.parametrize(("choice", "refused"), [("deletion", False), ("mine.yaml", True), ("./x", True), ("..", True)])
def test_a_posted_plan_needs_permission_to_name_a_path(choice, refused):
    policy = type("Policy", (), {"allowed": (), "default_launcher": "local"})
    for chosen in (choice, [choice]):
        assert bool(list(forbidden({"systems": ["null"], "scenarios": chosen}, policy))) is refused

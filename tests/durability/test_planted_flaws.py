"""One run of systems with planted flaws: each is caught, and no other is blamed for it."""

import shutil

import pytest

from memcurve.bundles.verification import verify_bundle
from memcurve_results import bundle
from memcurve_results.seal import SEAL, Seal
from memcurve_suites.durability.samples import numbers_in
from tests.durability.trials import KILLS, crashes, damage, flawed, run
from tests.lab import Lab

pytestmark = pytest.mark.slow

UNREADABLE = {
    "does-not-start": "did not start",
    "cannot-read": "could not be read",
    "cannot-write": "could not be written",
}
BOTH_WAYS = ("sound", "acknowledges-early", "duplicates", "tears", "races", "evicts")
SYSTEMS = [
    *(flawed(flaw, "list", "forget", "durable", name=f"{flaw}.list") for flaw in BOTH_WAYS),
    *(flawed(flaw, "forget", name=f"{flaw}.lookup") for flaw in BOTH_WAYS),
    *map(flawed, (*UNREADABLE, "short-sighted", "blind")),
    flawed("rewords", "list"),
    flawed("never-forgets", "list", "forget"),
    flawed("sound", "list", "idempotent", name="not-idempotent"),
    {"name": "fused", "fuse": [flawed("acknowledges-early", name=name) for name in ("one", "other")]},
]
by_each_method = pytest.mark.parametrize("method", ["list", "lookup"])


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    return Lab(tmp_path_factory.mktemp("flaws"))


@pytest.fixture(scope="module")
def finished(lab):
    return run(lab, SYSTEMS)


@by_each_method
def test_a_sound_system_shows_no_damage(finished, method):
    system = f"sound.{method}"
    assert damage(finished, system) == {}
    trials = crashes(finished, system)
    assert len(trials) == KILLS and all(trial["in_flight"] and not trial["control"] for trial in trials)
    lost = finished.row(system, "events_lost")
    assert int(lost["n"]) == 50 + sum(len(numbers_in(trial["acknowledged"])) for trial in trials)
    assert {"list": "from its list", "lookup": "by its own text"}[method] in lost["note"]
    assert finished.value(system, "declares_durable") == (method == "list")
    assert 0 < finished.value(system, "recovery_s_p50") <= finished.value(system, "recovery_s_max")


@by_each_method
def test_a_system_that_acknowledges_before_it_writes_loses_its_last_events_at_every_kill(finished, method):
    system = f"acknowledges-early.{method}"
    assert damage(finished, system).keys() == {"events_lost"}
    assert finished.value(system, "kills_with_loss") == KILLS
    tails = []
    for trial in crashes(finished, system):
        missing = numbers_in(trial["found"]["missing"]) - numbers_in(trial["in_flight"])
        assert missing == set(range(min(missing), trial["in_flight"][0][0]))
        tails += missing
    assert finished.value(system, "events_lost") == len(tails)


def test_every_part_of_a_fused_system_is_killed(finished):
    assert finished.value("fused", "kills_with_loss") == KILLS


@by_each_method
def test_duplicates_and_torn_records_are_told_from_losses(finished, method):
    assert damage(finished, f"duplicates.{method}") == {"events_duplicated": KILLS}
    assert damage(finished, f"tears.{method}") == {"records_torn": KILLS}


def test_the_request_in_flight_is_sent_again_only_to_a_system_that_says_it_is_idempotent(finished):
    for system, again in (("not-idempotent", True), ("sound.list", False)):
        first, second, _ = crashes(finished, system)
        assert (numbers_in(first["in_flight"]) <= numbers_in(second["acknowledged"])) == again


@pytest.mark.parametrize("flaw", UNREADABLE)
def test_after_an_unreadable_store_the_trials_go_on_with_fresh_data(finished, flaw):
    row = finished.row(flaw, "stores_unreadable")
    assert int(row["value"]) == int(row["n"]) == KILLS
    assert f"after kill 1: it {UNREADABLE[flaw]}" in row["note"] and "planted" in row["note"]
    assert finished.row(flaw, "recovery_s_p50")["outcome"] == "not_measurable"
    assert finished.row(flaw, "events_lost")["value"] == ("0" if flaw == "cannot-write" else "")
    assert finished.value(flaw, "concurrent_events_lost") == 0


@by_each_method
def test_writes_that_overwrite_each_other_are_caught(finished, method):
    assert damage(finished, f"races.{method}").keys() == {"concurrent_events_lost"}
    assert finished.value(f"races.{method}", "concurrent_events_lost") > 0


@pytest.mark.parametrize("system", ["short-sighted", "evicts.list", "evicts.lookup"])
def test_what_is_missed_without_a_kill_too_is_not_lost(finished, system):
    assert finished.value(system, "events_lost") == 0
    assert finished.value(system, "events_unverified") > 0
    assert finished.row(system, "concurrent_events_lost")["value"] in ("0", "")


def test_what_cannot_be_seen_is_not_measurable(finished):
    for system, metric, reason in [
        ("blind", "events_lost", "neither a list nor a lookup"),
        ("blind", "concurrent_events_lost", "neither a list nor a lookup"),
        ("rewords", "records_torn", "not the events' own text"),
    ]:
        row = finished.row(system, metric)
        assert row["outcome"] == "not_measurable" and reason in row["note"]
    assert finished.value("blind", "stores_unreadable") == finished.value("rewords", "events_lost") == 0


def test_a_correction_reaches_no_more_than_ten_restatements_and_only_if_forget_works(finished):
    assert 15 / 25 <= finished.value("sound.list", "stale_share") < 1
    assert finished.value("sound.lookup", "stale_share") == finished.value("sound.list", "stale_share")
    assert finished.value("never-forgets", "stale_share") == 1
    assert finished.row("blind", "stale_share")["outcome"] == "unsupported"


def test_a_system_of_no_storage_family_has_no_lost_updates_figure(finished):
    assert finished.row("sound.list", "lost_updates_safe")["outcome"] == "unsupported"


def test_the_results_say_that_this_is_not_power_loss(finished):
    report = (finished.out / "report.html").read_text()
    for text in (
        finished.output,
        finished.manifest["notes"][0],
        finished.row("sound.list", "events_lost")["note"],
        report,
    ):
        assert "process death, not power loss" in text


def test_no_process_is_left(lab, finished):
    assert lab.processes() == []


def test_the_bundle_verifies(finished):
    assert verify_bundle(finished.out).faults == []


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        (lambda lines: lines[:1] + lines[2:], "its kills are not numbered"),
        (lambda lines: [line.replace('"altered":[]', '"altered":[1]') for line in lines], "records_torn"),
    ],
)
def test_a_bundle_whose_trials_were_changed_and_sealed_again_does_not_verify(finished, tmp_path, change, fault):
    copy = shutil.copytree(finished.out, tmp_path / "copy")
    trials = copy / "trials.jsonl"
    trials.write_text("".join(change(trials.read_text().splitlines(keepends=True))))
    (copy / SEAL).write_text(Seal.of(copy, bundle.FILES).text)
    assert any(fault in found for found in verify_bundle(copy).faults)


def test_a_gate_fails_on_lost_events(lab, finished):
    sides = [f"{finished.out}:{system}.list" for system in ("sound", "acknowledges-early")]
    gate = lab.memcurve("compare", *sides, "--fail-on", "events_lost>0")
    assert gate.status == 1 and "events_lost" in gate.output, gate.output

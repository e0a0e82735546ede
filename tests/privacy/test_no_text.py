from collections import Counter
from functools import reduce
from operator import or_
from typing import get_args

import pytest
from pydantic import BaseModel

from memcurve.home import Home
from memcurve_analysis.manifest import SAMPLE_FILES, ChatRecord, Manifest
from memcurve_analysis.reading.samples import READING_SAMPLES
from memcurve_analysis.redaction.manifest import manifest_rules
from memcurve_analysis.redaction.rules import redact, rules_of, text_fields
from memcurve_analysis.redaction.samples import own_words, sample_rules
from memcurve_analysis.samples import COMMON_SAMPLES, ReturnedHit
from memcurve_analysis.suites import find_suite, suite_names
from memcurve_results.bundle import Bundle
from memcurve_results.privacy import as_published, published_manifest
from tests.lab import Lab
from tests.privacy.canary import CANARY, ECHOES, holding_canary, labelled_csv, unlabelled_log
from tests.report.suite_runs import run_of


@pytest.fixture(scope="module")
def labelled(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp(CANARY))
    finished = lab.run(systems=ECHOES, stages=[30, 40], no_text=True, **labelled_csv(lab.folder))
    assert [cell["state"] for cell in finished.manifest["cells"]] == ["done", "error"], finished.output
    with Home(lab.folder / "home").open_database() as database:
        yield lab, database.run(finished.manifest["run"])


@pytest.mark.slow
def test_a_canary_in_a_labelled_csv_is_nowhere_in_a_bundle_that_verifies(labelled):
    lab, _ = labelled
    assert holding_canary(lab.out) == set()
    verified = lab.memcurve("verify", lab.out)
    assert verified.status == 0, verified.output
    report = (lab.out / "report.html").read_text()
    assert "Text was left out (--no-text)" in report and "only verdicts, ranks and sizes are shown" in report


@pytest.mark.slow
def test_a_canary_in_an_unlabelled_log_of_fifty_users_is_nowhere_in_the_bundle(lab):
    finished = lab.run(systems=[*ECHOES, "sqlite-fts"], stages=[15, 20], no_text=True, **unlabelled_log(lab.folder))
    assert finished.manifest["workload"]["agents"] == 50, finished.output
    assert holding_canary(lab.out) == set()
    assert finished.manifest["workload"]["name"] == "private + planted facts"
    assert any("measured on planted facts" in note and "% at 20." in note for note in finished.manifest["notes"])
    assert finished.rows(system="sqlite-fts", metric="recall@10", slice="class=planted-literal", outcome="ok")
    assert not [row for row in finished.rows() if "class=class-" in row["slice"]]


@pytest.mark.slow
def test_without_no_text_the_canary_takes_every_road(lab):
    finished = lab.run(systems=ECHOES[1:], stages=[30, 40], queries=None, **labelled_csv(lab.folder))
    roads = {"manifest.json", "measurements.csv", "report.html", "queries.jsonl", "sizes.jsonl", "stages.jsonl"}
    assert holding_canary(lab.out) >= roads
    assert CANARY in finished.manifest["cells"][0]["log_tail"]


@pytest.mark.slow
def test_leaving_text_out_changes_no_figure(labelled):
    lab, stored = labelled

    def figures(record):
        rows = record.measurements()
        return Counter((r.system, r.stage, r.metric, r.value, r.low, r.high, r.n, r.outcome) for r in rows)

    assert figures(Bundle(lab.out)) == figures(stored)
    for metric in ("recall@10", "answer_in_context"):
        assert any(0 < (row.value or 0) < 1 for row in stored.measurements() if row.metric == metric)


@pytest.mark.slow
def test_publishing_twice_changes_nothing(labelled):
    lab, stored = labelled
    bundle, twice = Bundle(lab.out), as_published(as_published(stored))
    assert as_published(bundle) is bundle
    assert (twice.manifest(), twice.measurements()) == (bundle.manifest(), bundle.measurements())
    assert all(list(twice.samples(kind)) == list(bundle.samples(kind)) for kind in SAMPLE_FILES)


def models_in(annotation, found):
    if isinstance(annotation, type) and issubclass(annotation, BaseModel) and annotation not in found:
        found.add(annotation)
        for field in annotation.model_fields.values():
            models_in(field.annotation, found)
    for argument in get_args(annotation):
        models_in(argument, found)
    return found


@pytest.mark.slow
@pytest.mark.parametrize("suite", suite_names())
def test_every_field_that_can_hold_text_has_been_judged(labelled, suite):
    scoring = find_suite(suite).scoring
    rules = {**sample_rules("user"), **manifest_rules(labelled[1].manifest()), **scoring.redaction}
    samples = reduce(or_, (*COMMON_SAMPLES, *READING_SAMPLES, *scoring.samples))
    unjudged = {
        f"{model.__name__}.{name}"
        for model in models_in(samples, models_in(Manifest, set()))
        for name in text_fields(model) - rules_of(model, rules).keys()
    }
    # The rule for a query's hits builds each one anew.
    assert unjudged == {f"{ReturnedHit.__name__}.{name}" for name in ("text", "event_ids")}


def test_a_field_that_has_not_been_judged_does_not_pass():
    class Newer(BaseModel):
        needed: str
        optional: list[str] = []
        count: int

    copy = redact(Newer(needed=CANARY, optional=[CANARY], count=3), {})
    assert copy == Newer(needed="(left out)", count=3)


@pytest.mark.parametrize(
    ("note", "published"),
    [
        ("", ""),
        (f"{CANARY} stopped at 5 events", "the reason was left out"),
        (f"POST /v1/retrieve answered 500: {CANARY}", "POST /v1/retrieve answered 500; the rest was left out"),
        ("stopped at 9 events, because its RAM reached 2.1 GiB, over its budget of 2 GiB",) * 2,
    ],
)
def test_a_note_keeps_only_the_labs_own_opening(note, published):
    assert own_words(note) == published


def test_what_a_server_calls_its_model_is_left_out():
    manifest = run_of("scaling", {}).record
    manifest.plan["no_text"] = True
    manifest.chat_models["reader"] = ChatRecord.model_construct(name="mine", served_as=f"/models/{CANARY}.gguf")
    assert published_manifest(manifest).chat_models["reader"].served_as is None

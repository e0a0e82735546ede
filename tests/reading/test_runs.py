"""Reading through the command line, with the scripted model."""

import json
import shutil
from collections import Counter

import pytest

from memcurve.home import Home
from memcurve.plans.plan import Plan
from memcurve.progress import Progress
from memcurve.running import read_again
from tests.lab import ROOT, Finished, Lab

pytestmark = pytest.mark.slow

SYSTEMS = ["sqlite-fts", "gold-evidence", "no-memory"]


def lines(folder, name):
    return list(map(json.loads, (folder / name).read_text().splitlines()))


def verified(lab, folder):
    checked = lab.memcurve("verify", folder)
    assert checked.status == 0, checked.output
    return Finished(0, "", folder)


@pytest.fixture(scope="module")
def capped(tmp_path_factory):
    """A run that the cap pauses in the middle of its second cell's reading."""
    lab = Lab(tmp_path_factory.mktemp("reading"))
    run = lab.run(systems=SYSTEMS, stages=[300], models={"reader": "scripted", "cap": {"calls": 30}})
    shutil.copytree(run.out, lab.folder / "paused")
    return lab, Finished(run.status, run.output, lab.folder / "paused")


@pytest.fixture(scope="module")
def finished(capped):
    lab, _ = capped
    run = lab.memcurve("resume", lab.out, "--cap", "calls=10000")
    assert run.status == 0, run.output
    return lab, run


def test_a_paused_pass_has_reasons_in_place_of_figures(capped):
    lab, run = capped
    assert run.status == 1 and "memcurve resume" in run.output
    assert run.row("sqlite-fts", "answer_accuracy")["outcome"] == "ok"
    for system in SYSTEMS[1:]:
        row = run.row(system, "answer_accuracy")
        assert (row["outcome"], row["value"]) == ("stopped", "") and "spending cap" in row["note"]
    assert 20 < len(lines(run.out, "answers.jsonl")) < 60
    verified(lab, run.out)


def test_resuming_reads_the_rest_and_nothing_twice(finished):
    _, run = finished
    answers = lines(run.out, "answers.jsonl")
    assert Counter(answer["system"] for answer in answers) == dict.fromkeys(SYSTEMS, 20)
    for system in SYSTEMS:
        spent = sum(answer["prompt_tokens"] for answer in answers if answer["system"] == system)
        assert run.value(system, "chat_prompt_tokens", slice="phase=read") == spent
    assert run.value("gold-evidence", "answer_accuracy") > 0.5 > run.value("no-memory", "answer_accuracy")
    assert (
        run.value("gold-evidence", "wrong_by_retrieval_rate") == 0 < run.value("no-memory", "wrong_by_retrieval_rate")
    )
    assert "scripted" in run.row("sqlite-fts", "token_f1")["note"] and "wrong by" in run.output
    dated = {event for sample in lines(run.out, "dates.jsonl") for event in sample["events"]}
    asked = [query for query in lines(run.out, "queries.jsonl") if query["purpose"] == "measured"]
    assert dated == {event for query in asked for hit in query["hits"] for event in hit["event_ids"]}


def test_answers_are_compared_by_question(finished):
    lab, _ = finished
    gate = lab.memcurve(
        "compare", "out:gold-evidence", "out:no-memory", "--fail-on", "token_f1:-0.01", "--format", "md"
    )
    assert gate.status == 1 and "worse" in next(line for line in gate.output.splitlines() if "token_f1" in line)


def test_a_judge_is_added_from_saved_answers_and_another_reader_replaces_both(finished):
    lab, first = finished
    assert lab.memcurve("read", lab.out, "--judge", "scripted", "--out", "judged").status == 0
    judged = Finished(0, "", lab.folder / "judged")
    assert lines(judged.out, "answers.jsonl") == lines(first.out, "answers.jsonl")
    assert judged.value("gold-evidence", "judge_accuracy") > 0.5
    # The scripted judge accepts whatever holds the gold's words.
    assert judged.value("sqlite-fts", "judge_false_accept_rate", slice="decoy=list-everything") == 1
    assert judged.value("sqlite-fts", "judge_false_accept_rate", slice="decoy=vague") == 0

    assert lab.memcurve("read", first.manifest["run"], "--mode", "plain", "--out", "plain").status == 0
    plain = verified(lab, lab.folder / "plain")
    assert plain.manifest["reader"]["mode"] == "plain" and first.manifest["reader"]["mode"] == "cited"
    assert plain.row("sqlite-fts", "citation_correctness")["outcome"] == "not_measurable"
    assert len(lines(plain.out, "verdicts.jsonl")) == len(lines(judged.out, "verdicts.jsonl"))
    assert plain.rows(metric="retrieve_ms_p50") == first.rows(metric="retrieve_ms_p50")


def test_spending_outlasts_the_cache_of_replies_and_a_new_reading_has_a_new_end(lab):
    first = lab.run(systems=["sqlite-fts"], stages=[100], models={"reader": "scripted"}).manifest
    shutil.rmtree(lab.folder / "home/cache")
    second = lab.memcurve("read", lab.out, "--mode", "plain").manifest
    assert second["chat_spending"]["paid"]["calls"] >= first["chat_spending"]["paid"]["calls"] + 20
    assert second["finished"] > first["finished"]


def test_reading_says_where_a_files_text_will_go(lab):
    (lab.folder / "events.csv").write_text("text\n" + "".join(f"note {n}\n" for n in range(100)))
    assert lab.run(systems=["recent"], workload="events.csv", stages=[100]).status == 0

    class Stops(Progress):
        def warn(self, message):
            raise LookupError(message)

    given = Plan.model_validate({"systems": ["null"], "models": {"reader": {"name": "m", "url": "http://far.invalid"}}})
    run = json.loads((lab.out / "manifest.json").read_text())["run"]
    with (
        pytest.MonkeyPatch.context() as patch,
        pytest.raises(LookupError, match=r"sent to far\.invalid, as the reader"),
    ):
        # Whatever else happens, no model is called.
        patch.setattr(read_again, "open_instruments", None)
        read_again.read_again(run, given, None, None, Home(lab.folder / "home"), Stops())


def test_a_bundle_from_elsewhere_is_read_only_by_a_model_named_here(lab):
    shutil.copytree(ROOT / "tests/fixtures/format-1/bundle", lab.out)
    refused = lab.memcurve("read", lab.out)
    assert refused.status == 2 and "Name one with --reader" in refused.output
    run = lab.memcurve("read", lab.out, "--reader", "scripted")
    assert run.status == 0 and "kept no dates" in run.output, run.output
    assert verified(lab, lab.out).rows(metric="answer_accuracy", outcome="ok")


def test_a_budget_beyond_the_window_is_unsupported_and_no_text_keeps_the_figures(lab):
    run = lab.run(
        suite="budget",
        systems=["sqlite-fts"],
        stages=[300],
        no_text=True,
        models={"reader": {"name": "scripted", "window": 3000}, "judge": "scripted"},
        options={"budget": {"budgets": [500, 4000], "controls": []}},
    )
    assert run.status == 0, run.output
    for metric in ("answer_accuracy", "judge_accuracy"):
        assert run.value("sqlite-fts", metric, params="budget=500") > 0.3
        row = run.row("sqlite-fts", metric, params="budget=4000")
        assert row["outcome"] == "unsupported" and "3,000 tokens" in row["note"]
    answers = lines(run.out, "answers.jsonl")
    assert len(answers) == 20 and not any(one["answer"] or one["question"] or any(one["replies"]) for one in answers)
    verified(lab, run.out)

import json
import sys
from pathlib import Path

import psutil
import pytest

from tests.lab import Lab, planted, wait_until

pytestmark = pytest.mark.slow

SERVER = str(Path(__file__).with_name("unruly_server.py"))
QUESTIONS = 6


def unruly(*faults):
    return [{"name": f"is-{fault}", "command": [sys.executable, "-S", SERVER, fault]} for fault in faults]


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("lab"))
    faults = "hang drip-headers drip-body always-429 sometimes-429 500 invalid-json nan-scores short-count sound"
    options = {"timeout_s": 1, "warmups": 0}
    finished = lab.run(systems=unruly(*faults.split()), stages=[100], queries=QUESTIONS, options=options)
    assert finished.status == 1 and not lab.processes()
    return finished


@pytest.mark.parametrize(
    ("fault", "outcome", "reason"),
    [
        ("hang", "timeout", "no reply within 1 s"),
        ("drip-headers", "timeout", "no reply within 1 s"),
        ("drip-body", "timeout", "no reply within 1 s"),
        ("always-429", "error", "answered 429"),
        ("short-count", "error", "acknowledged 0 of 1 events"),
    ],
)
def test_a_system_that_cannot_go_on_ends_its_cell_with_the_reason(finished, fault, outcome, reason):
    row = finished.row(f"is-{fault}", "recall@10", stage=100)
    assert (row["value"], row["outcome"]) == ("", outcome) and reason in row["note"]


@pytest.mark.parametrize(("fault", "reason"), [("500", "the index is corrupt"), ("invalid-json", "broke the contract")])
def test_a_failed_question_stays_in_the_denominator(finished, fault, reason):
    system = f"is-{fault}"
    assert finished.value(system, "error_rate", n=QUESTIONS) == 1
    assert finished.value(system, "recall@10", n=finished.row("is-sound", "recall@10", stage=100)["n"]) == 0
    assert reason in finished.row(system, "retrieve_ms_p50", stage=100)["note"]


@pytest.mark.parametrize("fault", ["sometimes-429", "nan-scores"])
def test_a_retry_or_an_odd_score_changes_no_figure(finished, fault):
    for metric in ("ndcg@10", "error_rate", "hits_mean"):
        assert finished.value(f"is-{fault}", metric, stage=100) == finished.value("is-sound", metric, stage=100)
    assert "NaN" not in (finished.out / "queries.jsonl").read_text()


def test_keys_that_a_system_tells_are_in_none_of_the_results(lab):
    keys = {"OWN_BEARER": "bearer-5b1f", "OPENAI_API_KEY": "sk-inherited-77c1"}
    lab.env |= keys
    given = {"env": {"GIVEN": "given-in-the-plan"}, "token_env": "OWN_BEARER"}
    systems = [entry | given for entry in unruly("tells-keys", "dies-telling-keys")]
    finished = lab.run(systems=systems, stages=[100], queries=2, options={"warmups": 0})
    told = "refused: $GIVEN $OWN_BEARER $OPENAI_API_KEY"
    assert told in finished.row("is-tells-keys", "retrieve_ms_p50", stage=100)["note"]
    assert f"{told} at postgresql://app:***@db/app" in finished.manifest["cells"][1]["log_tail"]
    files = [*finished.out.iterdir(), *(lab.folder / "home").glob("results.sqlite*")]
    written = finished.output.encode() + b"".join(path.read_bytes() for path in files)
    assert not [key for key in (*keys.values(), "given-in-the-plan", "hunter2") if key.encode() in written]


def test_a_gigabyte_reply_is_refused_in_bounded_memory(lab):
    process = lab.start("run", lab.plan(systems=unruly("gigabyte"), stages=[100], queries=3))
    controller, sizes = psutil.Process(process.pid), []
    wait_until(lambda: sizes.append(controller.memory_info().rss) or process.poll() is not None)
    finished = lab.finish(process)
    assert "over 64 MiB" in finished.row("is-gigabyte", "retrieve_ms_p50", stage=100)["note"]
    assert max(sizes) < 500e6


def test_another_agents_events_and_never_settling_are_named(lab):
    events = [{"agent": agent, "id": n, "text": f"note {n}"} for agent in "ab" for n in range(3)]
    (lab.folder / "events.json").write_text(json.dumps(events))
    (lab.folder / "questions.json").write_text(json.dumps([{"agent": "b", "question": "note 1", "evidence": [1]}]))
    finished = lab.run(
        systems=[
            planted("open", fault="leak"),
            planted("late", fault="leak", after=2),
            planted("busy", fault="never-settle"),
        ],
        workload="events.json",
        questions="questions.json",
        stages=None,
        options={"settle_timeout_s": 0.3},
    )
    assert "another agent's event" in finished.row("open", "recall@10", stage=3, outcome="error")["note"]
    assert (finished.value("late", "recall@10"), finished.value("late", "error_rate")) == (0, 1)
    assert "another agent's events" in finished.row("late", "retrieve_ms_p50", stage=3)["note"]
    assert "did not settle within 0.3 s" in finished.row("busy", "recall@10", stage=3, outcome="timeout")["note"]

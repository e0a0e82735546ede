"""A system's own calls, recorded and replayed: in the gateway, and through whole runs."""

import gzip
import signal
import stat
from types import SimpleNamespace

import pytest

from memcurve import InputError
from memcurve.models.recordings import recorded_model
from memcurve.server.permissions import forbidden
from memcurve.server.settings import Policy
from memcurve_analysis.replayed import REPLAYED
from memcurve_models.chat import recording
from memcurve_models.chat.wire import Replay
from tests.lab import Lab, wait_until
from tests.models.chat_upstream import KEY, chat_upstream, completion, error
from tests.models.test_ledger import SMALL, files_with, served_by

PRICE = {"input": 2, "output": 8}


def start(caller, cell="a"):
    caller.control.chat.begin_recording(f"{caller.run}-1", cell)


def replay(caller):
    return caller.control.chat.replay(f"{caller.run}-1")


def say(caller, text):
    return caller.post(text).json()["choices"][0]["message"]["content"]


def test_a_request_that_is_made_twice_is_paid_twice_and_replayed_in_order_to_its_own_cell(caller, upstream):
    start(caller.use_server(upstream, price={"input": 1, "output": 10}))
    upstream.script = [completion(text) for text in ("first", "second", "third", "other")]
    assert [say(caller, "Who?") for _ in range(2)] == ["first", "second"]
    paid = caller.usage().paid
    start(caller)
    assert [say(caller, "Who?") for _ in range(3)] == ["first", "second", "third"]
    assert replay(caller) == Replay(recorded=2, replayed=2, missed=1)
    assert caller.usage().cached == paid
    start(caller, "another repeat")
    assert say(caller, "Who?") == "other"


def test_a_replayed_call_passes_the_cap_and_another_run_gets_none(caller, upstream):
    start(caller.use_server(upstream, cap={"calls": 2}))
    while caller.post("Who?").is_success:
        pass
    start(caller)
    assert caller.post("Who?").is_success and caller.post("What?").status_code == 402
    start(caller.use_server(upstream))
    assert caller.post("Who?").is_success and replay(caller) == Replay(missed=1)


def test_a_refusal_is_replayed_and_an_outage_is_not(caller, upstream):
    start(caller.use_server(upstream))
    upstream.script = [error(400, "Not that."), error(401, "No.")]
    assert [caller.post(text).status_code for text in "ab"] == [400, 502]
    start(caller)
    assert [caller.post(text).status_code for text in "ab"] == [400, 200]


def test_todays_date_meets_the_day_of_the_recording_and_no_other_date_does(caller, upstream, monkeypatch):
    start(caller.use_server(upstream))
    monkeypatch.setattr(recording, "todays", lambda: ["2030-01-01"])
    upstream.script = [completion("recorded"), completion("paid"), completion("paid")]
    say(caller, "Today is 2030-01-01. She left on 2020-05-05.")
    monkeypatch.setattr(recording, "todays", lambda: ["2030-02-02"])
    start(caller)
    asked = ("Today is 2030-02-02. She left on 2020-06-06.", *["Today is 2030-02-02. She left on 2020-05-05."] * 2)
    assert [say(caller, text) for text in asked] == ["paid", "recorded", "paid"]
    assert replay(caller) == Replay(recorded=1, replayed=1, redated=1, missed=2)


def test_a_recording_is_private_holds_no_prompt_and_goes_with_its_run(caller, upstream):
    start(caller.use_server(upstream))
    upstream.script = [completion("a recorded secret")]
    say(caller, "a prompt of the system")
    (file, *_) = files_with("a recorded secret", caller.gateway.folder)
    assert stat.S_IMODE(file.stat().st_mode) == 0o600 and not files_with("of the system", caller.gateway.folder)
    assert [call.outcome.reply.text for call in caller.control.chat.recording(caller.run)] == ["a recorded secret"]
    assert caller.control.chat.forget(caller.run) == 1
    assert not files_with("a recorded secret", caller.gateway.folder)


@pytest.mark.parametrize("content", [b"", b"plain", gzip.compress(b'{"run": 1}\n'), gzip.compress(b"{" * 99)[:15]])
def test_a_file_that_is_no_recording_is_refused(tmp_path, content):
    (tmp_path / "calls").write_bytes(content)
    with pytest.raises(InputError, match="calls is no recording"):
        recorded_model(tmp_path / "calls")


def test_a_posted_plan_names_its_recording_by_an_upload_or_needs_paths():
    def faults(replay, *allowed):
        return [fault.field for fault in forbidden({"models": {"replay": replay}}, Policy(frozenset(allowed)))]

    assert faults("calls.gz") == ["models.replay"]
    assert faults("calls.gz", "paths") == faults(f"upload-{'0' * 32}") == []


@pytest.fixture(scope="module")
def resumed(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("recorded"))
    with chat_upstream() as upstream:
        process = lab.start("run", lab.plan(**SMALL, models={"chat": served_by(upstream, lab, price=PRICE)}))
        wait_until(lambda: upstream.count["calls"] > 10)
        process.send_signal(signal.SIGKILL)
        lab.finish(process)
        wait_until(lambda: not lab.processes())
        finished = lab.memcurve("resume", lab.out)
    assert finished.status == 0, finished.output
    file = lab.folder / "calls.gz"
    assert lab.memcurve("recording", lab.out, "--out", file).status == 0
    return SimpleNamespace(lab=lab, finished=finished, calls=upstream.count["calls"], file=file)


@pytest.mark.slow
def test_a_killed_run_pays_again_for_no_more_than_the_call_in_flight(resumed):
    run, trials = resumed.finished, 2
    assert 0 <= resumed.calls - trials - run.value("talker", "chat_calls") <= 1
    assert run.value("talker", "chat_cached_calls") == run.manifest["cells"][0]["replay"]["replayed"] >= 9
    assert run.row("talker", "ingest_events_per_s")["note"] == REPLAYED and "were replayed" in run.output
    assert stat.S_IMODE(resumed.file.stat().st_mode) == 0o600
    assert KEY.encode() not in gzip.decompress(resumed.file.read_bytes())


@pytest.mark.slow
def test_a_recording_gives_the_same_figures_but_no_times_with_no_server(resumed, tmp_path):
    lab = Lab(tmp_path)
    run = lab.run(**SMALL, no_text=True, models={"replay": str(resumed.file)})
    assert run.status == 0, run.output
    for metric in ("recall@10", "chat_calls", "chat_prompt_tokens", "chat_usd"):
        assert run.value("talker", metric) == pytest.approx(resumed.finished.value("talker", metric))
    assert run.value("talker", "chat_paid_usd") == run.manifest["chat_spending"]["paid"]["calls"] == 0
    for metric in ("ingest_events_per_s", "write_ms_p50", "retrieve_ms_p50", "chat_s"):
        assert run.row("talker", metric)["note"] == REPLAYED
    assert any("and 0 missed" in note for note in run.manifest["notes"])
    assert lab.memcurve("verify", lab.out).status == 0
    assert "--no-text" in lab.memcurve("recording", lab.out, "--out", tmp_path / "again").output


@pytest.mark.slow
def test_a_miss_with_no_server_fails_the_cell_though_the_system_hides_it(resumed, tmp_path):
    run = Lab(tmp_path).run(**SMALL, seed=1, models={"replay": str(resumed.file)})
    assert run.status == 1 and "not in the recording" in run.manifest["cells"][0]["note"]
    assert run.row("talker", "recall@10")["value"] == ""

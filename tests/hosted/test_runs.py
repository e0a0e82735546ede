"""A hosted service in a run. Memstate's client stands for all five, as it installs nothing."""

import json
import os
from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from memcurve.errors import InputError
from memcurve.home import Home, hosted_cells
from memcurve.launchers.base import Launched, LaunchRequest, Revival
from memcurve.launchers.instruments import _without_secrets
from memcurve.launchers.local import LocalLauncher
from memcurve.launchers.remote import RemoteLauncher, clean_up_abandoned
from memcurve.new_system import write_system
from memcurve.plans.candidates import disclosures, resolve_candidates
from memcurve.plans.plan import Plan
from memcurve.progress import Progress
from memcurve.server.permissions import forbidden
from memcurve.server.settings import Policy
from memcurve_collector.watch import WatchSpec
from tests.adapters.serving import served
from tests.hosted.stand_ins.memstate import Memstate
from tests.hosted.stand_ins.service import KEY
from tests.lab import Lab, wait_until


class Warnings(Progress):
    def __init__(self):
        self.said = []

    def warn(self, message):
        self.said.append(message)


def journal_of(lab):
    return list((lab.folder / "home/hosted").iterdir())


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    """A run is killed, and the next one has the service alone, fused, and without its key."""
    lab, service = Lab(tmp_path_factory.mktemp("hosted")), Memstate()
    service.plant("a_users_own")
    lab.env = {name: value for name, value in lab.env.items() if name != "MEMCURVE_ZEP_KEY"} | service.keys
    with served(service) as url:
        entry = {"use": "memstate", "params": {"endpoint": url}}
        service.arrives_as = "stuck"
        killed = lab.start(
            "run", lab.plan(systems=[entry | {"use": "memstate-extract"}], out=str(lab.folder / "first"))
        )
        wait_until(lambda: killed.poll() is not None or len(service.held()) > 1)
        killed.kill()
        lab.finish(killed)
        wait_until(lambda: not lab.processes())
        lab.left_by_the_crash = service.held(), [path.read_text() for path in journal_of(lab)]
        service.behave()
        systems = [entry, {"name": "both", "fuse": ["memstate", "recent"]}, {"use": "zep", "params": {"endpoint": url}}]
        return lab, service, lab.run(systems=systems, stages=[40], queries=10)


@pytest.mark.slow
def test_what_a_crash_left_is_removed_by_the_next_run_and_so_is_that_runs_own(story):
    lab, service, run = story
    held, entries = lab.left_by_the_crash
    assert (len(held), len(entries)) == (2, 1)
    assert KEY not in entries[0]
    assert (service.held(), journal_of(lab), service.refusals) == ({"a_users_own"}, [], []), run.output


@pytest.mark.slow
def test_each_cell_has_names_of_its_own(story):
    assert len({name.partition("_")[0] for name in story[1].deleted}) == 3


@pytest.mark.slow
@pytest.mark.parametrize("system", ["memstate", "both"])
def test_quality_is_measured_and_the_clients_ram_and_disk_never_pass_for_the_services(story, system):
    run = story[2]
    assert run.value(system, "recall@10", repeat=1) > 0
    sizes = [row for row in run.rows(system=system, slice="all") if row["metric"].startswith(("ram_", "disk_", "ret"))]
    sizes = [row for row in sizes if "bytes" in row["metric"]]
    assert len(sizes) > 8
    assert {(row["value"], row["outcome"]) for row in sizes} == {("", "not_measurable")}
    assert run.row(system, "other_bytes", repeat=1)["value"] == ""


@pytest.mark.slow
def test_a_run_at_another_endpoint_is_marked_as_a_stand_in(story):
    assert all("against a stand-in at another endpoint" in cell["caveat"] for cell in story[2].manifest["cells"])
    (own,) = resolve_candidates(Plan.model_validate({"systems": ["memstate"]}), str)
    assert "another endpoint" not in own.caveat


@pytest.mark.slow
def test_a_missing_key_is_reported_before_the_first_cell_and_fails_that_system_alone(story):
    run = story[2]
    assert "Export MEMCURVE_ZEP_KEY" in run.output.partition("[1/3]")[0]
    assert (run.status, [cell["state"] for cell in run.manifest["cells"]]) == (1, ["done", "done", "error"])


@pytest.mark.slow
def test_the_key_is_nowhere_in_the_results(story):
    run = story[2]
    assert KEY not in run.output
    assert not [path for path in run.out.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]


def test_no_other_system_is_given_a_key(tmp_path, monkeypatch):
    (tmp_path / "adapter.py").touch()
    (tmp_path / "system.yaml").write_text("{name: own, summary: Mine., verified: real, key_env: [OWN_KEY]}")
    for name in ("OWN_KEY", "MEMCURVE_ZEP_KEY", "HARMLESS"):
        monkeypatch.setenv(name, "set")
    shared = _without_secrets(Plan.model_validate({"systems": [{"name": "own", "use": str(tmp_path)}, "recent"]}))
    assert shared.keys() & {"OWN_KEY", "MEMCURVE_ZEP_KEY", "HARMLESS"} == {"HARMLESS"}


@pytest.mark.parametrize(
    ("key", "said"), [("", "Export MEMCURVE_MEMSTATE_KEY"), ("the-real-key", "with another key than the one")]
)
def test_a_stand_ins_leftovers_wait_for_the_key_that_made_them(tmp_path, monkeypatch, key, said):
    home, service, progress = Home(tmp_path), Memstate(), Warnings()
    monkeypatch.setenv("MEMCURVE_MEMSTATE_KEY", key)
    with served(service) as url:
        with hosted_cells.noted(home, "memstate", {"endpoint": url}, service.keys) as entry:
            assert list(hosted_cells.abandoned(home)) == [], "a live cell is not swept"
        assert clean_up_abandoned(home, LocalLauncher(os.environ, tmp_path), progress) == [False]
    assert said in progress.said[0]
    assert service.calls == []
    assert hosted_cells.path_of(home, entry.cell).exists()


def test_a_sweep_that_the_service_refuses_stays_in_the_journal(tmp_path, monkeypatch):
    home, progress = Home(tmp_path), Warnings()
    monkeypatch.setenv("MEMCURVE_MEMSTATE_KEY", "revoked")
    with served(Memstate()) as url:
        with hosted_cells.noted(home, "memstate", {"endpoint": url}, {"MEMCURVE_MEMSTATE_KEY": "revoked"}):
            pass
        assert clean_up_abandoned(home, LocalLauncher(os.environ, tmp_path), progress) == [False]
    assert "answered 401" in progress.said[0]
    assert len(list(hosted_cells.abandoned(home))) == 1


@pytest.mark.slow
@pytest.mark.parametrize("same_account", [True, False])
def test_another_key_closes_an_entry_only_if_it_finds_what_was_left(tmp_path, monkeypatch, same_account):
    home, service, progress = Home(tmp_path), Memstate(), Warnings()
    monkeypatch.setenv("MEMCURVE_MEMSTATE_KEY", KEY)
    monkeypatch.setattr("memcurve.launchers.remote.is_stand_in", lambda *_: False)
    with served(service) as url:
        with hosted_cells.noted(
            home, "memstate", {"endpoint": url}, {"MEMCURVE_MEMSTATE_KEY": "an earlier key"}
        ) as entry:
            if same_account:
                service.plant(f"{entry.cell}_1")
        assert clean_up_abandoned(home, LocalLauncher(os.environ, tmp_path), progress) == [same_account]
    assert not service.held()
    assert hosted_cells.path_of(home, entry.cell).exists() != same_account
    assert same_account or "stored with another key" in progress.said[0]


def test_the_service_is_named_before_any_text_leaves():
    on_this_machine = {"name": "tried", "use": "zep", "params": {"endpoint": "http://127.0.0.1:1"}}
    (said,) = disclosures(Plan.model_validate({"systems": [{"name": "x", "fuse": ["zep", "recent"]}, on_this_machine]}))
    assert "sent to api.getzep.com" in said


def test_an_endpoint_with_a_password_is_refused_without_repeating_it():
    plan = Plan.model_validate({"systems": [{"use": "zep", "params": {"endpoint": "http://ann:secret@127.0.0.1:1"}}]})
    with pytest.raises(InputError, match="takes no password") as refusal:
        resolve_candidates(plan, str)
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize(
    ("entry", "refused"),
    [
        ({"use": "zep", "params": {"wait_s": 5}}, False),
        ({"use": "zep", "params": {"endpoint": "http://127.0.0.1:1"}}, True),
        ({"name": "zep-extract", "params": {"endpoint": ["http://127.0.0.1:1"]}}, True),
        ({"name": "x", "fuse": ["recent", {"use": "memstate", "params": {"endpoint": "http://127.0.0.1:1"}}]}, True),
        ({"use": "google-memory-bank", "params": {"location": "localhost/"}}, True),
        ({"use": "agentcore", "params": {"region": "other"}}, True),
        ({"use": "zep", "env": {"HTTPS_PROXY": "http://127.0.0.1:1"}}, True),
    ],
)
def test_a_rest_caller_cannot_choose_where_the_servers_key_goes(entry, refused):
    policy = Policy(allowed=frozenset({"paths", "images", "processes"}))
    assert bool(list(forbidden({"systems": [entry]}, policy))) == refused


@pytest.mark.parametrize("resumed", [False, True])
def test_a_client_of_your_own_server_has_salted_agents_that_are_cleared(tmp_path, monkeypatch, resumed):
    monkeypatch.setattr("memcurve.launchers.remote.wait_until_ready", lambda *_: None)
    write_system(folder := tmp_path / "client")
    written = (folder / "system.yaml").read_text()
    (folder / "system.yaml").write_text(
        written.replace("params:", "params:\n  url: {type: url, default: '', help: It.}")
    )
    plan = Plan.model_validate({"systems": [{"use": str(folder), "params": {"url": "http://127.0.0.1:1"}}]})
    watch, cleared = WatchSpec(run="run", system="client", params="", repeat=1), []
    request = LaunchRequest(
        candidate=resolve_candidates(plan, str)[0],
        folder=tmp_path / "cell-1",
        models_url="",
        watch=watch,
        agents=lambda salt: [salt.replace(" ", "-")],
    )
    with served(lambda *call: (200, cleared.append(json.loads(call[3])) or {}, {})) as url:
        started = Launched(url=url, watch=watch, start_timeout_s=1, revival=Revival(print, print))
        inner = SimpleNamespace(launch=lambda request: nullcontext(started))
        with RemoteLauncher(inner, Home(tmp_path), Progress(), resumed=resumed).launch(request) as launched:
            assert (launched.agent_salt, launched.revival, len(cleared)) == ("run cell-1", None, resumed)
            assert "did not start" in launched.watch.spoiled
    assert cleared == [{"agent": "run-cell-1"}] * (1 + resumed)

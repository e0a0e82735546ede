"""The tests that every hosted service's client takes, in both variants, against its stand-in."""

import os
import secrets
from contextlib import contextmanager
from pathlib import Path

import pytest

from memcurve.home import Home, hosted_cells
from memcurve.launchers.local import LocalLauncher
from memcurve.launchers.remote import clean_up_abandoned
from memcurve.plans.candidates import packaged_members
from memcurve.plans.plan import Plan
from memcurve.progress import Progress
from memcurve_adapters.manifest import packaged_systems
from memcurve_contract.check import check_service
from tests.adapters.serving import TIME, event, served
from tests.launching import launched
from tests.products.harness import FACTS, settle

# An SDK that heeded any of these would fail. All lead to a closed port, or to nothing.
AMBIENT = {
    "AWS_PROFILE": "absent",
    "AWS_ACCESS_KEY_ID": "ambient",
    "AWS_ENDPOINT_URL": "http://127.0.0.1:1",
    "GOOGLE_API_KEY": "ambient",
    "GOOGLE_APPLICATION_CREDENTIALS": "/absent",
    "SUPERMEMORY_CUSTOM_HEADERS": "Authorization: ambient",
    "ZEP_API_KEY": "ambient",
}


def client_fixture(name, stand_in_class, **params):
    @pytest.fixture(scope="module", params=[name, f"{name}-extract"])
    def running(request, tmp_path_factory):
        stand_in, cell = stand_in_class(), f"memcurve{secrets.token_hex(8)}"
        with served(stand_in) as url, _environment(stand_in.keys | AMBIENT):
            chosen = {"endpoint": url, "poll_s": 0} | params
            with launched(
                request.param, tmp_path_factory.mktemp(name), env={"MEMCURVE_CELL": cell}, **chosen
            ) as system:
                system.manifest, system.stand_in, system.params = packaged_systems()[request.param], stand_in, chosen
                system.extracts = request.param != name
                yield system

    return running


@contextmanager
def _environment(variables):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in variables.items():
            patch.setenv(name, value)
        yield


def failure(system, route, **body):
    reply = system.http.post(f"/v1/{route}", json=body)
    assert not reply.is_success, reply.text
    return reply.json()["detail"]


def all_listed(system, agent):
    memories, cursor = [], None
    while True:
        page = system.post("list", agent=agent, cursor=cursor)
        memories += page["memories"]
        if not (cursor := page["cursor"]):
            return memories


class ClientTests:
    waits = (False, True)
    """The variants, by whether they extract, in which the service indexes after it has answered."""
    shown = ("{}", "Extracted: {}")
    """A hit's text in each variant."""

    @pytest.fixture
    def system(self, running):
        yield running
        running.stand_in.behave()
        refusals, running.stand_in.refusals = running.stand_in.refusals, []
        assert refusals == []

    @pytest.fixture
    def agent(self):
        return f"a{secrets.token_hex(4)}"

    def test_it_declares_what_its_manifest_lists_and_passes_the_check_within_the_limits(self, system):
        assert sorted(system.http.get("/v1/info").json()["capabilities"]) == sorted(system.manifest.capabilities)
        assert system.http.get("/v1/info").json()["concurrency"] == system.manifest.concurrency
        assert [finding for finding in check_service(system.url) if finding.verdict == "broken"] == []

    def test_its_hits_are_of_its_variant_and_name_their_events_where_the_service_can(self, system, agent):
        system.store(agent, FACTS)
        settle(system, agent)
        best = system.hits(agent, FACTS["e2"])[0]
        assert best["text"] == self.shown[system.extracts].format(FACTS["e2"])
        assert best["event_ids"] == (["e2"] if "forget" in system.manifest.capabilities else [])

    def test_it_is_settled_only_once_all_is_indexed(self, system, agent):
        system.stand_in.arrives_as = "pending"
        system.store(agent, {f"e{number}": "The same words." for number in range(5)})
        assert len(system.stand_in.unindexed()) == (5 if system.extracts in self.waits else 0)
        settle(system, agent)
        assert len(system.hits(agent, "The same words.")) == 5

    def test_it_waits_out_a_rate_limit_and_writes_once(self, system, agent):
        system.store(agent, {"e1": FACTS["e1"]})
        system.stand_in.throttled = 2
        system.store(agent, {"e2": FACTS["e2"]})
        settle(system, agent)
        assert system.stand_in.throttled == 0
        system.stand_in.throttled = 1
        assert len(system.hits(agent, "bees")) == 2

    def test_it_pages_to_the_end_also_past_short_and_empty_pages(self, system, agent):
        system.stand_in.page_size = 10
        for start in (0, 10, 20):
            system.store(agent, {f"e{number}": f"Note {number}." for number in range(start, start + 10)})
        settle(system, agent)
        assert len({memory["text"] for memory in all_listed(system, agent)}) == 30
        assert len(system.hits(agent, "Note", k=25)) == 25

    def test_a_write_that_is_answered_with_nothing_is_an_error(self, system, agent):
        system.store(agent, {"e1": FACTS["e1"]})
        system.stand_in.blank = True
        assert "store" in failure(system, "store", agent=agent, events=[event("e2", FACTS["e2"])])

    def test_it_refuses_more_hits_than_the_service_gives(self, system, agent):
        assert "at most" in failure(system, "retrieve", agent=agent, query="bees", k=101, time=TIME)

    def test_the_services_bytes_are_unknown(self, system):
        known = [part["name"] for part in system.components() if part["bytes"] is not None]
        assert known == ["adapter's id map"]

    def test_work_that_the_service_fails_at_is_an_error(self, system, agent):
        system.stand_in.arrives_as = "failed"
        stored = system.http.post("/v1/store", json={"agent": agent, "events": [event("e1", FACTS["e1"])]})
        said = failure(system, "settle", agent=agent) if stored.is_success else stored.json()["detail"]
        assert "failed" in said.partition(":")[2]


def assert_cleans_up(name, stand_in, home, suffixes=("_1", "_2", "_3")):
    """What a dead cell created under its name and these suffixes, past pages of what is not its own."""
    with served(stand_in) as url, _environment(stand_in.keys):
        plan = Plan.model_validate({"systems": [{"use": name, "params": {"endpoint": url}}]})
        (candidate,) = packaged_members(plan)
        with hosted_cells.noted(Home(home), name, candidate.settings, stand_in.keys) as entry:
            others = {"a_users_own", "b_users_own", f"copy_of_{entry.cell}_1", f"memcurve{'0' * 16}_1"}
            for created in [*sorted(others), *(entry.cell + suffix for suffix in suffixes)]:
                stand_in.plant(created)
        stand_in.page_size, stand_in.throttled = 2, 1
        environment = {name: value for name, value in os.environ.items() if not name.startswith("MEMCURVE_")}
        launcher = LocalLauncher(environment, Path(os.environ["MEMCURVE_INSTALLS"]))
        assert clean_up_abandoned(Home(home), launcher, Progress()) == [True]
    assert (stand_in.held(), stand_in.refusals) == (others, [])

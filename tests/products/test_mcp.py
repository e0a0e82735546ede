"""The bridge, against the reference server and against a small one of ours on the official SDK."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
import yaml

from memcurve_adapters.installing import HOST_LIBRARIES, MissingError, python_environment
from memcurve_adapters.manifest import packaged_systems
from memcurve_adapters.node import node_environment
from memcurve_adapters.recipe import listens
from memcurve_contract.check import check_service
from memcurve_suites.api import CellFailedError
from tests.adapters.serving import TIME, event, free_port, wait_until
from tests.conftest import missing
from tests.lab import ROOT
from tests.launching import launched
from tests.products.harness import FACTS, assert_lists_and_forgets

pytestmark = pytest.mark.product("mcp")
NOTES = Path(__file__).with_name("notes_server.py")
KEY, ARGUMENT = "key-7f3a9c-in-env", "key-51be02-in-args"
PROJECT = {"project_id": "{agent}"}
OWN_IDS = {
    "store": {"tool": "add_note", "arguments": PROJECT | {"content": "{text}"}, "id": "created.id"},
    "search": {
        "tool": "search_in_prose",
        "arguments": PROJECT | {"query": "{query}", "limit": "{k}"},
        "pattern": r"(?s)Note (?P<id>\S+): (?P<text>.*?)\n---\n",
        "empty": "no such project",
    },
    "list": {
        "tool": "list_notes",
        "arguments": PROJECT | {"after": "{cursor}"},
        **{"text": "content", "id": "id", "next": "more"},
    },
    "forget": {"tool": "delete_note", "arguments": PROJECT | {"keypath": "{id}"}},
    "clear": {"tool": "delete_project", "arguments": PROJECT},
}


@pytest.fixture(scope="module")
def python():
    requirements = packaged_systems()["mcp"].folder / "requirements.txt"
    return str(python_environment(Path(os.environ["MEMCURVE_INSTALLS"]), requirements, HOST_LIBRARIES))


@pytest.fixture(scope="module")
def url(python):
    port = free_port()
    with subprocess.Popen([python, NOTES, str(port)], env=os.environ | {"NOTES_KEY": KEY}) as server:
        try:
            wait_until(lambda: listens("127.0.0.1", port))
            yield f"http://127.0.0.1:{port}/mcp"
        finally:
            server.kill()


@pytest.fixture
def config(python, tmp_path):
    written = {
        "name": "Notes",
        "command": python,
        "args": [str(NOTES), f"--token={ARGUMENT}"],
        "env": {"NOTES_KEY": KEY},
        "toolMapping": {"store": "set_note", "get": "absent", "search": "search", "deleteProject": "delete_project"},
        "paramMapping": {"key": "keypath", "value": "content"},
    }
    (path := tmp_path / "notes-adapter.json").write_text(json.dumps(written))
    return str(path)


def broken(system):
    return {finding.rule: finding.detail for finding in check_service(system.url) if finding.verdict == "broken"}


def capabilities(system):
    return sorted(system.http.get("/v1/info").json()["capabilities"])


def test_a_server_with_its_own_ids_prose_and_pages_passes_the_check(python, tmp_path):
    with launched("mcp", tmp_path, command=f"{python} {NOTES}", tools=OWN_IDS, wait_s=0.01) as system:
        assert broken(system) == {}
        assert capabilities(system) == ["forget", "list", "settle"]
        assert system.http.get("/v1/info").json()["version"] == "notes 1.2"
        system.store("ann", FACTS | {"e4": "{agent} stays {text}"})
        assert system.hits("ann", "stays") == [{"text": "{agent} stays {text}", "event_ids": ["e4"], "score": None}]
        first = system.post("list", agent="ann")
        second = system.post("list", agent="ann", cursor=first["cursor"])
        assert [one["event_ids"] for one in first["memories"] + second["memories"]] == [[f"e{n}"] for n in (1, 2, 3, 4)]
        assert second["cursor"] is None


def test_an_event_whose_store_gave_no_id_is_found_without_one_and_is_not_said_to_be_forgotten(python, tmp_path):
    tools = OWN_IDS | {"store": OWN_IDS["store"] | {"id": "absent"}}
    with launched("mcp", tmp_path, command=f"{python} {NOTES}", tools=tools) as system:
        system.store("ann", FACTS)
        assert system.hits("ann", "violins") == [{"text": FACTS["e2"], "event_ids": [], "score": None}]
        refused = system.http.post("/v1/forget", json={"agent": "ann", "event_ids": ["e2"]})
        assert refused.status_code == 422 and "tools.store.id" in refused.text


def test_where_each_hit_is_a_block_a_single_one_is_found_too(python, tmp_path):
    asked = PROJECT | {"query": "{query}"}
    search = {"tool": "search_in_blocks", "arguments": asked, "text": "content", "id": "keypath"}
    with launched("mcp", tmp_path, command=f"{python} {NOTES}", tools=OWN_IDS | {"search": search}) as system:
        system.store("ann", FACTS)
        assert [len(system.hits("ann", query)) for query in ("bees violins", "violins", "absent")] == [2, 1, 0]


def test_the_plan_in_the_docs_drives_the_reference_server_with_one_for_each_agent(tmp_path):
    try:
        node = node_environment(Path(os.environ["MEMCURVE_INSTALLS"]), packaged_systems()["mcp-memory"].folder).program
    except MissingError as error:
        missing(str(error))
    (entry,) = yaml.safe_load(re.search(r"```yaml\n(.*?)```", (ROOT / "docs/mcp.md").read_text(), re.S)[1])["systems"]
    variables = " ".join(f"{name}={value}" for name, value in entry["env"].items())
    command = f"env {variables} {node} {node.with_name(entry['params']['command'])}"
    with launched("mcp", tmp_path, **entry["params"] | {"command": command}) as system:
        assert_lists_and_forgets(system)
        assert system.hits("bystander", "violins") == [{"text": FACTS["e2"], "event_ids": ["e2"], "score": None}]
        assert len(list(system.data.glob("*/memory.jsonl"))) == 2
        system.post("clear", agent="listed")
        assert system.hits("listed", "bees") == [] and len(list(system.data.glob("*/memory.jsonl"))) == 1


def test_a_file_of_memstates_is_enough_and_no_error_or_log_shows_its_secrets(config, tmp_path):
    with launched("mcp", tmp_path, config=config) as system:
        assert capabilities(system) == []
        system.store("ann", FACTS)
        (hit,) = system.hits("ann", "violins")
        assert hit["event_ids"] == ["e2"] and FACTS["e2"] in hit["text"]
        unmapped = system.http.post("/v1/retrieve", json={"agent": "bob", "query": "bees", "k": 1, "time": TIME})
        assert unmapped.status_code == 500 and "no such project" in unmapped.text
        reply = system.http.post("/v1/store", json={"agent": "ann", "events": [event("e9", "leak")]})
        assert reply.status_code == 500 and "the key [hidden] has run out" in reply.text
        wait_until(lambda: "logged in with [hidden]" in system.log.read_text())
        assert KEY not in system.log.read_text() and ARGUMENT not in system.log.read_text()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"tool": "find"}, "tools.search: the server has no tool find. Use one of: set_note, "),
        ({"arguments": {"project": "{agent}", "query": "{query}"}}, "search takes no project. Use: project_id, query"),
    ],
)
def test_a_mapping_that_the_server_does_not_offer_stops_the_start(config, tmp_path, change, message):
    with pytest.raises(CellFailedError), launched("mcp", tmp_path, config=config, tools={"search": change}):
        pass
    assert message in (tmp_path / "cell/log").read_text()


def test_a_run_measures_both_transports_and_its_bundle_holds_no_secret(lab, config, url):
    lab.env["MEMCURVE_TOKEN_NOTES"] = KEY
    search = {"text": "memory.content", "empty": "no such project"}
    over_http = {"url": url, "tools": OWN_IDS, "token_header": "X-API-Key"}
    systems = [
        {"name": "file", "use": "mcp", "params": {"config": config, "tools": {"search": search}}},
        {"name": "http", "use": "mcp", "params": over_http, "token_env": "MEMCURVE_TOKEN_NOTES"},
        {"name": "keyless", "use": "mcp", "params": over_http},
        {"name": "absent", "use": "mcp", "params": {"command": "no-such-server --stdio", "tools": OWN_IDS}},
    ]
    run = lab.run(systems=systems, stages=[100])
    assert run.status == 1
    notes = {cell["system"]: cell["note"] + cell["log_tail"] for cell in run.manifest["cells"]}
    assert "no-such-server is no program on PATH" in notes["absent"]
    assert "could not be reached" in notes["keyless"]
    at = {"stage": 100, "repeat": 1}
    assert run.value("file", "recall@10", **at) == run.value("http", "recall@10", **at) > 0
    assert run.value("file", "ram_idle_bytes", **at) > 0
    assert run.row("http", "ram_idle_bytes", **at)["outcome"] == "not_measurable"
    written = b"".join(path.read_bytes() for path in run.out.rglob("*") if path.is_file())
    assert KEY.encode() not in written and ARGUMENT.encode() not in written


def test_a_file_with_no_tool_that_clears_passes_the_check(config, tmp_path):
    written = json.loads(Path(config).read_text())
    del written["toolMapping"]["deleteProject"]
    Path(config).write_text(json.dumps(written))
    with launched("mcp", tmp_path, config=config, tools={"search": {"empty": "no such project"}}) as system:
        assert broken(system) == {}

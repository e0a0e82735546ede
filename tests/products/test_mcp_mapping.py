"""The MCP bridge's mapping of tools, and Memstate's files. These need no SDK."""

import json

import pytest
import yaml

from memcurve_adapters.manifest import packaged_systems
from memcurve_adapters.products.mapped.calls import MappingError, filled
from memcurve_adapters.systems.mcp.mapping import read_bridge_settings

TOOLS = {
    "store": {"tool": "add", "arguments": {"user": "{agent}", "notes": [{"body": "[{time}] {text}"}]}},
    "search": {"tool": "find", "arguments": {"user": "{agent}", "q": "{query}", "top": "{k}"}},
    "clear": {"tool": "wipe", "arguments": {"user": "{agent}"}},
}
SECRET = "key-7f3a9c"
FILE = {
    "command": "notes --stdio",
    "args": ["--key", SECRET],
    "env": {"PORT": 8000},
    "toolMapping": {"store": "set", "search": "find", "delete": "drop", "deleteProject": "wipe"},
    "paramMapping": {"project": "user", "key": "path"},
}


def bridging(**params):
    return read_bridge_settings(packaged_systems()["mcp"].settings(params))


def from_file(folder, content, **params):
    (path := folder / "notes-adapter.json").write_bytes(content)
    return bridging(config=str(path), **params)


def test_placeholders_are_filled_once_and_keep_their_type_when_alone():
    tools = bridging(command="notes", tools=TOOLS).tools
    stored = filled(tools.store.arguments, {"agent": "ann", "time": "noon", "text": "a {time} \\1"})
    assert stored == {"user": "ann", "notes": [{"body": "[noon] a {time} \\1"}]}
    assert filled(tools.search.arguments, {"agent": "ann", "query": "7", "k": 7}) == {"user": "ann", "q": "7", "top": 7}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("clear: {tool: wipe}", "tools.clear.arguments: nothing keeps agents apart"),
        ("search: find", "tools.search: this should be keys with values"),
        ("serch: {tool: find}", "tools.serch: unknown key"),
        ("store: {tool: add, arguments: {user: '{agent}'}}", 'no argument carries "{text}"'),
        ("store: {tool: add, arguments: {body: {text}}}", 'Write "{text}", in quotes'),
        ("search: {tool: find, arguments: {q: '{question}'}}", "{question} means nothing here"),
        ("search: {tool: find, pattern: 'Note (.*)'}", "needs a group"),
        ("search: {tool: find, empty: '('}", "tools.search.empty: it should be a valid regular expression"),
        ("list: {tool: all, arguments: {user: '{agent}'}, next: more}", "paging takes both"),
    ],
)
def test_a_mapping_that_would_measure_the_wrong_thing_is_refused(change, message):
    with pytest.raises(MappingError) as refusal:
        bridging(command="notes", tools=TOOLS | yaml.safe_load(change))
    assert message in str(refusal.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_gives_the_command_and_the_tools_and_the_plan_adds_to_them(tmp_path, encoding):
    read = from_file(tmp_path, json.dumps(FILE).encode(encoding), tools={"search": {"text": "body"}})
    assert (read.words, read.env) == (["notes", "--stdio", "--key", SECRET], {"PORT": "8000"})
    assert read.tools.store.arguments == {"user": "{agent}", "path": "{id}", "value": "{text}"}
    assert (read.tools.search.tool, read.tools.search.text, read.tools.forget.tool) == ("find", "body", "drop")
    assert SECRET in read.secrets and SECRET not in repr(read)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (json.dumps(FILE)[:-1], "line 1: Expecting ',' delimiter"),
        (json.dumps([FILE]), "no JSON object"),
        (json.dumps(FILE | {"args": SECRET}), "args: it should be a valid list"),
        (json.dumps(FILE | {"toolMapping": {"store": "set"}}), "toolMapping.search: this key is missing"),
        (json.dumps(FILE | {"command": f"notes '{SECRET}"}), "a quote is not closed"),
    ],
)
def test_a_fault_in_a_file_is_placed_without_quoting_it(tmp_path, content, message):
    with pytest.raises(MappingError) as refusal:
        from_file(tmp_path, content.encode())
    assert message in str(refusal.value) and "notes-adapter.json" in str(refusal.value)
    assert SECRET not in str(refusal.value)


def test_only_a_server_that_outlives_its_cell_needs_a_tool_that_clears(tmp_path):
    short = FILE | {"toolMapping": {"store": "set", "get": "read", "search": "find"}}
    assert from_file(tmp_path, json.dumps(short).encode()).tools.clear is None
    with pytest.raises(MappingError, match="nothing would erase an agent"):
        bridging(url="http://127.0.0.1:1/mcp", tools=TOOLS | {"clear": None})

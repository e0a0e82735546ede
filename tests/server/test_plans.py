import json

import pytest

from memcurve.plans.plan import Plan, SystemEntry, WatchEntry
from memcurve.server import lab_routes
from memcurve.server.admission import leads_to_link_local, refuse_link_local_connections
from memcurve.server.problems import RefusedError
from memcurve.server.settings import PERMISSIONS, Policy
from memcurve_models.settings import EmbedderSettings
from tests.lab import PLANTED, ROOT

SERVICE = {"name": "mine", "url": "http://127.0.0.1:9"}
FILE = str(ROOT / "pyproject.toml")


def faults(reply):
    assert (reply.status_code, reply.headers["content-type"]) == (422, "application/problem+json"), reply.text
    return {fault["field"]: fault["detail"] for fault in reply.json()["errors"]}


def post(api, **plan):
    return api.post("/v1/runs", json={"systems": ["null"]} | plan)


def system(**keys):
    return {"systems": [keys]}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("plan", "field", "needed"),
    [
        (system(name="c", command="/bin/sh"), "systems[0].command", {"commands"}),
        (system(name="null", env={"LD_PRELOAD": "x.so"}), "systems[0].env", {"commands"}),
        (system(use=PLANTED), "systems[0].use", {"commands", "paths"}),
        ({"systems": PLANTED}, "systems[0].use", {"commands", "paths"}),
        (system(name="i", image="acme/memory", env={"A": "b"}), "systems[0].image", {"images"}),
        (system(name="c", compose=FILE, service="s"), "systems[0].compose", {"images", "paths"}),
        (
            system(name="f", fuse=["null", {"name": "c", "command": "/bin/sh"}]),
            "systems[0].fuse[1].command",
            {"commands"},
        ),
        (system(name="f", fuse=["null", PLANTED]), "systems[0].fuse[1].use", {"commands", "paths"}),
        (system(use="asm-cm", params={"checkpoint": FILE}), "systems[0].params.checkpoint", {"commands", "paths"}),
        (
            {"launcher": "local"} | system(use="mcp", params={"command": "/bin/sh"}),
            "systems[0].params.command",
            {"commands"},
        ),
        (
            {"launcher": "local"} | system(use="mcp", params={"config": FILE}),
            "systems[0].params.config",
            {"commands", "paths"},
        ),
        (system(use="memforge-extract", params={"url": SERVICE["url"]}), "systems[0].params.url", {"commands"}),
        (system(name="tree-ring", params={"image": "acme/memory"}), "systems[0].params.image", {"images"}),
        (system(**SERVICE, watch={"pid": 1}), "systems[0].watch.pid", {"processes"}),
        (system(**SERVICE, watch={"path": FILE}), "systems[0].watch.path", {"paths"}),
        ({"workload": FILE}, "workload", {"paths"}),
        ({"workload": FILE, "questions": FILE}, "questions", {"paths"}),
        ({"workload": FILE, "stages": [9], "options": {"filler": FILE}}, "options.filler", {"paths"}),
        ({"workload": FILE, "options": {"mix": FILE}}, "options.mix", {"paths"}),
        ({"launcher": "local", "cluster": "127.0.0.1:6379"}, "cluster", {"commands"}),
        ({"out": "elsewhere"}, "out", {"paths"}),
        ({"models": {"embedder": {"path": PLANTED}}}, "models.embedder.path", {"paths"}),
        ({"models": {"embedder": "../models/mine"}}, "models.embedder.name", {"paths"}),
        ({"models": {"reranker": {"path": PLANTED}}}, "models.reranker.path", {"paths"}),
        ({"models": {"reranker": "../models/mine"}}, "models.reranker.name", {"paths"}),
        ({"launcher": "local"}, "launcher", {"commands"}),
    ],
)
def test_what_reaches_the_machine_needs_the_operators_leave(api, plan, field, needed):
    for withheld in needed:
        api.lab.policy = Policy(frozenset(PERMISSIONS) - {withheld}, "docker")
        assert f"add {withheld} to MEMCURVE_ALLOW" in faults(post(api, **plan))[field]
    api.lab.policy = Policy(frozenset(needed), "docker")
    assert post(api, **plan).status_code == 202


def test_every_key_of_a_plan_has_been_judged():
    """A new key may reach the machine. Decide on it in permissions.py, then add it here."""
    judged = """systems suite workload questions stages queries k repeats seed out launcher server limits options models
        budget no_text name use params url token_env watch command cwd image compose service port data env optional
        fuse until scenarios instructions pid path containers database password_env key_env token_limit pooling
        precision rerank cluster timed"""
    keys = {key for model in (Plan, SystemEntry, WatchEntry, EmbedderSettings) for key in model.model_fields}
    assert keys == set(judged.split())


def test_a_refusal_does_not_tell_whether_a_file_exists(api):
    def reply(path):
        entries = [path, {"name": path}, {"name": "c", "compose": path, "service": "s"}]
        return faults(post(api, workload=path, systems=entries, models={"embedder": {"path": path}}))

    assert reply(PLANTED) == reply("/no/such/place")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("plan", "field", "remedy"),
    [
        ({"systems": ["sqlite-fst"]}, "systems[0]", "Did you mean sqlite-fts?"),
        ({"systems": []}, "systems", "at least 1"),
        ({"stage": 5}, "stage", "Did you mean stages?"),
        ({"stages": ["10k", "1k"]}, "stages", "larger than"),
        ({"stages": ["1e30"]}, "stages", "at most"),
        ({"options": {"idle_s": -1}}, "options.idle_s", "greater than"),
        ({"limits": {"cpus": 1}}, "limits", "launcher to docker"),
        ({"repeats": "1M"}, "repeats", "at most 1,000 cells"),
        (system(name="recent", params={str(n): list(range(100)) for n in range(100)}), "systems", "at most"),
        ({"workload": "upload-" + "0" * 32}, "workload", "no such upload"),
        ({"server": "http://127.0.0.1:9"}, "server", "Remove"),
        (system(name="f", url="file:///etc/passwd"), "systems[0].url", "http(s)"),
        (system(**SERVICE, token_env="HOME"), "systems[0].token_env", "MEMCURVE_TOKEN_*"),
        (system(**SERVICE, token_env="MEMCURVE_TOKEN_UNSET"), "systems[0]", "not set"),
        (system(**SERVICE, watch={"password_env": "MEMCURVE_API_TOKEN"}), "systems[0].watch.password_env", "TOKEN_*"),
        ({"models": {"embedder": SERVICE | {"key_env": "PATH"}}}, "models.embedder.key_env", "MEMCURVE_TOKEN_*"),
    ],
)
def test_a_bad_plan_gets_its_field_named_and_is_not_queued(api, plan, field, remedy):
    assert remedy in faults(post(api, **plan))[field]
    assert api.get("/v1/runs").json() == []


@pytest.mark.parametrize(
    "body", [b"", b"[]", b"systems: [null]", b'{"k": NaN}', b"[" * 100_000, b'{"\\ud800": 1}', b"\xff"]
)
def test_a_body_that_is_no_plan_is_refused(api, body):
    assert "body" in faults(api.post("/v1/runs", content=body))


@pytest.mark.parametrize("path", ["~no-such-user/x", "a\0b", "/" + "x" * 5000 + "/y"])
def test_an_allowed_path_that_cannot_be_one_is_refused(api, path):
    api.lab.policy = Policy(frozenset(PERMISSIONS))
    assert faults(post(api, systems=[path])) and faults(post(api, **system(**SERVICE, watch={"path": path})))


def test_a_key_is_never_repeated_and_is_forgotten_once_the_run_is_over(api):
    api.lab.policy = Policy(frozenset(PERMISSIONS))
    refused = [
        post(api, **system(name="null", env={"KEY": ["s3cret"]})),
        post(api, **system(name="null", token="s3cret")),
        post(api, **system(**SERVICE, token_env="s3cret")),
        post(api, **system(name="u", url="http://me:s3cret@localhost")),
        api.post("/v1/check", json={"url": "http://me:s3cret@localhost", "token": "s3cret"}),
    ]
    assert not [reply.text for reply in refused if "s3cret" in str(faults(reply)) + reply.text]
    run = post(api, **system(name="null", env={"KEY": "s3cret"})).json()["id"]
    assert "s3cret" not in api.get("/v1/runs").text
    assert api.post(f"/v1/runs/{run}/cancel").json()["state"] == "cancelled"
    with api.lab.database.engine.connect() as connection:
        assert "s3cret" not in str(connection.exec_driver_sql("SELECT * FROM queue").all())


@pytest.mark.parametrize(
    "host",
    [
        *(
            "169.254.7.7",
            "169.254.7.7.",
            "2851997447",
            "0xa9fe0707",
            "0251.0376.7.7",
            "169.254.1799",
            "\uff1169.254.7.7",
        ),
        *("[fe80::1]", "[fe80::1%25eth0]", "[::ffff:169.254.7.7]", "[::ffff:a9fe:707]", "[64:ff9b::a9fe:707]"),
        "two-faced.test",
    ],
)
def test_link_local_addresses_are_known_in_every_spelling(offline, host):
    offline["two-faced.test"] = ["192.0.2.1", "169.254.7.7"]
    assert leads_to_link_local(f"http://{host}:81/path")


def test_other_addresses_pass(offline):
    offline["plain.test"] = ["192.0.2.1"]
    hosts = ("127.0.0.1", "[::1]", "10.0.0.1", "169.253.0.1", "plain.test", "unknown.test")
    assert not [host for host in hosts if leads_to_link_local(f"http://{host}")]


def test_every_url_is_checked_before_any_connection(api, offline, monkeypatch):
    offline["inside.test"] = ["169.254.7.7"]
    monkeypatch.setattr(lab_routes, "check_service", lambda *_: pytest.fail("the service was called"))
    entry = {"name": "x", "url": "http://inside.test", "watch": {"database": "postgresql://u@inside.test/d"}}
    fused = {"name": "f", "fuse": ["null", "y=http://inside.test"]}
    found = faults(post(api, systems=[entry, fused], models={"embedder": {"name": "m", "url": "http://inside.test"}}))
    found |= faults(api.post("/v1/check", json={"url": "http://inside.test"}))
    in_systems = {"systems[0].url", "systems[0].watch.database", "systems[1].fuse[1].url"}
    assert set(found) == in_systems | {"models.embedder.url", "url"}
    assert all("link-local" in detail for detail in found.values())


def test_a_name_that_turns_link_local_later_is_refused_as_it_is_called(offline):
    refuse_link_local_connections("socket.connect", (None, ("127.0.0.1", 80)))
    refuse_link_local_connections("socket.connect", (None, "/run/some.sock"))
    for address in (("169.254.7.7", 80), ("fe80::1%eth0", 80, 0, 2)):
        with pytest.raises(PermissionError, match="link-local"):
            refuse_link_local_connections("socket.connect", (None, address))


def test_the_starter_plan_needs_no_leave_and_survives_without_a_model(api):
    starter = (ROOT / "controller/memcurve/server/starter.json").read_bytes()
    assert set(api.lab.status(api.lab.submit(starter)).systems) == {"null", "recent", "sqlite-fts", "file-vector"}
    assert [entry.name for entry in Plan.model_validate(json.loads(starter)).systems if entry.optional] == [
        "file-vector"
    ]


def upload(api, name, content):
    return api.post("/v1/workloads", params={"name": name}, content=content)


def test_an_upload_in_another_encoding_is_refused_until_the_plan_names_it(api):
    events = upload(api, "events.csv", "text\nZażółć\n".encode("cp1250")).json()["id"]
    assert faults(post(api, workload=events))["workload"].startswith("events.csv, line 2: this is not UTF-8")
    assert post(api, workload=events, options={"encoding": "windows-1250"}).status_code == 202


def test_an_upload_of_any_shape_is_read_through_the_plans_mapping(api):
    events = upload(api, "calls.json", b'{"data": [{"in": {"said": "Oven?"}, "out": "Hot.", "by": "x"}]}').json()["id"]
    options = {"records": "data", "columns": {"text": "in.said", "reply": "out", "source": "by"}}
    assert 'data 1: source "x" is unknown' in faults(post(api, workload=events, options=options))["workload"]
    assert post(api, workload=events, options=options | {"values": {"source": {"x": "user"}}}).status_code == 202


def test_filler_may_be_an_upload_or_a_data_set_that_the_lab_has(api):
    events = upload(api, "events.csv", b"text\nhello\n").json()["id"]
    plan = {"workload": events, "stages": [2]}
    assert "lacks locomo" in faults(post(api, **plan, options={"filler": "locomo"}))["options.filler"]
    assert post(api, **plan, options={"filler": events}).status_code == 202


def test_an_upload_is_pooled_only_with_questions(api):
    plan = {"workload": upload(api, "events.csv", b"id,text\na,hello\n").json()["id"], "options": {"pool": True}}
    assert faults(post(api, **plan))["workload"].startswith("events.csv: options.pool needs questions")
    questions = upload(api, "questions.csv", b"question,evidence\nwhat,a\n").json()["id"]
    assert post(api, questions=questions, **plan).status_code == 202


def test_a_small_faulty_upload_is_refused_with_the_readers_message(api):
    events = upload(api, "events.csv", b"id,text\na,hello\n").json()["id"]
    assert upload(api, "events.csv", b"id,text\na,hello\n").json()["id"] == events
    twice = upload(api, "twice.csv", b"id,text\na,hello\na,again\n").json()["id"]
    questions = upload(api, "questions.csv", b"question,evidence\nwhat,b\n").json()["id"]
    assert faults(post(api, workload=twice))["workload"].startswith("twice.csv, line 3")
    assert faults(post(api, workload=events, questions=questions))["questions"].startswith("questions.csv, line 2")
    with pytest.raises(RefusedError, match="synthetic world has its own"):
        api.lab.submit(json.dumps({"systems": ["null"], "questions": questions}).encode())
    assert post(api, workload=events).status_code == 202


@pytest.mark.parametrize(
    ("name", "content"), [("../x", b"a"), ("..", b"a"), ("a\nb", b"a"), ("é" * 200, b"a"), ("a", b"")]
)
def test_an_upload_with_no_usable_name_or_content_leaves_nothing(api, tmp_path, name, content):
    assert faults(upload(api, name, content))
    assert not list(tmp_path.glob("uploads/*"))


@pytest.mark.parametrize(
    "url",
    [
        "http://[::1",
        "http://xn--",
        "http://a..b",
        "http://\ud800",
        "http://a\0b",
        "http://" + "a" * 300,
        "http://h:99999",
        "http://%",
    ],
)
def test_a_url_that_cannot_be_called_is_refused_by_the_check(api, url):
    assert faults(api.post("/v1/check", content=json.dumps({"url": url})))


def test_a_check_takes_its_json_as_curl_sends_it(api):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    assert "Start the service" in faults(api.post("/v1/check", content='{"url": "http://a.test"}', headers=form))["url"]


@pytest.mark.slow
def test_no_value_under_any_key_makes_the_server_fail(api):
    api.lab.policy = Policy(frozenset(PERMISSIONS))
    values = [None, True, -1, 2**63, 1e300, "", "'", "a\0", "x/y", "9" * 5000, [], [None], [[1]], {}, {"name": []}]
    places = [
        (Plan, lambda keys: keys),
        (SystemEntry, lambda keys: system(**{"name": "null"} | keys)),
        (WatchEntry, lambda keys: system(**SERVICE, watch=keys)),
        (EmbedderSettings, lambda keys: {"models": {"embedder": keys}}),
    ]
    plans = [wrap({key: value}) for model, wrap in places for key in model.model_fields for value in values]
    assert {post(api, **plan).status_code for plan in plans} == {202, 422}

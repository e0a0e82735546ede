"""The system `http` and its preset, against a small service of ours."""

import re

import pytest
import yaml

from memcurve_adapters.manifest import packaged_systems
from memcurve_adapters.products.mapped.calls import MappingError
from memcurve_adapters.systems.http.mapping import read_routes
from tests.adapters.serving import TIME, served
from tests.lab import ROOT
from tests.launching import launched
from tests.products.harness import assert_lists_and_forgets
from tests.products.http_service import KEY, Service

installs = pytest.mark.product("http")
(ENTRY,) = yaml.safe_load(re.search(r"```yaml\n(.*?)```", (ROOT / "docs/mapping.md").read_text(), re.S)[1])["systems"]
TOKEN = {"MEMCURVE_SERVER_TOKEN": KEY}


def routes(**params):
    return read_routes(packaged_systems()["http"].settings(ENTRY["params"] | params))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("clear: {path: /users}", 'routes.clear: nothing keeps agents apart. Pass "{agent}".'),
        ("clear: null", "routes.clear: nothing would erase an agent"),
        ("store: {body: {content: fixed}}", 'routes.store: no argument carries "{text}"'),
        ("store: {body: {content: {text}}}", 'routes.store.body: YAML reads {text} as a mapping. Write "{text}"'),
        ("store: {empty_status: 404}", "a store that fails is an error"),
        ("search: {query: {limit: {k}}}", "routes.search.query: limit takes one value"),
        ("search: {path: '/{user}'}", "routes.search.path: {user} means nothing here"),
        ("search: {path: 'http://127.0.0.1:1/{agent}'}", "routes.search.path: write what follows the url"),
        ("search: {method: FETCH}", "routes.search.method: it should be 'GET', 'POST'"),
        ("search: {json: {}}", "routes.search.json: unknown key"),
        ("search: {headers: {X-Api-Key: k-123}}", "X-Api-Key would be saved with the results"),
        ("search: {headers: {X-Question: '{query}'}}", "a header cannot carry {query}"),
    ],
)
def test_a_mistake_is_refused_with_its_place_and_remedy(change, message):
    with pytest.raises(MappingError) as refusal:
        routes(changes=yaml.safe_load(change))
    assert message in str(refusal.value) and "k-123" not in str(refusal.value)


def test_a_value_cannot_leave_its_place_in_a_path():
    path, _ = routes().forget.request({"agent": "ann", "id": "../a b?"})
    assert path == "/users/ann/notes/%2E%2E%2Fa%20b%3F"


@installs
def test_the_plan_in_the_docs_passes_the_check_and_leaves_nothing(lab, tmp_path):
    service = Service()
    lab.env[ENTRY["token_env"]] = KEY
    with served(service.answer) as url:
        params = ENTRY["params"] | {"url": url}
        (plan := tmp_path / "notes.yaml").write_text(yaml.safe_dump({"systems": [ENTRY | {"params": params}]}))
        checked = lab.memcurve("check", str(plan))
        assert checked.status == 0 and " 0 broken" in checked.output, checked.output
        assert service.users() == set()
        with launched("http", tmp_path, env=TOKEN, **params) as system:
            assert_lists_and_forgets(system)


@installs
def test_a_redirect_a_failure_in_a_200_and_a_wrong_key_are_errors_that_say_what_to_do(tmp_path):
    called, asked = [], {"agent": "ann", "query": "bees", "k": 1, "time": TIME}
    replies = [(307, {"Location": "/moved"}, {}), (200, {}, {"error": "busy"}), (401, {}, {"said": "x" * 480 + KEY})]

    def answer(method, path, headers, body):
        called.append((path, headers["Authorization"]))
        return replies.pop(0)

    params = {"changes": {"search": {"path": "/v2/find"}}, "token_header": "Authorization: Token"}
    with served(answer) as url, launched("aml", tmp_path, env=TOKEN, url=f"{url}/api", **params) as system:
        moved, busy, refused = (system.http.post("/v1/retrieve", json=asked).json()["detail"] for _ in range(3))
    assert called == [("/api/v2/find", f"Token {KEY}")] * 3
    assert "Redirects are not followed" in moved and "fails routes.search.ok" in busy
    assert "token_env" in refused and KEY[:6] not in refused


@installs
@pytest.mark.slow
def test_hits_without_ids_earn_the_same_recall_and_cells_share_no_user_where_nothing_clears(lab):
    service = Service()
    lab.env[ENTRY["token_env"]] = KEY
    with served(service.answer) as url:
        preset = {"use": "aml", "token_env": ENTRY["token_env"], "params": {"url": url, "token_header": "X-Api-Key"}}
        systems = [ENTRY | {"params": ENTRY["params"] | {"url": url}}, preset]
        run = lab.run(systems=systems, stages=[100], queries=20, repeats=2)
    assert run.status == 0
    recalls = {run.value(name, "recall@10", stage=100, repeat=n) for name in ("notes", "aml") for n in (1, 2)}
    assert len(recalls) == 1 and min(recalls) > 0
    assert {cell["system"]: cell["verified"] for cell in run.manifest["cells"]}["aml"] == "client only"
    assert not any(KEY.encode() in path.read_bytes() for path in run.out.rglob("*") if path.is_file())

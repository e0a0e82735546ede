"""Requests generated from each API's OpenAPI document never get a 500."""

import json

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis import GenerationMode
from schemathesis.specs.openapi.checks import response_schema_conformance

from memcurve.server.problems import refusal
from memcurve_adapters.host import create_app
from memcurve_adapters.loading import load_memory_class
from memcurve_adapters.manifest import packaged_systems
from memcurve_adapters.memory import Setup
from memcurve_adapters.turns import Turns
from tests.lab import ROOT
from tests.server.servers import TINY

pytestmark = pytest.mark.slow


def fuzz(document, app, examples, prepare=lambda case: None):
    """The statuses that each operation gave, called in this process."""
    schema = schemathesis.openapi.from_dict(document)
    schema.app = app
    seen = {}
    for found in schema.get_all_operations():
        operation = found.ok()
        has_input = operation.body or operation.query
        for mode in GenerationMode if has_input else [GenerationMode.POSITIVE]:

            @given(operation.as_strategy(generation_mode=mode))
            @settings(max_examples=examples, suppress_health_check=list(HealthCheck), phases=[Phase.generate])
            def call(case):
                prepare(case)
                reply = case.call(base_url="http://localhost")
                assert reply.status_code < 500 or reply.status_code == 501, reply.text
                case.validate_response(reply, checks=[response_schema_conformance])
                seen.setdefault(case.operation.label, set()).add(reply.status_code)

            call()
    return seen


def test_the_labs_api_never_fails(api):
    # Nothing works through this queue, and `api` is offline, so no generated URL is ever called.
    run = api.post("/v1/runs", json=TINY).json()["id"]
    api.post(f"/v1/runs/{run}/cancel")

    async def declined(_):
        raise refusal([], "A real estimate would prepare a workload of any size, in a process that is not offline.")

    api.app.state.exports.estimate = declined

    def mostly_a_real_run(case):
        if case.method.upper() != "DELETE" and len(str((case.path_parameters or {}).get("id", ""))) % 3:
            case.path_parameters = {"id": run}

    seen = fuzz(api.get("/openapi.json").json(), api.app, 12, mostly_a_real_run)
    assert 422 in seen["POST /v1/runs"] and 200 in seen["GET /v1/runs/{id}/measurements"]
    assert not [label for label, statuses in seen.items() if 403 in statuses]


@pytest.mark.usefixtures("offline")
def test_the_adapter_host_never_fails(tmp_path):
    system = packaged_systems()["sqlite-fts"]
    document = json.loads((ROOT / "contract/memcurve_contract/openapi.json").read_text())
    turns = Turns(lambda: load_memory_class(system.folder)(Setup(tmp_path, system.settings({}), "")))
    seen = fuzz(document, create_app(system.name, turns), 12)
    turns.close().result()
    assert {200, 422} <= seen["POST /v1/store"] & seen["POST /v1/retrieve"]

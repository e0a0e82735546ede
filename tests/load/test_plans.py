import subprocess
import sys
from pathlib import Path

import pytest

from memcurve.plans.source import _KEYS, PlanError, checked_plan
from memcurve.server.permissions import forbidden
from memcurve.server.settings import Policy
from memcurve_suites.load.figures import LOAD_METRICS
from memcurve_suites.load.options import LoadOptions
from tests.lab import ROOT

URL = "http://127.0.0.1:9000"
"""Only ever read. No plan here is run."""


def plan(systems=("null",), own=None, **keys):
    return {"suite": "load", "systems": list(systems), "options": {"load": own or {}}} | keys


def refusal(written):
    with pytest.raises(PlanError) as caught:
        checked_plan(written, Path.cwd())
    return " ".join(f"{'.'.join(map(str, place))}: {said}" for place, said in caught.value.faults)


@pytest.mark.parametrize(
    "keys",
    [
        {"systems": [f"mine={URL}"]},
        {"systems": ["zep"]},
        {"models": {"embedder": {"name": "e", "url": URL}}},
        {"models": {"reader": {"name": "r", "url": URL}}},
    ],
)
def test_what_the_lab_did_not_start_is_loaded_only_on_request(keys):
    assert "options.load.outside" in refusal(plan(**keys))
    assert checked_plan(plan(own={"outside": True}, **keys), Path.cwd()).options.load.outside


def test_a_server_loads_others_only_with_its_operators_leave():
    outside = plan([f"mine={URL}"], {"outside": True})
    assert [fault.field for fault in forbidden(outside, Policy())] == ["options.load.outside"]
    assert not list(forbidden(outside, Policy(frozenset({"load"})))) and not list(forbidden(plan(), Policy()))


@pytest.mark.parametrize(
    ("written", "said"),
    [
        (plan([{"name": "both", "fuse": ["null", "recent"]}]), "no server to load"),
        (plan(suite="scaling"), "this is for the load suite"),
        (plan(own={"outside": "yes"}), "options.load.outside"),
        (plan(own={"mixes": []}), "options.load.mixes"),
        (plan(own={"min_rate": 50, "max_rate": 10}), "above max_rate"),
        (plan(own={"trial_s": float("inf")}), "options.load.trial_s"),
        (plan(own={"concurrency": [10**6]}), "options.load.concurrency"),
        (plan(own={"trial_calls": 99}), "options.load.trial_calls"),
    ],
)
def test_a_bad_plan_is_refused_with_its_place(written, said):
    assert said in refusal(written)


def test_no_two_keys_of_a_plan_differ_in_underscores_alone():
    """A plan file may spell a key either way, so one of the two could not be written."""
    assert len({key.replace("_", "") for key in _KEYS}) == len(_KEYS)


def test_the_page_has_every_option_and_metric():
    page = (ROOT / "methodology/load.md").read_text()
    assert not [
        name for name in (*LoadOptions.model_fields, *(m.name for m in LOAD_METRICS)) if f"`{name}`" not in page
    ]


@pytest.mark.slow
def test_aiohttp_is_loaded_only_for_a_load():
    code = "import sys, memcurve.cli, memcurve.plans.suites; sys.exit('aiohttp' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_until_below_the_suites_own_first_stage_is_refused():
    assert "Give at least 10000" in refusal(plan([{"use": "null", "until": 5000}]))

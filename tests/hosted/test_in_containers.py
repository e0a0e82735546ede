import secrets

import httpx

from memcurve.containers.engine import remove_built_images
from memcurve.home import Home, hosted_cells
from memcurve.plans.plan import Plan
from memcurve.progress import Progress
from memcurve.running.run import standalone
from tests.adapters.serving import event, served
from tests.hosted.stand_ins.memstate import Memstate


def test_a_client_in_a_container_gets_its_key_and_is_swept(engine, tmp_path, monkeypatch):
    service, home = Memstate(), Home(tmp_path)
    monkeypatch.setenv(*next(iter(service.keys.items())))
    # For an address of this machine that containers can reach.
    network = engine.networks.create(f"stand-in-{secrets.token_hex(4)}")
    try:
        with served(service, network.attrs["IPAM"]["Config"][0]["Gateway"]) as url:
            plan = Plan.model_validate(
                {"systems": [{"use": "memstate", "params": {"endpoint": url}}], "launcher": "docker"}
            )
            with standalone(plan, home, Progress()) as launched:
                stored = {"agent": "ann", "events": [event("e1", "Bees.")]}
                httpx.post(f"{launched.url}/v1/store", json=stored, trust_env=False, timeout=60).raise_for_status()
                assert len(service.held()) == 1
                assert launched.watch.spoiled and launched.revival is None
                assert remove_built_images(engine, dry_run=True)[0] == []
    finally:
        network.remove()
    assert (service.held(), list(hosted_cells.abandoned(home))) == (set(), [])
    assert any(tag.startswith("memcurve-system:") for tag in remove_built_images(engine, dry_run=True)[0])

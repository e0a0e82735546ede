"""A real RabbitMQ node, and its probe against a planted backlog."""

import os
from pathlib import Path

import httpx
import psutil
import pytest

from memcurve_collector.folders import allocated_bytes
from tests.backends.servers import eventually, recipe, served

pytestmark = pytest.mark.slow

BODY_BYTES = 5000


@pytest.fixture(scope="module")
def bus(tmp_path_factory):
    with served("rabbitmq", tmp_path_factory.mktemp("rabbitmq")) as bus:
        bus.when_empty = bus.probe()
        bus.empty_bytes = allocated_bytes([bus.store.root])
        plant(bus, "waiting", 200)
        plant(bus, "idle", 0)
        yield bus


def plant(bus, queue, count):
    url, auth = f"http://{bus.address.host}:{bus.address.ports['management']}/api", ("memcurve", bus.address.password)
    with httpx.Client(base_url=url, auth=auth, trust_env=False, timeout=60) as http:
        http.put(f"/queues/%2F/{queue}", json={"durable": True}).raise_for_status()
        message = {"properties": {"delivery_mode": 2}, "routing_key": queue, "payload_encoding": "string"}
        for _ in range(count):
            body = {**message, "payload": "x" * BODY_BYTES}
            assert http.post("/exchanges/%2F/amq.default/publish", json=body).json()["routed"]


def caught_up(bus):
    return eventually(lambda: (size := bus.probe()).bytes and size)


def test_an_empty_server_reads_as_zero_and_not_as_unknown(bus):
    assert (bus.when_empty.bytes, bus.when_empty.note) == ({}, "")


def test_the_probe_finds_the_planted_bodies_and_the_files_hold_a_little_more(bus):
    size = caught_up(bus)
    assert (size.bytes["waiting"], size.bytes["idle"]) == (200 * BODY_BYTES, 0)
    assert (size.records["waiting"], size.records["idle"]) == (200, 0)
    assert 1 < (allocated_bytes([bus.store.root]) - bus.empty_bytes) / sum(size.bytes.values()) < 1.5


def test_the_backlog_never_lags_and_bytes_that_do_are_withheld(bus):
    before = bus.probe().backlog
    for sent in range(1, 6):
        plant(bus, "growing", 1)
        size = bus.probe()
        assert size.backlog == before + sent
        assert size.bytes.get("growing") == sent * BODY_BYTES or (not size.bytes and "lag" in size.note)


def test_it_keeps_to_loopback_and_its_port_mapper_is_no_daemon(bus):
    assert bus.hosts() <= {"127.0.0.1", "::1"}
    links = psutil.net_connections()
    (mapper,) = {link.pid for link in links if link.status == "LISTEN" and link.laddr.port == bus.address.ports["epmd"]}
    assert os.getpgid(mapper) == bus.process.pid


def test_the_probe_leaves_nothing_behind(bus):
    caught_up(bus)
    bus.assert_probe_leaves_nothing()


def test_a_wrong_password_gives_no_sizes(bus):
    size = bus.probe(password="wrong")
    assert (size.bytes, size.backlog) == ({}, None)
    assert "401" in size.note


def test_a_server_on_path_is_used_and_nothing_is_installed(bus, tmp_path, monkeypatch):
    programs = Path(bus.process.cmdline()[-1]).parent
    monkeypatch.setenv("PATH", f"{programs}{os.pathsep}{bus.process.environ()['PATH']}")
    assert recipe("rabbitmq", tmp_path).install() == bus.version
    assert list(tmp_path.iterdir()) == []


def test_it_starts_again_on_what_a_kill_left(bus):
    bus.kill_and_restart()
    assert bus.probe().records["waiting"] == 200

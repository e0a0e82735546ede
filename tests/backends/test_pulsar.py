"""A real Pulsar, and its probe against a planted backlog."""

import os
from contextlib import closing

import pulsar
import pytest

from memcurve_collector.folders import allocated_bytes
from tests.backends.servers import eventually, served

pytestmark = pytest.mark.slow

MESSAGES, BODY_BYTES = 200, 5000
WAITING = "public/default/waiting:run:1"


@pytest.fixture(scope="module")
def bus(tmp_path_factory):
    with served("pulsar", tmp_path_factory.mktemp("pulsar")) as bus:
        bus.when_empty = bus.probe()
        with connected(bus) as client:
            plant(client, WAITING, ["reader"])
        yield bus


def connected(bus):
    url = f"pulsar://{bus.address.host}:{bus.address.ports['broker']}"
    return closing(
        pulsar.Client(url, operation_timeout_seconds=120, logger=pulsar.ConsoleLogger(pulsar.LoggerLevel.Error))
    )


def plant(client, topic, subscriptions):
    consumers = [client.subscribe(f"persistent://{topic}", name) for name in subscriptions]
    producer = client.create_producer(f"persistent://{topic}")
    for _ in range(MESSAGES):
        producer.send(os.urandom(BODY_BYTES))
    return consumers


def test_an_empty_server_reads_as_zero_and_not_as_unknown(bus):
    assert (bus.when_empty.bytes, bus.when_empty.note) == ({}, "")


def test_the_probe_finds_the_planted_messages_and_the_journal_holds_them_too(bus):
    size = bus.probe()
    assert size.records[WAITING] == MESSAGES
    assert 1 < size.bytes[WAITING] / (MESSAGES * BODY_BYTES) < 1.02
    assert not [topic for topic in size.bytes if "__" in topic]
    journal = allocated_bytes(bus.store.root.glob("standalone/**/*.txn"))
    assert bus.roles()["logs"] > journal > size.bytes[WAITING]


def test_the_backlog_is_what_each_subscription_has_not_acknowledged(bus):
    topic, before = "public/default/shared", bus.probe().backlog
    with connected(bus) as client:
        quick, _ = plant(client, topic, ["quick", "stalled"])
        assert bus.probe().backlog == before + 2 * MESSAGES
        for _ in range(50):
            quick.acknowledge(quick.receive(60_000))
        eventually(lambda: bus.probe().records[topic] == 2 * MESSAGES - 50)


def test_it_keeps_to_loopback(bus):
    assert bus.hosts() == {"127.0.0.1"}


def test_the_probe_leaves_nothing_behind(bus):
    bus.assert_probe_leaves_nothing()


def test_it_starts_again_on_what_a_kill_left(bus):
    bus.kill_and_restart()
    assert bus.probe().records[WAITING] == MESSAGES

"""Waiting on writers that stand still, against a stand-in for their metrics."""

import pytest

from memcurve_adapters.systems.trustgraph.queues import Queues
from tests.adapters.serving import served


@pytest.fixture
def writer():
    state = {"value": 5}

    def metrics(*_):
        return 200, {}, b'tg_any{processor="triples-write"} %d.0\ntg_any{processor="other"} 0.0\n' % state["value"]

    with served(metrics) as url:
        yield url, state


def test_the_queues_are_drained_once_all_that_was_sent_since_is_handled(writer):
    url, state = writer
    queues = Queues(url)
    queues.expect(2)
    queues.expect(1)
    state["value"] = 7
    assert not queues.drained()
    state["value"] = 8
    assert queues.drained()


@pytest.mark.slow
def test_a_message_that_never_arrives_ends_the_wait_and_does_not_hold_up_the_next(writer):
    url, state = writer
    queues = Queues(url, patience_s=2)
    queues.expect(100)
    queues.await_drained()
    queues.expect(1)
    state["value"] += 1
    assert queues.drained()


@pytest.mark.slow
def test_a_writer_that_misses_a_change_of_collections_is_named(writer):
    queues = Queues(writer[0], patience_s=2)
    queues.await_configuration(5)
    with pytest.raises(RuntimeError, match="triples-write did not take up"):
        queues.await_configuration(6)

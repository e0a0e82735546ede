"""Following documents through TrustGraph, against a stand-in for its metrics."""

from collections import Counter

import pytest

from memcurve_adapters.systems.trustgraph_rag.pipeline import LossError, Pipeline
from tests.adapters.serving import served


class Metrics(Counter):
    def __call__(self, *_):
        return 200, {}, "".join(f"{sample} {value}.0\n" for sample, value in self.items()).encode()

    def sent(self, processor, topic):
        self[f'tg_producer_messages_total{{processor="{processor}",producer="flow:tg:{topic}:default:default"}}'] += 1

    def handled(self, processor, status="ok"):
        self[f'tg_consumer_processing_total{{consumer="any",processor="{processor}",status="{status}"}}'] += 1

    def count(self, metric, processor):
        self[f'{metric}{{processor="{processor}"}}'] += 1

    def extracted(self, extractor):
        self.count("tg_extraction_duration_seconds_count", extractor)
        self.handled(extractor)


@pytest.fixture
def metrics():
    with served(counts := Metrics()) as counts.url:
        yield counts


def drained(pipeline):
    return pipeline.drained() or pipeline.drained()


def test_a_document_is_pending_until_each_reader_of_each_topic_has_handled_it(metrics):
    pipeline = Pipeline(metrics.url)
    metrics.sent("librarian", "text-document-load")
    assert not drained(pipeline)
    metrics.sent("chunker", "chunk-load")
    metrics.handled("chunker")
    metrics.extracted("kg-extract-definitions")
    assert not drained(pipeline)
    metrics.sent("chunker", "triples-store")
    metrics.sent("kg-extract-relationships", "triples-store")
    metrics.extracted("kg-extract-relationships")
    metrics.handled("triples-write")
    assert not drained(pipeline)
    metrics.handled("triples-write")
    assert not pipeline.drained(), "one reading is not of one instant"
    assert pipeline.drained()


def test_an_extraction_that_failed_in_silence_is_a_loss_for_good(metrics):
    pipeline = Pipeline(metrics.url)
    metrics.sent("chunker", "chunk-load")
    metrics.extracted("kg-extract-definitions")
    metrics.handled("kg-extract-relationships")
    for _ in range(2):
        with pytest.raises(LossError, match="kg-extract-relationships silently dropped 1 of 1 chunks"):
            pipeline.await_drained()


def test_a_message_that_failed_is_a_loss_even_if_it_then_succeeded(metrics):
    metrics.sent("librarian", "text-document-load")
    metrics.handled("chunker", "error")
    metrics.handled("chunker")
    with pytest.raises(LossError, match="chunker failed on 1 of its messages"):
        Pipeline(metrics.url).await_drained()


@pytest.mark.slow
def test_a_message_that_never_arrives_ends_the_wait(metrics):
    metrics.sent("librarian", "text-document-load")
    with pytest.raises(LossError, match="chunker has stood still"):
        Pipeline(metrics.url, patience_s=2).await_drained()


@pytest.mark.parametrize(
    "fail",
    [
        lambda metrics: metrics.handled("triples-query"),
        lambda metrics: metrics.handled("graph-embeddings-query", "error"),
        lambda metrics: metrics.count("tg_downstream_timeout_total", "graph-rag"),
    ],
)
def test_a_failed_look_up_fails_its_own_question_alone(metrics, fail):
    pipeline = Pipeline(metrics.url)
    metrics.handled("triples-query")
    metrics.count("tg_triples_query_duration_seconds_count", "triples-query")
    pipeline.check_lookups()
    fail(metrics)
    with pytest.raises(LossError, match="passed over look-ups"):
        pipeline.check_lookups()
    pipeline.check_lookups()

name: trustgraph
summary: TrustGraph's triples in Cassandra and vectors in Qdrant, searched by graph embeddings.
verified: real
modes_off: {no extraction: {}}
event_time: metadata
capabilities: [settle]
caveat: It has no language model, so it neither extracts nor traverses. Each event is one entity, found by its embedding.
models: [embeddings]
needs:
  - cassandra
  - {backend: pulsar, when: {bus: pulsar}}
  - {backend: rabbitmq, when: {bus: rabbitmq}}
  - {backend: qdrant, when: {vectors: server}}
  - {backend: qdrant_edge, when: {vectors: embedded}}
  - trustgraph
params:
  search:
    type: str
    default: graph
    choices: [graph, documents]
    help: Which embeddings are searched. Both are always stored.
  bus:
    type: str
    default: pulsar
    always_named: true
    choices: [pulsar, rabbitmq]
    help: The message bus.
  vectors:
    type: str
    default: server
    local_default: embedded
    always_named: true
    choices: [server, embedded]
    help: A Qdrant server, or Qdrant's embedded engine, which runs under the local launcher only.
variants:
  trustgraph-documents:
    search: documents
    summary: TrustGraph's triples in Cassandra and vectors in Qdrant, searched by document embeddings.
    caveat: It has no language model, so it neither extracts nor traverses. Each event is one chunk, found by its embedding.

name: trustgraph-rag
summary: TrustGraph's librarian and extractors build a graph from text, and its GraphRAG chooses edges and answers.
verified: real, scripted model
event_time: metadata
capabilities: [settle]
caveat: >-
  A hit is an edge. Unless the plan supplies TrustGraph's own, the prompts are the lab's, and edges are ranked by the
  lab's cross-encoder. A retrieve's time includes writing the answer and tracing the hits.
models: [embeddings, rerank, chat]
needs:
  - cassandra
  - rabbitmq
  - {backend: qdrant, when: {vectors: server}}
  - {backend: qdrant_edge, when: {vectors: embedded}}
  - garage
  - trustgraph
product:
  kind: server
  version: 2.11.1
  licence: Apache-2.0 (Garage is AGPL-3.0)
  advice: ["https://docs.trustgraph.ai/guides/graph-rag-cli"]
  exercised: The librarian, the chunker, the extraction of definitions and relationships, GraphRAG, and its provenance.
  not_exercised: Document RAG, ontologies, agents, knowledge cores, and the decoding of files.
  changed:
    bus: RabbitMQ, since the librarian can deadlock on Pulsar.
    prompts: The lab's own four, since its packages hold none. The parameter prompts gives it those of a deployment.
    reranker: The gateway's cross-encoder, which all systems share. The parameter reranker gives it FlashRank.
    graph: The default graph alone, or a question would walk the explanations of earlier questions.
  verification: The conformance check and one LoCoMo conversation, locally, on RabbitMQ and embedded Qdrant.
  findings:
    - On Pulsar, the librarian deadlocked in pulsar-client 3.13.0, as it flushed a producer that was still sending.
    - A failed extraction or look-up is only logged. The adapter finds it in the metrics, and fails.
    - Each question writes its explanation into the collection, and its answer to the librarian.
    - Deleting a collection leaves its documents and answers with the librarian. The adapter removes them.
params:
  vectors:
    type: str
    default: server
    local_default: embedded
    always_named: true
    choices: [server, embedded]
    help: A Qdrant server, or Qdrant's embedded engine, which runs under the local launcher only.
  prompts:
    type: path
    default: ""
    help: The config.json of a TrustGraph deployment, whose prompts are then used. Local launcher only.
  reranker:
    type: path
    default: ""
    help: The unzipped folder of a FlashRank model, such as the stock ms-marco-MiniLM-L-12-v2. Local launcher only.

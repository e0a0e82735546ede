name: chroma
summary: Chroma's embedded database, searched by cosine through HNSW. One collection for each agent.
verified: real
event_time: metadata
models: [embeddings]
capabilities: [durable, filter, forget, idempotent, list]
concurrency: all
product:
  kind: library
  version: chromadb 1.5.9
  licence: Apache-2.0
  advice: ["https://docs.trychroma.com/docs/collections/configure"]
  exercised: The persistent client, with add in batches, query with where, get, delete and delete_collection.
  not_exercised: Its server, its cloud's hybrid search, and filters on the text.
  changed:
    space: Cosine in place of L2, to suit the embeddings.
    embedding_function: The gateway's model, in place of a MiniLM that it downloads.
    telemetry: Switched off.
  verification: The conformance check and a kill. One LoCoMo conversation with real embeddings, and the safety suite.
  findings:
    - A collection in use holds four file handles. Chroma closes some as they near the process's limit.
    - Deleting a collection leaves the folder of its HNSW index on the disk.
params:
  ef_search: {type: int, default: 100, min: 1, help: How widely HNSW searches. The default is Chroma's.}

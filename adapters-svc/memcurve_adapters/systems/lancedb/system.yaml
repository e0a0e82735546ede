name: lancedb
summary: LanceDB's embedded database, searched by vector. One table for each agent.
verified: real
event_time: metadata
caveat: It searches exactly until a table has index_from rows, and through IVF-PQ from then on.
models: [embeddings]
capabilities: [durable, filter, forget, list, settle]
concurrency: all
product:
  kind: library
  version: lancedb 0.42.1
  licence: Apache-2.0
  advice: ["https://docs.lancedb.com/performance", "https://docs.lancedb.com/oss/v0-41-0/search"]
  exercised: add in batches, vector and hybrid search with a prefilter, delete, optimize on settling, and its IVF-PQ and full-text indexes.
  not_exercised: merge_insert, scalar indexes, rerankers other than its default fusion, and its cloud.
  changed:
    cleanup_older_than: 0 in place of seven days, or old versions would count as the size of the history.
    refine_factor: Set, so that the index's candidates are ordered by their full vectors.
  verification: The conformance check and a kill. One LoCoMo conversation with real embeddings, and the safety suite.
params:
  search: {type: str, default: vector, choices: [vector, hybrid], help: Hybrid adds its full-text search and fuses by reciprocal rank.}
  index_from: {type: int, default: 100000, min: 256, help: The rows at which a table gets a vector index.}
  refine_factor: {type: int, default: 10, min: 1, help: "With an index, so many times k are compared by their full vectors."}
  open_tables: {type: int, default: 32, min: 1, help: Tables kept open at once.}
variants:
  lancedb-hybrid:
    search: hybrid
    summary: LanceDB's hybrid search, which fuses its vector and full-text searches by reciprocal rank.

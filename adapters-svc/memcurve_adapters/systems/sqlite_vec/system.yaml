name: sqlite-vec
summary: Exact cosine search in SQLite, with the extension sqlite-vec. One database for each agent.
verified: real
event_time: metadata
models: [embeddings]
capabilities: [durable, filter, forget, idempotent, list, settle]
concurrency: all
product:
  kind: library
  version: sqlite-vec 0.1.9, through apsw 3.55.0.0
  licence: MIT or Apache-2.0
  advice: ["https://alexgarcia.xyz/sqlite-vec/features/knn.html"]
  exercised: A vec0 table of float32 vectors, joined to the events by rowid, with a filter applied before the search.
  not_exercised: Partition keys, metadata columns, and int8 or bit vectors.
  changed:
    distance_metric: Cosine in place of L2, to suit the embeddings.
  verification: The conformance check and a kill. One LoCoMo conversation with real embeddings, and the safety suite.
  findings:
    - It sets aside room for 1,024 vectors at a time, so an agent with one event takes 1.6 MB with the default model.
    - Its own search gives at most 4,096 hits. For a larger k, the adapter orders all rows by vec_distance_cosine.
params:
  open_databases:
    type: int
    default: 32
    min: 1
    help: Databases kept open at once. Each takes three file handles and up to 2 MB of page cache.

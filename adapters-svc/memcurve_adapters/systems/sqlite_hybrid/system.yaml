name: sqlite-hybrid
summary: SQLite FTS5 and an exact scan of embeddings, fused by reciprocal rank.
verified: real
capabilities: [settle, count, list, forget, idempotent, durable, filter]
concurrency: all
family: sqlite
models: [embeddings]
params:
  candidates:
    type: int
    default: 50
    min: 1
    max: 10000
    help: How many each of the two searches gives to the fusion, or k if that is more.
  rrf_k:
    type: int
    default: 60
    min: 0
    max: 10000
    help: A candidate at rank r scores 1 / (rrf_k + r).
  open_databases:
    type: int
    default: 32
    min: 1
    help: Databases kept open at once. Each takes three file handles and up to 2 MB of page cache.
  fsync:
    type: bool
    default: false
    help: Waits for the disk before it acknowledges. Without it, a power cut can lose the last stores.
  secure_delete:
    type: bool
    default: false
    help: Has forget overwrite the text in its pages and indexes, and empty the log.

name: sqlite-fts
summary: SQLite FTS5 with Porter stemming, ranked by BM25. One database for each agent.
verified: real
capabilities: [settle, count, list, forget, idempotent, durable, filter]
concurrency: all
family: sqlite
params:
  drop_stop_words:
    type: bool
    default: false
    help: Leaves English stop words out of a question, unless it has no others. Far fewer events then match and are ranked.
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

name: supersede
summary: The lab's reference memory, on SQLite FTS5, with versions of facts, quarantine by source, erasure and a hash chain.
verified: real
caveat: >-
  Our own reference, written by the makers of these suites to show that they can be passed. It is no product, and it reads
  English alone, by rules.
family: sqlite
capabilities: [settle, count, list, forget, explain, receipts, history, audit, idempotent, durable, filter]
concurrency: agents
params:
  open_databases:
    type: int
    default: 32
    min: 1
    help: Databases kept open at once. Each takes three file handles and up to 2 MB of page cache.

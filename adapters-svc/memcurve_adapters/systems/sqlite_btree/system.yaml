name: sqlite-btree
summary: SQLite with B-trees for filters, and a scan that counts the question's words.
verified: real
capabilities: [settle, count, list, forget, idempotent, durable, filter]
concurrency: all
family: sqlite
params:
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

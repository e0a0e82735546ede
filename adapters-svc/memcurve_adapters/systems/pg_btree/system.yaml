name: pg-btree
summary: PostgreSQL with B-trees for filters, and a scan that counts the question's words.
verified: real
capabilities: [settle, count, list, forget, idempotent, durable, filter]
concurrency: all
family: postgresql
needs: [postgres]
params:
  shared_buffers_mb:
    type: int
    default: 128
    min: 16
    help: The server's own cache. The default is PostgreSQL's.
  pgvector:
    type: bool
    default: false
    help: Takes only a server that has pgvector, so that it is measured on the same one as pg-hnsw.
  secure_delete:
    type: bool
    default: false
    help: Has forget and clear rewrite the table and its statistics, and remove the old log. They lock the table meanwhile.

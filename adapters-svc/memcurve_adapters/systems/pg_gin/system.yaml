name: pg-gin
summary: PostgreSQL full-text search, with a GIN index over a tsvector.
verified: real
capabilities: [settle, count, list, forget, idempotent, durable, filter]
concurrency: all
family: postgresql
needs: [postgres]
params:
  language:
    type: str
    default: english
    choices: [english, simple, french, german, italian, portuguese, russian, spanish]
    help: The text search configuration. `simple` has no stems and no stop words.
  rank:
    type: str
    default: ts_rank
    choices: [ts_rank, ts_rank_cd]
    help: The ranking function. Neither knows how rare a word is.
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

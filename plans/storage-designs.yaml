# Files, SQLite or PostgreSQL, and which index?
stages: [1k, 10k, 100k, 1M]
queries: 100
budget: {time_s: 300}
options: {exact_system: file-vector}
systems:
  - null
  - recent
  - file-jsonl
  - sqlite-btree
  - sqlite-fts
  - {use: pg-btree, params: {pgvector: true}}  # So that all four have the same server.
  - {use: pg-gin, params: {pgvector: true}}
  # What needs a model ends at 100k: embedding a million texts takes hours on a CPU.
  - {use: file-vector, until: 100k}
  - {use: file-vector-filter, until: 100k}
  - {use: sqlite-hybrid, until: 100k}
  - {use: pg-hnsw, until: 100k}
  - {use: pg-hybrid, until: 100k}

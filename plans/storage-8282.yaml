# The ten designs at the size of the published study.
stages: [8282]
queries: 313
options: {exact_system: file-vector}
systems:
  - file-jsonl
  - file-vector
  - file-vector-filter
  - sqlite-btree
  - sqlite-fts
  - sqlite-hybrid
  - {use: pg-btree, params: {pgvector: true}}
  - {use: pg-gin, params: {pgvector: true}}
  - pg-hnsw
  - pg-hybrid

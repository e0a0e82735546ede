# HNSW in PostgreSQL, and words fused with vectors.
stages: [100, 1k, 10k, 30k, 100k, 1M]
queries: 100
budget: {time_s: 540}
options: {probe_s: 0}
systems:
  - sqlite-hybrid
  - pg-hnsw
  - pg-hybrid

# Full-text indexes.
stages: [100, 1k, 10k, 30k, 100k, 1M]
queries: 100
budget: {time_s: 600}
options: {probe_s: 0}
systems:
  - sqlite-fts
  - {use: pg-gin, params: {pgvector: true}}  # So that all four PostgreSQL designs have the same server.

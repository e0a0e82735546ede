# Reads, writes and a mix of them, at a history of 10k events.
suite: load
stages: [10k]
queries: 100
budget: {time_s: 300}
options:
  load: {trial_s: 2, search_s: 30, trial_writes: 10000, max_writes: 100000, concurrency: [1, 4, 16]}
systems:
  - null
  - sqlite-fts
  - {use: pg-gin, params: {pgvector: true}}
  - fast-weights

# Three repeats of what reaches a million events quickly.
stages: [100, 1k, 10k, 30k, 100k, 1M]
queries: 100
repeats: 3
budget: {time_s: 600}
options: {probe_s: 0}
systems:
  - null
  - recent
  - sketch-ring
  - {use: pg-gin, params: {pgvector: true}}

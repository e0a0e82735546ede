# What survives a kill: one design of each storage family, and a bounded state.
suite: durability
stages: [1k]
budget: {time_s: 300}
options:
  durability: {kills: 20}
systems:
  - file-jsonl
  - sqlite-fts
  - {use: pg-gin, params: {pgvector: true}}
  - fast-weights

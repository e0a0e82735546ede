# Designs that read the whole history for each question.
stages: [100, 1k, 10k, 30k, 100k, 1M]
queries: 100
budget: {time_s: 600}
options: {probe_s: 0}
systems:
  - file-jsonl
  - sqlite-btree
  - {use: pg-btree, params: {pgvector: true}}

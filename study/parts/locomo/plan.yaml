# Real conversations: a sample of LoCoMo's questions, over all of its turns.
workload: locomo
no_text: true
queries: 500
budget: {time_s: 900}
options: {probe_s: 0}
systems:
  - null
  - recent
  - fast-weights
  - sketch-ring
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
  - qdrant
  - mem0
  - trustgraph

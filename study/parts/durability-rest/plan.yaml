# The same for the other storage designs, Qdrant and mem0.
suite: durability
stages: [1k]
budget: {time_s: 300}
options:
  durability: {kills: 20}
systems:
  - file-vector
  - file-vector-filter
  - sqlite-btree
  - sqlite-hybrid
  - {use: pg-btree, params: {pgvector: true}}
  - pg-hnsw
  - pg-hybrid
  - sketch-ring
  - qdrant
  - mem0

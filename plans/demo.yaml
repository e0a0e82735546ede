# What `make demo` runs: keyword search, vector search and a memory of fixed size, beside two controls.
# It takes under two minutes on two cores, most of it embedding.
stages: [300, 1k, 3k]
queries: 150
systems:
  - null
  - recent
  - sqlite-fts
  - fast-weights
  - {use: file-vector, optional: true}
options: {single_writes: 50}

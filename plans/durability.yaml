# What survives a crash: the eleven storage designs, 50 kills each. See methodology/durability.md.
suite: durability
stages: [1k]
options:
  durability: {kills: 50}
systems:
  - file-json
  - file-jsonl
  - file-vector
  - file-vector-filter
  - sqlite-btree
  - sqlite-fts
  - sqlite-hybrid
  - pg-btree
  - pg-gin
  - pg-hnsw
  - pg-hybrid
  # The document rewritten in place, with no rename.
  - {name: file-json-in-place, use: file-json, params: {atomic: false}}

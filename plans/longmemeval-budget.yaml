# The ten arms of the published fixed-budget protocol. methodology/fixed-budget.md says where this departs from it.
# fast-weights stands in for ASM-CM, whose weights are not public. It is memcurve's own design, and its figures are not ASM-CM's.
# First: memcurve data longmemeval. For answers, add --reader.
suite: budget
workload: longmemeval
k: 15
options:
  granularity: session
  settle_timeout_s: 14400
  budget:
    budgets: [2000, 4000, 8000, 16000, 28000]
    controls: [history-in-order, history-hashed]
systems:
  - fast-weights
  - file-vector
  - sqlite-fts
  - {name: vector+bm25, fuse: [file-vector, sqlite-fts]}
  - {name: fast-weights+vector, fuse: [fast-weights, file-vector]}
  - {name: fast-weights+bm25, fuse: [fast-weights, sqlite-fts]}
  - {name: fast-weights+vector+bm25, fuse: [fast-weights, file-vector, sqlite-fts]}
  - trustgraph
  - history-in-order
  - history-hashed
